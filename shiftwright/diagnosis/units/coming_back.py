"""Whether what a restart or a reboot takes down will start again."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from shiftwright.diagnosis.hosts import Host, all_hosts
from shiftwright.diagnosis.units.discovery import HostUnits, discover
from shiftwright.diagnosis.units.next_start import UNTRIED, obstacles
from shiftwright.diagnosis.units.redundancy import stopped_with
from shiftwright.diagnosis.units.roles import CONTROL_PLANE, UnitRole
from shiftwright.diagnosis.units.survey import disabled
from shiftwright.model.finding import Finding, Severity
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.probes.systemd import Unit


def comes_back(cluster: Snapshot, host: str, name: str | None, *, is_edited: bool) -> Iterator[Finding]:
    """The blockers of a unit and of those that stop with it; with no name, of all the host's units.

    `is_edited` says that the run itself changes the host's files, so another command line is what it is for.
    """
    hosts = cluster.attempt(all_hosts, cluster)
    listed = () if isinstance(hosts, Unread) else hosts
    host_units = discover(cluster, next((one for one in listed if one.name == host), Host(host, ("master",))))
    units = [unit for unit in host_units.units.values() if name in (None, unit.name)]
    along = [other for unit in units for other in stopped_with(host_units, unit)]
    found = blockers(cluster, host_units, [*units, *along])
    yield from (finding for finding in found if not (is_edited and finding.id in UNTRIED))
    for unit in host_units.with_role(UnitRole.ETCD, *CONTROL_PLANE, UnitRole.NODE) if name is None else ():
        if unit.is_up and host_units.stays_down_at_boot(unit):
            yield replace(disabled(host, unit), severity=Severity.ERROR, waivable=True)


def blockers(cluster: Snapshot, host_units: HostUnits, units: Iterable[Unit]) -> Iterator[Finding]:
    """What may keep those of the units that run from starting again."""
    for unit in {unit.name: unit for unit in units if unit.is_up}.values():
        for finding in obstacles(cluster, host_units, unit):
            yield replace(finding, waivable=True, breaks=())
