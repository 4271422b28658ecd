"""A unit that is not as it should be."""

from dataclasses import dataclass, field
from enum import Enum, auto

from shiftwright.diagnosis.units.command_line import CommandLine
from shiftwright.diagnosis.units.flags import BadFlag
from shiftwright.diagnosis.units.parts import called, is_pod
from shiftwright.model.finding import Finding
from shiftwright.probes.systemd import Unit
from shiftwright.text import quote

_ENDINGS = {"exited": "exit status", "killed": "signal", "dumped": "signal"}


class Cure(Enum):
    START = auto()  # nothing is known to stand in the way
    EDIT = auto()  # its bad flags have to go first
    BY_HAND = auto()
    FOLLOWS = auto()  # it runs, or is a pod: it recovers with what it depends on


@dataclass(frozen=True)
class Fault:
    host: str
    unit: Unit
    finding: Finding
    cure: Cure = Cure.START
    causes: tuple[tuple[str, str], ...] = ()  # the hosts and units whose consequence it is
    lifetime: float = 0  # for how long it ran, in a loop of starts that succeed
    flags: tuple[BadFlag, ...] = field(default=(), repr=False)
    command: CommandLine | None = field(default=None, repr=False)


def naming(host: str, unit: Unit) -> str:
    return f"{called(unit.name)} on {host}"


def state_of(unit: Unit) -> str:
    """Completes "etcd.service ...", as in `has failed`."""
    if unit.crash_looping:
        return "is in a crash loop"
    if unit.awaits_restart:
        return "has died and awaits its restart"
    if is_pod(unit.name) and not unit.is_up:
        return "is not running"
    states = {"failed": "has failed", "inactive": "is stopped", "activating": "has not finished starting"}
    return "is running" if unit.is_up else states.get(unit.active, "is stopping")


def state_line(unit: Unit) -> str:
    since = f" since {unit.since:%Y-%m-%d %H:%M:%S} UTC" if unit.since else ""
    ended = f", {_ENDINGS[unit.exit_code]} {unit.exit_status}" if unit.exit_code else ""
    result = "" if unit.result == "success" else f", result {unit.result}{ended}"
    return f"State: {unit.active} ({unit.sub}){since}{result}"


def repair_command(*hosts: str) -> str:
    """The app opens the wizard from this, where it stands in a finding's fix."""
    return f"shiftwright run repair-units --set {quote('host=' + ','.join(dict.fromkeys(hosts)))}"


def state_word(unit: Unit) -> str:
    """For a table."""
    if unit.crash_looping:
        return "crash loop"
    if unit.awaits_restart:
        return "died"
    words = {"inactive": "masked" if unit.masked else "stopped", "activating": "starting", "deactivating": "stopping"}
    return words.get(unit.active, unit.active)
