"""Waiting for evicted pods to end, and for their successors."""

from shiftwright.diagnosis.drain.obstacles import evictable_pods
from shiftwright.diagnosis.scheduling import is_finished
from shiftwright.engine.condition import Condition, Observation, Written
from shiftwright.engine.value import At
from shiftwright.model.address import Obj
from shiftwright.model.objects import controller_of, dig, holds, is_deleting, qualified_name
from shiftwright.model.snapshot import Snapshot
from shiftwright.model.sources import SlimPods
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


class PodsReplaced(Condition):
    pods_replaced: tuple[str, ...]  # controllers, as `replica_owner` names them

    @property
    def goal(self) -> str:
        return "the pods that replace the evicted ones are Ready"

    def observe(self, cluster: Snapshot, written: Written) -> Observation:
        lists = [SlimPods(namespace) for namespace in sorted({one.partition("/")[0] for one in self.pods_replaced})]
        cluster.want(*lists)
        pods = (pod for one in lists for pod in cluster.read(one) if replica_owner(pod) in self.pods_replaced)
        if late := [qualified_name(pod) for pod in pods if not (holds(pod, "Ready") or is_deleting(pod))]:
            return Observation(False, f"not Ready yet: {some(late)}")
        return Observation(True, self.goal)


def replica_owner(pod: Obj) -> str | None:
    """The controller that keeps a number of such pods running, as NAMESPACE/KIND/NAME. None for a finished pod."""
    owner = controller_of(pod) or {}
    if is_finished(pod) or owner.get("kind") not in ("ReplicaSet", "ReplicationController", "StatefulSet"):
        return None
    return f"{pod['metadata']['namespace']}/{owner['kind']}/{owner['name']}"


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
