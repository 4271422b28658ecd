"""Why a component's pods have no node, as after a move that was made by hand."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from shiftwright.diagnosis.address import Address, Obj
from shiftwright.diagnosis.admission import admit
from shiftwright.diagnosis.finding import Finding, Severity
from shiftwright.diagnosis.objects import condition, controller_of, dig, is_deleting, qualified_name
from shiftwright.diagnosis.placement.room import explained
from shiftwright.diagnosis.placement.targets import Targets
from shiftwright.diagnosis.platform import Flavour
from shiftwright.diagnosis.scheduling import Fleet, grouped, node_of, obstacles, pod_from
from shiftwright.diagnosis.snapshot import Snapshot

_MOVED_BY = {
    "openshift-image-registry": "move-registry",
    "openshift-ingress": "move-router",
    "openshift-monitoring": "move-monitoring",
    "openshift-logging": "move-logging",
}


def components_without_a_node(cluster: Snapshot) -> Iterator[Finding]:
    """The pods of the registry, the router, monitoring and logging all have a node."""
    if cluster.platform.flavour is not Flavour.OPENSHIFT4:
        return
    lists = {Address("pods", namespace, fields="spec.nodeName="): move for namespace, move in _MOVED_BY.items()}
    cluster.want(*lists)
    for address, move in lists.items():
        pods = [pod for pod in cluster.all(address) if dig(controller_of(pod), "kind") != "DaemonSet"]
        for finding in why_pending(cluster, pods, Severity.ERROR):
            fix = f"Add the tolerations to the component's configuration: shiftwright run {move}"
            yield replace(finding, fix=fix) if finding.id == "taint" else finding


def is_unschedulable(pod: Obj) -> bool:
    return not node_of(pod) and not is_deleting(pod) and condition(pod, "PodScheduled").get("status") == "False"


def why_pending(cluster: Snapshot, pods: Iterable[Obj], severity: Severity) -> Iterator[Finding]:
    """The causes for one pod of each controller, on the nodes that its own selector asks for."""
    stuck = {dig(controller_of(pod), "name") or qualified_name(pod): pod for pod in pods if is_unschedulable(pod)}
    if not stuck:
        return
    fleet = Fleet(cluster)
    for pod in stuck.values():
        for cause in _causes(fleet, pod, severity):
            yield replace(cause, summary=f"Pod {qualified_name(pod)} is Pending. {cause.summary}")


def _causes(fleet: Fleet, pod: Obj, severity: Severity) -> list[Finding]:
    subject, bare = qualified_name(pod), pod_from(pod, pod["metadata"]["namespace"])
    selector = bare["spec"].pop("nodeSelector", None) or {}
    review = admit(fleet.cluster, bare)
    targets = Targets.of(fleet.cluster, {key: value for key, value in selector.items() if key not in review.injected})
    if not targets.matching:
        fix = "Label the nodes, or move the component with a selector that some have."
        return [Finding("node-selector", severity, subject, f"No node has the labels {targets}", fix=fix)]
    found = obstacles(fleet, pod, targets.matching)
    if not all(found.values()):
        said = condition(pod, "PodScheduled").get("message", "nothing")
        summary = "No rule known here keeps it off every node"
        return [Finding("unschedulable", Severity.WARNING, subject, summary, (f"The scheduler says: {said}",))]
    return grouped(explained((stop for stops in found.values() for stop in stops), review), subject, severity)
