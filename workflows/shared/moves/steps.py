"""The steps of a move, and what each waits for."""

from collections.abc import Iterator
from dataclasses import replace

from shiftwright.diagnosis.placement.health import LOKISTACKS, ReportedHealth, reported_health
from shiftwright.diagnosis.placement.pending import is_unschedulable
from shiftwright.diagnosis.placement.rollout import Destination
from shiftwright.diagnosis.placement.workload import Workload
from shiftwright.engine.changes.api import Delete
from shiftwright.engine.condition import Condition
from shiftwright.engine.conditions.workloads import Healthy, Moved
from shiftwright.engine.step import Step
from shiftwright.model.address import Address, Obj
from shiftwright.model.objects import controller_of, dig, name_of
from shiftwright.model.resources import STATEFUL_SETS
from shiftwright.model.snapshot import Snapshot
from shiftwright.workflows.shared.moves.move import Move, Placement

_TIMEOUT = 1200  # monitoring and the log stores restart one pod after another
_STEADY = 3  # an operator reports on a rollout a moment after it starts or ends one


def steps_of(cluster: Snapshot, move: Move) -> Iterator[Step]:
    """The steps of one move.

    A component that is there already gets its step too: that writes nothing, and proves where the pods are.
    """
    workloads = [(part, workload) for part in move.parts for workload in part.workloads]
    destinations = [part.destination(cluster, workload) for part, workload in workloads]
    origins = [part.origin(cluster, workload) for part, workload in workloads if workload.obj and part.changes]
    health = {at: cluster.attempt(reported_health, cluster, at) for at in (*move.reporters, *move.dependents)}
    healthy = [at for at, said in health.items() if isinstance(said, ReportedHealth) and said.healthy]
    silent = [at for at, said in health.items() if isinstance(said, ReportedHealth) and said.healthy is None]
    reports = [
        Healthy(healthy=at, may_be_silent=at in silent and at.resource != LOKISTACKS)
        for at in dict.fromkeys([*move.reporters, *healthy])
    ]
    step = Step(
        title=move.title,
        do=move.change(),
        until=(*_moved(destinations), *reports),
        note=move.note if move.changes else None,
        steady=_STEADY if move.changes else 0,
        timeout=_TIMEOUT,
        watch=Address("pods", workloads[0][1].namespace) if workloads else None,
        undo_until=(*_moved(origins), *(Healthy(healthy=at) for at in healthy if all(o.running for o in origins))),
    )
    stranded = [pod for part, workload in workloads for pod in _stranded(cluster, part, workload)]
    if not stranded:
        yield step
        return
    # Deleted any sooner, such a pod would only come back as it was.
    yield step.model_copy(update={"until": _moved([replace(to, running=False) for to in destinations]), "steady": 0})
    for pod in stranded:
        yield Step(
            title=f"Replace the Pending pod {name_of(pod)}",
            do=Delete(delete=Address.of("pods", pod), uid=pod["metadata"].get("uid")),
            note="It has never run, and its controller would wait for it for ever.",
        )
    yield Step(title="Wait for the new pods", until=step.until, steady=_STEADY, timeout=_TIMEOUT, watch=step.watch)


def _moved(destinations: list[Destination]) -> tuple[Condition, ...]:
    distinct = [to for at, to in enumerate(destinations) if to not in destinations[:at]]
    return (Moved(moved=tuple(distinct)),) if distinct else ()


def _stranded(cluster: Snapshot, part: Placement, workload: Workload) -> Iterator[Obj]:
    """The pods without a node that no rollout will replace."""
    is_ordered = (
        workload.address.resource == STATEFUL_SETS and dig(workload.obj, "spec", "podManagementPolicy") != "Parallel"
    )
    to = part.destination(cluster, workload)
    will_roll = part.changes or not to.shows_in(workload.pod_spec)
    for pod in workload.pods(cluster):
        if part.pinned and is_unschedulable(pod) and controller_of(pod):
            # A selector that the namespace imposed stays in the pod after it has been lifted.
            is_stale = not to.shows_in(pod["spec"]) or pod["spec"].get("nodeSelector") != workload.pod_spec.get(
                "nodeSelector"
            )
            if is_ordered if will_roll else is_stale:
                yield pod
