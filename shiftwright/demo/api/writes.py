"""Create, update, patch and delete."""

import re

from shiftwright.demo.api.target import Target
from shiftwright.demo.controllers.budgets import admit_eviction
from shiftwright.demo.objects import Object, dig, merged, owner_uids
from shiftwright.demo.refusal import Refusal, not_played
from shiftwright.demo.store import Store

NAME = re.compile(r"[a-z0-9]([a-z0-9.:-]{0,251}[a-z0-9])?")
SUCCESS = {"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Success"}
MERGE, STRATEGIC = "application/merge-patch+json", "application/strategic-merge-patch+json"
OTHER_PATCHES = (STRATEGIC, "application/json-patch+json", "application/apply-patch+yaml")


def view(target: Target, item: Object) -> Object:
    """An object as its subresource shows it."""
    if target.subresource != "scale":
        return target.served(item)
    return {
        "kind": "Scale",
        "apiVersion": "autoscaling/v1",
        "metadata": {key: item["metadata"][key] for key in ("name", "namespace", "uid", "resourceVersion")},
        "spec": {"replicas": dig(item, "spec", "replicas", default=1)},
        "status": {"replicas": dig(item, "status", "replicas", default=0)},
    }


def create(store: Store, target: Target, body: Object) -> Object:
    resource, body = target.resource, _placed(target, body)
    name = body["metadata"].get("name") or f"{body['metadata'].get('generateName') or '-'}x"
    if not NAME.fullmatch(str(name)):
        raise Refusal("Invalid", f"{resource.kind} is invalid: metadata.name: a lowercase RFC 1123 name is required")
    if body["metadata"].get("resourceVersion"):
        raise Refusal("BadRequest", "resourceVersion should not be set on objects to be created")
    if "status" in resource.subresources and resource.plural != "nodes":
        body = merged(body, {"status": None})
    if "scale" in resource.subresources:
        body = merged(body, {"spec": {"replicas": dig(body, "spec", "replicas", default=1)}})
    return target.served(store.create(resource.plural, body))


def update(store: Store, target: Target, body: Object) -> Object:
    old, body = target.get(store), _placed(target, body)
    if body["metadata"].get("name") != target.name:
        raise Refusal("BadRequest", f"the name of the object does not match the name on the URL ({target.name})")
    _require(target, old, {"uid": body["metadata"].get("uid")})
    version = {"metadata": {"resourceVersion": body["metadata"].get("resourceVersion")}}
    if target.subresource == "scale":
        new = merged(old, version | {"spec": {"replicas": dig(body, "spec", "replicas", default=0)}})
    elif target.subresource == "approval":
        new = merged(old, version | {"status": {"conditions": dig(body, "status", "conditions")}})
    elif target.subresource == "status":
        new = merged(old, version) | {"status": body.get("status", {})}
    elif "status" in target.resource.subresources:
        new = merged(body, {"status": None}) | {key: old[key] for key in old.keys() & {"status"}}
    else:
        new = body
    return view(target, store.replace(target.resource.plural, new))


def check_patch_type(target: Target, content_type: str) -> None:
    if content_type not in (MERGE, *OTHER_PATCHES) or (content_type == STRATEGIC and target.resource.custom):
        raise Refusal("UnsupportedMediaType", f"the body of the request was in an unknown format: {content_type}")
    if content_type not in (MERGE, STRATEGIC):
        raise not_played(f"{content_type}; use --type=merge")


def patch(store: Store, target: Target, body: Object, content_type: str) -> Object:
    if content_type == STRATEGIC and not _only_maps(body):
        raise not_played("strategic merges of lists; use --type=merge")
    return update(store, target, merged(view(target, target.get(store)), body))


def delete(store: Store, target: Target, options: Object) -> Object:
    plural, item = target.resource.plural, target.get(store)
    _require(target, item, dig(options, "preconditions", default={}))
    if options.get("propagationPolicy") == "Orphan":
        _orphan(store, item["metadata"]["uid"])
    elif options.get("propagationPolicy") == "Foreground":
        finalizers = {*item["metadata"].get("finalizers", []), "foregroundDeletion"}
        store.patch(plural, item, {"metadata": {"finalizers": sorted(finalizers)}})
    forced = plural == "pods" and options.get("gracePeriodSeconds") == 0
    last = store.remove(plural, item) if forced else store.delete(plural, item)
    if plural == "pods" or store.find(plural, target.name, target.namespace):
        return target.served(last)
    return SUCCESS | {"details": {"name": target.name, "kind": plural, "uid": item["metadata"]["uid"]}}


def evict(store: Store, target: Target, eviction: Object) -> Object:
    admit_eviction(store, target.get(store))
    delete(store, target, dig(eviction, "deleteOptions", default={}))
    return SUCCESS | {"code": 201}


def _placed(target: Target, body: Object) -> Object:
    """The body as it is stored: in the path's namespace, and without the empty parts that Go leaves out."""
    if not isinstance(body.get("metadata"), dict):
        raise Refusal("BadRequest", "the object has no metadata")
    if target.resource.namespaced and body["metadata"].get("namespace") not in (None, "", target.namespace):
        raise Refusal("BadRequest", "the namespace of the provided object does not match the namespace of the request")
    if not target.resource.custom:
        pod = dig(body, "spec", "template", "spec", default={})
        if empty := [key for key, value in pod.items() if key in ("nodeSelector", "tolerations") and not value]:
            body = merged(body, {"spec": {"template": {"spec": dict.fromkeys(empty)}}})
    return dict(merged(body, {"metadata": {"namespace": target.namespace}}))


def _require(target: Target, item: Object, preconditions: Object) -> None:
    for field in ("uid", "resourceVersion"):
        if (wanted := preconditions.get(field)) and wanted != item["metadata"][field]:
            raise Refusal(
                "Conflict",
                f'Operation cannot be fulfilled on {target.resource} "{target.name}": Precondition failed: '
                f"{field} in precondition: {wanted}, {field} in object meta: {item['metadata'][field]}",
            )


def _orphan(store: Store, uid: str) -> None:
    for plural in store.resources:
        for item in store.all(plural):
            if uid in owner_uids(item):
                others = [owner for owner in item["metadata"]["ownerReferences"] if owner["uid"] != uid]
                store.patch(plural, item, {"metadata": {"ownerReferences": others}})


def _only_maps(value: object) -> bool:
    """With no list and no directive, a strategic merge is a plain one."""
    if isinstance(value, dict):
        return all(not key.startswith("$") and _only_maps(inner) for key, inner in value.items())
    return not isinstance(value, list)
