"""Finding the line of a log that says why a program ended."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from enum import IntEnum

from shiftwright.diagnosis.units.last_start import quoted
from shiftwright.model.redaction import redact_text


class _Weight(IntEnum):
    NONE = 0
    VAGUE = 1  # it says that the program ends, and not why
    ERROR = 2
    FATAL = 3


_RECENT = 40  # entries. A program that logged more after an error outlived it
_LONGEST = 4000
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_JOURNAL = re.compile(r"\w{3} [ \d]\d [\d:.]+ \S+ ([^\s:\[]+)(?:\[\d+\])?: ")
_STAMP = re.compile(r"^(?:\[?\d{4}[-/]\d\d[-/]\d\d[T ][\d:.,]+(?:Z| UTC| ?[+-]\d\d:?\d\d)?\]?:?\s(?:- )?)+")
_KLOG = re.compile(r"([IWEF])\d{4} [\d:.]+ +\d+ \S+\] ")
_PAIR = re.compile(r'(?<!\S)(level|lvl|msg|err|error)=("(?:[^"\\]|\\.)*"|\S+)')
_LEVEL = re.compile(
    r"(?:^|[\s\[])(TRACE|DEBUG|INFO|NOTICE|LOG|WARN|WARNING|ERROR|SEVERE|FATAL|CRITICAL|PANIC)(?=[\s\]:]|$)"
    r"|\[(debug|info|notice|warn|error|crit|alert|emerg)\]|^([DINWEC]) \| "
)
_FATAL_LEVELS = ("f", "c", "fatal", "panic", "dpanic", "crit", "critical", "alert", "emerg", "60")
_ERROR_LEVELS = ("e", "err", "error", "severe", "50")
_FATAL = re.compile(r"panic: |(?i:fatal( error)?\b)|Exception in thread |Unhandled exception|thread '.*' panicked")
_EXCEPTION = re.compile(
    r"(?:Caused by: |Uncaught )?(?:[\w$]+\.)*(?:[A-Z][\w$]*)?(?:Error|Exception)(?: \[\w+\])?(?::|$)"
)
_ERROR = re.compile(
    r"(?i)\b(error|fatal|fail(ed|ure)?|cannot|can't|could not|couldn't|unable|invalid|unknown|denied|refused|no such"
    r"|not (found|permitted|set|defined)|no space|expired|missing|is required|must be|unbound variable|timed out"
    r"|read-only file system|already in use|out of memory|segmentation fault|unrecognized)\b"
)
_FRAME = re.compile(
    r"\s|goroutine \d|created by |\[signal |[\w./*()\[\]{}-]+\(.*\)$|During handling|The above exception"
)
_VAGUE = re.compile(
    r"(?i)context cancell?ed|shutting down|use of closed network connection|server closed|sigterm|^npm (ERR!|error)"
    r"|^(error: )?exit(ed with)? (status|code) \d+$|command failed with exit code|worker failed to boot"
    r"|failed to release lock|unable to write event|server rejected event"
    r"|application run failed$|failed with result|main process exited|^failed to start [^:]*\.$"
)
_LEASE_LOST = re.compile(r"leader ?election lost$")  # logged as a warning, and the program exits
_HARMLESS = re.compile(r'(?i)\b(0|no|without) (errors?|fail)|^warn(ing)?\b|"(GET|POST|PUT|HEAD) \S+ HTTP/')


def deciding_line(lines: Sequence[str]) -> str | None:
    """The last of the gravest recent lines, without its prefixes and secrets, and short enough to quote."""
    entries = list(_entries(lines))[-_RECENT:]
    weight, text = max(reversed(entries), key=lambda entry: entry[0], default=(_Weight.NONE, ""))
    return quoted(" ".join(redact_text(text).split())) if weight else None


def reports_error(line: str) -> bool:
    """Whether one line, taken alone, reads as an error."""
    return any(weight >= _Weight.ERROR for weight, _ in _entries([line]))


def _entries(lines: Sequence[str]) -> Iterator[tuple[_Weight, str]]:
    """Each line that is no frame of a stack, with its weight."""
    in_traceback = wants_reason = False
    for whole in lines:
        line = _COLOURS.sub("", whole[:_LONGEST]).rstrip()
        if journal := _JOURNAL.match(line):
            line = line[journal.end() :]
        line = _STAMP.sub("", line)
        if not line or (_FRAME.match(line) and not _LEVEL.match(line.lstrip())):
            continue
        if line.startswith("Traceback (most recent call last)"):
            in_traceback = True
            continue
        weight, text = (_Weight.FATAL, line) if in_traceback or wants_reason else _weighed(line)
        weight = _Weight.FATAL if _LEASE_LOST.search(text) else weight
        in_traceback = False
        # Spring Boot and Rust give the reason on the next line.
        wants_reason = line == "Description:" or bool(re.fullmatch(r"thread '.*' panicked at \S+:", line))
        is_vague = _VAGUE.search(text) or (journal and journal[1] == "systemd")
        yield (min(weight, _Weight.VAGUE) if is_vague else weight), text


def _weighed(line: str) -> tuple[_Weight, str]:
    if klog := _KLOG.match(line):
        text = line[klog.end() :]
        is_last_word = klog[1] == "E" and text.startswith(('"command failed"', '"Failed to run kubelet"'))
        return _Weight.FATAL if is_last_word else _of_level(klog[1]), text
    if fields := _fields(line):
        said = (fields.get(key) for key in ("msg", "message", "err", "error"))
        text = ": ".join(str(one) for one in said if one) or line
        return _of_level(str(fields.get("level") or fields.get("lvl") or fields.get("severity"))), text
    if _FATAL.match(line):
        return _Weight.FATAL, line
    if _EXCEPTION.match(line):
        return _Weight.FATAL, line.removeprefix("Caused by: ")
    if level := _LEVEL.search(line[:80]):
        return _of_level(level[1] or level[2] or level[3]), line
    return _Weight.ERROR if _ERROR.search(line) and not _HARMLESS.search(line) else _Weight.NONE, line


def _of_level(level: str) -> _Weight:
    if level.lower() in _FATAL_LEVELS:
        return _Weight.FATAL
    return _Weight.ERROR if level.lower() in _ERROR_LEVELS else _Weight.NONE


def _fields(line: str) -> dict[str, object]:
    """The fields of a line of JSON or logfmt that has a level."""
    fields: dict[str, object] = {key: text.strip('"').replace('\\"', '"') for key, text in _PAIR.findall(line)}
    if line.startswith("{"):
        with suppress(ValueError, RecursionError):
            fields = json.loads(line)
    return fields if fields.keys() & {"level", "lvl", "severity"} else {}
