"""The checks that every move makes before it writes, and before it is undone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from shiftwright.diagnosis.causes import NODE_SELECTOR, TAINT
from shiftwright.diagnosis.placement.capacity import Demand, capacity_findings
from shiftwright.diagnosis.placement.health import reported_health, work_in_progress
from shiftwright.diagnosis.placement.pending import why_pending
from shiftwright.diagnosis.placement.rollout import Destination
from shiftwright.diagnosis.placement.targets import Targets, target_findings
from shiftwright.diagnosis.placement.workload import Workload
from shiftwright.diagnosis.scheduling import tolerates
from shiftwright.diagnosis.scheduling.spread import hard_constraints
from shiftwright.diagnosis.topology import managed_service
from shiftwright.engine.conditions.workloads import Moved
from shiftwright.engine.ids import HEALTH_UNKNOWN
from shiftwright.engine.workflow import Reached
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.objects import dig
from shiftwright.model.snapshot import Snapshot
from shiftwright.workflows.ids import MANAGEMENT_STATE, WORKLOAD_MISSING
from shiftwright.workflows.shared.moves.inputs import MoveInputs
from shiftwright.workflows.shared.moves.move import Move, Placement

MANAGED_PLACEMENT = declare(
    "managed-placement",
    "On a managed service, the provider may place the component itself. It blocks a move, waivably.",
)
UNHEALTHY_BEFORE = declare("unhealthy-before", "The component's operator or log store is unhealthy before the move.")

_RESTORED = "Undo restores the placement from before the move, with the operator's default selector and spread."


@dataclass(frozen=True)
class MoveContext:
    """What a check of a move looks at."""

    cluster: Snapshot
    targets: Targets
    moves: Sequence[Move]

    @property
    def changes(self) -> bool:
        """Whether the move changes anything.

        False for a component that is configured as wanted already. Then no pod restarts, and nothing is at risk.
        """
        return any(move.changes for move in self.moves)

    @property
    def parts(self) -> list[Placement]:
        return [part for move in self.moves for part in move.parts]

    @property
    def workloads(self) -> list[Workload]:
        return [workload for part in self.parts for workload in part.workloads]


def replicas_fit(context: MoveContext) -> Iterator[Finding]:
    """The target nodes can take every replica."""
    yield from target_findings(context.cluster, context.targets)
    demands = [
        demand.with_spec(nodeSelector=context.targets.selector, tolerations=part.tolerations)
        for part in context.parts
        for demand in part.demands
        if part.pinned and not part.has_arrived(context.cluster, demand.workload)
    ]
    if demands and context.targets.usable:
        yield from capacity_findings(context.cluster, demands, context.targets)


def runs_now(context: MoveContext) -> Iterator[Finding]:
    """The component is healthy now."""
    cluster = context.cluster
    for workload in context.workloads:
        if not workload.obj:
            summary = f"{workload.address} does not exist, so its operator may be down; the run will wait for it"
            yield Finding(WORKLOAD_MISSING, Severity.WARNING, str(workload.address), summary)
        elif workload.replicas == 0:
            summary = f"{workload.address} is scaled to 0, so only its pod template can be verified"
            yield Finding(WORKLOAD_MISSING, Severity.WARNING, str(workload.address), summary)
    pods = [pod for workload in context.workloads if not workload.is_daemonset for pod in workload.pods(cluster)]
    for cause in why_pending(cluster, pods, Severity.WARNING):
        is_repaired = cause.id in (TAINT, NODE_SELECTOR) and context.changes
        yield (
            replace(cause, fix="This move sets the selector and tolerations that it needs.", remedy=None)
            if is_repaired
            else cause
        )
    for address in dict.fromkeys(address for move in context.moves for address in move.reporters):
        health = reported_health(cluster, address)
        yield from health.unrelated
        if health.healthy is None:
            yield Finding(HEALTH_UNKNOWN, Severity.WARNING, str(address), health.text)
        elif not health.healthy:
            fix = "Unless the move fixes it, repair that first: the run is done only when it is healthy."
            yield Finding(UNHEALTHY_BEFORE, Severity.WARNING, str(address), health.text, fix=fix)


def cluster_is_quiet(context: MoveContext) -> Iterator[Finding]:
    """No upgrade or pool rollout is in progress."""
    if context.changes:
        yield from work_in_progress(context.cluster)


def is_yours_to_move(context: MoveContext) -> Iterator[Finding]:
    """No service provider places the component."""
    if context.changes and isinstance(service := context.cluster.attempt(managed_service, context.cluster), str):
        summary = f"This cluster is {service}: its provider may place this component itself, and put it back"
        fix = "Accept this only if the provider documents the move, to nodes of your own."
        yield Finding(MANAGED_PLACEMENT, Severity.ERROR, service, summary, fix=fix, waivable=True)


def lasts(context: MoveContext) -> Iterator[Finding]:
    """Nothing would take the move back later."""
    for move in context.moves:
        yield from move.record.findings(context.cluster) if move.record else ()


def unmanaged(address: Address, config: Obj) -> Iterator[Finding]:
    if dig(config, "spec", "managementState") != "Unmanaged":
        return
    summary = f"{address} has managementState Unmanaged, so its operator would ignore the move"
    fix = "Find out why. Setting spec.managementState to Managed overwrites changes made to its workloads by hand."
    yield Finding(
        MANAGEMENT_STATE, Severity.ERROR, str(address), summary, fix=fix, about=Ref.of(config.get("kind", ""), config)
    )


def returning(cluster: Snapshot, reached: Sequence[Reached]) -> Iterator[tuple[Workload, Destination]]:
    """The workloads whose pods an undo replaces. One that no operator has touched stays as it is."""
    conditions = [condition for one in reached if one.inverse for condition in one.step.undo_until]
    for origin in (origin for condition in conditions if isinstance(condition, Moved) for origin in condition.moved):
        workload = Workload.at(cluster, origin.address)
        if workload.obj and not origin.shows_in(workload.pod_spec):
            yield workload, origin


def pods_fit_after_undo(given: MoveInputs, cluster: Snapshot, reached: Sequence[Reached]) -> Iterator[Finding]:
    """The pods still fit where they came from."""
    for workload, origin in returning(cluster, reached):
        if workload.is_daemonset or not origin.running:
            continue
        demand = _restored(workload, origin)
        targets = Targets.of(cluster, demand.template["spec"]["nodeSelector"] or {})
        for finding in capacity_findings(cluster, [demand], targets):
            # The taints that the pods cease to tolerate are no fault; too-few-nodes lists them.
            if finding.severity is not Severity.INFO and finding.id != TAINT:
                yield replace(finding, evidence=(*finding.evidence, _RESTORED), waivable=True)


def _restored(workload: Workload, origin: Destination) -> Demand:
    """The pods that an undo asks for. The operator's defaults return too, as the template had them before the move."""
    demand, spec = Demand.of(workload), workload.pod_spec
    if (former := origin.former) is None:  # a run of an earlier release
        held = spec.get("tolerations") or []
        kept = [one for one in held if not any(tolerates([one], taint) for taint in origin.untolerated)]
        return demand.with_spec(nodeSelector=origin.selector, tolerations=kept)
    demand = demand.with_spec(
        nodeSelector=former["nodeSelector"],
        tolerations=former["tolerations"],
        topologySpreadConstraints=spec.get("topologySpreadConstraints") or former["topologySpreadConstraints"],
    )
    if former["labels"] != dig(workload.template, "metadata", "labels"):
        # The router's anti-affinity selects a label that changes with the template.
        demand = replace(demand, template=demand.template | {"metadata": {"labels": former["labels"]}})
        demand = demand.with_spec(affinity=former["affinity"])
    # A single old pod stays until its successor is Ready, and topology spread counts both.
    is_rolling = dig(workload.obj, "spec", "strategy", "type") == "RollingUpdate"
    return replace(demand, overlaps=is_rolling and demand.replicas == 1 and bool(hard_constraints(demand.template)))
