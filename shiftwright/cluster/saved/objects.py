"""From saved documents to API objects under the names that a live cluster gives them."""

import re
from collections.abc import Iterator
from typing import Any

from shiftwright.cluster.saved.mistakes import SAVE_AGAIN
from shiftwright.model.address import Obj
from shiftwright.model.finding import BadInput
from shiftwright.model.objects import dig
from shiftwright.model.plain_yaml import MAX_DEPTH

# The groups of today for kinds that older servers keep in `extensions`, or OpenShift 3 in plain `v1`.
_MOVED = {
    kind: group
    for group, kinds in {
        "apps": "DaemonSet Deployment ReplicaSet",
        "networking.k8s.io": "Ingress NetworkPolicy",
        "apps.openshift.io": "DeploymentConfig",
        "authorization.openshift.io": "Role RoleBinding ClusterRole ClusterRoleBinding",
        "build.openshift.io": "Build BuildConfig",
        "image.openshift.io": "Image ImageStream ImageStreamTag",
        "network.openshift.io": "ClusterNetwork HostSubnet NetNamespace",
        "project.openshift.io": "Project",
        "quota.openshift.io": "ClusterResourceQuota AppliedClusterResourceQuota",
        "route.openshift.io": "Route",
        "security.openshift.io": "SecurityContextConstraints",
        "template.openshift.io": "Template",
        "user.openshift.io": "User Group",
    }.items()
    for kind in kinds.split()
}
_EVENT_FIELDS = {
    "regarding": "involvedObject",
    "note": "message",
    "deprecatedCount": "count",
    "deprecatedFirstTimestamp": "firstTimestamp",
    "deprecatedLastTimestamp": "lastTimestamp",
    "deprecatedSource": "source",
    "reportingController": "reportingComponent",
}
_NO_OBJECTS = ("Status", "Table", "Kustomization")
# The types of the fields that rules lean on, in Kubernetes' own kinds.
_TEXT_MAPS = frozenset({"labels", "annotations", "matchLabels"})
_MAPS = frozenset({"metadata", "spec", "template", "affinity", "securityContext", "nodeInfo", "nodeSelector"})
_LISTS_OF_MAPS = frozenset(
    {"containers", "initContainers", "containerStatuses", "volumes", "tolerations", "taints", "conditions"}
    | {"ownerReferences", "matchExpressions", "matchFields", "nodeSelectorTerms"}
)


def resource_of(api_version: str, kind: str) -> str:
    """As in `daemonsets.apps`."""
    group = api_version.rpartition("/")[0]
    if group in ("", "extensions"):
        group = _MOVED.get(kind, group)
    return f"{_plural(kind.lower())}.{'' if group == 'events.k8s.io' else group}".rstrip(".")


def is_saved(document: Any) -> bool:
    """Whether the document is an object or a list of them, rather than other YAML."""
    if isinstance(document, list):
        return any(isinstance(item, dict) and is_saved(item) for item in document)
    is_object = isinstance(document, dict) and {"apiVersion", "kind"} <= document.keys()
    return is_object and document["kind"] not in _NO_OBJECTS and bool(document.keys() & {"metadata", "items"})


def objects_in(document: Any, place: str, depth: int = 0) -> Iterator[tuple[str, Obj | None]]:
    """Each object with its resource. None stands for a list that is known to be empty."""
    if depth > 3:
        raise _malformed(place, "lists are nested in lists too deeply")
    if isinstance(document, list):
        for item in document:
            yield from objects_in(item, place, depth + 1)
    elif not isinstance(document, dict) or not document.keys() & {"apiVersion", "kind", "metadata"}:
        return
    elif "items" in document and not dig(document, "metadata", "name"):
        yield from _items(document, place, depth)
    elif "metadata" in document and document.get("kind") not in _NO_OBJECTS:
        yield _object(document, place)


def _items(listed: Obj, place: str, depth: int) -> Iterator[tuple[str, Obj | None]]:
    kind, items = listed.get("kind"), listed["items"] or []
    if not isinstance(kind, str) or not kind.endswith("List"):  # oc writes a list's kind after its items
        raise _malformed(place, "the list has no kind at its end, so the file was cut short")
    if dig(listed, "metadata", "continue"):
        raise _malformed(place, "this is only the first page of a list")
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise _malformed(place, "items is not a list of objects")
    typed = {} if kind == "List" else {"apiVersion": listed.get("apiVersion"), "kind": kind.removesuffix("List")}
    if typed and not items:
        yield resource_of(str(typed["apiVersion"]), kind.removesuffix("List")), None
    for number, item in enumerate(items, 1):
        if "items" in item and not dig(item, "metadata", "name"):
            yield from objects_in(item, place, depth + 1)
        else:
            yield _object(typed | item, f"{place}, item {number}")


def _object(obj: Obj, place: str) -> tuple[str, Obj]:
    for path in (("apiVersion",), ("kind",), ("metadata", "name")):
        if not isinstance(value := dig(obj, *path), str) or not value:
            raise _malformed(place, f"the object has no {'.'.join(path)}")
    if not re.fullmatch("[A-Za-z][A-Za-z0-9-]*", obj["kind"]):
        raise _malformed(place, f"{obj['kind']!r} is not a kind")
    place = f"{place} ({obj['kind']} {obj['metadata']['name']})"
    if not isinstance(dig(obj, "metadata", "namespace", default=""), str):
        raise _malformed(place, "its namespace is not text")
    resource = resource_of(obj["apiVersion"], obj["kind"])
    obj["metadata"].pop("managedFields", None)
    for part in ("metadata", "spec", "status"):
        if not isinstance(dig(obj, part, default={}), dict):
            raise _malformed(place, f"its {part} is not a mapping")
        if part in obj and (part == "metadata" or resource.partition(".")[2] in ("", "apps", "batch")):
            _tidy(obj[part], place)
        if obj.get(part, {}) is None:
            del obj[part]
    if obj["apiVersion"].startswith("events.k8s.io/"):
        obj = {_EVENT_FIELDS.get(key, key): value for key, value in obj.items()} | {"apiVersion": "v1"}
    return resource, obj


def _tidy(value: Any, place: str, depth: int = 0) -> None:
    """Drop nulls as the server does, and refuse a type that it would refuse."""
    if depth > MAX_DEPTH:
        raise _malformed(place, f"it is nested deeper than {MAX_DEPTH} levels")
    if type(value) is list:
        for inner in value:
            _tidy(inner, place, depth + 1)
    elif type(value) is dict:
        for key, inner in list(value.items()):
            if inner is None:
                del value[key]
            elif key in _TEXT_MAPS or (key == "nodeSelector" and "nodeSelectorTerms" not in str(inner)):
                if type(inner) is not dict or not all(text is None or type(text) is str for text in inner.values()):
                    raise _malformed(place, f"{key} has to map names to text; put true, false and numbers in quotes")
                value[key] = {name: text or "" for name, text in inner.items()}
            elif key in _MAPS and type(inner) is not dict:
                raise _malformed(place, f"{key} is not a mapping")
            elif key in _LISTS_OF_MAPS and not (type(inner) is list and all(type(each) is dict for each in inner)):
                raise _malformed(place, f"{key} is not a list of mappings")
            elif type(inner) in (dict, list) and key not in ("volumeAttributes", "options", "selector"):
                _tidy(inner, place, depth + 1)


def _plural(kind: str) -> str:
    if kind.endswith(("endpoints", "constraints")):
        return kind
    if kind.endswith(("s", "x", "ch", "sh")):
        return f"{kind}es"
    return re.sub(r"(?<![aeiou])y$", "ie", kind) + "s"


def _malformed(place: str, why: str) -> BadInput:
    return BadInput(place.rpartition(", line ")[0], f"{place}: {why}", SAVE_AGAIN)
