"""Reading raw API objects."""

from datetime import UTC, datetime
from typing import Any, cast

from shiftwright.model.address import Obj


def dig(value: Any, *path: str, default: Any = None) -> Any:
    """The value at a path of keys; `default` when a key is missing or null."""
    for key in path:
        if not isinstance(value, dict):
            return default
        value = value.get(key)
    return default if value is None else value


def name_of(obj: Obj) -> str:
    return str(obj["metadata"]["name"])


def qualified_name(obj: Obj) -> str:
    """`NAMESPACE/NAME`, or the name alone for an object outside namespaces."""
    namespace = obj["metadata"].get("namespace")
    return f"{namespace}/{name_of(obj)}" if namespace else name_of(obj)


def labels_of(obj: Obj) -> dict[str, str]:
    return obj.get("metadata", {}).get("labels") or {}


def annotations_of(obj: Obj) -> dict[str, str]:
    return obj.get("metadata", {}).get("annotations") or {}


def condition(obj: Obj, kind: str) -> Obj:
    """The status condition of that type; empty when the object has none."""
    for one in dig(obj, "status", "conditions") or ():
        if one.get("type") == kind:
            return cast(Obj, one)
    return {}


def holds(obj: Obj, kind: str) -> bool:
    return condition(obj, kind).get("status") == "True"


def since(obj: Obj, kind: str) -> datetime | None:
    """When the condition of that type last changed."""
    return moment(condition(obj, kind).get("lastTransitionTime"))


def created_at(obj: Obj | None) -> datetime | None:
    return moment(dig(obj, "metadata", "creationTimestamp"))


def controller_of(obj: Obj) -> Obj | None:
    """The owner reference that manages the object."""
    for owner in dig(obj, "metadata", "ownerReferences") or ():
        if owner.get("controller"):
            return cast(Obj, owner)
    return None


def is_deleting(obj: Obj) -> bool:
    return bool(dig(obj, "metadata", "deletionTimestamp"))


def moment(stamp: str | None) -> datetime | None:
    """An RFC 3339 time stamp; None when it is absent or malformed."""
    try:
        parsed = datetime.fromisoformat(stamp or "")
        return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None
