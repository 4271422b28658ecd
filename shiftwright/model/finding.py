"""What a rule, a check or a failure has to say."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any


class Severity(StrEnum):
    """In order of urgency. `unknown` means that something needed could not be read."""

    ERROR = "error"
    UNKNOWN = "unknown"
    WARNING = "warning"
    INFO = "info"


@dataclass(frozen=True)
class Finding:
    """One statement about one subject: what was found, the proof, and what to do next."""

    id: str
    severity: Severity
    subject: str
    summary: str
    evidence: tuple[str, ...] = ()
    fix: str | None = None
    waivable: bool = False  # whether `--accept ID` lets a plan run in spite of it

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "severity": self.severity.value,
            "subject": self.subject,
            "summary": self.summary,
            "evidence": list(self.evidence),
            "fix": self.fix,
        }


def by_urgency(findings: Iterable[Finding]) -> list[Finding]:
    """The findings without repeats, errors first, and otherwise in the order given."""
    order = list(Severity)
    return sorted(dict.fromkeys(findings), key=lambda finding: order.index(finding.severity))


class Problem(Exception):
    """A failure that the operator can act on. It is shown as its finding, never as a traceback."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding.summary)
        self.finding = finding


class BadInput(Problem):
    """Wrong usage, or an input file that cannot be read at all."""

    def __init__(self, subject: str, summary: str, fix: str | None = None, evidence: Iterable[str] = ()) -> None:
        super().__init__(Finding("bad-input", Severity.ERROR, subject, summary, tuple(evidence), fix))
