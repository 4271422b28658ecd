"""Whether the cluster can do without one node for a while."""

from collections.abc import Iterator
from dataclasses import replace

from shiftwright.diagnosis.address import Address
from shiftwright.diagnosis.finding import Finding, Severity
from shiftwright.diagnosis.fleet import fleet, node_of
from shiftwright.diagnosis.machines.removal import stranded_on
from shiftwright.diagnosis.objects import holds, name_of
from shiftwright.diagnosis.snapshot import Snapshot
from shiftwright.diagnosis.topology import is_only_master
from shiftwright.text import count, some


def node_can_go(cluster: Snapshot, name: str) -> Iterator[Finding]:
    node = cluster.one(Address("nodes", name=name))
    yield from _control_plane(cluster, name)
    if is_only_master(cluster, node):  # it is not drained
        return
    for finding in stranded_on(cluster, {name}):
        if finding.severity is Severity.ERROR:
            yield replace(finding, severity=Severity.WARNING, fix=f"It stays Pending until {name} is back.")
        else:
            yield finding


def _control_plane(cluster: Snapshot, name: str) -> Iterator[Finding]:
    """Without a group of its own in an inventory, etcd is on the masters. A host with no Node counts as up."""
    nodes = {host: node_of(cluster, host.name) for host in fleet(cluster) if {"master", "etcd"} & set(host.roles)}
    this = next((host for host, node in nodes.items() if node and name_of(node) == name), None)
    down = {host for host, node in nodes.items() if node and not holds(node, "Ready")} - {this}
    masters = [host for host in nodes if "master" in host.roles]
    members = [host for host in nodes if "etcd" in host.roles] or masters
    evidence = (f"Not Ready already: {some(sorted(host.name for host in down))}",) if down else ()
    if this in masters and not set(masters) - down - {this}:
        summary = f"No other master is Ready, so the API goes down with {name}"
        yield Finding("last-api-server", Severity.ERROR, name, summary, evidence, waivable=True)
    elif this in members and (left := len(set(members) - down - {this})) <= len(members) // 2:
        summary = f"Without {name}, etcd has {left} of {count(len(members), 'member')}, and loses its quorum"
        yield Finding("etcd-quorum", Severity.ERROR, name, summary, evidence, "Repair the others first.", True)
