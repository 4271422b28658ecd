"""Helpers that make inventory findings.

No finding quotes a line, because any line can hold a secret, and a faulty one cannot even be split
reliably. They name hosts, groups and variables, and give the values of a few harmless variables.
"""

import re
from collections.abc import Iterable
from typing import Any

from shiftwright.inventory.model import Place
from shiftwright.model.finding import Finding, FindingId, Severity

_PLAIN = re.compile(r"[\w.@+-]{1,80}")


def found(severity: Severity, id: FindingId, place: Place, summary: str, fix: str, *evidence: str) -> Finding:
    return Finding(id, severity, str(place), summary, evidence, fix)


def error(id: FindingId, place: Place, summary: str, fix: str, *evidence: str) -> Finding:
    return found(Severity.ERROR, id, place, summary, fix, *evidence)


def warning(id: FindingId, place: Place, summary: str, fix: str, *evidence: str) -> Finding:
    return found(Severity.WARNING, id, place, summary, fix, *evidence)


def at(place: Place, what: str, seen_from: Place | None = None) -> str:
    """A line of evidence. It names the file only when that is not the finding's own."""
    if place.line and place.file == (seen_from or place).file:
        return f"line {place.line}: {what}"
    return f"{place}: {what}"


def shown(value: Any) -> str:
    """A name or a harmless value, if it is a single plain word."""
    return str(value) if isinstance(value, str | int | float) and _PLAIN.fullmatch(str(value)) else "(not shown)"


def by_place(pairs: Iterable[tuple[Place, str]]) -> dict[Place, list[str]]:
    """Hosts gathered by the line to blame, so that a range or a group variable gives one finding."""
    gathered: dict[Place, list[str]] = {}
    for place, host in pairs:
        gathered.setdefault(place, []).append(host)
    return gathered
