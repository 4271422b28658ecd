"""The next step for a Pending pod, where its workload or the cluster says more than the obstacle alone."""

from dataclasses import replace

from shiftwright.diagnosis.causes import TAINT
from shiftwright.diagnosis.pods.workloads import addressed, workload_of
from shiftwright.diagnosis.scheduling import NodeIndex, Obstacle
from shiftwright.diagnosis.scheduling.taints import is_dedication
from shiftwright.diagnosis.topology import is_arbiter, is_master
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Remedy
from shiftwright.model.objects import controller_of, is_deleting
from shiftwright.model.platform import Flavour
from shiftwright.model.resources import CONTROL_PLANE_LABELS
from shiftwright.model.snapshot import Unread

_WORKER = "node-role.kubernetes.io/worker"
MOVED_BY = {
    "openshift-image-registry": "move-registry",
    "openshift-ingress": "move-router",
    "openshift-monitoring": "move-monitoring",
    "openshift-logging": "move-logging",
}


def with_next_step(finding: Finding, fleet: NodeIndex, pod: Obj, stop: Obstacle) -> Finding:
    """Add the advice for the first obstacle on the node that comes nearest to taking the pod."""
    if stop.key in (_WORKER, *CONTROL_PLANE_LABELS) and _wants_absent_workers(fleet, stop):
        fix = "The cluster has no worker node. See why none has joined: shiftwright diagnose machines"
        return replace(finding, fix=fix)
    if advice := _among_replicas(fleet, pod, stop):
        return replace(finding, fix=advice)
    fix = stop.fix
    namespace, platform = pod["metadata"].get("namespace", ""), fleet.cluster.attempt(lambda: fleet.cluster.platform)
    if isinstance(platform, Unread) or platform.flavour is not Flavour.OPENSHIFT4:
        return replace(finding, fix=fix)
    if stop.cause == TAINT and is_dedication({"key": stop.key}) and namespace in MOVED_BY:
        words = "If it belongs on those nodes, give it their tolerations"
        return replace(finding, fix=None).offering(words, Remedy.of(MOVED_BY[namespace]))
    if namespace.startswith("openshift-") and stop.edits_template:
        fix += "\nWhere an operator owns the pod template, it undoes edits: change the operator's configuration."
    return replace(finding, fix=fix)


def _wants_absent_workers(fleet: NodeIndex, stop: Obstacle) -> bool:
    is_for_workers = stop.cause == TAINT or stop.key == _WORKER
    return is_for_workers and all(is_master(node) or is_arbiter(node) for node in fleet.nodes.values())


def _among_replicas(fleet: NodeIndex, pod: Obj, stop: Obstacle) -> str | None:
    """When the pod in the way is of the same workload, it may be the only one that serves."""
    if not stop.holder or workload_of(stop.holder) != workload_of(pod):
        return None
    if is_deleting(stop.holder):
        return (
            f"A terminating pod of the same workload is in the way. See why: oc describe pod {addressed(stop.holder)}"
        )
    if controller_of(stop.holder) != controller_of(pod):
        return (
            "The rollout keeps the old pod until the new one runs, and no node is free for the new one. Add a node. "
            "Or allow maxUnavailable in the rollout strategy, which leaves fewer pods serving during each update."
        )
    return (
        "Its own replicas already take the nodes that suit it, and those pods serve. "
        "Add such a node, or ask for fewer replicas, which leaves less redundancy."
    )
