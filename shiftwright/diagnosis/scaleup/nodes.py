"""Finding the Node of a host that joins."""

from collections.abc import Sequence

from shiftwright.inventory.model import Inventory
from shiftwright.model.address import Address, Obj
from shiftwright.model.ids import NOT_COLLECTED
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.probes.readiness import NodeFromMaster, ReadReadiness, is_name

_OVERRIDES = ("openshift_kubelet_name_override", "openshift_hostname")


def own_names(cluster: Snapshot, inventory: Inventory, host: str) -> tuple[str, ...]:
    """What the host would call its Node, the likeliest first."""
    if given := _overrides(inventory, host):
        return given[:1]
    its = cluster.attempt(cluster.read, ReadReadiness(host))
    return () if isinstance(its, Unread) else tuple(dict.fromkeys(filter(is_name, (its.full_name, its.name))))


def other_host_named(inventory: Inventory, name: str, besides: str) -> str | None:
    """Another node of the inventory that has this name."""
    others = (host for host in inventory.members("nodes", "new_nodes") if host != besides)
    return next((host for host in others if name in (host.lower(), *_overrides(inventory, host))), None)


def node_names(cluster: Snapshot, inventory: Inventory, host: str) -> tuple[str, ...]:
    """The names that the host's Node may have, without those of other hosts."""
    names = dict.fromkeys((*own_names(cluster, inventory, host), host.lower()))
    return tuple(name for name in names if not other_host_named(inventory, name, host))


def registered(cluster: Snapshot, names: Sequence[str], master: str) -> Obj | None:
    """The Node with one of these names, from the API; without a kubeconfig that may read Nodes, from the master."""
    found = [cluster.attempt(cluster.get, Address("nodes", name=name)) for name in names]
    for name, node in zip(names, found, strict=True):
        if isinstance(node, Unread):
            if node.finding.id == NOT_COLLECTED:
                raise node
            node = cluster.read(NodeFromMaster(master, name))
        if node:
            return node
    return None


def _overrides(inventory: Inventory, host: str) -> tuple[str, ...]:
    given = (inventory.value(host, variable) for variable in _OVERRIDES)
    return tuple(name.lower() for name in given if isinstance(name, str) and is_name(name))
