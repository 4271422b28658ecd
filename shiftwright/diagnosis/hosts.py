"""Which hosts there are: those of the inventory, else the cluster's Nodes."""

import ipaddress
from collections.abc import Iterator
from dataclasses import dataclass

from shiftwright.diagnosis.topology import is_master
from shiftwright.inventory.model import Inventory, TheInventory
from shiftwright.model.address import Obj, Source
from shiftwright.model.finding import Finding, Severity, declare
from shiftwright.model.objects import dig, name_of
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.text import some

INVENTORY_OTHER_CLUSTER = declare(
    "inventory-other-cluster",
    "The inventory's masters are not Nodes of the connected cluster. Waivable only if the cluster has no Nodes.",
)

# In the order in which hosts are listed.
_GROUPS = {
    "master": ("masters",),
    "etcd": ("etcd",),
    "lb": ("lb",),
    "node": ("nodes",),
    "storage": ("nfs", "glusterfs", "glusterfs_registry"),
    "new": ("new_masters", "new_etcd", "new_nodes"),
}
NAME_VARIABLES = (
    "openshift_hostname",
    "openshift_kubelet_name_override",
    "openshift_public_hostname",
    "openshift_ip",
    "openshift_public_ip",
)


@dataclass(frozen=True)
class SshToNodes(Source[bool]):
    """Whether the operator allowed SSH to hosts that are known only as Nodes."""

    def __str__(self) -> str:
        return "whether SSH to nodes is allowed"


@dataclass(frozen=True)
class Host:
    """A host. Its `roles` are among master, etcd, lb, node, storage and new, in that order."""

    name: str
    roles: tuple[str, ...] = ()
    ssh: bool = True
    needs_dnsmasq: bool = False  # as every node does from 3.6


def all_hosts(cluster: Snapshot) -> list[Host]:
    """Every host, masters first."""
    if inventory := cluster.read(TheInventory()):
        return hosts_of(inventory)
    cluster.want("nodes")
    ssh = cluster.read(SshToNodes())
    return _by_role([Host(name_of(node), _node_roles(node), ssh) for node in cluster.all("nodes")])


def has_inventory(cluster: Snapshot) -> bool:
    return isinstance(cluster.attempt(cluster.read, TheInventory()), Inventory)


def may_use_ssh(cluster: Snapshot) -> bool:
    return has_inventory(cluster) or cluster.attempt(cluster.read, SshToNodes()) is True


def ssh_hosts(cluster: Snapshot) -> list[Host]:
    """The hosts that may be asked over SSH."""
    return [host for host in all_hosts(cluster) if host.ssh]


def hosts_of(inventory: Inventory) -> list[Host]:
    members = {role: set(inventory.members(*groups)) for role, groups in _GROUPS.items()}
    release = inventory.release or (3, 0)

    def has_dnsmasq(name: str) -> bool:
        """The playbooks after 3.6 install it whatever the variable says."""
        is_chosen = release == (3, 6) and inventory.is_true(name, "openshift_use_dnsmasq", default=True)
        return name in members["node"] and (is_chosen or release > (3, 6))

    hosts = [
        Host(name, tuple(role for role in members if name in members[role]), needs_dnsmasq=has_dnsmasq(name))
        for name in inventory.hosts
    ]
    # `localhost ansible_connection=local` is there for Ansible's own use.
    return _by_role([host for host in hosts if host.roles or inventory.login(host.name).connection != "local"])


def node_of_host(cluster: Snapshot, host: str) -> Obj | None:
    """The Node that a host registered as, which may be under another of its names."""
    inventory = cluster.read(TheInventory())
    if inventory is None or host not in inventory.logins:
        return cluster.get(f"nodes/{host}")
    return _node_among(cluster.all("nodes"), inventory, host)


def host_named(cluster: Snapshot, name: str) -> str:
    """The inventory's name for a host, given that name or its Node's. A name that fits neither stays as it is."""
    inventory = cluster.read(TheInventory())
    if inventory is None or name in inventory.logins:
        return name
    if isinstance(nodes := cluster.attempt(cluster.all, "nodes"), Unread):
        return name
    found = ((host, _node_among(nodes, inventory, host)) for host in inventory.hosts)
    return next((host for host, node in found if node and name_of(node) == name), name)


def inventory_fits_cluster(cluster: Snapshot) -> Iterator[Finding]:
    """An error if the inventory is of another cluster. Raises `Unread` when Nodes cannot be listed."""
    inventory = cluster.read(TheInventory())
    if inventory is None:
        return
    nodes = cluster.all("nodes")
    # Before 3.1 a master need not be a node; the other hosts then have to tell.
    listed = set(inventory.members("nodes"))
    masters = [host for host in inventory.members("masters") if host in listed]
    expected = masters or inventory.members("masters", "nodes") or inventory.hosts
    found = [node for host in expected if (node := _node_among(nodes, inventory, host))]
    labelled = [node for node in nodes if "master" in _node_roles(node)]
    # One is enough: a master whose Node was deleted, or never registered, is just what gets repaired.
    if any(node in labelled for node in found) if masters and labelled else found:
        return
    summary = f"The masters in {inventory.path} are not those of the connected cluster"
    evidence = (
        f"Inventory: {some(expected) or 'no hosts'}",
        f"Cluster's {'masters' if labelled else 'nodes'}: {some(map(name_of, labelled or nodes)) or 'none'}",
    )
    fix = "Name this cluster's inventory with -i, or the inventory's cluster with --kubeconfig or --context."
    if nodes:
        yield Finding(INVENTORY_OTHER_CLUSTER, Severity.ERROR, str(inventory.path), summary, evidence, fix)
    else:
        summary = f"The connected cluster has no Nodes, so nothing shows that {inventory.path} belongs to it"
        yield Finding(INVENTORY_OTHER_CLUSTER, Severity.ERROR, str(inventory.path), summary, evidence, fix, True)


def node_addresses(node: Obj, *kinds: str) -> list[str]:
    """A Node's addresses of these types, in the order of the types."""
    listed = dig(node, "status", "addresses", default=[])
    return [
        entry["address"] for kind in kinds for entry in listed if entry.get("type") == kind and entry.get("address")
    ]


def _by_role(hosts: list[Host]) -> list[Host]:
    order = list(_GROUPS)
    return sorted(hosts, key=lambda host: order.index(host.roles[0]) if host.roles else len(order))


def _node_roles(node: Obj) -> tuple[str, ...]:
    return ("master", "node") if is_master(node) else ("node",)


def _node_among(nodes: list[Obj], inventory: Inventory, host: str) -> Obj | None:
    """Find a host's Node by a full name or address; failing that, by a short name that fits only one."""
    given = (host, inventory.login(host).address, *(inventory.value(host, name) for name in NAME_VARIABLES))
    names = [name.lower().rstrip(".") for name in given if isinstance(name, str) and not _is_loopback(name)]
    known = [(node, _node_names(node)) for node in nodes]
    for name in names:
        if exact := [node for node, its in known if name in its]:
            return exact[0]
    near = [node for node, its in known if any(_short_for(a, b) or _short_for(b, a) for a in names for b in its)]
    return near[0] if len(near) == 1 else None


def _node_names(node: Obj) -> set[str]:
    """A Node's names and addresses, without the short form of its name: master1 exists in every cluster."""
    kinds = ("InternalIP", "ExternalIP", "LegacyHostIP", "InternalDNS", "ExternalDNS", "Hostname")
    others = (name for name in node_addresses(node, *kinds) if not _short_for(name, name_of(node)))
    return {name.lower() for name in (name_of(node), *others)}


def _short_for(short: str, full: str) -> bool:
    return "." not in short and not short.isdigit() and full.startswith(f"{short}.")


def _is_loopback(name: str) -> bool:
    """Whether it is a loopback address. That is a tunnel's end, and identifies no host."""
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False
