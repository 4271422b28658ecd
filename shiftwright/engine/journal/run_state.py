"""Where a run stands, worked out from its journal."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from shiftwright.cluster.answers import Question
from shiftwright.engine.journal import records
from shiftwright.engine.journal.file import Journal
from shiftwright.engine.plan import as_waived
from shiftwright.model.finding import BadInput, Finding, by_urgency

RunStatus = Literal["running", "interrupted", "blocked", "paused", "failed", "done"]
StepStatus = Literal["planned", "running", "interrupted", "paused", "failed", "done"]


@dataclass
class StepState:
    planned: records.StoredStep
    status: StepStatus = "planned"
    started: datetime | None = None
    intent: records.Intent | None = None
    failed: bool = False  # the last write is known not to have succeeded
    outcome: records.Applied | records.Skipped | None = None
    observed: records.Observed | None = None
    saved: list[records.Saved] = field(default_factory=list)

    @property
    def is_verified(self) -> bool:
        return self.observed is not None and self.observed.event == "verified"


@dataclass
class RunState:
    approved: records.Approved
    steps: list[StepState]
    status: RunStatus = "interrupted"
    updated: datetime | None = None
    has_started: bool = False
    without_lock: bool = False
    question: Question | None = None  # what a paused run needs to know
    outcome: tuple[Finding, ...] = ()  # how its last runner ended, or why it could not start
    refused: bool = False  # whether the last runner could not start
    waived: tuple[Finding, ...] = ()  # after the plan was approved

    @property
    def run(self) -> str:
        return self.approved.run

    @property
    def current(self) -> StepState | None:
        """The first step that is not done."""
        return next((step for step in self.steps if not step.is_verified), None)

    @property
    def findings(self) -> list[Finding]:
        """What the run itself found, without the checks of its plan."""
        observed = (finding for step in self.steps if step.observed for finding in step.observed.findings)
        return by_urgency([*self.outcome, *observed, *map(as_waived, self.waived)])


def read_run(journal: Journal) -> RunState:
    # In this order, a runner that ends between the two reads is not mistaken for a dead one.
    running = journal.is_running
    approved, *later = journal.records()
    assert isinstance(approved, records.Approved)
    state = RunState(approved, [StepState(step) for step in approved.steps], updated=approved.at)
    for record in later:
        if not 0 <= getattr(record, "step", 0) < max(1, len(state.steps)):
            raise BadInput(journal.run, f"{journal.path} is damaged: it names a step that its plan does not have")
        apply_record(state, record)
    if running:
        state.status = "running"
    for step in state.steps:
        step.status = "done" if step.is_verified else "planned"
    if state.has_started and state.current and state.status not in ("blocked", "done"):
        state.current.status = state.status
    return state


def apply_record(state: RunState, record: records.Record) -> None:
    state.updated = record.at
    match record:
        case records.Started():
            state.status, state.has_started, state.without_lock = "interrupted", True, record.lock == "waived"
            state.outcome, state.question, state.refused = (), None, False
        case records.NotStarted():
            state.status = state.status if state.has_started else "blocked"
            state.outcome, state.refused = record.findings, True
        case records.Ended():
            state.status, state.outcome, state.question = record.status, record.findings, record.question
        case records.Waived():
            state.waived += record.findings
        case records.Approved():
            pass
        case _:
            _apply_step_record(state.steps[record.step], record)


def _apply_step_record(step: StepState, record: records.Record) -> None:
    step.started = step.started or record.at
    match record:
        case records.Intent():
            step.intent, step.failed = record, False
        case records.Failed():
            step.intent, step.failed = step.intent if record.attempted else None, True
        case records.Applied() | records.Skipped():
            step.outcome = record
        case records.Observed():
            step.observed = record
        case records.Saved():
            step.saved.append(record)
