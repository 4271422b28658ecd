"""What a rule reads. The watches, the fields kept in memory and in snapshots, and the monitor's role follow from it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

FieldTree = dict[str, "FieldTree | None"]
"""The fields to keep, by key. None keeps all that is beneath the key. A list's items share one tree."""

METADATA = (
    "apiVersion",
    "kind",
    "metadata.{name,namespace,uid,generation,labels,annotations,ownerReferences,finalizers}",
    "metadata.{creationTimestamp,deletionTimestamp}",
)
"""The fields that are kept of every object but a watched pod."""

_MAPS = ("labels", "annotations", "data")  # their keys may hold dots


@dataclass(frozen=True)
class Need:
    """One resource that is read, and which of its fields. Make one with `watch` or `read`."""

    resource: str
    fields: tuple[str, ...]
    verbs: tuple[str, ...]
    names: tuple[str, ...] = ()
    selector: str | None = None

    @property
    def is_watched(self) -> bool:
        return "watch" in self.verbs


def watch(resource: str, *fields: str, selector: str | None = None) -> Need:
    """A list that the findings pane keeps current, with the field selector under which it is read, if any.

    A field is a path such as `spec.ports` or `status.conditions.{type,status}`. With `{}` at its end, it says only
    whether the field is there.
    """
    return Need(resource, fields, ("get", "list", "watch"), selector=selector)


def read(resource: str, *fields: str, verbs: Iterable[str] = ("get", "list"), names: Iterable[str] = ()) -> Need:
    """Objects that are read only to explain a fault. With `names`, only those. The field `*` is every one."""
    names = tuple(names)
    return Need(resource, fields, ("get",) if names else tuple(verbs), names)


def field_tree(fields: Iterable[str]) -> FieldTree:
    tree: FieldTree = {}
    for path in (path for field in fields for path in paths_of(field)):
        _add(tree, path)
    return tree


def paths_of(field: str) -> Iterator[tuple[str, ...]]:
    """The paths that one field stands for. That of a `{}` ends in an empty key."""
    group = re.fullmatch(r"(.*)\{(.*)\}", field)
    for text in [group[1] + last for last in group[2].split(",")] if group else [field]:
        keys = text.split(".")
        at = next((number + 1 for number, key in enumerate(keys[:-1]) if key in _MAPS), None)
        yield (*keys[:at], ".".join(keys[at:])) if at else tuple(keys)


def _add(tree: FieldTree, path: tuple[str, ...]) -> None:
    key, rest = path[0], path[1:]
    if key and not rest:
        tree[key] = None
    elif key and (beneath := tree.setdefault(key, {})) is not None:
        _add(beneath, rest)
