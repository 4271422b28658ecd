"""Sorting a table by one column: numbers, quantities and ages by value, and names with their numbers in order."""

import re
from typing import NamedTuple

from shiftwright.screens.widgets.listing import Column, Row

Rank = tuple[int, float | bytes]

_UNITS = {"": 1, "%": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}
_UNITS |= {f"{letter}i": 1024**power for power, letter in enumerate("KMGTP", start=1)}
_AMOUNT = re.compile(rf"(<?)([0-9]+(?:\.[0-9]+)?)({'|'.join(_UNITS)})")
_DIGITS = re.compile("[0-9]+")
_BACKWARDS = bytes(reversed(range(256)))


class Sorting(NamedTuple):
    column: int
    descending: bool = False


def rank(column: Column[Row], row: Row, descending: bool) -> Rank:
    """A key that ascends in either direction, so that a row can be placed by bisection. Empty cells come last."""
    sign = -1 if descending else 1
    if not (text := column.text(row).strip()):
        return 2, 0
    if column.value:
        return 0, sign * column.value(row)
    if amount := _AMOUNT.fullmatch(text):
        return 0, sign * (float(amount[2]) * _UNITS[amount[3]] - bool(amount[1]))
    name = _DIGITS.sub(lambda digits: digits[0].zfill(8), text.lower()).encode(errors="replace") + b"\0"
    return 1, name.translate(_BACKWARDS) if descending else name
