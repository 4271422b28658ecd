"""Which units are down only because others are, on the same host or on another."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from shiftwright.diagnosis import links
from shiftwright.diagnosis.units.causes import UnitEvidence
from shiftwright.diagnosis.units.discovery import HostUnits
from shiftwright.diagnosis.units.fault import (
    Fault,
    RepairKind,
    broken_with,
    repair_of,
    state_line,
    state_of,
    unit_finding,
    unit_on_host,
)
from shiftwright.diagnosis.units.health import etcd_urls
from shiftwright.diagnosis.units.ids import UNIT_FAILED
from shiftwright.diagnosis.units.last_start import Start, quoted
from shiftwright.diagnosis.units.roles import CONTROL_PLANE, SERVES_API, UnitRole, is_pod, unit_role
from shiftwright.model.finding import Severity, declare
from shiftwright.probes.systemd import Unit
from shiftwright.text import some

UNIT_DEPENDENCY_DOWN = declare(
    "unit-dependency-down", "A unit cannot work because another unit is down, on the same host or on another."
)

UNIT_ETCD_ADDRESS = declare(
    "unit-etcd-address", "A master looks for etcd on loopback, where the running etcd does not listen."
)

UnitsByHost = Mapping[str, HostUnits]
"""The hosts that answered."""

HostAndUnit = tuple[str, Unit]

_NO_ETCD = r"dial tcp (\S+):(2379|4001): .*(connection refused|i/o timeout|no route to host)"
_NO_API = r"dial tcp \S+:8?443: .*(connection refused|i/o timeout|no route to host)"


def units_with_role(by_host: UnitsByHost, *roles: UnitRole) -> list[HostAndUnit]:
    return [(host, unit) for host, host_units in by_host.items() for unit in host_units.with_role(*roles)]


def needs_down(by_host: UnitsByHost, members: int, host: str, unit: Unit, start: Start) -> list[HostAndUnit]:
    """What the unit needs and does not have. `members` counts etcd's, with those that did not answer."""
    host_units, role = by_host[host], unit_role(unit.name)
    needed = [host_units.units[name] for name in (*unit.requires, *unit.wants) if name in host_units.units]
    if is_pod(unit.name):
        needed = host_units.with_role(UnitRole.RUNTIME, UnitRole.NODE)
    elif role is UnitRole.NODE:
        needed = [other for other in needed if unit_role(other.name) not in (*CONTROL_PLANE, UnitRole.NODE_SETUP)]
    lacking = [(host, other) for other in needed if not other.is_up and (not unit.is_up or other.name in unit.requires)]
    if role in CONTROL_PLANE:
        down = [(where, etcd) for where, etcd in units_with_role(by_host, UnitRole.ETCD) if not etcd.is_up]
        if members - len(down) <= members // 2 or (
            start.find(_NO_ETCD) and len(down) == len(units_with_role(by_host, UnitRole.ETCD))
        ):
            lacking += down
    if role is UnitRole.NODE and start.find(_NO_API):
        servers = [(where, api) for where, api in units_with_role(by_host, *SERVES_API) if not is_pod(api.name)]
        lacking += [] if any(api.is_up for _, api in servers) else servers
    return list({(where, other.name): (where, other) for where, other in lacking}.values())


def consequence(host: str, unit: Unit, lacking: Sequence[HostAndUnit], start: Start) -> Fault:
    causes = some(f"{unit_on_host(where, other)} {state_of(other)}" for where, other in lacking)
    state = "runs, but cannot work while" if unit.is_up else f"{state_of(unit)}, and cannot work while"
    said = [f"The last start logged: {line}" for line in start.errors[:1] if unit.active != "inactive"]
    severity, summary = (
        Severity.WARNING if unit.is_up else Severity.ERROR,
        f"{unit_on_host(host, unit)} {state} {causes}",
    )
    finding = replace(
        unit_finding(UNIT_DEPENDENCY_DOWN, severity, host, unit, summary, (*said, state_line(unit))),
        breaks=broken_with(host, unit),
        caused_by=tuple(links.unit(where, other.name) for where, other in lacking),
    ).offering("Repair that first", repair_of(*(where for where, _ in lacking), host))
    repair_kind = RepairKind.FOLLOWS if unit.is_up or is_pod(unit.name) else RepairKind.START
    return Fault(host, unit, finding, repair_kind, tuple((where, other.name) for where, other in lacking))


def etcd_out_of_reach(by_host: UnitsByHost, facts: UnitEvidence) -> Fault | None:
    """The fault of a master whose log says that etcd does not answer, while no etcd was seen to be down."""
    if unit_role(facts.unit.name) not in CONTROL_PLANE or not (found := facts.logged(_NO_ETCD)):
        return None
    dialled, log = f"{found[1]}:{found[2]}", f"The last start logged: {quoted(found.string)}"
    running = [(where, etcd) for where, etcd in units_with_role(by_host, UnitRole.ETCD) if etcd.is_up]
    urls = [url for where, etcd in running for url in etcd_urls(facts.cluster, where, etcd)]
    listening = {url.partition("//")[2] for url in urls}
    is_local = any(where == facts.host for where, _ in running) and f"0.0.0.0:{found[2]}" in listening
    if (
        urls
        and found[1].startswith(("127.", "[::1]"))
        and not is_local
        and not listening & {dialled, f"localhost:{found[2]}"}
    ):
        fix = (
            "Restarting etcd will not help. Compare etcdClientInfo.urls in master-config.yaml with that address, "
            "and see that /etc/hosts does not map the name in it to loopback: getent hosts NAME"
        )
        why = f"it looks for etcd at {dialled}, but etcd is running and listens on {some(urls, 3)}"
        return facts.fault(UNIT_ETCD_ADDRESS, why, fix, log)
    if running:
        fault = facts.fault(
            UNIT_FAILED, f"it could not reach etcd at {dialled}", None, log, repair_kind=RepairKind.START
        )
        return fault.offering("etcd runs now. If nothing blocks the connection to it")
    fix = "Bring etcd up first. Name its hosts in the inventory's [etcd] group, so that they are examined."
    return facts.fault(UNIT_DEPENDENCY_DOWN, f"etcd at {dialled} does not answer", fix, log)
