"""Kubernetes quantities, as whole thousandths: the API server rounds a pod's amounts up to that scale."""

import math
import re
from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache

from shiftwright.model.finding import BadInput

ONE = 1000
Amounts = dict[str, int]
"""Thousandths by resource name: one CPU is 1000, and so is one byte."""

_BINARY = {f"{letter}i": 1024**power for power, letter in enumerate("KMGTPE", start=1)}
_DECIMAL = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_QUANTITY = re.compile(r"([+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+))(?:([KMGTPE]i)|[eE]([+-]?[0-9]{1,3})|([numkMGTPE]?))")


@lru_cache(maxsize=4096)
def amount(quantity: str | int | float) -> int:
    """1500 for `1.5` or `1500m`."""
    found = _QUANTITY.fullmatch(str(quantity).strip())
    if not found:
        raise BadInput(str(quantity), f"{quantity!r} is not a quantity", "Write it like 500m, 2 or 16Mi.")
    number, binary, exponent, decimal = found.groups()
    scale = _BINARY[binary] if binary else Fraction(10) ** (int(exponent) if exponent else _DECIMAL[decimal])
    return math.ceil(Fraction(number) * scale * ONE)


def amounts(quantities: Mapping[str, str] | None) -> Amounts:
    return {resource: amount(quantity) for resource, quantity in (quantities or {}).items()}


def total(*parts: Amounts) -> Amounts:
    summed: Amounts = {}
    for part in parts:
        for resource, value in part.items():
            summed[resource] = summed.get(resource, 0) + value
    return summed


def largest(*parts: Amounts) -> Amounts:
    resources = dict.fromkeys(resource for part in parts for resource in part)
    return {resource: max(part.get(resource, 0) for part in parts) for resource in resources}


def spell(resource: str, value: int) -> str:
    """An amount as an operator would write it: `1500m`, `2`, `2560Mi`. Odd byte counts are rounded to a tenth."""
    if value % ONE:
        return f"{value}m"
    whole = value // ONE
    if not whole or not re.search("memory|storage|hugepages-", resource):
        return str(whole)
    for unit, size in reversed(_BINARY.items()):
        if whole % size == 0 and abs(whole) < 10_000 * size:
            return f"{whole // size}{unit}"
    return next(
        (f"{whole / size:.1f}{unit}" for unit, size in reversed(_BINARY.items()) if abs(whole) >= size), f"{whole}"
    )
