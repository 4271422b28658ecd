"""PVCs and their volumes. Mirrors the VolumeBinding, VolumeZone and VolumeRestrictions plugins."""

from collections.abc import Iterator

from shiftwright.diagnosis.causes import VOLUME
from shiftwright.diagnosis.scheduling.node_index import NodeIndex
from shiftwright.diagnosis.scheduling.node_labels import has_label, missed_terms, terms_text
from shiftwright.diagnosis.scheduling.obstacle import Obstacle
from shiftwright.model.address import Address, Obj
from shiftwright.model.objects import annotations_of, dig, is_deleting, labels_of, name_of, qualified_name
from shiftwright.model.quantity import amount
from shiftwright.model.resources import REGION_LABELS, ZONE_LABELS
from shiftwright.model.selectors import selects
from shiftwright.text import quote

SELECTED_NODE = "volume.kubernetes.io/selected-node"
# Each label, and its present name.
_ZONE_LABELS = {label: names[0] for names in (ZONE_LABELS, REGION_LABELS) for label in names}
_NOT_PROVISIONED = "Read the PVC's events, and see whether its provisioner is running"
_VOLUME_GONE = "The data may still be on the storage system. Keep the PVC, and find out what became of its volume"


def claim_names(pod: Obj) -> list[str]:
    volumes = dig(pod, "spec", "volumes", default=[])
    return [name for volume in volumes if (name := dig(volume, "persistentVolumeClaim", "claimName"))]


def volume_obstacles(index: NodeIndex, pod: Obj, nodes: list[Obj]) -> Iterator[Obstacle]:
    namespace = pod["metadata"]["namespace"]
    for name in claim_names(pod):
        pvc = index.cluster.get(Address("persistentvolumeclaims", namespace, name))
        if pvc is None:
            fix = f"Check claimName in the pod template. A new PVC would start empty: oc get pvc -n {quote(namespace)}"
            yield from _everywhere(nodes, f"PVC {namespace}/{name} does not exist", fix, edits_template=True)
        elif unusable := _unusable(index, pvc):
            state, advice = unusable
            yield from _everywhere(nodes, f"PVC {namespace}/{name} {state}", _look_at(pvc, advice))
        elif dig(pvc, "status", "phase") == "Bound":
            yield from _bound(index, pvc, nodes)
        else:
            yield from _unbound(index, pvc, nodes)


def _everywhere(nodes: list[Obj], rule: str, fix: str, *, edits_template: bool = False) -> Iterator[Obstacle]:
    return (Obstacle(VOLUME, name_of(node), rule, "", fix, edits_template=edits_template) for node in nodes)


def _look_at(pvc: Obj, advice: str) -> str:
    return f"{advice}: oc describe pvc {quote(name_of(pvc))} -n {quote(pvc['metadata']['namespace'])}"


def _unusable(index: NodeIndex, pvc: Obj) -> tuple[str, str] | None:
    """Why no new pod can use it, and what to do."""
    if is_deleting(pvc):
        return "is being deleted", (
            "The PVC is deleted when its last pod stops, and so is its data unless the volume's reclaim policy is "
            "Retain. Keep that pod running until the policy is Retain or the data is copied"
        )
    if dig(pvc, "status", "phase") == "Lost":
        return f"has lost its volume {dig(pvc, 'spec', 'volumeName')}", _VOLUME_GONE
    if "ReadWriteOncePod" in dig(pvc, "spec", "accessModes", default=[]):
        for pod in index.pods_in(pvc["metadata"]["namespace"]):
            if name_of(pvc) in claim_names(pod):
                return (
                    f"is ReadWriteOncePod, and pod {qualified_name(pod)} uses it",
                    "Only one pod at a time can use it",
                )
    return None


def _bound(index: NodeIndex, pvc: Obj, nodes: list[Obj]) -> Iterator[Obstacle]:
    name = dig(pvc, "spec", "volumeName")
    what = f"The volume {name} of PVC {qualified_name(pvc)}"
    volume = index.cluster.get(Address("persistentvolumes", name=name))
    if volume is None:
        yield from _everywhere(nodes, f"{what} does not exist", _look_at(pvc, _VOLUME_GONE))
        return
    fix = f"The data is where PersistentVolume {name} is. See why no node there takes the pod, or add one there."
    required = dig(volume, "spec", "nodeAffinity", "required")
    zones = {key: value for key, value in labels_of(volume).items() if key in _ZONE_LABELS}
    for node in nodes:
        if required and (missed := missed_terms(required, node)):
            yield Obstacle(VOLUME, name_of(node), f"{what} wants {terms_text(required)}", missed, fix)
        labels = labels_of(node)
        for key, value in zones.items() if labels.keys() & _ZONE_LABELS.keys() else ():
            if labels.get(key, labels.get(_ZONE_LABELS[key])) not in value.split("__"):
                found = has_label(node, key if key in labels else _ZONE_LABELS[key])
                yield Obstacle(VOLUME, name_of(node), f"{what} is in {key}={value}", found, fix)


def _unbound(index: NodeIndex, pvc: Obj, nodes: list[Obj]) -> Iterator[Obstacle]:
    what, name = f"PVC {qualified_name(pvc)}", class_of(pvc)
    waits = name and not dig(pvc, "spec", "volumeName")
    storage = index.cluster.get(Address("storageclasses.storage.k8s.io", name=name)) if waits else None
    if storage is None or storage.get("volumeBindingMode") != "WaitForFirstConsumer":
        why = f", and its StorageClass {name} does not exist" if waits and storage is None else ""
        yield from _everywhere(nodes, f"{what} is not bound to a volume{why}", _look_at(pvc, _NOT_PROVISIONED))
        return
    chosen = annotations_of(pvc).get(SELECTED_NODE)
    for node in nodes:
        if chosen and chosen != name_of(node):
            fix = _look_at(pvc, _NOT_PROVISIONED)
            yield Obstacle(VOLUME, name_of(node), f"{what} is being provisioned for {chosen}", "", fix)
        elif not _provisions_on(storage, node) and not any(
            _would_bind(volume, pvc, node) for volume in index.cluster.all("persistentvolumes")
        ):
            rule = f"{what} waits for a volume of StorageClass {name}"
            fix = f"Create a PersistentVolume of class {name} that the node reaches."
            yield Obstacle(
                VOLUME, name_of(node), rule, "none is available there, and the class cannot provision one", fix
            )


def class_of(obj: Obj) -> str:
    legacy = annotations_of(obj).get("volume.beta.kubernetes.io/storage-class")
    return legacy or str(dig(obj, "spec", "storageClassName", default=""))


def _provisions_on(storage: Obj, node: Obj) -> bool:
    allowed = storage.get("allowedTopologies") or [{}]
    return storage.get("provisioner") != "kubernetes.io/no-provisioner" and any(
        all(labels_of(node).get(each["key"]) in each["values"] for each in term.get("matchLabelExpressions") or [])
        for term in allowed
    )


def _would_bind(volume: Obj, pvc: Obj, node: Obj) -> bool:
    required = dig(volume, "spec", "nodeAffinity", "required")
    return not mismatches(volume, pvc) and not (required and missed_terms(required, node))


def mismatches(volume: Obj, pvc: Obj) -> list[str]:
    """Why the PersistentVolume cannot be bound to the PVC, each in words that follow its name."""
    has, wants = volume["spec"], pvc["spec"]
    holder = qualified_name({"metadata": has["claimRef"]}) if dig(has, "claimRef", "name") else None
    size, wanted = dig(has, "capacity", "storage", default=0), dig(wants, "resources", "requests", "storage", default=0)
    modes = sorted(set(wants.get("accessModes") or []) - set(has.get("accessModes") or []))
    is_released = dig(volume, "status", "phase") == "Released"
    faults = {
        f"is Released, and still reserved for the earlier PVC {holder}": is_released,
        f"is reserved for PVC {holder}": not is_released and holder not in (None, qualified_name(pvc)),
        "is being deleted": not holder and is_deleting(volume),
        f"has the class {class_of(volume) or 'none'}": class_of(volume) != class_of(pvc),
        f"has {size} where {wanted} is requested": amount(size) < amount(wanted),
        f"lacks the access mode {', '.join(modes)}": modes,
        "has another volumeMode": has.get("volumeMode", "Filesystem") != wants.get("volumeMode", "Filesystem"),
        "does not match the PVC's selector": not selects(wants.get("selector") or {}, labels_of(volume)),
    }
    return [words for words, is_so in faults.items() if is_so]
