"""Waiting for evicted pods to end."""

from shiftwright.diagnosis.objects import qualified_name
from shiftwright.diagnosis.snapshot import Snapshot
from shiftwright.diagnosis.units.draining import tenants
from shiftwright.engine.condition import Condition, Observation, Written
from shiftwright.text import some


class Drained(Condition):
    drained: str

    @property
    def goal(self) -> str:
        return f"only DaemonSet and static pods run on {self.drained}"

    def observe(self, cluster: Snapshot, written: Written) -> Observation:
        if left := tenants(cluster, self.drained):
            return Observation(False, f"still on {self.drained}: {some(map(qualified_name, left))}")
        return Observation(True, self.goal)
