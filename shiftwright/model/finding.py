"""Findings: what a rule, a check or a failure reports, as data."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from enum import IntEnum, StrEnum
from typing import Any, NewType, Self

from shiftwright.text import quote

FindingId = NewType("FindingId", str)
"""An id that `declare` returned. The type checker refuses any other text as a finding's id."""

MEANINGS: dict[FindingId, str] = {}
"""Every id of the modules that have been imported. The manual's table is made from it."""


def declare(id: str, meaning: str) -> FindingId:
    """Declare an id, once, with one or two plain sentences for the manual."""
    if MEANINGS.setdefault(FindingId(id), meaning) != meaning:
        raise ValueError(f"the finding id {id} is declared twice")
    return FindingId(id)


BAD_INPUT = declare("bad-input", "An option, an input or a file is wrong. The finding names which.")


class Severity(StrEnum):
    """In order of urgency. `unknown` means that something needed could not be read."""

    ERROR = "error"
    UNKNOWN = "unknown"
    WARNING = "warning"
    INFO = "info"


class Impact(IntEnum):
    """How much a fault takes down. Among findings of one severity, the widest comes first."""

    CLUSTER = 1  # the control plane, or every write of some kind
    ROUTES = 2  # every Route, or every login
    PLATFORM = 3  # a node, a Machine, an operator
    APPLICATION = 4


@dataclass(frozen=True)
class Ref:
    """An API object by its kind, as in `Ref("Service", "web", "shop")`; or a `Host`; or a `Unit`, named HOST/UNIT."""

    kind: str
    name: str
    namespace: str | None = None
    part: str = ""  # for links only: one aspect of the object, such as a node's kubelet

    @classmethod
    def of(cls, kind: str, obj: Mapping[str, Any]) -> Self:
        return cls(kind, obj["metadata"]["name"], obj["metadata"].get("namespace") or None)

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}" if self.namespace else self.name


@dataclass(frozen=True)
class Remedy:
    """A workflow and its inputs. The command to paste and the wizard's form are both made from it."""

    workflow: str
    inputs: tuple[tuple[str, str], ...] = ()
    asks: tuple[str, ...] = ()  # inputs that only the operator can give

    @classmethod
    def of(cls, workflow: str, /, *asks: str, **inputs: object) -> Self:
        return cls(workflow, tuple((name, str(value)) for name, value in inputs.items()), asks)

    @property
    def command(self) -> str:
        given = (quote(f"{name}={value}") for name, value in self.inputs)
        asked = (f"{name}={name.upper()}" for name in self.asks)
        return " --set ".join([f"shiftwright run {self.workflow}", *given, *asked])


@dataclass(frozen=True)
class Finding:
    """One statement about one subject: what was found, the evidence, and what to do next.

    Journals and snapshots store it by its fields. No code reads `subject`, `summary` or `fix` for their meaning.
    """

    id: FindingId
    severity: Severity
    subject: str
    summary: str
    evidence: tuple[str, ...] = ()
    fix: str | None = None
    waivable: bool = False  # whether `--accept ID` lets a plan run in spite of it
    about: Ref | None = field(default=None, kw_only=True)
    since: datetime | None = field(default=None, kw_only=True)  # when the state began, if the cluster says
    remedy: Remedy | None = field(default=None, kw_only=True)  # set by `offering`
    impact: Impact | None = field(default=None, kw_only=True)  # where it is not that of its rule's layer
    is_planned: bool = field(default=False, kw_only=True)  # as a reboot in an upgrade: what follows is information
    # Links. A finding is the cause of those whose `caused_by` names what it `breaks`, or for an error, is `about`.
    breaks: tuple[Ref, ...] = field(default=(), kw_only=True)
    caused_by: tuple[Ref, ...] = field(default=(), kw_only=True)  # certain; the nearest cause first
    may_follow: tuple[Ref, ...] = field(default=(), kw_only=True)  # possible only: shown as "may be related"

    def offering(self, words: str, remedy: Remedy) -> Self:
        """The finding with a remedy, whose command follows `words` on a new line of the advice."""
        return replace(self, remedy=remedy, fix="\n".join(filter(None, (self.fix, f"{words}: {remedy.command}"))))

    def as_json(self) -> dict[str, Any]:
        about, since, remedy = self.about, self.since, self.remedy
        return {
            "id": self.id,
            "severity": self.severity.value,
            "subject": self.subject,
            "summary": self.summary,
            "evidence": list(self.evidence),
            "fix": self.fix,
            "object": about and {"kind": about.kind, "namespace": about.namespace, "name": about.name},
            "since": since and f"{since.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}",
            "remedy": remedy and {"workflow": remedy.workflow, "inputs": dict(remedy.inputs)},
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
        super().__init__(Finding(BAD_INPUT, Severity.ERROR, subject, summary, tuple(evidence), fix))
