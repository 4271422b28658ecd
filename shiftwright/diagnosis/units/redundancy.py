"""Whether the cluster can spare a member of etcd or an API server for the length of a restart."""

from collections.abc import Iterator

from shiftwright.diagnosis.hosts import Host, all_hosts
from shiftwright.diagnosis.ids import LAST_API_SERVER
from shiftwright.diagnosis.quorum import others_by_endpoints, quorum_finding, with_repair_first
from shiftwright.diagnosis.units.dependencies import HostAndUnit, units_with_role
from shiftwright.diagnosis.units.discovery import HostUnits, discover
from shiftwright.diagnosis.units.fault import state_of, unit_on_host
from shiftwright.diagnosis.units.health import health_of
from shiftwright.diagnosis.units.roles import SERVES_API, UnitRole, is_pod, unit_role
from shiftwright.diagnosis.units.survey import Survey, survey
from shiftwright.model.finding import Finding, Severity
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.probes.systemd import Unit
from shiftwright.text import some


def stopped_with(host_units: HostUnits, unit: Unit) -> list[Unit]:
    """What runs now and goes down with a unit: what requires it or is part of it, and with the runtime the pods."""
    names = {unit.name}
    for _ in host_units.units:
        names |= {
            other.name
            for other in host_units.units.values()
            if names.intersection((*other.requires, *other.part_of))
            or (is_pod(other.name) and any(unit_role(name) is UnitRole.RUNTIME for name in names))
        }
    return [other for other in host_units.units.values() if other.name in names - {unit.name} and other.is_up]


def healthy_peers(cluster: Snapshot, seen: Survey, host: str, unit: Unit) -> list[HostAndUnit]:
    """The working members of etcd, or API servers, that carry on while this one is down."""
    roles = next((roles for roles in ((UnitRole.ETCD,), SERVES_API) if unit_role(unit.name) in roles), ())
    placed = units_with_role(seen.host_units, *roles)
    return [(where, other) for where, other in placed if where != host and _works(cluster, seen, where, other)]


def survey_control_plane(cluster: Snapshot) -> Survey:
    return survey(cluster, [host for host in all_hosts(cluster) if host.ssh and {"master", "etcd"} & set(host.roles)])


def restart_is_safe(cluster: Snapshot, host: str, name: str) -> Iterator[Finding]:
    """Whether the cluster can spare the unit, and what goes down with it. One that does not work is no loss."""
    hosts = cluster.attempt(all_hosts, cluster)
    listed = None if isinstance(hosts, Unread) else next((one for one in hosts if one.name == host), None)
    if listed and not {"master", "etcd"} & set(listed.roles):
        return
    host_units = discover(cluster, listed or Host(host))
    units = [unit for unit in host_units.units.values() if unit.name == name]
    units += [other for unit in units for other in stopped_with(host_units, unit)]
    if not (units := [unit for unit in units if unit.is_up and unit_role(unit.name) in (UnitRole.ETCD, *SERVES_API)]):
        return
    seen = survey_control_plane(cluster) if listed and listed.ssh else survey(cluster, [host_units.host])
    for unit in (unit for unit in units if _works(cluster, seen, host, unit)):
        yield from can_be_spared(cluster, seen, host, unit)


def can_be_spared(cluster: Snapshot, seen: Survey, host: str, unit: Unit) -> Iterator[Finding]:
    action = f"Restarting {unit_on_host(host, unit)}"
    if unit.is_up and unit_role(unit.name) is UnitRole.ETCD:
        yield quorum_finding(others_by_endpoints(cluster, seen, host), host, action)
    if not unit.is_up or unit_role(unit.name) not in SERVES_API:
        return
    if left := [where for where, _ in healthy_peers(cluster, seen, host, unit)]:
        summary = f"While {unit_on_host(host, unit)} restarts, {some(left)} can serve the API"
        yield Finding(LAST_API_SERVER, Severity.INFO, host, summary)
        return
    absent = [one.name for one in seen.hosts if "master" in one.roles and one.name != host]
    summary, evidence = (
        f"{action} takes down the last API server that works",
        (_why_absent(seen, one) for one in absent),
    )
    yield with_repair_first(
        Finding(LAST_API_SERVER, Severity.ERROR, host, summary, tuple(evidence), waivable=True), absent
    )


def _works(cluster: Snapshot, seen: Survey, host: str, unit: Unit) -> bool:
    is_faulty = any((fault.host, fault.unit.name) == (host, unit.name) for fault in seen.faults)
    return unit.is_up and not is_faulty and health_of(cluster, host, unit).severity is not Severity.ERROR


def _why_absent(seen: Survey, host: str) -> str:
    if host in seen.silent:
        return seen.silent[host].summary
    for unit in seen.host_units[host].with_role(*SERVES_API):
        return f"{unit_on_host(host, unit)} {'runs, but is unhealthy' if unit.is_up else state_of(unit)}"
    return f"{host} does not run it"
