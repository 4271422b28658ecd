"""A host's journal. It drops lines under load, so a missing line proves nothing."""

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from shiftwright.probes.probe import Feed, Output, Probe, RunAs
from shiftwright.probes.systemd import checked_unit

# Without --all, a message of 4096 bytes or more comes as null.
_JOURNALCTL = ("journalctl", "--no-pager", "--quiet", "--all", "--output=json")
# startControllers, in origin's pkg/cmd/server/start, logs this once it has the lease, and exits when it loses it.
_WON_LEASE = (
    'journalctl --no-pager --quiet --boot --output=cat "_SYSTEMD_UNIT=$1" "_PID=$2" '
    '| head -n 20000 | grep -m 1 -c -F "] Controllers starting ("'
)


@dataclass(frozen=True)
class Entry:
    """One line of the journal. The message is as the host wrote it: not redacted, and not safe to print."""

    at: datetime
    message: str = field(repr=False)
    unit: str | None = None  # the unit that wrote it, or that systemd wrote it about
    pid: int | None = None
    priority: int = 6
    identifier: str = ""
    since_boot: float = 0  # comparable with a Unit's `started_at` within one boot
    boot: str = ""
    invocation: str | None = None  # not on systemd 219
    message_id: str | None = None

    @property
    def from_systemd(self) -> bool:
        return self.pid == 1


def entry_of(line: bytes) -> Entry | None:
    """Parse one line of journalctl's JSON. None for a line that is no entry, such as `-- No entries --`."""
    try:
        fields = {key: _text(value) for key, value in json.loads(line.decode("utf-8", "replace")).items()}
        at = datetime.fromtimestamp(int(fields["__REALTIME_TIMESTAMP"]) / 1e6, UTC)
    except (ValueError, KeyError, AttributeError, OverflowError, OSError, RecursionError):
        return None
    pid, priority = _number(fields.get("_PID")), _number(fields.get("PRIORITY"))
    return Entry(
        at=at,
        message=fields.get("MESSAGE", ""),
        unit=fields.get("UNIT") or (fields.get("_SYSTEMD_UNIT") if pid != 1 else None),
        pid=pid,
        priority=6 if priority is None else priority,
        identifier=fields.get("SYSLOG_IDENTIFIER") or fields.get("_COMM", ""),
        since_boot=(_number(fields.get("__MONOTONIC_TIMESTAMP")) or 0) / 1e6,
        boot=fields.get("_BOOT_ID", ""),
        invocation=fields.get("INVOCATION_ID") or fields.get("_SYSTEMD_INVOCATION_ID"),
        message_id=fields.get("MESSAGE_ID"),
    )


def _text(value: Any) -> str:
    """A field as text. It may be null, a list of bytes if it is not UTF-8, or a list if it was given twice."""
    if not isinstance(value, list):
        return "" if value is None else str(value)
    if all(isinstance(item, int) for item in value):
        return bytes(value).decode("utf-8", "replace")
    return _text(value[0])


def _number(text: str | None) -> int | None:
    return int(text) if text and text.isdecimal() and len(text) <= 20 else None


@dataclass(frozen=True)
class Journal(Probe[tuple[Entry, ...]]):
    """The latest entries from and about a unit, oldest first."""

    unit: str
    lines: int = 1000

    run_as = RunAs.ROOT_IF_POSSIBLE

    def __post_init__(self) -> None:
        checked_unit(self.unit)

    def argv(self) -> tuple[str, ...]:
        return (*_JOURNALCTL, f"--lines={self.lines:d}", f"--unit={self.unit}")

    def parse(self, output: Output) -> tuple[Entry, ...]:
        entries = tuple(entry for line in output.stdout.split(b"\n") if (entry := entry_of(line)))
        # A user without permission gets no entries and exit status 0.
        if not entries and not output.as_root:
            fix = "Log in as root or as a user with sudo, or add the user to the group systemd-journal."
            raise self.unreadable("this user sees no entries, and may lack permission to read them", output, fix)
        # Some releases exit with 1, and say nothing, when no entry matches.
        if output.status != 0 and (output.status != 1 or output.complaints):
            raise self.unreadable(f"journalctl ended with status {output.status}", output)
        return entries

    def __str__(self) -> str:
        return f"the journal of {self.unit} on {self.host}"


@dataclass(frozen=True)
class WonLease(Probe[bool]):
    """Whether a process of the controllers logged that it began to work. False proves nothing."""

    unit: str
    pid: int

    run_as = RunAs.ROOT_IF_POSSIBLE
    seconds = 15

    def __post_init__(self) -> None:
        checked_unit(self.unit)

    def argv(self) -> tuple[str, ...]:
        return ("sh", "-c", _WON_LEASE, "won-lease", self.unit, f"{self.pid:d}")

    def parse(self, output: Output) -> bool:
        return output.text.strip() == "1"

    def __str__(self) -> str:
        return f"the first lines of {self.unit} on {self.host}"


@dataclass(frozen=True)
class FollowJournal(Feed[Entry]):
    """The latest entries of a unit, and then each new one."""

    unit: str
    lines: int = 200

    def __post_init__(self) -> None:
        checked_unit(self.unit)

    def argv(self) -> tuple[str, ...]:
        return (*_JOURNALCTL, "--follow", f"--lines={self.lines:d}", f"--unit={self.unit}")

    def parse(self, line: bytes) -> Entry | None:
        return entry_of(line)

    def permission_check(self) -> Journal:
        return Journal(self.host, self.unit, 1)

    def __str__(self) -> str:
        return f"the journal of {self.unit} on {self.host}"


@dataclass(frozen=True)
class FollowSystemd(Feed[Entry]):
    """What systemd itself logs. Its latest entry comes first, which proves the permission to read them."""

    def argv(self) -> tuple[str, ...]:
        return (*_JOURNALCTL, "--follow", "--lines=1", "_PID=1")

    def parse(self, line: bytes) -> Entry | None:
        return entry_of(line)

    def __str__(self) -> str:
        return f"systemd's journal on {self.host}"
