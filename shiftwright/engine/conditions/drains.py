"""Waiting for evicted pods to end."""

from shiftwright.diagnosis.drain.obstacles import evictable_pods
from shiftwright.engine.condition import Condition, Observation, Written
from shiftwright.model.objects import qualified_name
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import some


class Drained(Condition):
    drained: str

    @property
    def goal(self) -> str:
        return f"only DaemonSet and static pods run on {self.drained}"

    def observe(self, cluster: Snapshot, written: Written) -> Observation:
        if left := evictable_pods(cluster, self.drained):
            return Observation(False, f"still on {self.drained}: {some(map(qualified_name, left))}")
        return Observation(True, self.goal)
