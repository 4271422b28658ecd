"""Telling a DaemonSet that is just getting its pods from one whose controller or scheduler has stopped."""

from datetime import datetime, timedelta

from shiftwright.diagnosis.causes import CONTROLLER_STALE, SCHEDULER_MISSING
from shiftwright.diagnosis.daemonset.prediction import DEFAULT_SCHEDULER, scheduler_of
from shiftwright.diagnosis.daemonset.report import Report, Verdict
from shiftwright.diagnosis.daemonset.workload import DaemonSet, is_waiting
from shiftwright.diagnosis.edits import edited_at
from shiftwright.model.address import Address, Obj
from shiftwright.model.objects import created_at, since
from shiftwright.model.snapshot import Snapshot, Unread

GRACE = timedelta(seconds=30)
FITS_NOW = "This disagrees with the prediction: by the objects that were read, the pod fits."


def about_to_act(cluster: Snapshot, daemonset: DaemonSet, report: Report, cause: str) -> str | None:
    """Who has not had the time yet to end this cause. Saved objects do not show how long ago anything was."""
    if not cluster.live or isinstance(pods := cluster.attempt(daemonset.pods, cluster), Unread):
        return None
    faults = [one for one in report.faults if one.cause == cause]
    if cause == CONTROLLER_STALE:
        edit = edited_at(cluster, daemonset.obj)
        rolled_out = pods.values() if edit else ()  # a rollout leaves one node after another without a pod
        changed = (edit if daemonset.is_behind else None, *map(created_at, (daemonset.obj, *rolled_out)))
        nodes = (cluster.attempt(cluster.get, Address("nodes", name=one.node)) for one in faults)
        are_new = all(isinstance(node, dict) and _is_recent(cluster, _joined(node)) for node in nodes)
        return "its controller" if (faults and are_new) or any(_is_recent(cluster, at) for at in changed) else None
    if cause == SCHEDULER_MISSING:
        is_default = scheduler_of(daemonset.template_spec) == DEFAULT_SCHEDULER
        may_act = is_default or bool(report.nodes_that_are(Verdict.PLACED))
    else:  # it may have tried a pod before it had heard of the pod's new node
        may_act = all(FITS_NOW in one.notes for one in faults)
    held = [pods.get(one.node, {}) for one in faults]
    are_new = all(pod and is_waiting(pod) and _is_recent(cluster, created_at(pod)) for pod in held)
    return "the scheduler" if held and may_act and are_new else None


def _joined(node: Obj) -> datetime | None:
    """A DaemonSet may want a node from its start, or only once it is Ready."""
    return max(filter(None, (created_at(node), since(node, "Ready"))), default=None)


def _is_recent(cluster: Snapshot, when: datetime | None) -> bool:
    return when is not None and cluster.now - when <= GRACE
