"""What a scale-up needs of the masters that are there."""

from collections.abc import Iterator
from dataclasses import replace

from shiftwright.diagnosis.hosts import hosts_of
from shiftwright.diagnosis.units.survey import survey
from shiftwright.inventory.model import Inventory
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.probes.disk_usage import MeasurePaths
from shiftwright.probes.readiness import is_name

CA_MISSING = declare("ca-missing", "Whether the first host of `[masters]` or `[etcd]` has the certificate authority.")

_AUTHORITY = {"masters": "/etc/origin/master/ca.serial.txt", "etcd": "/etc/etcd/ca/ca.crt"}


def cluster_hostname(inventory: Inventory) -> str | None:
    name = inventory.value(inventory.members("masters")[0], "openshift_master_cluster_hostname")
    return name.lower() if isinstance(name, str) and is_name(name) else None


def api_address(inventory: Inventory) -> tuple[str, int]:
    """Where the playbooks will point a new node."""
    first = inventory.members("masters")[0]
    port = str(inventory.value(first, "openshift_master_api_port"))
    return cluster_hostname(inventory) or first, int(port) if port.isdecimal() and len(port) <= 5 else 8443


def authority(cluster: Snapshot, inventory: Inventory, group: str) -> Iterator[Finding]:
    """Check that the group's first host has the certificate authority. The playbooks sign there."""
    hosts, path = inventory.members(group), _AUTHORITY[group]
    if not hosts:
        return
    if cluster.read(MeasurePaths(hosts[0], (path,))):
        yield Finding(
            CA_MISSING,
            Severity.INFO,
            hosts[0],
            f"{hosts[0]}, the first of [{group}], has {path}",
            about=Ref("Host", hosts[0]),
        )
        return
    found = {host: cluster.attempt(cluster.read, MeasurePaths(host, (path,))) for host in hosts[1:]}
    holder = next((host for host, has in found.items() if has and not isinstance(has, Unread)), None)
    summary = f"{hosts[0]} is the first of [{group}], where certificates are signed, but has no {path}"
    fix = f"Put {holder}, which has it, first in [{group}]." if holder else "Restore it there from a backup."
    yield Finding(CA_MISSING, Severity.ERROR, hosts[0], summary, fix=fix, waivable=True, about=Ref("Host", hosts[0]))


def control_plane_is_healthy(cluster: Snapshot, inventory: Inventory) -> Iterator[Finding]:
    """Check that every master and etcd host is healthy. The master playbook restarts the masters in turn."""
    seen = survey(cluster, [host for host in hosts_of(inventory) if {"master", "etcd"} & set(host.roles)])
    for finding in (*(fault.finding for fault in seen.faults), *seen.silent.values()):
        yield replace(finding, severity=Severity.ERROR, waivable=True)
    yield from seen.gaps
