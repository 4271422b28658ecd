"""Conditions on a DaemonSet's pods."""

from shiftwright.diagnosis.daemonset import DaemonSet
from shiftwright.diagnosis.daemonset.messages import status_message
from shiftwright.diagnosis.daemonset.workload import is_placed
from shiftwright.engine.condition import Condition, Observation, Written
from shiftwright.engine.value import At
from shiftwright.model.address import Obj
from shiftwright.model.objects import is_deleting
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import count, some


class DaemonPodsBound(Condition):
    daemon_pods_of: At
    bound_on: tuple[str, ...]

    @property
    def goal(self) -> str:
        return f"{self.daemon_pods_of.name} has a pod bound on {some(self.bound_on)}"

    def observe(self, cluster: Snapshot, written: Written) -> Observation:
        daemonset = DaemonSet(cluster.one(self.daemon_pods_of))
        pods = daemonset.pods(cluster)
        lacking = [node for node in self.bound_on if not is_placed(pods.get(node))]
        if not lacking:
            return Observation(True, self.goal)
        progress = f"{len(self.bound_on) - len(lacking)} of {count(len(self.bound_on), 'pod')} bound"
        why = _why_not(cluster, daemonset, pods.get(lacking[0]))
        return Observation(False, f"{progress}; waiting for {some(lacking)}: {why}")


def _why_not(cluster: Snapshot, daemonset: DaemonSet, pod: Obj | None) -> str:
    if pod and is_deleting(pod):
        return "the old pod is still being deleted"
    if pod:
        return status_message(pod) or "the scheduler has not looked at the new pod yet"
    refusal = cluster.attempt(daemonset.last_refusal, cluster)
    if isinstance(refusal, str):
        return f"the controller retries with a growing delay; it was last refused with: {refusal}"
    return "the controller has not made the pod yet"
