"""Every host's units and faults, root causes first."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from shiftwright.diagnosis import links
from shiftwright.diagnosis.hosts import Host, ssh_hosts
from shiftwright.diagnosis.units import host_checks
from shiftwright.diagnosis.units.command_line import command_line
from shiftwright.diagnosis.units.configuration import config_of
from shiftwright.diagnosis.units.dependencies import UnitsByHost, units_with_role
from shiftwright.diagnosis.units.discovery import HostUnits, discover
from shiftwright.diagnosis.units.fault import Fault, repair_of, unit_finding, unit_on_host
from shiftwright.diagnosis.units.faults import fault_of
from shiftwright.diagnosis.units.health import UNIT_UNHEALTHY, has_endpoint, health_of
from shiftwright.diagnosis.units.leader import active_controllers
from shiftwright.diagnosis.units.next_start import obstacles, process_in
from shiftwright.diagnosis.units.roles import UnitRole, unit_role
from shiftwright.diagnosis.units.stores import ETCD_MEMBERS, etcd_store, storage_pool
from shiftwright.model.finding import Finding, Ref, Severity, by_urgency, declare
from shiftwright.model.snapshot import Snapshot, Unread, findings_of
from shiftwright.probes.processes import Process
from shiftwright.probes.systemd import Unit
from shiftwright.text import count, some

CONTROLLERS_ACTIVE = declare("controllers-active", "Which master's controllers are active, when several run.")
HOST_PARTLY_EXAMINED = declare(
    "host-partly-examined", "A unit's next start, etcd's store or Docker's pool could not be examined, and why."
)
UNIT_DISABLED = declare(
    "unit-disabled", "A unit is not enabled, and no enabled unit pulls it in. It may stay down after a reboot."
)
UNIT_MISSING = declare("unit-missing", "A host has a role for which no unit or static pod is installed.")

_ETCD_NOTE = (ETCD_MEMBERS, Severity.INFO)


@dataclass(frozen=True)
class Survey:
    hosts: tuple[Host, ...]
    host_units: UnitsByHost
    silent: Mapping[str, Finding]  # by host, why it could not be examined
    faults: tuple[Fault, ...]  # root causes first; each names its host
    gaps: tuple[Finding, ...]  # units that run, of which something could not be read

    @property
    def etcd_hosts(self) -> list[str]:
        """Those that run etcd, and those that should and did not answer."""
        running = {host for host, _ in units_with_role(self.host_units, UnitRole.ETCD)}
        return [host.name for host in self.hosts if host.name in running or "etcd" in host.roles]


def survey(cluster: Snapshot, hosts: Sequence[Host], also: Mapping[str, Sequence[str]] | None = None) -> Survey:
    """Examine each host's units. `also` names further services, by host.

    A host that does not answer is asked nothing more.
    """
    found = {host.name: cluster.attempt(discover, cluster, host, (also or {}).get(host.name, ())) for host in hosts}
    host_units = {name: one for name, one in found.items() if isinstance(one, HostUnits)}
    silent = {
        name: replace(one.finding, about=Ref("Host", name)) for name, one in found.items() if isinstance(one, Unread)
    }
    seen = Survey(tuple(hosts), host_units, silent, (), ())
    members = len(seen.etcd_hosts)
    verdicts = [
        cluster.attempt(fault_of, cluster, host_units, members, host, unit)
        for host in host_units
        for unit in host_units[host].units.values()
    ]
    faults = sorted((one for one in verdicts if isinstance(one, Fault)), key=lambda fault: bool(fault.causes))
    return replace(seen, faults=tuple(faults), gaps=tuple(one.finding for one in verdicts if isinstance(one, Unread)))


def host_findings(cluster: Snapshot) -> list[Finding]:
    """Everything that is wrong with the hosts."""
    return findings_of(lambda: findings_in(cluster, survey(cluster, ssh_hosts(cluster))))


def findings_in(cluster: Snapshot, seen: Survey, *, with_etcd_note: bool = False) -> list[Finding]:
    """`with_etcd_note` adds the figures of an etcd that is well."""
    findings = [finding for host in seen.host_units for finding in _host_checks(cluster, host)]
    findings += [fault.finding for fault in seen.faults if not fault.causes]
    findings += [finding for host in seen.host_units for finding in other_findings(cluster, seen, host)]
    findings += [one for one in _stores(cluster, seen) if with_etcd_note or (one.id, one.severity) != _ETCD_NOTE]
    findings += [fault.finding for fault in seen.faults if fault.causes]
    findings += [*seen.silent.values(), *seen.gaps]
    for host, host_units in seen.host_units.items():
        findings += [disabled(host, unit) for unit in host_units.units.values() if host_units.stays_down_at_boot(unit)]
    return by_urgency([*findings, *_leader(cluster, seen)])


def other_findings(cluster: Snapshot, seen: Survey, host: str) -> list[Finding]:
    """What is wrong with a host besides the units that are down."""
    faulty = {fault.unit.name for fault in seen.faults if fault.host == host}
    findings = [*_host_checks(cluster, host), *_missing(seen.host_units[host])]
    for unit in seen.host_units[host].units.values():
        if unit.is_up and unit.name not in faulty:
            findings += findings_of(_running, cluster, seen, host, unit)
    return findings


def disabled(host: str, unit: Unit) -> Finding:
    summary = f"{unit_on_host(host, unit)} is not enabled, so it may stay down after a reboot"
    finding = unit_finding(UNIT_DISABLED, Severity.WARNING, host, unit, summary)
    return finding.offering("Enable it", repair_of(host, units=unit.name, enable="true"))


def _host_checks(cluster: Snapshot, host: str) -> list[Finding]:
    checks = (host_checks.disks, host_checks.clock, host_checks.certificates)
    return [finding for check in checks for finding in findings_of(check, cluster, host)]


def _missing(host_units: HostUnits) -> Iterator[Finding]:
    host = host_units.host.name
    for role in host_units.unfilled_roles:
        summary = f"{host} has the role {role}, but no unit or static pod for that is installed"
        fix = "Check the host's groups in the inventory, and whether its installation finished."
        breaks = (links.host_kubelet(host),) if role == "node" else ()
        yield Finding(UNIT_MISSING, Severity.ERROR, host, summary, fix=fix, about=Ref("Host", host), breaks=breaks)


def _running(cluster: Snapshot, seen: Survey, host: str, unit: Unit) -> Iterator[Finding]:
    host_units = seen.host_units[host]
    found = findings_of(obstacles, cluster, host_units, unit)
    yield from (replace(one, severity=Severity.WARNING, breaks=()) for one in found if one.severity is Severity.ERROR)
    if gaps := [one for one in found if one.severity is not Severity.ERROR]:
        # A configuration file that cannot be read stays unknown. Any other gap is only a note.
        config = cluster.attempt(lambda: config_of(cluster, host, command_line(cluster, host, unit)))
        yield from [config.finding] if isinstance(config, Unread) else _noting_gaps(host, gaps)
    process = cluster.attempt(process_in, cluster, host_units, unit)
    if isinstance(process, Process) and process.is_stopped:
        summary = f"{unit_on_host(host, unit)} is active, but its process is frozen: a signal or a debugger stopped it"
        fix = f"Unless someone is debugging it, let it go on: kill -CONT {unit.main_pid}"
        yield unit_finding(UNIT_UNHEALTHY, Severity.ERROR, host, unit, summary, fix=fix)
    elif has_endpoint(unit.name) and (health := health_of(cluster, host, unit)).severity is not Severity.INFO:
        yield health


def _stores(cluster: Snapshot, seen: Survey) -> Iterator[Finding]:
    """etcd's and Docker's."""
    for host, unit in units_with_role(seen.host_units, UnitRole.ETCD, UnitRole.RUNTIME):
        if unit.is_up and unit_role(unit.name) is UnitRole.ETCD:
            yield from _noting_gaps(host, findings_of(etcd_store, cluster, host, unit, seen.etcd_hosts))
        elif unit.name == "docker.service":
            yield from _noting_gaps(host, findings_of(storage_pool, cluster, host))


def _noting_gaps(host: str, findings: Iterable[Finding]) -> Iterator[Finding]:
    """What could not be read is only a note here, as these checks need root, and the state of a unit does not."""
    for finding in findings:
        if finding.severity is Severity.UNKNOWN:
            yield Finding(HOST_PARTLY_EXAMINED, Severity.INFO, host, f"Not all was examined. {finding.summary}")
        else:
            yield finding


def _leader(cluster: Snapshot, seen: Survey) -> Iterator[Finding]:
    masters = [host for host, unit in units_with_role(seen.host_units, UnitRole.CONTROLLERS) if unit.is_up]
    if len(masters) < 2:
        return
    if active := active_controllers(cluster, masters):
        summary = f"The controllers on {active} are active; standing by: {some(m for m in masters if m != active)}"
    else:
        summary = f"Controllers run on {count(len(masters), 'master')}; no lease or journal says which are active"
    yield Finding(CONTROLLERS_ACTIVE, Severity.INFO, active or "masters", summary)
