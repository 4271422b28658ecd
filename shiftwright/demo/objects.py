"""API objects as plain dictionaries. None is ever changed in place, so they can share their parts."""

from collections.abc import Callable
from typing import Any

Object = dict[str, Any]


def dig(value: Any, *path: str, default: Any = None) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return default if value is None else value


def name_of(item: Object) -> str:
    return str(item["metadata"]["name"])


def namespace_of(item: Object) -> str:
    return str(item["metadata"].get("namespace", ""))


def labels_of(item: Object) -> dict[str, str]:
    return dict(dig(item, "metadata", "labels", default={}))


def annotations_of(item: Object) -> dict[str, str]:
    return dict(dig(item, "metadata", "annotations", default={}))


def is_leaving(item: Object) -> bool:
    return "deletionTimestamp" in item["metadata"]


def condition_of(item: Object, kind: str) -> Object:
    return next((c for c in dig(item, "status", "conditions", default=[]) if c["type"] == kind), {})


def holds(item: Object, condition: str) -> bool:
    return condition_of(item, condition).get("status") == "True"


def is_ready(item: Object) -> bool:
    return holds(item, "Ready") and not is_leaving(item)


def owned_by(owner: Object) -> list[Object]:
    """The `ownerReferences` of what a controller makes."""
    identity = {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": name_of(owner)}
    return [identity | {"uid": owner["metadata"]["uid"], "controller": True, "blockOwnerDeletion": True}]


def owner_uids(item: Object) -> list[str]:
    return [reference["uid"] for reference in item["metadata"].get("ownerReferences", [])]


def share_of(amount: int | str, total: int, rounded: Callable[[float], int]) -> int:
    """A number, or a percentage of `total` such as "25%"."""
    return amount if isinstance(amount, int) else rounded(int(amount.removesuffix("%")) * total / 100)


def mebibytes(quantity: object) -> float:
    text = str(quantity)
    units = {"Ki": 2**10, "Mi": 2**20, "Gi": 2**30, "Ti": 2**40, "k": 10**3, "M": 10**6, "G": 10**9, "T": 10**12}
    unit = next(filter(text.endswith, units), "")
    return float(text.removesuffix(unit)) * units.get(unit, 1) / 2**20


def merged(target: Any, patch: Any) -> Any:
    """A JSON merge patch (RFC 7386): null deletes a key, and a list replaces the whole list."""
    if not isinstance(patch, dict):
        return patch
    result = dict(target) if isinstance(target, dict) else {}
    for key, value in patch.items():
        if value is None:
            result.pop(key, None)
        else:
            result[key] = merged(result.get(key), value)
    return result
