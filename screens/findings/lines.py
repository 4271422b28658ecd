"""Findings as the rows of a table: each cause, with its consequences indented beneath it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from shiftwright.model.finding import Severity
from shiftwright.screens.widgets.findings import TONES
from shiftwright.screens.widgets.listing import Column, Listing
from shiftwright.screens.widgets.plain import QUIET, STRONG

if TYPE_CHECKING:
    from shiftwright.diagnosis.triage import Linked

Key = tuple[str, str, int]  # id, subject, and a number among those that share both

_MOST_BENEATH = 3  # so that one fault does not push the others out of sight


@dataclass(frozen=True)
class Line:
    place: int
    depth: int
    finding: "Linked"
    cause: "Linked"  # the top of its tree; for a top finding, itself


def lines_of(findings: Iterable["Linked"]) -> dict[Key, Line]:
    lines: dict[Key, Line] = {}
    seen: Counter[tuple[str, str]] = Counter()
    for top in findings:
        for depth, finding in [(0, top), *list(top.beneath())[:_MOST_BENEATH]]:
            seen[name := (finding.id, finding.subject)] += 1
            lines[*name, seen[name]] = Line(len(lines), depth, finding, top)
    return lines


def _verdict(line: Line) -> str:
    return "" if line.depth else "note" if line.finding.severity is Severity.INFO else line.finding.severity.upper()


def _statement(line: Line) -> str:
    finding = line.finding
    if line.depth:
        return f"{'  ' * (line.depth - 1)}→ {finding.summary}"
    unshown = len(list(finding.beneath())) - _MOST_BENEATH
    return finding.summary + (f" (and {unshown} more consequences)" if unshown > 0 else "")


FINDING_LIST = Listing[Line](
    "finding",
    (
        Column("", _verdict, lambda line: f"{STRONG} {TONES[line.finding.severity]}"),
        Column("", _statement, lambda line: QUIET if line.depth else "", least=20),
    ),
    order=lambda line: line.place,
    words=lambda line: f"{_verdict(line)} {line.finding.id} {line.finding.subject} {line.finding.summary}",
)
