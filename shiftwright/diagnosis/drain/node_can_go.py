"""Whether the cluster can do without one node for a while."""

from collections.abc import Iterator
from dataclasses import replace

from shiftwright.diagnosis.drain.capacity import pods_fit_without_nodes
from shiftwright.diagnosis.hosts import all_hosts, host_named, node_of_host
from shiftwright.diagnosis.ids import LAST_API_SERVER
from shiftwright.diagnosis.quorum import (
    OtherMembers,
    hosts_member,
    member_hosts,
    others_by_endpoints,
    others_by_operator,
    quorum_finding,
)
from shiftwright.diagnosis.topology import is_master, is_only_master
from shiftwright.diagnosis.units.redundancy import survey_control_plane
from shiftwright.model.address import Address
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.objects import dig, holds, name_of
from shiftwright.model.platform import Flavour
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import quote, some

STAYS_CORDONED = declare("stays-cordoned", "The node is already cordoned, and a run that drains it leaves it cordoned.")


def node_can_go(cluster: Snapshot, name: str) -> Iterator[Finding]:
    node = cluster.one(Address("nodes", name=name))
    yield from control_plane_can_spare(cluster, name)
    if dig(node, "spec", "unschedulable"):
        summary = f"{name} is cordoned already, and a run that drains it leaves it cordoned"
        evidence = (
            ["Its guard pods stay away until then, so no other master can be drained."] if is_master(node) else []
        )
        fix = f"Find out why it was cordoned. Once that work is over: oc adm uncordon {quote(name)}"
        yield Finding(STAYS_CORDONED, Severity.WARNING, name, summary, tuple(evidence), fix, about=Ref("Node", name))
    if is_only_master(cluster, node):  # it is not drained
        return
    for finding in pods_fit_without_nodes(cluster, {name}):
        if finding.severity is Severity.ERROR:
            yield replace(finding, severity=Severity.WARNING, fix=f"It stays Pending until {name} is back.")
        else:
            yield finding


def control_plane_can_spare(cluster: Snapshot, name: str) -> Iterator[Finding]:
    """Whether an API server and etcd's quorum are left while this Node is down. A master with no Node counts as up."""
    masters = [node_of_host(cluster, host.name) for host in all_hosts(cluster) if "master" in host.roles]
    others = [node for node in masters if not (node and name_of(node) == name)]
    down = sorted(name_of(node) for node in others if node and not holds(node, "Ready"))
    if len(others) < len(masters) and len(others) == len(down):
        summary = f"No other master is Ready, so the API goes down with {name}"
        evidence = (f"Not Ready already: {some(down)}",) if down else ()
        yield Finding(LAST_API_SERVER, Severity.ERROR, name, summary, evidence, waivable=True)
    elif members := _other_members(cluster, name):
        yield quorum_finding(members, name, f"Taking {name} down")


def _other_members(cluster: Snapshot, name: str) -> OtherMembers | None:
    """etcd's other members. None for a node that runs no member."""
    if cluster.platform.flavour is not Flavour.OPENSHIFT3:
        return others_by_operator(cluster, name) if hosts_member(cluster.one(Address("nodes", name=name))) else None
    host = host_named(cluster, name)
    this = next((one for one in all_hosts(cluster) if one.name == host), None)
    if this is None or not {"master", "etcd"} & set(this.roles):
        return None
    if not this.ssh:
        fix = "Name the inventory with -i, or allow --ssh-nodes, so that etcd's health endpoints can be asked."
        return OtherMembers(1, 0, ("SSH to nodes is off",), fix, is_known=False)
    seen = survey_control_plane(cluster)
    return others_by_endpoints(cluster, seen, host) if host in member_hosts(seen) else None
