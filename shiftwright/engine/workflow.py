"""A workflow: inputs, checks, and a pure function from both to steps."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import wraps
from pathlib import Path
from typing import Any, Generic, TypeVar

from shiftwright.engine.ids import DATA_AT_RISK
from shiftwright.engine.inputs import Inputs
from shiftwright.engine.step import Step
from shiftwright.engine.value import Json
from shiftwright.model.finding import Finding, Severity
from shiftwright.model.snapshot import Snapshot, findings_of

G = TypeVar("G", bound=Inputs)

Check = Callable[[G, Snapshot], Iterable[Finding]]
"""The first line of its docstring is its title. An error blocks the plan; `info` is evidence that it passed."""


@dataclass(frozen=True)
class Reached:
    """A step that a run got to, for undoing it."""

    step: Step
    before: Json
    after: Json
    seen: tuple[Json, ...]  # what each of its conditions last saw
    inverse: tuple[Step, ...]  # the steps that undo takes unless the workflow knows better
    folder: Path  # the run's


def _everywhere(cluster: Snapshot) -> None:
    return None


def _inverses(given: Inputs, cluster: Snapshot, reached: Sequence[Reached]) -> Iterator[Step]:
    yield from (step for one in reversed(reached) if not one.step.undo_last for step in one.inverse)
    last = [step for one in reached if one.step.undo_last for step in one.inverse]
    yield from (step for at, step in enumerate(last) if step.do not in [earlier.do for earlier in last[:at]])


@dataclass(frozen=True)
class Workflow(Generic[G]):
    id: str
    title: str  # a few words, for the home screen. The first line of the inputs' docstring says more
    inputs: type[G]
    plan: Callable[[G, Snapshot], Iterable[Step]]
    checks: Sequence[Check[G]] = ()
    why_not_applicable: Callable[[Snapshot], str | None] = _everywhere  # also names what does apply
    in_menu: bool = True  # False for one that is reached from a finding
    needs_api: bool = False  # True when an inventory alone is of no use to it
    closing: Sequence[Check[G]] = ()  # run after the last step; an error here makes the exit code 1
    undo: Callable[[G, Snapshot, Sequence[Reached]], Iterable[Step]] = _inverses
    undo_checks: Sequence[Callable[[G, Snapshot, Sequence[Reached]], Iterable[Finding]]] = ()
    next: str | None = None  # the workflow to offer when this one is done
    runbook: str | None = None  # the file that it was read from
    decisive: Check[G] | None = None  # one of the checks; if it has an error with no waiver, the others are not made

    @property
    def summary(self) -> str:
        return first_line(self.inputs)

    def checks_for(self, given: G, cluster: Snapshot) -> Sequence[Check[G]]:
        """Without those whose advice would lead along a route that is refused."""
        if self.decisive and any(
            found.severity is Severity.ERROR and not found.waivable
            for found in findings_of(self.decisive, given, cluster)
        ):
            return [self.decisive]
        return self.checks


Find = Callable[[str], Workflow[Any]]
"""The built-in workflow with an id."""


def first_line(documented: object) -> str:
    return (documented.__doc__ or "").strip().partition("\n")[0].removesuffix(".")


def guards_data(check: Callable[..., Iterable[Finding]]) -> Callable[..., Iterable[Finding]]:
    """Mark a check whose failure would lose data: if it cannot be made, it blocks, waivably."""

    @wraps(check)
    def guarded(*arguments: object) -> Iterator[Finding]:
        for finding in findings_of(check, *arguments):
            if finding.severity is Severity.UNKNOWN:
                summary = f"Loss of data cannot be ruled out. {finding.summary}"
                yield replace(finding, id=DATA_AT_RISK, severity=Severity.ERROR, summary=summary, waivable=True)
            else:
                yield finding

    return guarded
