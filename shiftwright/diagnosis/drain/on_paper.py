"""Draining nodes in turn, on paper: evictions as the API server decides them, and placements as the scheduler may."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from shiftwright.diagnosis.drain.budgets import Budgets, holding
from shiftwright.diagnosis.drain.layout import Layout
from shiftwright.diagnosis.drain.obstacles import is_evictable, is_unmanaged, serves_static_pod
from shiftwright.diagnosis.pods.workloads import about
from shiftwright.diagnosis.scheduling import is_finished, node_of
from shiftwright.model.address import Obj
from shiftwright.model.finding import Ref
from shiftwright.model.objects import dig, holds, is_deleting, qualified_name
from shiftwright.model.snapshot import Snapshot


@dataclass(frozen=True)
class Turns:
    """The nodes of one pool in their order, and how many are out at once."""

    nodes: tuple[str, ...]
    at_once: int


@dataclass
class Result:
    held: dict[tuple[str, ...], dict[str, Obj]] = field(default_factory=dict)  # pods by name, by their budgets' names
    unplaced: dict[Ref, tuple[str, str]] = field(default_factory=dict)  # by workload: the drained node, and why
    lost: list[Obj] = field(default_factory=list)


class Drains:
    """A replacement is taken to become Ready if its predecessor was. A drain that is blocked is noted, and forced."""

    def __init__(self, cluster: Snapshot, nodes: list[Obj], pods: list[Obj], budgets: list[Obj]) -> None:
        self.layout = Layout(cluster, nodes, (pod for pod in pods if not is_finished(pod) and not is_deleting(pod)))
        self.result = Result()
        self._budgets = Budgets((one | {"status": dict(one.get("status") or {})} for one in budgets), ())
        self._spare = {qualified_name(one): _spare(one.get("status") or {}) for one in budgets}
        self._updated: set[str] = set()
        self._open: list[str] = []  # the nodes that take pods, the likeliest first
        self._pending: list[Obj] = []

    def run(self, pools: Iterable[Turns]) -> None:
        """The pools are updated side by side."""
        queues = [(deque(pool.nodes), pool.at_once, list[str]()) for pool in pools]
        while any(waiting or out for waiting, _, out in queues):
            for waiting, at_once, out in queues:
                out += [waiting.popleft() for _ in range(min(at_once - len(out), len(waiting)))]
            done = self._round([node for _, _, out in queues for node in out])
            for _, _, out in queues:
                out[:] = [node for node in out if node not in done]

    def stranded(self) -> dict[Ref, str]:
        """The workloads with a pod that fits nowhere although all nodes are back, and why."""
        nodes = list(self.layout.on)
        self._retry(nodes)
        pods = {about([pod]): pod for pod in self._pending if not serves_static_pod(pod)}
        return {ref: self.layout.why_not(pod, nodes) for ref, pod in pods.items()}

    def _round(self, out: list[str]) -> list[str]:
        """Evict what can be, and bring back the nodes that are then empty."""
        # The node controller taints outdated nodes PreferNoSchedule.
        self._open = sorted(
            self.layout.on.keys() - out, key=lambda n: (n not in self._updated, -self.layout.free_memory(n), n)
        )
        for node in out:
            self.layout.cordon(node)
        pods = [pod for node in out for pod in self.layout.on[node].values() if is_evictable(pod)]
        left = [pod for pod in pods if not self._evict(pod)]
        if {node_of(pod) for pod in left} == set(out):
            if self._retry(self._open) or len(left) < len(pods):
                return []
            for pod in left:
                names = tuple(map(qualified_name, self._budgets.of(pod)))
                self.result.held.setdefault(names, {}).setdefault(qualified_name(pod), pod)
                self._evict(pod, is_forced=True)
            left = []
        done = sorted(set(out) - {node_of(pod) for pod in left})
        for node in done:
            self.layout.cordon(node, is_cordoned=False)
        self._updated.update(done)
        self._retry(done)
        return done

    def _evict(self, pod: Obj, *, is_forced: bool = False) -> bool:
        if not is_forced and holding(self._budgets.of(pod), pod):
            return False
        self.layout.remove(pod)
        self._count(pod, -1)
        if is_unmanaged(pod) and not dig(pod, "metadata", "ownerReferences"):
            self.result.lost.append(pod)
        elif not self._replace(pod, self._open):
            self._pending.append(pod)
            if not serves_static_pod(pod) and about([pod]) not in self.result.unplaced:
                self.result.unplaced[about([pod])] = node_of(pod), self.layout.why_not(pod, self._open)
        return True

    def _replace(self, pod: Obj, nodes: list[str]) -> bool:
        if serves_static_pod(pod):
            nodes = [node for node in nodes if node == node_of(pod)]
        if is_placed := bool(self.layout.place(pod, nodes)):
            self._count(pod, 1)
        return is_placed

    def _retry(self, nodes: list[str]) -> bool:
        """Place the Pending pods that fit on these nodes. Whether any did."""
        before, self._pending = len(self._pending), [pod for pod in self._pending if not self._replace(pod, nodes)]
        return len(self._pending) < before

    def _count(self, pod: Obj, change: int) -> None:
        for budget in self._budgets.of(pod) if holds(pod, "Ready") else ():
            self._spare[name := qualified_name(budget)] += change
            budget["status"]["currentHealthy"] = budget["status"].get("currentHealthy", 0) + change
            budget["status"]["disruptionsAllowed"] = max(0, self._spare[name])


def _spare(status: Obj) -> int:
    """How many Ready pods a budget has beyond its minimum. Below 0, how many it lacks."""
    return int(
        status.get("disruptionsAllowed") or min(0, status.get("currentHealthy", 0) - status.get("desiredHealthy", 0))
    )
