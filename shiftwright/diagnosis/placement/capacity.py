"""Whether a component's replicas fit on the nodes it is to move to."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from shiftwright.diagnosis.admission import Review, admit
from shiftwright.diagnosis.causes import (
    CLUSTER_NODE_SELECTOR,
    HOST_PORT,
    NAMESPACE_NODE_SELECTOR,
    NAMESPACE_TOLERATIONS,
    NODE_SELECTOR,
    POD_AFFINITY,
    RESOURCES,
    TOPOLOGY_SPREAD,
)
from shiftwright.diagnosis.placement.ids import TOO_FEW_NODES
from shiftwright.diagnosis.placement.targets import Targets
from shiftwright.diagnosis.placement.workload import Workload, is_draining
from shiftwright.diagnosis.scheduling import NodeIndex, Obstacle, grouped, obstacles, place, pod_from, requests_of
from shiftwright.diagnosis.scheduling.volumes import claim_names
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Remedy, Severity, declare
from shiftwright.model.objects import dig, name_of
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import count, some

REPLICAS_FIT = declare("replicas-fit", "A component's replicas all fit on the target nodes.")

# Admission's other verdicts do not depend on where the pod goes.
_ABOUT_PLACEMENT = (NAMESPACE_NODE_SELECTOR, CLUSTER_NODE_SELECTOR, NAMESPACE_TOLERATIONS)
_CROWDING = (POD_AFFINITY, HOST_PORT, TOPOLOGY_SPREAD)
_OWN_NODE = "Each replica needs a node of its own: add one, or uncordon one. Leave the running pods, as they serve."
_FIXES = {
    RESOURCES: "Use larger or more nodes, or move other pods off these.",
    HOST_PORT: _OWN_NODE,
    POD_AFFINITY: _OWN_NODE,
    TOPOLOGY_SPREAD: "Add a node that takes the pod in the zone or other domain that has the fewest.",
}


@dataclass(frozen=True)
class Demand:
    """The pods that a workload will ask for."""

    workload: Workload
    template: Obj
    replicas: int
    apart: bool = False  # whether the operator gives each replica a node of its own, whatever the template says now
    overlaps: bool = False  # whether the old pods stay until the new ones are Ready

    @classmethod
    def of(cls, workload: Workload, *, apart: bool = False) -> "Demand":
        return cls(workload, workload.template, workload.replicas, apart)

    def replaced_pods(self, cluster: Snapshot) -> list[Obj]:
        """The old pods that make way. One that is draining keeps its host ports and its place for too long."""
        return [pod for pod in self.workload.pods(cluster) if not (self.overlaps or is_draining(pod))]

    def with_spec(self, **fields: object) -> "Demand":
        return replace(self, template=self.template | {"spec": (self.template.get("spec") or {}) | fields})


def capacity_findings(cluster: Snapshot, demands: Sequence[Demand], targets: Targets) -> Iterator[Finding]:
    """Check that the replicas fit. They compete with all other pods but those that they replace."""
    cluster.want("pods")
    crowded = [demand for demand in demands if demand.apart and demand.replicas > len(targets.usable)]
    for demand in crowded:
        yield _too_few(demand, len(targets.usable), targets, ("Each replica needs a node of its own.",))
    index = NodeIndex(cluster, ignoring=[pod for demand in demands for pod in demand.replaced_pods(cluster)])
    for demand in sorted(demands, key=_hardest_first):
        subject, about = str(demand.workload.address), demand.workload.ref
        review = admit(cluster, pod_from(demand.template, demand.workload.namespace))
        yield from (finding for cause, finding in review.unread.items() if cause in _ABOUT_PLACEMENT)
        if refusals := [refusal for refusal in review.refusals if refusal.cause in _ABOUT_PLACEMENT]:
            yield from (
                Finding(r.cause, Severity.ERROR, subject, r.rule, r.notes, r.fix, about=about) for r in refusals
            )
            continue
        chosen, stops = _place(index, demand, review.pod, targets.usable)
        if len(chosen) == demand.replicas:
            nodes = some(sorted(set(chosen)))
            summary = f"{count(len(chosen), 'replica')} of {demand.workload.name} can run on {nodes}"
            yield from [Finding(REPLICAS_FIT, Severity.INFO, subject, summary, about=about)] if chosen else []
            continue
        causes = grouped(explained(stops, review), subject, Severity.ERROR, about=about)
        yield from (cause for cause in causes if cause.id not in _CROWDING)
        # More nodes are no fix for a selector that the namespace imposes.
        if demand not in crowded and not any(cause.id in _ABOUT_PLACEMENT for cause in causes):
            lines = [line for c in causes for line in (c.summary, *(c.evidence if c.id in _CROWDING else ()))]
            finding = _too_few(demand, len(chosen), targets, lines)
            if draining := [name_of(pod) for pod in demand.workload.pods(cluster) if is_draining(pod)]:
                finding = replace(
                    finding, fix=f"Try again once these old pods have drained: {some(draining)}", remedy=None
                )
            yield finding


def explained(stops: Iterable[Obstacle], review: Review) -> Iterator[Obstacle]:
    """The obstacles in words for someone who cannot edit the pod template, as an operator owns it."""
    for stop in stops:
        if stop.cause == NODE_SELECTOR and (imposed := review.injected.get(stop.key)):
            yield imposed.as_cause_of(stop)
        else:
            yield replace(stop, fix=_FIXES.get(stop.cause, stop.fix))


def _hardest_first(demand: Demand) -> tuple[bool, bool, int]:
    has_volume = dig(demand.workload.obj, "spec", "volumeClaimTemplates") or claim_names(demand.template)
    return not has_volume, not demand.apart, -requests_of(demand.template).get("memory", 0)


def _place(index: NodeIndex, demand: Demand, pod: Obj, nodes: list[Obj]) -> tuple[list[str], list[Obstacle]]:
    """The node of each replica that fits, and what stops the others."""
    replicas = [_with_claims(index.cluster, demand.workload, pod, ordinal) for ordinal in range(demand.replicas)]
    # A replica whose volume leaves it one node chooses before one that could go anywhere.
    replicas.sort(key=lambda replica: sum(not stops for stops in obstacles(index, replica, nodes).values()))
    chosen: list[str] = []
    stops: list[Obstacle] = []
    for replica in replicas:
        free = [node for node in nodes if not (demand.apart and name_of(node) in chosen)]
        placed = place(index, replica, 1, free)
        chosen += placed.nodes
        stops += placed.obstacles
    return chosen, list(dict.fromkeys(stops))


def _with_claims(cluster: Snapshot, workload: Workload, pod: Obj, ordinal: int) -> Obj:
    """One replica of a StatefulSet, with those of its PVCs that exist. The others get a volume where it lands."""
    templates = dig(workload.obj, "spec", "volumeClaimTemplates", default=[])
    if not templates:
        return pod
    existing = set(map(name_of, cluster.all(Address("persistentvolumeclaims", workload.namespace))))
    names = [f"{name_of(template)}-{workload.name}-{ordinal}" for template in templates]
    claims = [{"name": name, "persistentVolumeClaim": {"claimName": name}} for name in names if name in existing]
    return pod | {"spec": pod["spec"] | {"volumes": [*(pod["spec"].get("volumes") or []), *claims]}}


def _too_few(demand: Demand, fitting: int, targets: Targets, why: Iterable[str]) -> Finding:
    labelled = f" with the label {targets}" if targets.selector else ""
    summary = (
        f"{demand.workload.name} has {count(demand.replicas, 'replica')}, and the "
        f"{count(len(targets.usable), 'usable node')}{labelled} can take {fitting or 'none'}"
    )
    evidence = (*why, *(f"{name} {reason}" for name, reason in targets.left_out.items()))
    finding = Finding(
        TOO_FEW_NODES, Severity.ERROR, str(demand.workload.address), summary, evidence, about=demand.workload.ref
    )
    return finding.offering("See what stops the pods on these nodes, or add more", Remedy.of("add-node"))
