"""The journal of a unit, cut into its starts. The cause of a failure is near the beginning of one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from shiftwright.model.redaction import redact_text
from shiftwright.probes.journal import Entry

# systemd 219 and later word these differently.
_FAILED = re.compile(
    r"(?i)process exited, code=|entered failed state|failed with result|failed to (start|load|run)|timed out"
)
_FATAL = re.compile(r"^F\d{4} |^panic:|level=(fatal|panic)| C \| |(?i:^fatal\b)")
_ERROR = re.compile(
    r"^E\d{4} |level=error| E \| |\[(ALERT|EMERG)\]| at line \d+ of /"
    r"|(?i:\b(error|fatal|fail(ed|ure)?|cannot|can't|could not|couldn't|unable|invalid"
    r"|unknown|denied|refused|no such|not found|no space|expired)\b)"
)
_ROUTINE = re.compile(r"^[IW]\d{4} |level=(debug|info|warning)| [DINW] \| |\[(NOTICE|WARNING)\]|^\s+-")
_LONGEST_LINE = 400


@dataclass(frozen=True)
class Start:
    entries: tuple[Entry, ...] = ()

    @property
    def lines(self) -> list[str]:
        """The program's own lines."""
        return [line for entry in self.entries if not entry.from_systemd for line in entry.message.splitlines()]

    @property
    def failed(self) -> bool:
        return any(entry.from_systemd and _FAILED.search(entry.message) for entry in self.entries)

    @property
    def lifetime(self) -> float | None:
        """Seconds from ready to dead, for a process that was both."""
        ours = [entry for entry in self.entries if entry.from_systemd]
        ready = next((entry for entry in ours if entry.message.startswith("Started ")), None)
        dead = next((entry for entry in ours if "process exited" in entry.message), None)
        return dead.since_boot - ready.since_boot if ready and dead else None

    @property
    def errors(self) -> list[str]:
        lines = [*filter(is_error, self.lines)]
        return key_errors(lines or [one.message for one in self.entries if one.priority <= 3 and not one.from_systemd])

    def find(self, pattern: str) -> re.Match[str] | None:
        return next(filter(None, (re.search(pattern, line) for line in self.lines)), None)


def starts_in(entries: Sequence[Entry]) -> list[Start]:
    groups: list[list[Entry]] = []
    for entry in entries:
        if not groups or _begins_anew(entry, groups[-1]):
            groups.append([])
        groups[-1].append(entry)
    return [Start(tuple(group)) for group in groups]


def last_start(entries: Sequence[Entry], *, was_activating: bool) -> Start:
    """The latest start; in a crash loop, the one before it if the latest has not failed yet.

    The journal is read after the unit's state, so a start that was then awaited or under way may since have ended.
    """
    *earlier, last = starts_in(entries) or [Start()]
    if earlier and earlier[-1].failed and not last.failed:
        is_loop = last.entries[0].since_boot - earlier[-1].entries[-1].since_boot < 60
        has_run = any(entry.from_systemd and entry.message.startswith(("Started", "Stopp")) for entry in last.entries)
        if is_loop and (was_activating or not has_run) and last.entries[0].boot == earlier[-1].entries[-1].boot:
            return earlier[-1]
    return last


def is_error(line: str) -> bool:
    return not _ROUTINE.search(line) and bool(_ERROR.search(line) or _FATAL.search(line))


def is_fatal(line: str) -> bool:
    return bool(_FATAL.search(line))


def key_errors(errors: Sequence[str]) -> list[str]:
    """The fatal line, and then the first error. A daemon that starts well logs errors too."""
    fatal, first = next(filter(is_fatal, errors), None), next(iter(errors), None)
    return [quoted(line) for line in dict.fromkeys((fatal, first)) if line]


def quoted(line: str) -> str:
    line = redact_text(line.strip())
    return line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}…"


def _begins_anew(entry: Entry, group: Sequence[Entry]) -> bool:
    if entry.boot != group[-1].boot:
        return True
    if entry.invocation and (known := next((one.invocation for one in group if one.invocation), None)):
        return entry.invocation != known
    if not entry.from_systemd or not entry.message.startswith(("Starting ", "Started ")):
        return False
    # For Type=simple, 219 logs Started first and Starting after it.
    words = [one.message.partition(" ")[0] for one in group if one.from_systemd]
    if entry.message.startswith("Started "):
        return "Started" in words or Start(tuple(group)).failed
    return words != ["Started"]
