"""Which nodes a workflow takes out, and where it may not."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property

from shiftwright.diagnosis.drain.obstacles import evictable_pods
from shiftwright.diagnosis.hosts import Host, all_hosts, host_named
from shiftwright.diagnosis.ids import NOT_APPLICABLE
from shiftwright.diagnosis.losses import DELETES_CONTROL_PLANE
from shiftwright.diagnosis.machines.future_nodes import with_more_machines
from shiftwright.diagnosis.machines.sets import MACHINES, SETS, is_control_plane, node_name, set_address, set_of
from shiftwright.diagnosis.quorum import hosts_member
from shiftwright.engine.changes.removal import Leaving, ready_nodes
from shiftwright.engine.changes.targets import by_uid
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Problem, Ref, Severity
from shiftwright.model.ids import NOT_FOUND
from shiftwright.model.objects import annotations_of, dig, is_deleting, name_of
from shiftwright.model.platform import Flavour
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import some
from shiftwright.workflows.shared.scaleup.scale_up import flavour_of

_PROCEDURE_3 = 'Follow "Deprecating a master host" in OpenShift\'s Day Two Operations Guide, after a backup.'
_PROCEDURE_4 = (
    'After a backup, follow OpenShift\'s "Replacing an unhealthy etcd member", or for a healthy one '
    '"Replacing a control plane machine". Keep as many control-plane nodes as the cluster was installed with.'
)


@dataclass(frozen=True)
class Removal:
    """Machines and their Nodes that go for good, or one Node that has no Machine."""

    cluster: Snapshot
    machineset: Obj | None = None
    machines: tuple[Obj, ...] = ()
    host_node: Obj | None = None  # the Node, where there is no Machine
    replaces: bool = False  # whether each Machine gets a successor first
    empties: bool = False  # whether the set goes to 0 replicas, however many Machines it has
    is_undo: bool = False

    @cached_property
    def nodes(self) -> list[Obj]:
        return [self.host_node] if self.host_node else self.nodes_of(self.machines)

    @property
    def names(self) -> set[str]:
        return set(map(name_of, self.nodes))

    @property
    def pods(self) -> list[Obj]:
        self.cluster.want(*(Address("pods", fields=f"spec.nodeName={name}") for name in self.names))
        return [pod for node in self.nodes for pod in evictable_pods(self.cluster, name_of(node))]

    @property
    def among(self) -> str | None:
        """The MachineSet whose Ready nodes the plan answers for. None for those of the cluster."""
        return name_of(self.machineset) if self.machineset and self.replaces else None

    @cached_property
    def keeps(self) -> int:
        """How many Ready nodes the plan promises."""
        return len(ready_nodes(self.cluster, self.among) - (set() if self.replaces else self.names))

    @property
    def with_successors(self) -> Snapshot:
        if not (self.machineset and self.replaces):
            return self.cluster
        return with_more_machines(self.cluster, self.machineset, len(self.machines))

    def nodes_of(self, machines: Iterable[Obj]) -> list[Obj]:
        nodes = {name_of(node): node for node in self.cluster.all("nodes")}
        return [nodes[name] for name in map(node_name, machines) if name in nodes]

    def leaving(self, machines: Iterable[Obj], nodes: Iterable[Obj]) -> Leaving:
        objects = by_uid(MACHINES.resource, machines) | by_uid("nodes", nodes)
        return Leaving(nodes=tuple(map(name_of, nodes)), objects=objects, keeps=self.keeps, among=self.among)


def removal_of_node(cluster: Snapshot, name: str) -> Removal:
    """The removal of a node, which may be named as in the inventory, or by its Machine."""
    cluster.want("nodes", MACHINES, SETS)
    nodes = {name_of(node): node for node in cluster.all("nodes")}
    linked = {node_name(machine): machine for machine in cluster.all(MACHINES)}
    aliases = (one for one in nodes if name in (host_named(cluster, one), dig(linked.get(one), "metadata", "name")))
    if (node := nodes.get(name) or nodes.get(next(aliases, ""))) is None:
        raise _not_found("Node", name, nodes)
    machine = linked.get(name := name_of(node))
    _require_worker(cluster, node, machine)
    if machine is None:
        if made_by := annotations_of(node).get("cluster.x-k8s.io/machine"):
            summary = f"{name} belongs to the Cluster API Machine {made_by}, which would be replaced"
            raise refusal(name, summary, "Scale down its MachineSet or MachineDeployment in Cluster API.")
        return Removal(cluster, host_node=node)
    if is_deleting(machine):
        summary = f"The Machine of {name} is being deleted already"
        raise refusal(name, summary, "See what that waits for: shiftwright diagnose machines")
    return Removal(cluster, machineset_named(cluster, set_of(machine)) if set_of(machine) else None, (machine,))


def removal_of_machines(cluster: Snapshot, machineset: Obj, machines: Iterable[Obj], *, replaces: bool) -> Removal:
    removal = Removal(cluster, machineset, tuple(machines), replaces=replaces)
    for machine in removal.machines:
        _require_worker(cluster, next(iter(removal.nodes_of([machine])), None), machine)
    return removal


def machineset_named(cluster: Snapshot, name: str) -> Obj:
    cluster.want("nodes", MACHINES)
    names = [name_of(one) for one in cluster.all(SETS) if not is_deleting(one)]
    if name not in names:
        raise _not_found("MachineSet", name, names)
    machineset = cluster.one(set_address(name))
    if dig(machineset, "status", "authoritativeAPI") in ("ClusterAPI", "Migrating"):
        summary = f"{name} is managed by Cluster API, so the Machine API ignores changes to it"
        raise refusal(name, summary, "Change its MachineSet in the namespace openshift-cluster-api.")
    return machineset


def host_of(cluster: Snapshot, node: Obj) -> Host | None:
    name = host_named(cluster, name_of(node))
    return next((host for host in all_hosts(cluster) if host.name == name), None)


def is_control_plane_node(cluster: Snapshot, node: Obj) -> bool:
    """Whether it is a master, an arbiter or an etcd host. Before 3.9 only the inventory says so."""
    host = host_of(cluster, node) if flavour_of(cluster) is Flavour.OPENSHIFT3 else None
    return hosts_member(node) or bool(host and {"master", "etcd"} & set(host.roles))


def refusal(subject: str, summary: str, fix: str) -> Problem:
    return Problem(Finding(NOT_APPLICABLE, Severity.ERROR, subject, summary, fix=fix))


def _require_worker(cluster: Snapshot, node: Obj | None, machine: Obj | None) -> None:
    if (node and is_control_plane_node(cluster, node)) or (machine and is_control_plane(machine)):
        name, is_3 = name_of(node or machine or {}), flavour_of(cluster) is Flavour.OPENSHIFT3
        summary = f"{name} is a part of the control plane, and taking it out can cost etcd its quorum"
        fix, about = _PROCEDURE_3 if is_3 else _PROCEDURE_4, Ref("Node", name) if node else None
        raise Problem(Finding(DELETES_CONTROL_PLANE, Severity.ERROR, name, summary, fix=fix, about=about))


def _not_found(kind: str, name: str, known: Iterable[str]) -> Problem:
    names = get_close_matches(name, known, len(list(known)) or 1, cutoff=0)
    fix = f"The nearest names are: {some(names, 4)}" if names else "This cluster has none."
    return Problem(Finding(NOT_FOUND, Severity.ERROR, name, f"There is no {kind} {name}", fix=fix))
