"""Which errors came and went since the app started. Nothing here needs a terminal."""

from collections import deque
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import count
from typing import TYPE_CHECKING

from shiftwright.model.finding import Finding, Severity

if TYPE_CHECKING:
    from shiftwright.diagnosis.triage import Linked

MOST_ENTRIES = 200


class Change(StrEnum):
    BROKE = "broke"
    RECOVERED = "recovered"
    UNKNOWN = "unknown"  # no longer seen, while something cannot be read that could be before
    LOST = "API lost"
    BACK = "API back"


@dataclass(frozen=True)
class Entry:
    number: int
    time: float  # when it was noticed, by time.time()
    change: Change
    finding: Finding


@dataclass
class _Error:
    finding: Finding
    gaps: frozenset[Hashable]  # what could not be read when it was last seen
    was_a_cause: bool  # consequences come and go with their cause, and get no entry
    is_unknown: bool = False


class Timeline:
    """An error is known by its object, so that one which only changes its wording or its cause goes on."""

    def __init__(self) -> None:
        self.entries: deque[Entry] = deque(maxlen=MOST_ENTRIES)
        self._numbers = count()
        self._errors: dict[Hashable, _Error] = {}
        self._has_begun = False
        self._lost: Finding | None = None

    def note_contact(self, lost: Finding | None, now: float) -> None:
        if (lost is None) != (self._lost is None) and (finding := lost or self._lost):
            self._add(now, Change.LOST if lost else Change.BACK, finding)
        self._lost = lost

    def note(self, causes: Sequence["Linked"], gaps: frozenset[Hashable], now: float, *, is_settled: bool) -> None:
        """Compare the findings with the last. Until the first that are settled, errors are taken as old."""
        found = [(depth, one) for cause in causes for depth, one in ((0, cause), *cause.beneath())]
        errors: dict[Hashable, _Error] = {}
        for depth, finding in sorted(found, key=lambda pair: pair[0]):
            if finding.severity is Severity.ERROR and (key := _key(finding)) not in errors:
                known = self._errors.pop(key, None)
                errors[key] = _Error(finding, gaps, not depth or bool(known and known.was_a_cause))
                if self._has_begun and not known and not depth:
                    self._add(now, Change.BROKE, finding)
        milder = {(one.id, one.subject) for _, one in found}
        unsure = {_key(one) for _, one in found if one.severity is Severity.UNKNOWN}
        for key, error in self._errors.items():
            if self._lost or gaps - error.gaps or key in unsure:
                if error.was_a_cause and not error.is_unknown and not self._lost:
                    self._add(now, Change.UNKNOWN, error.finding)
                errors[key], error.is_unknown = error, True
            elif (error.finding.id, error.finding.subject) in milder:
                errors[key] = error
            elif error.was_a_cause:
                self._add(now, Change.RECOVERED, error.finding)
        self._errors = errors
        self._has_begun |= is_settled

    def _add(self, now: float, change: Change, finding: Finding) -> None:
        self.entries.append(Entry(next(self._numbers), now, change, finding))


def _key(finding: Finding) -> Hashable:
    return finding.about or (finding.id, finding.subject)
