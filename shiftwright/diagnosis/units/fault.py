"""The fault of a unit, and the findings and words for its state."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from shiftwright.diagnosis import links
from shiftwright.diagnosis.units.command_line import CommandLine
from shiftwright.diagnosis.units.flags import BadFlag
from shiftwright.diagnosis.units.roles import SERVES_API, UnitRole, display_name, is_pod, unit_role
from shiftwright.model.finding import Finding, FindingId, Ref, Remedy, Severity
from shiftwright.probes.systemd import Unit

_ENDINGS = {"exited": "exit status", "killed": "signal", "dumped": "signal"}


class RepairKind(Enum):
    START = auto()  # nothing is known to stand in the way
    EDIT = auto()  # its bad flags have to go first
    UNMASK = auto()
    BY_HAND = auto()
    FOLLOWS = auto()  # it runs, or is a pod: it recovers with what it depends on


@dataclass(frozen=True)
class Fault:
    host: str
    unit: Unit
    finding: Finding
    repair_kind: RepairKind = RepairKind.START
    causes: tuple[tuple[str, str], ...] = ()  # the hosts and units whose consequence it is
    lifetime: float = 0  # for how long it ran, in a loop of starts that succeed
    flags: tuple[BadFlag, ...] = field(default=(), repr=False)
    command: CommandLine | None = field(default=None, repr=False)

    def offering(self, words: str) -> "Fault":
        """The fault with repair-units for its host as the remedy."""
        return replace(self, finding=self.finding.offering(words, repair_of(self.host)))


def unit_on_host(host: str, unit: Unit) -> str:
    return f"{display_name(unit.name)} on {host}"


def state_of(unit: Unit) -> str:
    """The unit's state, as the words that follow its name: `has failed`."""
    if unit.crash_looping:
        return "is in a crash loop"
    if unit.awaits_restart:
        return "has died and is waiting to restart"
    if is_pod(unit.name) and not unit.is_up:
        return "is not running"
    states = {"failed": "has failed", "inactive": "is stopped", "activating": "has not finished starting"}
    return "is running" if unit.is_up else states.get(unit.active, "is stopping")


def state_line(unit: Unit) -> str:
    since = f" since {unit.since:%Y-%m-%d %H:%M:%S} UTC" if unit.since else ""
    ended = f", {_ENDINGS[unit.exit_code]} {unit.exit_status}" if unit.exit_code else ""
    result = "" if unit.result == "success" else f", result {unit.result}{ended}"
    return f"State: {unit.active} ({unit.sub}){since}{result}"


def cannot_start(unit: Unit) -> str:
    return "cannot start again" if unit.is_up else "cannot start"


def unit_finding(
    id: FindingId,
    severity: Severity,
    host: str,
    unit: Unit,
    summary: str,
    evidence: Iterable[str] = (),
    fix: str | None = None,
) -> Finding:
    """A finding about a unit. An error also names what fails with the unit."""
    return Finding(
        id,
        severity,
        unit_on_host(host, unit),
        summary,
        tuple(evidence),
        fix,
        about=links.unit(host, unit.name),
        since=None if unit.is_up or unit.crash_looping else unit.since,
        breaks=broken_with(host, unit) if severity is Severity.ERROR else (),
    )


def broken_with(host: str, unit: Unit) -> tuple[Ref, ...]:
    """What does not work while the unit does not."""
    own, role = links.unit(host, unit.name), unit_role(unit.name)
    if role in (*SERVES_API, UnitRole.ETCD, UnitRole.BALANCER):
        return own, links.API_SERVER
    if role in (UnitRole.RUNTIME, UnitRole.OPENVSWITCH, UnitRole.NODE_SETUP):
        return own, links.host_dependency(host)
    return (own, links.host_kubelet(host)) if role is UnitRole.NODE else (own,)


def repair_of(*hosts: str, **inputs: str) -> Remedy:
    return Remedy.of("repair-units", host=",".join(dict.fromkeys(hosts)), **inputs)


def state_word(unit: Unit) -> str:
    """The unit's state in a word or two, for a table."""
    if unit.crash_looping:
        return "crash loop"
    if unit.awaits_restart:
        return "died"
    words = {"inactive": "masked" if unit.masked else "stopped", "activating": "starting", "deactivating": "stopping"}
    return words.get(unit.active, unit.active)
