"""The workloads behind a CSI driver or a provisioner. No object names them, so they are told by paths and names."""

import re

from shiftwright.diagnosis.namespaces import objects_in
from shiftwright.model.address import Obj
from shiftwright.model.finding import Ref
from shiftwright.model.needs import read
from shiftwright.model.objects import dig, name_of
from shiftwright.model.resources import DAEMONSETS, DEPLOYMENTS, STATEFUL_SETS
from shiftwright.model.snapshot import Snapshot

NODE_PLUGINS = read(DAEMONSETS, "spec.template.spec.{volumes,containers.name}", verbs=["list"])
PROVISIONERS = tuple(
    read(resource, "spec.{replicas,template.spec.containers.name}", "status.readyReplicas", verbs=["list"])
    for resource in (DEPLOYMENTS, STATEFUL_SETS)
)
_COMMON = frozenset(
    {"csi", "k8s", "com", "org", "net", "dev", "sigs", "storage", "kubernetes", "openshift", "cluster", "example"}
    | {"driver", "provisioner", "external"}
)


def node_plugin(cluster: Snapshot, driver: str) -> Ref | None:
    """The DaemonSet that keeps the driver's socket on the nodes, or else the one that is named most like it."""
    daemonsets = objects_in(cluster, DAEMONSETS, None).objects
    for obj in daemonsets:
        volumes = dig(obj, "spec", "template", "spec", "volumes", default=[])
        if any(driver in dig(volume, "hostPath", "path", default="").split("/") for volume in volumes):
            return Ref.of("DaemonSet", obj)
    found = _most_alike(driver, [("DaemonSet", obj) for obj in daemonsets], "csi|registrar")
    return Ref.of(*found) if found else None


def provisioner_workload(cluster: Snapshot, provisioner: str) -> tuple[str, Obj] | None:
    """The kind and the object of the one workload that provisions, and is named most like the provisioner."""
    kinds = {"Deployment": DEPLOYMENTS, "StatefulSet": STATEFUL_SETS}
    workloads = [(kind, obj) for kind, resource in kinds.items() for obj in objects_in(cluster, resource, None).objects]
    return _most_alike(provisioner, workloads, "provisioner|csi.*controller")


def _most_alike(driver: str, workloads: list[tuple[str, Obj]], role: str) -> tuple[str, Obj] | None:
    words = {word for word in re.split(r"[^a-z0-9]+", driver.lower()) if len(word) > 2} - _COMMON
    by_score: dict[int, list[tuple[str, Obj]]] = {}
    for kind, obj in workloads:
        containers = dig(obj, "spec", "template", "spec", "containers", default=[])
        names = [name_of(obj), *(str(one.get("name")) for one in containers)]
        if any(re.search(role, name) for name in names) and not name_of(obj).endswith("operator"):
            text = " ".join([obj["metadata"].get("namespace", ""), *names])
            by_score.setdefault(sum(word in text for word in words), []).append((kind, obj))
    best = by_score[score] if (score := max(by_score, default=0)) else []
    return best[0] if len(best) == 1 else None
