"""A patch as a manifest that `kubectl apply` takes with the same result.

Client-side apply removes each field that the object's last-applied annotation has and the manifest lacks. It merges
some lists of the built-in kinds by a key, where a merge patch replaces them. And kustomize turns a null annotation
into the text "null".
"""

import json
from collections.abc import Iterator

from shiftwright.engine.changes.merge_patch import merged
from shiftwright.engine.value import Json
from shiftwright.model.address import Obj
from shiftwright.model.objects import annotations_of, dig
from shiftwright.model.redaction import redact

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_OF_THE_SERVER: Obj = {
    "status": None,
    "metadata": dict.fromkeys(("uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"))
    | {"annotations": {LAST_APPLIED: None}},
}
# The `patchMergeKey`s of k8s.io/api. Lists of text with that strategy are merged by value.
_BY_NAME = ("containers", "initContainers", "env", "volumes", "imagePullSecrets", "secrets", "webhooks")
_MERGE_KEYS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys((*_BY_NAME, "matchConditions", "resourceClaims", "schedulingGates", "variables"), ("name",)),
    "ports": ("containerPort", "port"),
    "volumeMounts": ("mountPath",),
    "volumeDevices": ("devicePath",),
    "hostAliases": ("ip",),
    "topologySpreadConstraints": ("topologyKey",),
    "ownerReferences": ("uid",),
    "finalizers": (),
}


class NoManifest(Exception):
    """Says why a change cannot be made by applying a manifest."""


def identity_of(obj: Obj) -> Obj:
    names = {key: obj["metadata"][key] for key in ("name", "namespace") if obj["metadata"].get(key)}
    return {"apiVersion": obj["apiVersion"], "kind": obj["kind"], "metadata": names}


def last_applied(obj: Obj) -> Obj:
    try:
        applied = json.loads(annotations_of(obj).get(LAST_APPLIED) or "{}")
    except (ValueError, RecursionError):
        applied = None
    if not isinstance(applied, dict):
        raise NoManifest("the object's last-applied annotation is damaged, so kubectl would refuse it")
    return applied


def patch_for(obj: Obj, fields: Obj) -> Obj:
    """The object's name and the fields, with a null for each key that a replaced list item loses."""
    group = obj["apiVersion"].rpartition("/")[0]
    is_built_in = "." not in group or group.endswith((".k8s.io", "apps.openshift.io", "build.openshift.io"))
    return dict(combined(identity_of(obj), _for_merged_lists(obj, fields) if is_built_in else fields))


def manifest_for(obj: Obj, applied: Obj, patch: Obj) -> Obj:
    """The patch, on top of the present values of the fields that were last applied."""
    kept = _present(merged(obj, _OF_THE_SERVER), applied)
    manifest: Obj = combined(combined(identity_of(obj), kept), patch)
    annotations = dig(manifest, "metadata", "annotations", default={})
    for name in [name for name, value in annotations.items() if value is None]:
        if name in annotations_of(obj) and name not in annotations_of(applied):
            raise NoManifest(f"kustomize cannot remove the annotation {name}")
        annotations = {key: value for key, value in annotations.items() if key != name}
    metadata = {key: value for key, value in manifest["metadata"].items() if key != "annotations"}
    return manifest | {"metadata": metadata | ({"annotations": annotations} if annotations else {})}


def require_no_secret(manifest: Obj) -> None:
    if manifest.get("kind") == "Secret":
        raise NoManifest("it writes a Secret, whose values do not belong in Git")
    if redact(plain := _with_env_as_settings(manifest)) != plain:
        raise NoManifest("its manifest would hold a password, token or key")


def combined(first: Json, second: Json) -> Json:
    """One merge patch for two. Unlike applying the second to the first, it keeps the nulls."""
    if not (isinstance(first, dict) and isinstance(second, dict)):
        return second
    return first | {key: combined(first.get(key), value) for key, value in second.items()}


def _present(now: Json, applied: Json) -> Json:
    if isinstance(now, dict) and isinstance(applied, dict):
        return {key: _present(now[key], applied[key]) for key in applied if key in now}
    return now


def _for_merged_lists(now: Json, wanted: Json, name: str = "", *, is_item: bool = False) -> Json:
    if isinstance(now, dict) and isinstance(wanted, dict):
        gone = dict.fromkeys(key for key in now if is_item and key not in wanted)
        return {key: _for_merged_lists(now.get(key), one, key, is_item=is_item) for key, one in wanted.items()} | gone
    if isinstance(now, list) and isinstance(wanted, list) and name in _MERGE_KEYS:
        had, keys = dict(_keyed(name, now)), [key for key, _ in _keyed(name, wanted)]
        if "" in had:  # a list of the same name that is replaced whole
            return wanted
        if lost := [key for key in had if key not in keys]:
            raise NoManifest(f"kubectl apply would not take {lost[0]} out of the list {name}")
        if len(had) < len(now) and now != wanted:
            raise NoManifest(f"kubectl apply cannot tell the items of the list {name} apart")
        return [_for_merged_lists(had.get(key), item, is_item=True) for key, item in _keyed(name, wanted)]
    return wanted


def _keyed(name: str, items: list[Json]) -> Iterator[tuple[str, Json]]:
    for item in items:
        found = (item[key] for key in _MERGE_KEYS[name] if key in item) if isinstance(item, dict) else iter([item])
        yield str(next(found, "")), item


def _with_env_as_settings(value: Json) -> Json:
    """`redact` hides every variable of a container. A manifest needs them, so each is judged by its name and value."""
    if isinstance(value, list):
        return list(map(_with_env_as_settings, value))
    if not isinstance(value, dict):
        return value
    plain = {key: _with_env_as_settings(item) for key, item in value.items() if key != "env"}
    if isinstance(env := value.get("env"), list):
        return plain | {"variables": [f"{dig(one, 'name')}={dig(one, 'value')}" for one in env if dig(one, "value")]}
    return plain | {"variables": env}
