"""Linking findings into causes and consequences.

No rule knows another's findings. Each says what it shows to be broken, and what would explain it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

from shiftwright.model.finding import Finding, Severity
from shiftwright.model.redaction import redact_finding
from shiftwright.text import count, some

_URGENCY = list(Severity)
_MOST_NAMED = 12


class Broken(Enum):
    """What can be broken. With a name it makes a `Mark`."""

    API = auto()
    UNIT = auto()  # HOST/UNIT
    DISK = auto()  # of a host
    CERTIFICATE = auto()  # of a host
    KUBELET = auto()  # the node's own unit; this and the next four go by the Node's name
    FOOTING = auto()  # anything else that a node stands on: its runtime, disk, certificate or Machine
    NODE = auto()
    PRESSURE = auto()
    NODE_DISK = auto()
    NAMESPACE = auto()  # some of its pods
    SETTING = auto()  # NAMESPACE/CAUSE: what a namespace imposes on all of its pods
    POOLS = auto()
    OPERATOR = auto()


Mark = tuple[Broken, str]


@dataclass(frozen=True)
class Lead:
    finding: Finding
    shows: tuple[Mark, ...] = ()
    blames: tuple[Mark, ...] = ()  # the nearest cause first


@dataclass(frozen=True)
class Linked(Finding):
    """A finding, without secrets, and what follows from it. It is as urgent as the worst of that."""

    consequences: tuple["Linked", ...] = ()

    def beneath(self, depth: int = 1) -> Iterator[tuple[int, "Linked"]]:
        for consequence in self.consequences:
            yield depth, consequence
            yield from consequence.beneath(depth + 1)

    def as_json(self) -> dict[str, Any]:
        """The evidence names the consequences too, for a reader who knows only the keys of every finding."""
        effects = [f"Leads to: {finding.summary}" for _, finding in self.beneath()]
        if effects[_MOST_NAMED:]:
            effects[_MOST_NAMED:] = [f"Leads to {len(effects) - _MOST_NAMED} more"]
        nested = [consequence.as_json() for consequence in self.consequences]
        return super().as_json() | {"evidence": [*self.evidence, *effects], "consequences": nested}


def linked(leads: Sequence[Lead]) -> list[Linked]:
    """The top findings: errors first, and otherwise in the order given."""
    leads = _with_gaps_joined(list({lead.finding: lead for lead in leads}.values()))
    showing: dict[Mark, int] = {}
    for number, lead in enumerate(leads):
        for mark in lead.shows:
            showing.setdefault(mark, number)
    cause_of: dict[int, int] = {}
    effects: dict[int | None, list[int]] = {}
    for number, lead in enumerate(leads):
        suspects = (showing[mark] for mark in lead.blames if mark in showing)
        cause = next((one for one in suspects if _top_of(one, cause_of) != number), None)
        if cause is not None:
            cause_of[number] = cause
        effects.setdefault(cause, []).append(number)

    def following(cause: int | None) -> list[Linked]:
        found = []
        for number in effects.get(cause, ()):
            own, below = redact_finding(leads[number].finding), tuple(following(number))
            severity = min((one.severity for one in (own, *below)), key=_URGENCY.index)
            found.append(Linked(own.id, severity, own.subject, own.summary, own.evidence, own.fix, False, below))
        return sorted(found, key=lambda finding: _URGENCY.index(finding.severity))

    return following(None)


def _top_of(number: int, cause_of: dict[int, int]) -> int:
    while number in cause_of:
        number = cause_of[number]
    return number


_GAPS = {"forbidden": "You may not read", "not-collected": "Not collected:"}
WHOLE_SERVER = ("api-unreachable", "login-expired", "bad-certificate")


def _with_gaps_joined(leads: list[Lead]) -> list[Lead]:
    """One finding for each way in which reading the API failed."""
    kept = []
    gaps: dict[str, list[Finding]] = {}
    for lead in leads:
        if lead.finding.id in (*_GAPS, *WHOLE_SERVER):
            gaps.setdefault(lead.finding.id, []).append(lead.finding)
        else:
            kept.append(lead)
    for id, (first, *others) in gaps.items():
        if others and id in _GAPS:
            subjects = list(dict.fromkeys(one.subject for one in (first, *others)))
            summary = f"{_GAPS[id]} {some(subjects, 4)}, so faults there cannot be ruled out"
            evidence = list(dict.fromkeys(one.summary for one in (first, *others)))
            if evidence[_MOST_NAMED:]:
                evidence[_MOST_NAMED:] = [f"and {count(len(evidence) - _MOST_NAMED, 'other')}"]
            first = replace(first, subject="cluster", summary=summary, evidence=tuple(evidence))
        kept.append(Lead(first, blames=((Broken.API, ""),) if id in ("api-unreachable", "bad-certificate") else ()))
    return kept
