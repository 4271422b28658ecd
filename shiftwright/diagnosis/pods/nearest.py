"""One Pending pod tried on every node. The node that comes nearest to taking it names the cause."""

from contextlib import suppress
from dataclasses import dataclass, replace

from shiftwright.diagnosis import links
from shiftwright.diagnosis.admission.node_selectors import namespace_selector
from shiftwright.diagnosis.admission.review import Imposed, Review
from shiftwright.diagnosis.causes import HOST_PORT, NODE_AFFINITY, NODE_SELECTOR, POD_AFFINITY, RESOURCES, TAINT
from shiftwright.diagnosis.ids import UNSCHEDULABLE
from shiftwright.diagnosis.pods.advice import with_next_step
from shiftwright.diagnosis.pods.preemption import with_taker
from shiftwright.diagnosis.pods.workloads import workload_of
from shiftwright.diagnosis.scheduling import RULES, NodeIndex, Obstacle, grouped, node_of
from shiftwright.diagnosis.scheduling.taints import CORDON, is_condition
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Ref, Severity
from shiftwright.model.objects import holds, is_deleting
from shiftwright.model.resources import CONTROL_PLANE_LABELS
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.text import quote

_MOST_RULES = 8
_OF_PODS = (POD_AFFINITY, HOST_PORT, RESOURCES)
_CORDONED_FOR = (links.node_config, links.planned_reboot, links.cordoned_master)


@dataclass(frozen=True)
class Trial:
    finding: Finding | None  # None when some node would take the pod
    caused_by: tuple[Ref, ...] = ()
    gaps: tuple[str, ...] = ()


def trial_of(fleet: NodeIndex, pod: Obj) -> Trial:
    if not fleet.nodes:
        return Trial(Finding(UNSCHEDULABLE, Severity.ERROR, "", "The cluster has no nodes"))
    found: dict[str, list[Obstacle]] = {name: [] for name in fleet.nodes}
    gaps = []
    for rule in RULES:
        try:
            for obstacle in rule(fleet, pod, list(fleet.nodes.values())):
                found[obstacle.node].append(obstacle)
        except Unread as unread:
            gaps.append(f"Further causes cannot be ruled out. {unread.finding.summary}")
    gaps = list(dict.fromkeys(gaps))
    lost = {name for name, node in fleet.nodes.items() if not holds(node, "Ready")}
    held = _held_by_its_own(fleet, pod) & lost
    # The nodes that would take it, if they were healthy.
    unhealthy = [
        name
        for name, stops in found.items()
        if (stops or name in lost)
        and all(_is_node_condition(stop) or (name in held and stop.cause in _OF_PODS) for stop in stops)
    ]
    caused_by = tuple(ref(name) for name in unhealthy for ref in (links.node_ready, links.node_pressure))
    if not all(found.values()):
        return Trial(None, caused_by if lost >= {name for name in found if not found[name]} else (), tuple(gaps))
    cordoned = [name for name, stops in found.items() if name not in unhealthy and all(map(_is_node_state, stops))]
    caused_by += tuple(ref(name) for ref in _CORDONED_FOR for name in cordoned)
    nearest = min(found, key=lambda name: (name not in unhealthy, name not in cordoned, _distance(found[name])))
    stops = [stop for name in (nearest, *(name for name in found if name != nearest)) for stop in found[name]]
    stops = _traced(fleet.cluster, pod, stops)
    first, *others = grouped(stops, "", Severity.ERROR)
    own = len({(stop.cause, stop.rule) for stop in found[nearest]}) - 1
    evidence = list(first.evidence)
    for number, other in enumerate(others[:_MOST_RULES]):
        evidence += [f"{'Also' if number < own else 'Elsewhere'} [{other.id}]: {other.summary}"]
        evidence += [f"  {line}" for line in other.evidence]
    finding = with_next_step(replace(first, evidence=(*evidence, *gaps)), fleet, pod, stops[0])
    if first.id == RESOURCES:
        full = [name for name, its in found.items() if all(stop.cause == RESOURCES for stop in its)]
        finding = with_taker(finding, fleet, pod, stops[0].key, full)
    elif first.id == NODE_SELECTOR and sum(stop.rule == first.summary for stop in stops) == len(found):
        finding = replace(finding, summary=first.summary + (", which no node has" if stops[0].key else ""))
    return Trial(finding, caused_by)


def _is_node_state(stop: Obstacle) -> bool:
    return stop.cause == TAINT and is_condition({"key": stop.key})


def _is_node_condition(stop: Obstacle) -> bool:
    return _is_node_state(stop) and stop.key != CORDON["key"]


def _held_by_its_own(fleet: NodeIndex, pod: Obj) -> set[str]:
    """The nodes with a pod that this one replaces. On a NotReady node, that stays Terminating and in its way."""
    near = fleet.cluster.attempt(fleet.pods_in, pod["metadata"].get("namespace", ""))
    leaving = () if isinstance(near, Unread) else filter(is_deleting, near)
    return {node_of(other) for other in leaving if workload_of(other) == workload_of(pod)}


def _distance(stops: list[Obstacle]) -> tuple[bool, bool, bool, int]:
    """How far a node is from taking the pod. One that the pod did not ask for is further than one that is full."""
    return (
        any(stop.cause in (NODE_SELECTOR, NODE_AFFINITY) for stop in stops),
        any(stop.key in CONTROL_PLANE_LABELS for stop in stops if stop.cause == TAINT),
        any(stop.cause == TAINT and not is_condition({"key": stop.key}) for stop in stops),
        len(stops),
    )


def _traced(cluster: Snapshot, pod: Obj, stops: list[Obstacle]) -> list[Obstacle]:
    """The obstacles, with each node selector that came from the namespace or the cluster named as such."""
    if stops[0].cause != NODE_SELECTOR:
        return stops
    bare = {"metadata": {"namespace": pod["metadata"].get("namespace", "default")}, "spec": {}}
    review = Review(cluster, bare, 1)
    with suppress(Unread):
        list(namespace_selector(review))
    injected = review.injected
    return [_imposed(stop, injected.get(stop.key)) if stop.cause == NODE_SELECTOR else stop for stop in stops]


def _imposed(stop: Obstacle, imposed: Imposed | None) -> Obstacle:
    if imposed is None:
        return stop
    fix = (
        f"See whether nodes with that label are missing: oc get nodes -L {quote(stop.key)}\n"
        f"If the selector is wrong, correct {imposed.origin}. That moves every new pod that gets it."
    )
    return replace(imposed.as_cause_of(stop), fix=fix)
