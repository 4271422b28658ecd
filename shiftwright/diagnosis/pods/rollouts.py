"""New pods that wait for the place of their workload's terminating pods, as in any rolling update."""

from collections.abc import Iterator
from datetime import timedelta

from shiftwright.diagnosis.namespaces import not_ready_nodes
from shiftwright.diagnosis.pods.nearest import trial_of
from shiftwright.diagnosis.pods.workloads import about, addressed, is_older, listed, subject_of, verb, workload_of
from shiftwright.diagnosis.scheduling import NodeIndex, is_finished, node_of
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Severity, declare
from shiftwright.model.objects import controller_of, is_deleting, qualified_name
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.text import some

ROLLOUT_WAITING = declare(
    "rollout-waiting",
    "Information: a new pod would fit once a terminating pod of its own workload has gone. A warning after 10 "
    "minutes. If the old pod is on a lost node, or 10 minutes past its grace period, the scheduling cause is an "
    "error.",
)

_GRACE = timedelta(minutes=10)


def rollout_waits(
    cluster: Snapshot, fleet: NodeIndex | Unread, pods: list[Obj], waiting: list[Obj]
) -> Iterator[tuple[Finding, list[Obj]]]:
    """A finding for each such workload, with the waiting pods that it explains."""
    new: dict[tuple[str, str], list[Obj]] = {}
    for pod in waiting:
        if not pod["spec"].get("schedulingGates"):
            new.setdefault(workload_of(pod), []).append(pod)
    placed: dict[tuple[str, str], list[Obj]] = {}
    for pod in pods:
        if node_of(pod) and not is_finished(pod) and (workload := workload_of(pod)) in new:
            placed.setdefault(workload, []).append(pod)
    lost = not_ready_nodes(cluster)
    for workload, its in placed.items():
        leaving = [pod for pod in its if is_deleting(pod) and node_of(pod) not in lost and not _is_stuck(cluster, pod)]
        first = new[workload][0]
        replaced = [pod for pod in its if is_deleting(pod) or controller_of(pod) != controller_of(first)]
        if leaving and len(new[workload]) <= len(replaced) and _fits_without(fleet, first, leaving):
            yield _finding(cluster, new[workload], leaving), new[workload]


def _is_stuck(cluster: Snapshot, pod: Obj) -> bool:
    """Whether it is long past its grace period, whose end is the deletionTimestamp."""
    return is_older(cluster, pod["metadata"]["deletionTimestamp"], _GRACE)


def _fits_without(fleet: NodeIndex | Unread, pod: Obj, leaving: list[Obj]) -> bool:
    """Whether the pod would fit once the others have gone, as far as can be read."""
    if isinstance(fleet, Unread):
        return True
    later = fleet.cluster.attempt(fleet.without, leaving)
    return trial_of(fleet if isinstance(later, Unread) else later, pod).finding is None


def _finding(cluster: Snapshot, new: list[Obj], leaving: list[Obj]) -> Finding:
    is_slow = any(is_older(cluster, pod["metadata"].get("creationTimestamp"), _GRACE) for pod in new)
    summary = f"{verb(new, 'waits', 'wait')} for the place of a terminating pod of the same workload"
    ends = min(str(pod["metadata"]["deletionTimestamp"]) for pod in leaving)
    evidence = (f"Terminating: {some(map(qualified_name, leaving))}", f"End of the grace period: {ends}", listed(new))
    fix = f"Wait. The old pod may still be serving its connections: oc describe pod {addressed(leaving[0])}"
    severity = Severity.WARNING if is_slow else Severity.INFO
    return Finding(
        ROLLOUT_WAITING, severity, subject_of(new), summary, evidence, fix if is_slow else None, about=about(new)
    )
