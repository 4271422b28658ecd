"""The frozen values that plans are made of."""

import importlib
import pkgutil
from functools import cache
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator

from shiftwright.model.address import Address

Json = Any


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


def _address(text: object) -> Address:
    if not isinstance(text, str | Address):
        raise ValueError("an address is text, such as NAMESPACE/RESOURCE/NAME")
    return Address.parse(text)


At = Annotated[Address, PlainValidator(_address, json_schema_input_type=str), PlainSerializer(str)]
"""An address, stored as its text."""

V = TypeVar("V", bound=Value)


def deserialize(family: type[V], package: str, data: object) -> V:
    """The change or condition that stored data stands for.

    A kind is told by its first field, as in `{patch: ..., merge: ...}`. The kinds are the classes in
    `package`, and no others.
    """
    if isinstance(data, family):
        return data
    kinds = _kinds(family, package)
    tag = next((key for key in data if key in kinds), None) if isinstance(data, dict) else None
    if tag is None:
        raise ValueError(f"a {family.__name__.lower()} starts with one of: {', '.join(sorted(kinds))}")
    return family.model_validate(kinds[tag].model_validate(data))


@cache
def _kinds(family: type[Value], package: str) -> dict[str, type[Value]]:
    kinds: dict[str, type[Value]] = {}
    for entry in pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}."):
        for kind in vars(importlib.import_module(entry.name)).values():
            if isinstance(kind, type) and issubclass(kind, family) and kind.__module__ == entry.name:
                if getattr(kind, "__abstractmethods__", None):
                    continue
                tag = next(iter(kind.model_fields))
                assert kinds.setdefault(tag, kind) is kind, f"{kind} and {kinds[tag]} both start with {tag}"
    return kinds
