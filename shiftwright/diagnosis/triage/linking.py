"""Linking findings into causes and consequences.

No rule knows another's findings. Each says what it shows to be broken, and what would explain it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from shiftwright.diagnosis.links import API_SERVER
from shiftwright.model.finding import Finding, Impact, Ref, Severity
from shiftwright.model.ids import (
    API_UNREACHABLE,
    BAD_CERTIFICATE,
    FORBIDDEN,
    LOGIN_EXPIRED,
    NO_KUBECONFIG,
    NOT_COLLECTED,
)
from shiftwright.model.redaction import redact_finding
from shiftwright.text import count, some

WHOLE_SERVER = (API_UNREACHABLE, LOGIN_EXPIRED, BAD_CERTIFICATE)
_GAPS = {FORBIDDEN: "You may not read", NOT_COLLECTED: "Not collected:"}
_URGENCY = list(Severity)
_MOST_NAMED, _MOST_RELATED = 12, 3


@dataclass(frozen=True)
class Linked(Finding):
    """A finding without secrets, and what certainly follows from it. Its severity and impact cover that too."""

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


def linked(findings: Sequence[Finding]) -> list[Linked]:
    """The top findings: errors first, then by impact, and otherwise in the order given."""
    findings = _with_gaps_joined(list(dict.fromkeys(findings)))
    breaking: dict[Ref, list[int]] = {}
    for number, finding in enumerate(findings):
        own = [finding.about] if finding.about and finding.severity is Severity.ERROR else []
        for ref in (*finding.breaks, *own):
            breaking.setdefault(ref, []).append(number)
    cause_of: dict[int, int] = {}
    effects: dict[int | None, list[int]] = {}
    for number, finding in enumerate(findings):
        suspects = (breaking[ref][0] for ref in finding.caused_by if ref in breaking)
        cause = next((one for one in suspects if _top_of(one, cause_of) != number), None)
        if cause is not None:
            cause_of[number] = cause
        effects.setdefault(cause, []).append(number)

    def with_related(number: int) -> Finding:
        finding, top = findings[number], _top_of(number, cause_of)
        others = dict.fromkeys(one for ref in finding.may_follow for one in breaking.get(ref, ())[:_MOST_NAMED])
        related = [findings[one] for one in others if _top_of(one, cause_of) != top][:_MOST_RELATED]
        return replace(finding, evidence=(*finding.evidence, *(f"May be related: {one.summary}" for one in related)))

    def following(cause: int | None, is_planned: bool) -> list[Linked]:
        found = []
        for number in effects.get(cause, ()):
            own = redact_finding(with_related(number))
            own = replace(own, severity=Severity.INFO) if is_planned else own
            below = tuple(following(number, is_planned or own.is_planned))
            severity = min((one.severity for one in (own, *below)), key=_URGENCY.index)
            impact = min(_impact(one) for one in (own, *below) if one is own or one.severity is severity)
            own = replace(own, severity=severity, impact=impact, waivable=False)
            found.append(Linked(**vars(own), consequences=below))
        return sorted(found, key=_rank)

    return following(None, False)


def _rank(finding: Finding) -> tuple[float, Impact]:
    """What saved objects lack says nothing about the cluster, so it comes after the warnings."""
    urgency = _URGENCY.index(Severity.WARNING) + 0.5 if finding.id == NOT_COLLECTED else None
    return urgency or _URGENCY.index(finding.severity), _impact(finding)


def _impact(finding: Finding) -> Impact:
    return finding.impact or Impact.APPLICATION


def _top_of(number: int, cause_of: dict[int, int]) -> int:
    while number in cause_of:
        number = cause_of[number]
    return number


def _with_gaps_joined(findings: list[Finding]) -> list[Finding]:
    """The findings, with one for each way in which reading the API failed."""
    kept = []
    gaps: dict[str, list[Finding]] = {}
    for finding in findings:
        if finding.id in (*_GAPS, *WHOLE_SERVER, NO_KUBECONFIG):
            gaps.setdefault(finding.id, []).append(finding)
        else:
            kept.append(finding)
    for first, *others in gaps.values():
        if others and first.id in _GAPS:
            subjects = list(dict.fromkeys(one.subject for one in (first, *others)))
            summary = f"{_GAPS[first.id]} {some(subjects, 4)}, so faults there cannot be ruled out"
            evidence = list(dict.fromkeys(one.summary for one in (first, *others)))
            if evidence[_MOST_NAMED:]:
                evidence[_MOST_NAMED:] = [f"and {count(len(evidence) - _MOST_NAMED, 'other')}"]
            first = replace(first, subject="cluster", summary=summary, evidence=tuple(evidence), about=None)
        kept.append(
            replace(first, caused_by=(API_SERVER,)) if first.id in (API_UNREACHABLE, BAD_CERTIFICATE) else first
        )
    return kept
