"""Waiting for the machine-config controller."""

from shiftwright.engine.condition import Condition, Observation, Written
from shiftwright.engine.value import At
from shiftwright.model.objects import dig, holds
from shiftwright.model.snapshot import Snapshot


class Resumed(Condition):
    """The controller has seen that the pool is not paused. The updates themselves may take hours."""

    resumed: At

    @property
    def goal(self) -> str:
        return f"MachineConfigPool {self.resumed.name} is updating its nodes, or has none to update"

    def observe(self, cluster: Snapshot, written: Written) -> Observation:
        pool, name = cluster.one(self.resumed), f"MachineConfigPool {self.resumed.name}"
        if dig(pool, "spec", "paused"):
            return Observation(False, f"{name} is paused")
        is_seen = dig(pool, "status", "observedGeneration", default=0) >= dig(pool, "metadata", "generation", default=0)
        if is_seen and (holds(pool, "Updating") or holds(pool, "Updated")):
            return Observation(True, f"{name} is {'updating its nodes' if holds(pool, 'Updating') else 'up to date'}")
        return Observation(False, f"machine-config-controller has not taken up {name}")
