"""One Pending pod tried on every node. The node that comes nearest to taking it names the cause."""

from dataclasses import dataclass, replace

from shiftwright.diagnosis.admission import admit
from shiftwright.diagnosis.admission.review import Imposed
from shiftwright.diagnosis.causes import NODE_AFFINITY, NODE_SELECTOR, TAINT
from shiftwright.diagnosis.ids import UNSCHEDULABLE
from shiftwright.diagnosis.scheduling import RULES, Fleet, Obstacle, grouped, pod_from
from shiftwright.diagnosis.scheduling.taints import CONTROL_PLANE_KEYS, CORDON, is_condition
from shiftwright.diagnosis.triage.advice import next_step
from shiftwright.diagnosis.triage.linking import Broken, Mark
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Severity
from shiftwright.model.objects import holds
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.text import quote

_MOST_RULES = 8


@dataclass(frozen=True)
class Trial:
    finding: Finding | None  # None when some node would take the pod
    blames: tuple[Mark, ...] = ()
    gaps: tuple[str, ...] = ()


def trial_of(fleet: Fleet, pod: Obj) -> Trial:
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
    # The nodes that would take it, were they well.
    unwell = [name for name, stops in found.items() if (stops or name in lost) and all(map(_is_illness, stops))]
    blames = tuple((kind, name) for name in unwell for kind in (Broken.NODE, Broken.PRESSURE))
    if not all(found.values()):
        return Trial(None, blames if lost >= {name for name in found if not found[name]} else (), tuple(gaps))
    nearest = min(found, key=lambda name: (name not in unwell, _distance(found[name])))
    stops = [stop for name in (nearest, *(name for name in found if name != nearest)) for stop in found[name]]
    stops = _traced(fleet.cluster, pod, stops)
    first, *others = grouped(stops, "", Severity.ERROR)
    own = len({(stop.cause, stop.rule) for stop in found[nearest]}) - 1
    evidence = list(first.evidence)
    for number, other in enumerate(others[:_MOST_RULES]):
        evidence += [f"{'Also' if number < own else 'Elsewhere'} [{other.id}]: {other.summary}"]
        evidence += [f"  {line}" for line in other.evidence]
    return Trial(replace(first, evidence=(*evidence, *gaps), fix=next_step(fleet, pod, stops[0])), blames)


def _is_illness(stop: Obstacle) -> bool:
    return stop.cause == TAINT and is_condition({"key": stop.key}) and stop.key != CORDON["key"]


def _distance(stops: list[Obstacle]) -> tuple[bool, bool, bool, int]:
    """A node that the pod did not ask for, or that is set aside for others, is further than one that is full."""
    return (
        any(stop.cause in (NODE_SELECTOR, NODE_AFFINITY) for stop in stops),
        any(stop.key in CONTROL_PLANE_KEYS for stop in stops if stop.cause == TAINT),
        any(stop.cause == TAINT and not is_condition({"key": stop.key}) for stop in stops),
        len(stops),
    )


def _traced(cluster: Snapshot, pod: Obj, stops: list[Obstacle]) -> list[Obstacle]:
    """A node selector may have come from the namespace or the cluster, and not from the pod's template."""
    if stops[0].cause != NODE_SELECTOR:
        return stops
    bare = pod_from(pod, pod["metadata"].get("namespace", "default"))
    bare["spec"].pop("nodeSelector", None)
    injected = admit(cluster, bare).injected
    return [_imposed(stop, injected.get(stop.key)) if stop.cause == NODE_SELECTOR else stop for stop in stops]


def _imposed(stop: Obstacle, imposed: Imposed | None) -> Obstacle:
    if imposed is None:
        return stop
    rule = f"Pods also get the node selector {imposed.text}, from {imposed.origin}"
    fix = (
        f"See whether nodes with that label are missing: oc get nodes -L {quote(stop.key)}\n"
        f"If the selector is wrong, correct {imposed.origin}. That moves every new pod that gets it."
    )
    return replace(stop, cause=imposed.cause, rule=rule, fix=fix, edits_template=False)
