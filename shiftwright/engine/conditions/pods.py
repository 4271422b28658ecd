"""Conditions on a workload's pods, whatever changed it."""

from shiftwright.diagnosis.placement.rollout import Destination, awaited, is_slow_to_terminate, still_draining
from shiftwright.diagnosis.placement.workload import Workload
from shiftwright.diagnosis.scheduling import node_of
from shiftwright.engine.condition import Condition, Observation, Written
from shiftwright.engine.value import At
from shiftwright.model.address import Address
from shiftwright.model.objects import dig, holds, is_deleting, labels_of, name_of
from shiftwright.model.selectors import parse_selector, selects
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import count, some


class RolledOut(Condition):
    rolled_out: At
    beyond: int | None = None  # a generation that does not count: until an operator reacts, the old one looks done

    @property
    def goal(self) -> str:
        return f"{self.rolled_out} has rolled out" + (" a new revision" if self.beyond is not None else "")

    def observe(self, cluster: Snapshot, written: Written) -> Observation:
        workload = Workload(self.rolled_out, cluster.one(self.rolled_out))
        if self.beyond is not None and dig(workload.obj, "metadata", "generation", default=0) <= self.beyond:
            return Observation(False, f"{self.rolled_out} has not changed since the plan was made")
        reason = awaited(cluster, workload, Destination(str(self.rolled_out)))
        if not reason and workload.is_daemonset:
            wanted = workload.status("desiredNumberScheduled")
            done = min(workload.status("updatedNumberScheduled"), workload.status("numberReady"))
            reason = None if 0 < wanted <= done else f"{done} of {count(wanted, 'pod')} are new and Ready"
        if reason:
            return Observation(False, f"{workload.name}: {reason}")
        return Observation(True, self.goal, tuple(still_draining(cluster, workload)))


class PodsOn(Condition):
    pods_of: At
    on_nodes: str  # a label selector

    @property
    def goal(self) -> str:
        return f"every pod of {self.pods_of} is Ready on a node with {self.on_nodes}"

    def observe(self, cluster: Snapshot, written: Written) -> Observation:
        workload = Workload(self.pods_of, cluster.one(self.pods_of))
        pods = [pod for pod in workload.pods(cluster) if not is_slow_to_terminate(cluster, pod)]
        nodes = {name_of(pod): Address("nodes", name=node_of(pod)) for pod in pods if node_of(pod)}
        cluster.want(*nodes.values())
        selector = parse_selector(self.on_nodes)
        if misplaced := [pod for pod, node in nodes.items() if not selects(selector, labels_of(cluster.one(node)))]:
            return Observation(False, f"not on a node with {self.on_nodes}: {some(misplaced)}")
        if unready := [name_of(pod) for pod in pods if is_deleting(pod) or not holds(pod, "Ready")]:
            return Observation(False, f"not Ready: {some(unready)}")
        wanted = max(1, workload.status("desiredNumberScheduled") if workload.is_daemonset else workload.replicas)
        if len(pods) < wanted:
            return Observation(False, f"{workload.name} has {len(pods)} of {count(wanted, 'pod')}")
        return Observation(True, self.goal, tuple(still_draining(cluster, workload)))
