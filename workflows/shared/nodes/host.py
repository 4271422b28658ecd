"""What has to be done for a node that has no Machine: its kubelet, and on OpenShift 3 the inventory."""

from collections.abc import Iterator
from pathlib import Path

from shiftwright.cluster.ansible.inventory_file import InventoryFile, InventoryNow, StaticFiles
from shiftwright.diagnosis.hosts import inventory_fits_cluster
from shiftwright.diagnosis.losses import DELETES_DATA
from shiftwright.diagnosis.units.discovery import discover
from shiftwright.diagnosis.units.roles import UnitRole, display_name
from shiftwright.engine.changes.hosts import Run
from shiftwright.engine.changes.inventory import ReplaceInventory
from shiftwright.engine.conditions.nodes import NodeReady
from shiftwright.engine.conditions.units import UnitStopped
from shiftwright.engine.step import Step
from shiftwright.inventory.document import Document
from shiftwright.inventory.editing import declarations_of, without_host
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.objects import holds, name_of
from shiftwright.model.platform import Flavour
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.workflows.shared.nodes.removal import Removal, host_of
from shiftwright.workflows.shared.scaleup.scale_up import flavour_of

KUBELET_LEFT = declare(
    "kubelet-left", "The kubelet of a removed node cannot be stopped, so the Node comes back when it next starts."
)
STAYS_IN_INVENTORY = declare(
    "stays-in-inventory",
    "A removed OpenShift 3 node cannot be taken out of the inventory. With no inventory at all it blocks, waivably.",
)


def kubelet_steps(cluster: Snapshot, node: Obj) -> Iterator[Step]:
    if (host := host_of(cluster, node)) and isinstance(units := _kubelets(cluster, node), list):
        for unit in units:
            yield Step(
                title=f"Stop and disable {display_name(unit)} on {host.name}",
                do=Run(run=("systemctl", "disable", "--now", unit), host=host.name),
                until=(UnitStopped(unit_stopped=unit, host=host.name),),
                note="Undo enables and starts it, and it registers the Node again.",
                undo=Run(run=("systemctl", "enable", "--now", unit), host=host.name),
                undo_until=(NodeReady(node_ready=name_of(node)),) if holds(node, "Ready") else (),
            )


def inventory_steps(cluster: Snapshot, node: Obj) -> Iterator[Step]:
    if flavour_of(cluster) is Flavour.OPENSHIFT3 and (host := host_of(cluster, node)):
        for path, edited in _edits(cluster, host.name).items():
            if edited:
                yield Step(title=f"Take {host.name} out of [nodes]", do=ReplaceInventory.to(path, bytes(edited)))


def host_stays_out(removal: Removal) -> Iterator[Finding]:
    """The node does not come back by itself"""
    if (node := removal.host_node) is None:
        return
    cluster, name, about = removal.cluster, name_of(node), Ref.of("Node", node)
    if isinstance(why := _kubelets(cluster, node), str):
        summary = f"The kubelet of {name} cannot be stopped, so the Node comes back when that next starts"
        fix = "Shut the host down or wipe it, once the run is done."
        yield Finding(KUBELET_LEFT, Severity.WARNING, name, summary, (why,), fix, about=about)
    if flavour_of(cluster) is not Flavour.OPENSHIFT3:
        return
    if cluster.read(InventoryNow()) is None:
        summary = f"There is no inventory, so {name} stays listed there, and may be a master or an etcd host"
        yield Finding(STAYS_IN_INVENTORY, Severity.ERROR, name, summary, (), "Name it with -i.", True, about=about)
        return
    yield from inventory_fits_cluster(cluster)
    host = host_of(cluster, node)
    if not (host and (edits := _edits(cluster, host.name)) and all(edits.values())):
        summary = f"{name} cannot be taken out of the inventory: no plain line of [nodes] lists it"
        fix = "If the inventory has it, take it out by hand, or the next playbook installs the node again."
        yield Finding(STAYS_IN_INVENTORY, Severity.WARNING, name, summary, fix=fix, about=about)
    if host and "storage" in host.roles:
        summary = f"The inventory lists {host.name} as an NFS or GlusterFS host, so volumes may depend on it"
        fix = "Move that storage to other hosts first."
        yield Finding(DELETES_DATA, Severity.ERROR, name, summary, fix=fix, waivable=True, about=about)


def _kubelets(cluster: Snapshot, node: Obj) -> list[str] | str:
    """The units to stop, or why there are none."""
    if not ((host := host_of(cluster, node)) and host.ssh):
        return "There is no SSH to it. That needs an inventory which lists it, or --ssh-nodes."
    if isinstance(found := cluster.attempt(discover, cluster, host), Unread):
        return found.finding.summary
    return [unit.name for unit in found.with_role(UnitRole.NODE)] or f"{host.name} has no unit that runs a kubelet."


def _edits(cluster: Snapshot, host: str) -> dict[Path, Document | None]:
    """Each file that lists the host as a node, without it. None for one that cannot be edited."""
    inventory = cluster.read(InventoryNow())
    paths = cluster.read(StaticFiles(inventory.path)) if inventory else ()
    cluster.want(*map(InventoryFile, paths))
    documents = {path: Document.parse(str(path), cluster.read(InventoryFile(path))) for path in paths}
    listing = {path: one for path, one in documents.items() if host in declarations_of(one).listed("nodes")}
    return {path: without_host(document, "nodes", host) for path, document in listing.items()}
