"""A plan: what the checks found and what would be done, as plain data."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from shiftwright.engine.change import Preview
from shiftwright.engine.step import Step
from shiftwright.engine.value import Json, Value
from shiftwright.model.finding import Finding, Severity, by_urgency


def as_waived(finding: Finding) -> Finding:
    return replace(finding, severity=Severity.WARNING, summary=f"Waived: {finding.summary}")


@dataclass(frozen=True)
class Checked:
    """One check and what it found. A waived error has become a warning."""

    title: str
    findings: tuple[Finding, ...]

    @property
    def severity(self) -> Severity:
        """`info` when the check passed."""
        return by_urgency(self.findings)[0].severity if self.findings else Severity.INFO


@dataclass(frozen=True)
class PlannedStep:
    step: Step
    before: Json
    preview: Preview
    writes: bool  # False for a step that only waits, or whose change is in place already

    @property
    def shown(self) -> str:
        """Its diff, or failing that its command."""
        return self.preview.diff or self.preview.command or ""

    @property
    def parts(self) -> "Sequence[PlannedStep]":
        """The steps of the workflow that it stands for, as far as they are known."""
        return self.step.do.inner_steps if self.step.do else ()

    @property
    def beside_command(self) -> str | None:
        shown = (part.preview.beside_command or part.shown for part in self.parts)
        titled = (f"{part.step.title}\n{text}".strip() for part, text in zip(self.parts, shown, strict=True))
        return "\n".join(titled) or self.preview.beside_command

    @property
    def undo_kind(self) -> str:
        """The preview's `undo`, or `passing` for a change that has none and needs none."""
        if self.writes and self.step.do and self.step.do.destroys:
            return "impossible"
        return "passing" if self.step.do and self.step.do.passing else self.preview.undo


def innermost(steps: Iterable[PlannedStep]) -> Iterator[PlannedStep]:
    """The steps, with those of a workflow in place of the one that stands for it."""
    return (one for planned in steps for one in planned.parts or [planned])


def stays_on_bastion(steps: Iterable[PlannedStep]) -> bool:
    """Whether the steps change only the bastion's files. Such a run takes only the local lock."""
    return all(planned.step.do.on_bastion for planned in steps if planned.step.do)


class ClusterIdentity(Value):
    """Which cluster a plan is for. `uid` is that of the namespace kube-system, if it could be read."""

    name: str
    server: str
    context: str
    user: str
    uid: str | None = None


@dataclass(frozen=True)
class Plan:
    workflow: str
    title: str
    inputs: dict[str, Any]
    cluster: ClusterIdentity | None
    checks: tuple[Checked, ...]
    steps: tuple[PlannedStep, ...]
    whole: bool  # False when the steps could not be worked out; a finding says why
    accepted: frozenset[str]  # the ids of the findings that the operator waives
    undoes: str | None = None  # the run that it takes back
    runbook: str | None = None
    secrets: tuple[str, ...] = field(default=(), repr=False)  # the values to hide, also in a later process
    saved_as: str | None = None  # the saved plan that it was held to: its digest, author and time

    @property
    def findings(self) -> list[Finding]:
        return by_urgency(finding for check in self.checks for finding in check.findings)

    @property
    def text(self) -> str:
        """Each step with its diff, or failing that its command."""
        shown = ((f"{n}. {p.step.title}", p.shown) for n, p in enumerate(self.steps, 1))
        return "\n".join(line for step in shown for line in step if line)

    @property
    def blocked(self) -> bool:
        """Whether the plan cannot run.

        An unknown does not block, except that "nothing to do" cannot be said without knowing.
        """
        severities = {finding.severity for finding in self.findings}
        return not self.whole or Severity.ERROR in severities or (Severity.UNKNOWN in severities and not self.steps)
