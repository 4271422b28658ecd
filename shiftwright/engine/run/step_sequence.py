"""Carrying out a journal's steps in order. A step that is a whole workflow gets a journal of its own."""

import os
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial

from shiftwright.cluster.answers import NeedsAnswer, Question
from shiftwright.cluster.reader import Reader
from shiftwright.cluster.session import Session
from shiftwright.diagnosis.ids import NOT_CHECKED
from shiftwright.engine.change import Change
from shiftwright.engine.changes.run_workflow import RunWorkflow
from shiftwright.engine.guards import BlockedByGuard, digest
from shiftwright.engine.ids import CHANGE_NOT_KEPT, DRIFT, STOPPED
from shiftwright.engine.journal import records
from shiftwright.engine.journal.file import Journal
from shiftwright.engine.journal.run_state import RunState, apply_record, read_run
from shiftwright.engine.journal.secrecy import without_secrets
from shiftwright.engine.lock import operator_name
from shiftwright.engine.run.launch import journal_plan
from shiftwright.engine.run.nested import approved_plan
from shiftwright.engine.run.recheck import LostWrite, lost_writes, writes_of
from shiftwright.engine.run.step_runner import StepRunner, Stopped, load_step
from shiftwright.engine.run.undo import inputs_of
from shiftwright.engine.workflow import Find
from shiftwright.model.finding import Finding, Problem, Severity
from shiftwright.model.redaction import redact_finding
from shiftwright.model.snapshot import findings_of
from shiftwright.text import count


@dataclass(frozen=True)
class StepSequence:
    session: Session
    journal: Journal
    state: RunState
    find: Find
    on_record: Callable[[RunState, records.Record], None]
    before_write: Callable[[], Awaitable[None]]
    is_stopping: Callable[[], bool]
    timeout: float | None
    outermost: RunState | None = None  # for a workflow that is a step of a run

    def note(self, record: records.Record) -> None:
        record = without_secrets(record)
        self.journal.append(record)
        apply_record(self.state, record)
        self.on_record(self.state, record)

    async def run(self, *, is_part: bool = False) -> records.Ended:
        """Run the steps, and return how they ended. The caller journals that, once it has freed the lock."""
        rechecked: list[Finding] = []
        try:
            gone, rechecked = ([], []) if is_part else await self._read_again()
            rechecked += [lost.finding(DRIFT) for lost in gone]
            if unanswered := await self._ask_to_go_on(gone):
                ended = records.Ended(status="failed", question=unanswered)
            else:
                await self._steps()
                unread = [] if is_part else await self._recheck(None)
                ended = records.Ended(status="done", findings=(*unread, *await self._closing()))
        except Stopped:
            stopped = Finding(STOPPED, Severity.WARNING, self.journal.run, "The run was stopped at a safe point")
            ended = records.Ended(status="paused", findings=(stopped,))
        except NeedsAnswer as needs:
            blockers = needs.findings if isinstance(needs, BlockedByGuard) else ()
            ended = records.Ended(status="paused", findings=(*blockers, needs.finding), question=needs.question)
        except Problem as problem:
            ended = records.Ended(status="failed", findings=(problem.finding,))
        findings = dict.fromkeys(map(redact_finding, (*ended.findings, *rechecked)))
        return ended.model_copy(update={"findings": tuple(findings)})

    async def _read_again(self, step: int | None = None) -> tuple[list[LostWrite], list[Finding]]:
        writes = list(writes_of(self.journal, self.state, step))
        is_needed = any(write.should_persist for write in writes)
        return await Reader(self.session).evaluate(partial(lost_writes, writes)) if is_needed else ([], [])

    async def _recheck(self, step: int | None) -> list[Finding]:
        """Raises if a write of this step, or of any, is gone. Returns an unknown for each that cannot be read."""
        gone, unread = await self._read_again(step)
        for lost in self._unanswered(gone):
            raise Problem(lost.finding(CHANGE_NOT_KEPT))
        return unread

    def _unanswered(self, gone: list[LostWrite]) -> list[LostWrite]:
        """The lost writes that the operator has not chosen to go on without."""
        chosen = {saved.name for step in (self.outermost or self.state).steps for saved in step.saved}
        return [lost for lost in gone if lost.choice not in chosen]

    async def _ask_to_go_on(self, gone: list[LostWrite]) -> Question | None:
        """Ask whether to go on without lost writes. Returns the question, unless it was answered, now or before."""
        unasked = {
            lost.choice: (lost.write.step, redact_finding(lost.finding(DRIFT)).summary)
            for lost in self._unanswered(gone)
        }
        if unasked:
            listed = "\n".join(f"- {summary}" for _, summary in unasked.values())
            prompt = f"Go on without {count(len(unasked), 'earlier change')}? If not, make a new plan.\n{listed}"
            try:
                await self.session.answers.decide(Question(f"drift-{digest(listed)}", prompt, ("no", "go-on")))
            except NeedsAnswer as needs:
                return needs.question
        for choice, (step, summary) in unasked.items():
            note = f"{summary}. {operator_name()} chose to go on.\n".encode(errors="replace")
            self.note(records.Saved(step=step, name=choice, file=self.journal.save(note)))
        return None

    async def _steps(self) -> None:
        steps = [load_step(self.journal, state.planned) for state in self.state.steps]
        for number, (step, state) in enumerate(zip(steps, self.state.steps, strict=True)):
            if not state.is_verified:
                await StepRunner(
                    session=self.session,
                    reader=Reader(self.session),
                    journal=self.journal,
                    note=self.note,
                    before_write=self.before_write,
                    is_stopping=self.is_stopping,
                    run_nested=self._run_nested,
                    recheck=self._recheck,
                    run_state=self.state,
                    steps=steps,
                    step=number,
                    timeout=self.timeout or step.timeout,
                ).execute()

    async def _closing(self) -> tuple[Finding, ...]:
        approved = self.state.approved
        if approved.runbook or approved.undoes:
            return ()
        workflow = self.find(approved.workflow)
        if (given := inputs_of(self.journal, approved, workflow)) is None:
            summary = "The closing checks were not made: this release reads the run's inputs differently"
            return (Finding(NOT_CHECKED, Severity.UNKNOWN, approved.run, summary),)
        return await Reader(self.session).evaluate(
            lambda cluster: tuple(f for check in workflow.closing for f in findings_of(check, given, cluster))
        )

    async def _run_nested(self, outer: StepRunner, change: Change) -> None:
        assert isinstance(change, RunWorkflow)
        journal = self.journal.part(change.part)
        if not journal.exists:
            if (plan := await approved_plan(outer, change, self.find)) is None:
                return
            journal_plan(journal, self.session, plan)
        inner = replace(
            self, journal=journal, state=read_run(journal), on_record=partial(_relay, outer), outermost=self.state
        )
        if inner.state.status != "done":
            inner.note(records.Started(operator=operator_name(), pid=os.getpid(), lock="needless"))
            inner.note(await inner.run(is_part=True))
        if inner.state.question:
            raise BlockedByGuard(inner.state.question, [f for f in inner.state.outcome if f.severity is Severity.ERROR])
        if inner.state.status == "paused":
            raise Stopped
        findings = [f for f in (*inner.state.findings, *inner.state.approved.findings) if f.severity != Severity.INFO]
        outer.report(f"{change.subject} is {inner.state.status}", findings)
        if inner.state.status != "done" or (findings[:1] and findings[0].severity is Severity.ERROR):
            raise Problem(replace(findings[0], severity=Severity.ERROR))


def _relay(outer: StepRunner, state: RunState, record: records.Record) -> None:
    if isinstance(record, records.Observed):
        title = state.steps[record.step].planned.title
        outer.report(f"{title} ({record.step + 1} of {len(state.steps)}): {record.text}", record.findings)
