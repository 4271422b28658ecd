"""Why a component's pods are Pending, for the checks of a move.

The filters are those of `pods/nearest.py`. Here only the nodes that the pod selects count, and every cause is reported.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from shiftwright.diagnosis.admission import admit
from shiftwright.diagnosis.causes import HOST_PORT, NODE_SELECTOR, POD_AFFINITY, TAINT
from shiftwright.diagnosis.ids import UNSCHEDULABLE
from shiftwright.diagnosis.infra_nodes import INFRA_ROLE
from shiftwright.diagnosis.placement.capacity import explained
from shiftwright.diagnosis.placement.targets import ROLE, Targets, is_descriptive, labels_text
from shiftwright.diagnosis.pods.advice import MOVED_BY
from shiftwright.diagnosis.scheduling import NodeIndex, Obstacle, grouped, node_of, obstacles, pod_from
from shiftwright.diagnosis.scheduling.taints import is_condition
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Ref, Remedy, Severity
from shiftwright.model.objects import condition, controller_of, dig, is_deleting, qualified_name
from shiftwright.model.resources import CONTROL_PLANE_LABELS
from shiftwright.model.snapshot import Snapshot

# What a pod's selector holds when nobody chose other nodes than the infra nodes.
_USUAL_LABELS = ("kubernetes.io/os", "beta.kubernetes.io/os", f"{ROLE}worker", INFRA_ROLE)


def is_unschedulable(pod: Obj) -> bool:
    return not node_of(pod) and not is_deleting(pod) and condition(pod, "PodScheduled").get("status") == "False"


def why_pending(cluster: Snapshot, pods: Sequence[Obj], severity: Severity) -> Iterator[Finding]:
    """The causes for one pod of each controller, on the nodes that its own selector asks for."""
    stuck = {dig(controller_of(pod), "name") or qualified_name(pod): pod for pod in pods if is_unschedulable(pod)}
    if not stuck:
        return
    leaving = list(filter(is_deleting, pods))
    index, once_gone = NodeIndex(cluster), NodeIndex(cluster, ignoring=leaving)
    for pod in stuck.values():
        if leaving and not all(obstacles(once_gone, pod).values()):
            continue  # a rolling update, which waits for an old pod to stop
        for cause in _causes(index, pod, severity):
            yield replace(
                cause, summary=f"Pod {qualified_name(pod)} is Pending. {cause.summary}", about=Ref.of("Pod", pod)
            )


def _causes(index: NodeIndex, pod: Obj, severity: Severity) -> list[Finding]:
    subject, bare = qualified_name(pod), pod_from(pod, pod["metadata"]["namespace"])
    selector = bare["spec"].pop("nodeSelector", None) or {}
    review = admit(index.cluster, bare)
    targets = Targets.of(index.cluster, {key: value for key, value in selector.items() if key not in review.injected})
    if not targets.matching:
        fix = "Move the component with a selector that some nodes have: oc get nodes --show-labels"
        if not any(is_descriptive(key) for key in targets.selector if key not in _USUAL_LABELS):
            fix = "Label the nodes that are meant for it, or move the component with a selector that some have."
        return [Finding(NODE_SELECTOR, severity, subject, f"No node has the labels {targets}", fix=fix)]
    found = obstacles(index, pod, targets.matching)
    if not all(found.values()):
        said = condition(pod, "PodScheduled").get("message", "nothing")
        summary = "No rule known here keeps it off every node"
        return [Finding(UNSCHEDULABLE, Severity.WARNING, subject, summary, (f"The scheduler says: {said}",))]
    stops = explained((stop for stops in found.values() for stop in stops), review)
    return grouped((_with_advice(stop, pod, targets) for stop in stops), subject, severity)


def _with_advice(stop: Obstacle, pod: Obj, targets: Targets) -> Obstacle:
    move = MOVED_BY.get(pod["metadata"]["namespace"])
    if move == "move-router" and stop.cause in (HOST_PORT, POD_AFFINITY):
        fix = f"{stop.fix} A lower spec.replicas in the IngressController also ends this, but costs redundancy."
        return replace(stop, fix=fix)
    if not move or stop.cause != TAINT or is_condition({"key": stop.key}):
        return stop
    if stop.key in CONTROL_PLANE_LABELS:
        fix = "These nodes are kept for the control plane. Look at what stops the pod on the others, or add a node."
        return replace(stop, fix=fix)
    is_usual = all(key in _USUAL_LABELS for key in targets.selector)
    remedy = Remedy.of(move) if is_usual else Remedy.of(move, selector=labels_text(targets.selector))
    return replace(stop, fix="", offer=("If the pods belong on those nodes, this adds the tolerations", remedy))
