"""From a component's moves and its own checks to a whole workflow."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from shiftwright.diagnosis.infra_nodes import applications_on_infra_nodes
from shiftwright.diagnosis.placement.targets import Targets
from shiftwright.diagnosis.topology import Topology, topology
from shiftwright.engine.step import Step
from shiftwright.engine.workflow import Check, Reached, Workflow
from shiftwright.model.finding import Finding, Severity
from shiftwright.model.platform import Flavour
from shiftwright.model.snapshot import Snapshot, findings_of
from shiftwright.workflows.shared.moves import checks as shared
from shiftwright.workflows.shared.moves.checks import MoveContext
from shiftwright.workflows.shared.moves.inputs import MoveInputs
from shiftwright.workflows.shared.moves.move import Moves
from shiftwright.workflows.shared.moves.steps import steps_of

MoveCheck = Callable[[MoveContext], Iterable[Finding]]


def move_workflow(
    workflow_id: str,
    title: str,
    inputs: type[MoveInputs],
    moves: Moves,
    *,
    checks: Sequence[MoveCheck],
    undo_checks: Sequence[Callable[[MoveInputs, Snapshot, Sequence[Reached]], Iterable[Finding]]] = (),
    not_on_3: str | None = None,
    then: str | None = None,
) -> Workflow[MoveInputs]:
    """Make a move's workflow.

    `not_on_3` says what to do instead on OpenShift 3. A move with nothing to do `then` ends the journey.
    """

    def why_not_applicable(cluster: Snapshot) -> str | None:
        if cluster.platform.flavour is Flavour.MICROSHIFT:
            return "MicroShift runs on one node, and has no operators that place its components"
        if not cluster.platform.is_openshift:
            return f"{workflow_id} moves a part of OpenShift, and this is {cluster.platform}"
        if cluster.attempt(topology, cluster) is Topology.SINGLE_NODE and len(cluster.all("nodes")) == 1:
            return "This cluster has a single node, so there is nowhere to move to. Add a worker first"
        return not_on_3 if cluster.platform.flavour is Flavour.OPENSHIFT3 else None

    def errors_on(cluster: Snapshot, targets: Targets) -> set[tuple[str, str]]:
        context = MoveContext(cluster, targets, moves(cluster, targets))
        found = (finding for check in (shared.replicas_fit, *checks) for finding in findings_of(check, context))
        return {(finding.id, finding.subject) for finding in found if finding.severity is Severity.ERROR}

    def chosen_targets(cluster: Snapshot, selector: str) -> Targets:
        """The target nodes. Nodes with a taint of their own are used only when the others will not do."""
        every = MoveInputs(selector=selector).targets(cluster)
        fewer = every.without_reserved_nodes()
        will_do = fewer.set_aside and fewer.usable and errors_on(cluster, fewer) <= errors_on(cluster, every)
        return fewer if will_do else every

    def context(given: MoveInputs, cluster: Snapshot) -> MoveContext:
        targets = cluster.once(chosen_targets, given.selector)
        return MoveContext(cluster, targets, moves(cluster, targets))

    def plan(given: MoveInputs, cluster: Snapshot) -> Iterator[Step]:
        for move in context(given, cluster).moves:
            yield from steps_of(cluster, move)
            yield from move.record.steps(cluster) if move.record else ()

    last: list[MoveCheck] = [shared.runs_now, shared.cluster_is_quiet, *([] if not_on_3 else [shared.lasts])]
    every = [_bound(check, context) for check in (shared.replicas_fit, *checks, *last, shared.is_yours_to_move)]
    return Workflow(
        workflow_id,
        title,
        inputs,
        plan,
        # The last stop lists the applications even when it has nothing to move, and so no run to close.
        checks=every if then else [*every, _no_applications],
        why_not_applicable=why_not_applicable,
        needs_api=True,
        closing=[_no_applications],
        undo_checks=[shared.pods_fit_after_undo, *undo_checks],
        next=then,
    )


def _bound(check: MoveCheck, context: Callable[[MoveInputs, Snapshot], MoveContext]) -> Check[MoveInputs]:
    def bound(given: MoveInputs, cluster: Snapshot) -> Iterable[Finding]:
        return check(context(given, cluster))

    bound.__doc__ = check.__doc__
    return bound


def _no_applications(given: MoveInputs, cluster: Snapshot) -> Iterator[Finding]:
    """No application runs on an infra node."""
    return applications_on_infra_nodes(cluster)
