"""What a command has to say, as text or JSON, and its exit code."""

import codecs
import io
import json
import os
import sys
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from textwrap import indent
from typing import Any, TextIO

from shiftwright.model.finding import Finding, Severity
from shiftwright.model.redaction import redact_finding
from shiftwright.model.secret_values import hide_values
from shiftwright.model.suggestions import with_options
from shiftwright.text import printable

_NEAREST_ASCII = {"…": "...", "→": "->", "·": "-", "×": "x", "—": "-", "–": "-", "‘": "'", "’": "'", "“": '"', "”": '"'}


@dataclass(frozen=True)
class Outcome:
    """A command's result.

    The text form is `before`, the findings, and `after`. All of it is made printable on the way out.
    """

    findings: Sequence[Finding] = ()
    data: Mapping[str, Any] = field(default_factory=dict)  # the JSON keys besides `findings`
    before: str = ""
    after: str = ""
    told: Sequence[Finding] = ()  # findings that the text has shown already
    code: int | None = None  # when it does not follow from the findings
    is_failure: bool = False  # the command could not do its job: the text goes to standard error

    @property
    def exit_code(self) -> int:
        if self.code is not None:
            return self.code
        severities = {finding.severity for finding in self.findings}
        return 1 if Severity.ERROR in severities else 3 if Severity.UNKNOWN in severities else 0


def emit(outcome: Outcome, *, as_json: bool) -> int:
    if as_json:
        findings = [redact_finding(finding).as_json() for finding in outcome.findings]
        _print(json.dumps({**outcome.data, "findings": findings}, indent=2), sys.stdout)
    else:
        told = set(outcome.told)
        untold = findings_text(finding for finding in outcome.findings if finding not in told)
        if text := "\n\n".join(filter(None, (outcome.before, untold, with_options(outcome.after)))):
            say(text, sys.stderr if outcome.is_failure else sys.stdout)
    return outcome.exit_code


def say(text: str, stream: TextIO) -> None:
    """Print outside text safely, and without the value of any secret input."""
    _print(hide_values(text), stream)


def _print(text: str, stream: TextIO) -> None:
    """Print text. A closed pipe or a lost terminal must not end a run."""
    try:
        print(printable(text), file=stream, flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def findings_text(findings: Iterable[Finding]) -> str:
    return "\n\n".join(map(finding_text, findings))


def finding_text(finding: Finding) -> str:
    finding = redact_finding(finding)
    about = "" if finding.subject in finding.summary or finding.subject == "shiftwright" else f"{finding.subject}: "
    details = [*finding.evidence, *([f"Next: {with_options(finding.fix)}"] if finding.fix else [])]
    head = f"{finding.severity.upper()} [{finding.id}] {about}{finding.summary}".replace("\n", "\n    ")
    return "\n".join([head, *(indent(detail, "    ") for detail in details)])


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [[printable(cell).replace("\n", " ") for cell in line] for line in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def use_streams(*, ascii_only: bool) -> None:
    """Set up standard output and error. Whatever the locale, printing never fails on a character."""
    codecs.register_error("nearest", _nearest)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="ascii" if ascii_only else None, errors="nearest")


def _nearest(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    character = error.object[error.start]
    plain = _NEAREST_ASCII.get(character) or unicodedata.normalize("NFKD", character).encode("ascii", "ignore").decode()
    return plain or "?", error.start + 1
