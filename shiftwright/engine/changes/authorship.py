"""Who wrote an API object, and what it holds."""

import hashlib
import json
from collections.abc import Iterator

from shiftwright.engine.changes.merge_patch import merged, shows, without_empty_maps
from shiftwright.engine.value import Json
from shiftwright.model.address import Obj
from shiftwright.model.objects import annotations_of, dig, labels_of

MANAGER = "shiftwright"  # the server takes it from the User-Agent, unless a write names another
_NOT_CONTENT: Obj = dict.fromkeys(("apiVersion", "kind", "metadata", "status"))
_INJECTS_CA = ("service.beta.openshift.io/inject-cabundle", "config.openshift.io/inject-trusted-cabundle")
# By kind: what controllers fill in after an object is created.
_FILLED_IN: dict[str, Obj] = {
    "PersistentVolumeClaim": {"spec": {"volumeName": None}},
    "PersistentVolume": {"spec": {"claimRef": None}},
    "Pod": {"spec": {"nodeName": None}},
    "MachineConfigPool": {"spec": {"configuration": None}},
    "Machine": {"spec": {"providerID": None}},
}


def without_generated(obj: Obj) -> Obj:
    """The object without the part that a controller writes: aggregated rules, a token, or a CA bundle."""
    marks = labels_of(obj) | annotations_of(obj)
    is_filled = obj.get("type") == "kubernetes.io/service-account-token" or any(mark in marks for mark in _INJECTS_CA)
    generated = "rules" if obj.get("aggregationRule") else "data" if is_filled else None
    return {key: value for key, value in obj.items() if key != generated}


def content_of(obj: Obj) -> str:
    """A digest of the object's spec or data."""
    content = _content(obj)
    return hashlib.sha256(json.dumps([dig(obj, "metadata", "uid"), content], sort_keys=True).encode()).hexdigest()


def is_edited(obj: Obj) -> bool:
    """Whether a field manager other than shiftwright owns any of the object's spec or data."""
    return who_changed(obj, _nulled(_content(obj))) is not None


def manager_for(run: str) -> str:
    """The field manager under which a run creates objects, so that it can tell them from anyone else's."""
    return f"{MANAGER}-{run}"


def managers_of(obj: Obj) -> list[str]:
    """The object's field managers. Empty before Kubernetes 1.18."""
    return [entry.get("manager", "") for entry in _entries(obj)]


def who_changed(obj: Json, wanted: Obj) -> str | None:
    """The field manager that owns a field in which the object differs from `wanted`."""
    paths = list(_differences(obj, wanted))
    owners = (entry for entry in _entries(obj) if any(dig(entry, "fieldsV1", *path) is not None for path in paths))
    return next((name for entry in owners if not (name := entry.get("manager", "")).startswith(MANAGER)), None)


def _content(obj: Obj) -> Json:
    content = merged(without_generated(obj), _NOT_CONTENT | _FILLED_IN.get(obj.get("kind", ""), {}))
    if obj.get("kind") == "ServiceAccount":
        generated = tuple(f"{dig(obj, 'metadata', 'name')}-{kind}-" for kind in ("token", "dockercfg"))
        for key in ("secrets", "imagePullSecrets"):
            if named := [one for one in content.pop(key, None) or [] if not one.get("name", "").startswith(generated)]:
                content[key] = named
    return without_empty_maps(content)


def _nulled(fields: Obj) -> Obj:
    return {key: _nulled(value) if isinstance(value, dict) else None for key, value in fields.items()}


def _entries(obj: Json) -> list[Obj]:
    """The object's managedFields but for those of its status, newest first."""
    entries = [
        entry for entry in dig(obj, "metadata", "managedFields", default=[]) if entry.get("subresource") != "status"
    ]
    return sorted(entries, key=lambda entry: entry.get("time") or "", reverse=True)


def _differences(found: Json, wanted: Obj, path: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    """The paths of the fields that differ, as managedFields spells them. A list counts as one field."""
    for key, value in wanted.items():
        if isinstance(value, dict) and value:
            yield from _differences(dig(found, key), value, (*path, f"f:{key}"))
        elif not shows({key: dig(found, key)}, {key: value}):
            yield (*path, f"f:{key}")
