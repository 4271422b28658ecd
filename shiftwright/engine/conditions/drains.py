"""Waiting for evicted pods to end."""

from shiftwright.diagnosis.drain.obstacles import evictable_pods
from shiftwright.engine.condition import Condition, Observation, Written
from shiftwright.engine.value import At
from shiftwright.model.objects import dig, qualified_name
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


class AllowsDisruption(Condition):
    allows_disruption: At  # a PodDisruptionBudget

    @property
    def goal(self) -> str:
        return f"{self.allows_disruption} allows a disruption"

    def observe(self, cluster: Snapshot, written: Written) -> Observation:
        budget = cluster.one(self.allows_disruption)
        status = budget.get("status") or {}
        is_seen = status.get("observedGeneration", 0) >= dig(budget, "metadata", "generation", default=0)
        if is_seen and status.get("disruptionsAllowed"):
            return Observation(True, self.goal)
        healthy, wanted = status.get("currentHealthy", 0), status.get("desiredHealthy", 0)
        return Observation(False, f"{self.allows_disruption} allows 0 disruptions: {healthy} healthy, {wanted} wanted")
