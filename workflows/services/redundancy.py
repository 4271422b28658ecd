"""Whether the cluster can spare a member of etcd or an API server for the length of a restart."""

from collections.abc import Iterator, Sequence

from shiftwright.diagnosis.finding import Finding, Severity
from shiftwright.diagnosis.probes.systemd import Unit
from shiftwright.diagnosis.snapshot import Snapshot
from shiftwright.diagnosis.units.dependencies import Placed, everywhere
from shiftwright.diagnosis.units.discovery import Duties
from shiftwright.diagnosis.units.fault import naming, repair_command, state_of
from shiftwright.diagnosis.units.health import health_of
from shiftwright.diagnosis.units.parts import SERVES_API, Part, is_pod, part_of
from shiftwright.diagnosis.units.survey import Survey
from shiftwright.text import count, some


def dragged_along(duties: Duties, unit: Unit) -> list[Unit]:
    """What runs now and goes down with a unit: what requires it or is part of it, and with the runtime the pods."""
    names = {unit.name}
    for _ in duties.units:
        names |= {
            other.name
            for other in duties.units.values()
            if names.intersection((*other.requires, *other.part_of))
            or (is_pod(other.name) and any(part_of(name) is Part.RUNTIME for name in names))
        }
    return [other for other in duties.units.values() if other.name in names - {unit.name} and other.is_up]


def stand_ins(cluster: Snapshot, seen: Survey, host: str, unit: Unit) -> list[Placed]:
    """The working members of etcd, or API servers, that carry on while this one is down."""
    parts = next((parts for parts in ((Part.ETCD,), SERVES_API) if part_of(unit.name) in parts), ())
    faulty = {(fault.host, fault.unit.name) for fault in seen.faults}
    return [
        (where, other)
        for where, other in everywhere(seen.duties, *parts)
        if where != host and other.is_up and (where, other.name) not in faulty
        if health_of(cluster, where, other).severity is not Severity.ERROR
    ]


def can_be_spared(cluster: Snapshot, seen: Survey, host: str, unit: Unit) -> Iterator[Finding]:
    part = part_of(unit.name)
    if not unit.is_up or part not in (Part.ETCD, *SERVES_API):
        return
    left = [where for where, _ in stand_ins(cluster, seen, host, unit)]
    if part is Part.ETCD:
        peers, id = seen.etcd_hosts, "etcd-quorum"
        needed = len(peers) // 2 + 1
        loss = (
            f"breaks etcd's quorum: it needs {needed} of {count(len(peers), 'member')}, and {len(left)} would be left"
        )
    else:
        peers, id, needed = [one.name for one in seen.hosts if "master" in one.roles], "last-api-server", 1
        loss = "takes down the last API server that works"
    if len(left) >= needed:
        yield Finding(id, Severity.INFO, host, f"While {naming(host, unit)} restarts, {some(left)} can carry on")
        return
    absent = [peer for peer in peers if peer != host and peer not in left]
    fix = f"First: {repair_command(*absent)}" if absent else "Choose a time when the API may be down for a moment."
    evidence = tuple(_why_absent(seen, peer, (Part.ETCD,) if part is Part.ETCD else SERVES_API) for peer in absent)
    yield Finding(id, Severity.ERROR, host, f"Restarting {naming(host, unit)} {loss}", evidence, fix, waivable=True)


def _why_absent(seen: Survey, host: str, parts: Sequence[Part]) -> str:
    if host in seen.silent:
        return seen.silent[host].summary
    for unit in seen.duties[host].playing(*parts):
        return f"{naming(host, unit)} {'runs, but is not well' if unit.is_up else state_of(unit)}"
    return f"{host} does not run it"
