"""From a component's moves and its own checks to a whole workflow."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from shiftwright.diagnosis.finding import Finding
from shiftwright.diagnosis.infra_nodes import applications_on_infra_nodes
from shiftwright.diagnosis.platform import Flavour
from shiftwright.diagnosis.snapshot import Snapshot
from shiftwright.engine.step import Step
from shiftwright.engine.workflow import Check, Reached, Workflow
from shiftwright.workflows.placement import checks as shared
from shiftwright.workflows.placement.checks import Moving
from shiftwright.workflows.placement.inputs import Where
from shiftwright.workflows.placement.move import Moves
from shiftwright.workflows.placement.steps import steps_of

MoveCheck = Callable[[Moving], Iterable[Finding]]


def move_workflow(
    workflow_id: str,
    title: str,
    inputs: type[Where],
    moves: Moves,
    *,
    checks: Sequence[MoveCheck],
    undo_checks: Sequence[Callable[[Where, Snapshot, Sequence[Reached]], Iterable[Finding]]] = (),
    not_on_3: str | None = None,
    then: str | None = None,
) -> Workflow[Where]:
    """`not_on_3` says what to do instead on OpenShift 3. A move with nothing to do `then` ends the journey."""

    def unfit(cluster: Snapshot) -> str | None:
        if not cluster.platform.is_openshift:
            return f"{workflow_id} moves a part of OpenShift, and this is {cluster.platform}"
        return not_on_3 if cluster.platform.flavour is Flavour.OPENSHIFT3 else None

    def plan(given: Where, cluster: Snapshot) -> Iterator[Step]:
        for move in moves(cluster, given.targets(cluster)):
            yield from steps_of(cluster, move)
            yield from move.record.steps(cluster) if move.record else ()

    first: list[MoveCheck] = [shared.nodes_are_usable, shared.replicas_fit]
    last: list[MoveCheck] = [shared.runs_now, shared.cluster_is_quiet, *([] if not_on_3 else [shared.lasts])]
    every = [_bound(check, moves) for check in (*first, *checks, *last)]
    return Workflow(
        workflow_id,
        title,
        inputs,
        plan,
        # The last stop lists the applications even when it has nothing to move, and so no run to close.
        checks=every if then else [*every, _no_applications],
        unfit=unfit,
        needs_api=True,
        closing=[_no_applications],
        undo_checks=[shared.room_to_return, *undo_checks],
        next=then,
    )


def _bound(check: MoveCheck, moves: Moves) -> Check[Where]:
    def bound(given: Where, cluster: Snapshot) -> Iterable[Finding]:
        targets = given.targets(cluster)
        return check(Moving(cluster, targets, moves(cluster, targets)))

    bound.__doc__ = check.__doc__
    return bound


def _no_applications(given: Where, cluster: Snapshot) -> Iterator[Finding]:
    """No application runs on an infra node."""
    return applications_on_infra_nodes(cluster)
