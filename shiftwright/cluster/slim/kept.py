"""Decoding only the fields that the rules declare."""

from functools import cache
from typing import Any

import msgspec
from msgspec import Raw
from msgspec.structs import replace

from shiftwright.cluster.api.discovery import Served
from shiftwright.cluster.slim.shape import LabelledMetadata, Shape, Slim
from shiftwright.cluster.slim.sharing import shared
from shiftwright.diagnosis.triage.rule import needs_of
from shiftwright.model.address import Obj
from shiftwright.model.needs import FieldTree, field_tree
from shiftwright.model.redaction import without_route_key
from shiftwright.model.resources import ROUTES

ABSENT = Raw(b"null")


class _Metadata(LabelledMetadata, frozen=True):
    uid: str = ""
    generation: int = 0
    annotations: dict[str, str] | None = None
    owner_references: list[Obj] | None = None
    finalizers: list[str] | None = None


def struct_of(tree: FieldTree) -> Any:
    """A type that decodes an object, or a list of them, to those fields. Encoding it again gives only those."""
    struct = msgspec.defstruct("Kept", _fields(tree), gc=False, omit_defaults=True, rename=_renamed(tree))
    return struct | list[struct] | None  # type: ignore[valid-type]


@cache
def kept_shape(resource: str, served: Served) -> Shape[Obj]:
    """The shape of a watched resource: its metadata, and the fields that any rule needs of it."""
    tree = field_tree(field for need in needs_of(resource) for field in need.fields)
    declared = tree.pop("metadata", None) or {}
    further = {key: one for key, one in declared.items() if key not in _Metadata.__struct_encode_fields__}
    keeps_version = "resourceVersion" in declared
    slim = _extended(Slim, tree, ("metadata", _extended(_Metadata, further)))

    def as_object(decoded: Slim) -> Obj:
        if not keeps_version:  # so that the object stays equal through a change to a field that is not kept
            decoded = replace(decoded, metadata=replace(decoded.metadata, resource_version=""))
        text = msgspec.json.encode(decoded)
        obj: Obj = without_route_key(msgspec.json.decode(text)) if resource == ROUTES else shared(text)
        return {"apiVersion": served.api_version, "kind": served.kind, **obj}

    return Shape(resource, slim, as_object)


def _extended(base: type, tree: FieldTree, *first: Any) -> Any:
    fields = [*first, *_fields(tree)]
    return msgspec.defstruct("Kept", fields, bases=(base,), frozen=True, omit_defaults=True, rename=_renamed(tree))


def _fields(tree: FieldTree) -> list[tuple[str, Any, Any]]:
    return [
        (name, Raw, ABSENT) if tree[key] is None else (name, struct_of(tree[key] or {}), None)
        for name, key in _renamed(tree).items()
    ]


def _renamed(tree: FieldTree) -> dict[str, str]:
    """The keys by attribute name, since a key may hold a dot."""
    return {key if key.isidentifier() else f"key_{number}": key for number, key in enumerate(tree)}
