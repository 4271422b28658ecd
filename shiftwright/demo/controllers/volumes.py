"""Zonal disks, each made where its first pod lands."""

from collections.abc import Iterator

from shiftwright.demo.controllers.placement import admits
from shiftwright.demo.objects import Object, dig, labels_of, name_of, namespace_of
from shiftwright.demo.store import Store

ZONE = "topology.kubernetes.io/zone"


def reachable(store: Store, pod: Object, node: Object) -> bool:
    volumes = [store.find("persistentvolumes", claim["spec"].get("volumeName", "")) for claim in _claims(store, pod)]
    return all(admits(dig(volume, "spec", "nodeAffinity", "required"), node) for volume in volumes)


def provision(store: Store, pod: Object, node: Object) -> None:
    for claim in _claims(store, pod):
        if claim["spec"].get("volumeName"):
            continue
        name, size = f"pvc-{claim['metadata']['uid']}", claim["spec"]["resources"]["requests"]
        in_zone = {"key": ZONE, "operator": "In", "values": [labels_of(node).get(ZONE, "")]}
        spec = {
            "accessModes": claim["spec"]["accessModes"],
            "capacity": size,
            "claimRef": {"kind": claim["kind"], "namespace": namespace_of(claim), "name": name_of(claim)},
            "csi": {"driver": "pd.csi.storage.gke.io", "volumeHandle": name},
            "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [in_zone]}]}},
            "storageClassName": claim["spec"].get("storageClassName", ""),
        }
        store.create("persistentvolumes", {"metadata": {"name": name}, "spec": spec, "status": {"phase": "Bound"}})
        bound = {"spec": {"volumeName": name}, "status": {"phase": "Bound", "capacity": size}}
        store.patch("persistentvolumeclaims", claim, bound)


def _claims(store: Store, pod: Object) -> Iterator[Object]:
    for volume in pod["spec"].get("volumes", []):
        name = dig(volume, "persistentVolumeClaim", "claimName", default="")
        if claim := store.find("persistentvolumeclaims", name, namespace_of(pod)):
            yield claim
