"""The changes that take a node out for good, and the one that brings its successor. They add guards to plain ones."""

from collections.abc import Iterator, Mapping

from shiftwright.diagnosis.drain.capacity import POD_LOST, pods_fit_without_nodes
from shiftwright.diagnosis.drain.obstacles import evictable_pods
from shiftwright.diagnosis.ids import NO_DRAIN
from shiftwright.diagnosis.machines.advice import on_machine, replacing
from shiftwright.diagnosis.machines.future_nodes import with_more_machines
from shiftwright.diagnosis.machines.scale_down import is_marked, why_first
from shiftwright.diagnosis.machines.sets import DELETE_FIRST, MACHINES, members, node_name, phase_of, set_address
from shiftwright.diagnosis.scheduling.volumes import claim_names
from shiftwright.engine.change import Preview
from shiftwright.engine.changes.api import Delete, Patch
from shiftwright.engine.changes.eviction import Evict
from shiftwright.engine.changes.merge_patch import merged
from shiftwright.engine.ids import WRONG_MACHINE
from shiftwright.engine.value import Json, Value
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.objects import annotations_of, controller_of, dig, holds, is_deleting, name_of, qualified_name
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import count, some

READY_NODES = declare(
    "ready-nodes",
    "How many Ready nodes a plan promises to leave. As an error, taking the next node out would leave fewer.",
)
MAY_STILL_RUN = declare(
    "may-still-run",
    "A NotReady node is to be deleted while pods with volumes or fixed names may still run on its host.",
)


class Leaving(Value):
    """What leaves the cluster, and how many Ready nodes the plan promised without it."""

    nodes: tuple[str, ...]
    objects: dict[str, str]  # the addresses of those Nodes and of the Machines, by UID
    keeps: int
    among: str | None = None  # the MachineSet whose nodes count; None for all nodes

    def too_few(self, cluster: Snapshot) -> Iterator[Finding]:
        if len(left := ready_nodes(cluster, self.among) - set(self.nodes)) < self.keeps:
            where = self.among or "the cluster"
            summary = f"Without {some(self.nodes)}, {where} has {count(len(left), 'Ready node')}, not {self.keeps}"
            evidence = ("A node that the plan counted on is NotReady, or is gone.",)
            fix = "See which, and bring it back first: shiftwright diagnose"
            yield Finding(READY_NODES, Severity.ERROR, where, summary, evidence, fix, waivable=True)

    def undrained(self, cluster: Snapshot) -> Iterator[Finding]:
        """An error for each node that has pods. Those of a NotReady node only have to be evicted: they never end."""
        for name in self.nodes:
            is_up = holds(cluster.get(Address("nodes", name=name)) or {}, "Ready")
            if pods := [pod for pod in evictable_pods(cluster, name) if is_up or not is_deleting(pod)]:
                summary = f"{name} still has pods, which would go with it: {some(map(qualified_name, pods))}"
                fix = "Find out how they got there, and drain it again."
                yield Finding(NO_DRAIN, Severity.ERROR, name, summary, (), fix, True, about=Ref("Node", name))

    def gone_from(self, cluster: Snapshot) -> Snapshot:
        for address in self.objects.values():
            cluster = cluster.assuming(address, None)
        return cluster


def ready_nodes(cluster: Snapshot, among: str | None = None) -> set[str]:
    """The Ready nodes of a MachineSet or of the cluster, without those whose Machine is being deleted."""
    cluster.want("nodes", MACHINES)
    ready, machines = {name_of(node) for node in cluster.all("nodes") if holds(node, "Ready")}, cluster.all(MACHINES)
    if among:
        return ready & set(map(node_name, members(cluster.one(set_address(among)), machines)))
    return ready - {node_name(machine) for machine in machines if is_deleting(machine)}


# A stored change is told by its first field, which its last base gives.
class _Adds(Value):
    add_machine: int  # 1 for the first that the run adds


class _Empties(Value):
    empty_node: Leaving


class _ScalesDown(Value):
    scale_down: Leaving


class _DeletesDrained(Value):
    delete_drained: Leaving


class AddMachine(Patch, _Adds):
    """Scale a MachineSet up by one. The steps that follow are planned with the new node."""

    def simulate(self, cluster: Snapshot) -> Snapshot:
        return with_more_machines(super().simulate(cluster), cluster.one(self.patch), self.add_machine)


class EmptyNode(Evict, _Empties):
    """Drain a node that does not come back, so that its pods need a place elsewhere."""

    def guards(self, now: Json, cluster: Snapshot) -> Iterator[Finding]:
        """The pods can be evicted, and have somewhere else to run."""
        yield from super().guards(now, cluster)
        yield from self.empty_node.too_few(cluster)
        yield from (found for found in pods_fit_without_nodes(cluster, {self.evict}) if found.id != POD_LOST)

    def simulate(self, cluster: Snapshot) -> Snapshot:
        is_up = holds(cluster.one(Address("nodes", name=self.evict)), "Ready")
        for pod in evictable_pods(cluster, self.evict):
            evicted = merged(pod, {"metadata": {"deletionTimestamp": cluster.now.isoformat()}})
            cluster = cluster.assuming(Address.of("pods", pod), None if is_up else evicted)
        return cluster


class ScaleDown(Patch, _ScalesDown):
    """Lower a MachineSet's replicas, so that it loses the given Machines and no other."""

    @property
    def is_guarded(self) -> bool:
        return True

    @property
    def destroys(self) -> bool:
        return bool(self.scale_down.objects)

    def preview(self, before: Json) -> Preview:
        return super().preview(before).model_copy(update={"undo": "impossible"})

    def targets(self, state: Json) -> Mapping[str, str]:
        return self.scale_down.objects

    def guards(self, now: Json, cluster: Snapshot) -> Iterator[Finding]:
        """The scale-down takes the drained Machines, and no other."""
        machineset, replicas = cluster.one(self.patch), self.merge["spec"]["replicas"]
        machines = members(machineset, cluster.all(MACHINES))
        going = [machine for machine in machines if machine["metadata"].get("uid") in self.scale_down.objects]
        staying = [machine for machine in machines if machine not in going]
        if len(staying) != replicas:
            effect = "it would lose another Machine" if len(staying) > replicas else "it would keep the drained one"
            summary = f"{self.patch.name} has {count(len(machines), 'Machine')}, so at {replicas} replicas {effect}"
            yield _wrong(machineset, summary, "See what has changed: shiftwright diagnose machines")
        for machine in going if staying else ():
            if not is_marked(machine):
                summary = f"{name_of(machine)} has lost its mark, so the controller may remove another Machine"
                yield _wrong(machine, summary, on_machine("annotate", machine, *(f"{k}=true" for k in DELETE_FIRST)))
        for machine in staying if going else ():
            if why := why_first(cluster, machineset, machine):
                summary = f"{name_of(machine)} {why}, so the controller may remove it instead of {name_of(going[0])}"
                yield _wrong(machine, summary, _out_of_the_way(machine))
        yield from self.scale_down.too_few(cluster)
        yield from self.scale_down.undrained(cluster)

    def simulate(self, cluster: Snapshot) -> Snapshot:
        return self.scale_down.gone_from(super().simulate(cluster))


class DeleteDrained(Delete, _DeletesDrained):
    """Delete a drained Node that has no Machine, or its Machine that has no MachineSet."""

    def targets(self, state: Json) -> Mapping[str, str]:
        return self.delete_drained.objects

    def guards(self, now: Json, cluster: Snapshot) -> Iterator[Finding]:
        """The node is drained, and nothing that matters may still run there."""
        yield from (found for found in super().guards(now, cluster) if found.id != NO_DRAIN)
        yield from self.delete_drained.too_few(cluster)
        yield from self.delete_drained.undrained(cluster)
        # A Machine's instance is destroyed before its Node is deleted.
        name = self.delete.name or ""
        if self.delete.resource == "nodes" and (pods := list(filter(_is_unique, evictable_pods(cluster, name)))):
            summary = f"The host of {name} may still run {some(sorted(map(qualified_name, pods)))}"
            evidence = ("Deleting the Node lets a second copy start, and two writers can corrupt a volume.",)
            fix = "Power the host off. Then plan again, and waive this."
            yield Finding(MAY_STILL_RUN, Severity.ERROR, name, summary, evidence, fix, True, about=Ref("Node", name))

    def simulate(self, cluster: Snapshot) -> Snapshot:
        return self.delete_drained.gone_from(cluster)


def _is_unique(pod: Obj) -> bool:
    return bool(claim_names(pod)) or dig(controller_of(pod), "kind") == "StatefulSet"


def _out_of_the_way(machine: Obj) -> str:
    if marks := [f"{key}-" for key in DELETE_FIRST if key in annotations_of(machine)]:
        return f"Find out who marked it. If it is to stay: {on_machine('annotate', machine, *marks)}"
    if phase_of(machine) == "Failed" and not node_name(machine):
        return f"Correct what made it fail: shiftwright diagnose machines\n{replacing(machine)}"
    if dig(machine, "status", "errorMessage") or dig(machine, "status", "errorReason"):
        return "Deal with that Machine first: shiftwright diagnose machines"
    return "Set the MachineSet's spec.deletePolicy to Random for this run."


def _wrong(obj: Obj, summary: str, fix: str) -> Finding:
    about = Ref.of(obj.get("kind", ""), obj)
    return Finding(WRONG_MACHINE, Severity.ERROR, name_of(obj), summary, fix=fix, waivable=True, about=about)
