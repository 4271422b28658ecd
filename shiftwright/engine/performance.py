"""Carrying out a journal's steps in order. A step that is a whole workflow gets a journal of its own."""

import hashlib
import os
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from pydantic import ValidationError

from shiftwright.cluster.answers import NeedsAnswer, Question
from shiftwright.cluster.reader import Reader
from shiftwright.cluster.session import Session
from shiftwright.diagnosis.finding import Finding, Problem, Severity
from shiftwright.diagnosis.redaction import redact_finding
from shiftwright.diagnosis.snapshot import findings_of
from shiftwright.engine import records
from shiftwright.engine.change import Change
from shiftwright.engine.changes.parts import RunWorkflow
from shiftwright.engine.journal import Journal
from shiftwright.engine.lapses import LAPSED, lapses, writes_of
from shiftwright.engine.launch import journal_plan
from shiftwright.engine.lock import operator_name
from shiftwright.engine.performer import Performer, Stopped, load_step
from shiftwright.engine.plan import Plan
from shiftwright.engine.planner import Terms, make_plan
from shiftwright.engine.run_state import RunState, fold, read_run
from shiftwright.engine.undo import plan_undo
from shiftwright.engine.workflow import Workflow
from shiftwright.text import count

Find = Callable[[str], Workflow[Any]]
"""The built-in workflow with an id."""


@dataclass(frozen=True)
class Performance:
    session: Session
    journal: Journal
    state: RunState
    find: Find
    on_record: Callable[[RunState, records.Record], None]
    before_write: Callable[[], Awaitable[None]]
    is_stopping: Callable[[], bool]
    timeout: float | None

    def note(self, record: records.Record) -> None:
        self.journal.append(record)
        fold(self.state, record)
        self.on_record(self.state, record)

    async def play(self, *, is_part: bool = False) -> records.Ended:
        """How the steps ended. The caller journals that, once it has let go of what it holds."""
        doubts: list[tuple[int, Finding]] = []
        try:
            doubts = [] if is_part else await self._look_back()
            if unanswered := await self._ask_to_go_on(doubts):
                ended = records.Ended(status="failed", question=unanswered)
            else:
                await self._steps()
                ended = records.Ended(status="done", findings=await self._closing())
        except Stopped:
            stopped = Finding("stopped", Severity.WARNING, self.journal.run, "The run was stopped at a safe point")
            ended = records.Ended(status="paused", findings=(stopped,))
        except NeedsAnswer as needs:
            ended = records.Ended(status="paused", findings=(needs.finding,), question=needs.question)
        except Problem as problem:
            ended = records.Ended(status="failed", findings=(problem.finding,))
        findings = (*ended.findings, *(finding for _, finding in doubts))
        return ended.model_copy(update={"findings": tuple(map(redact_finding, findings))})

    async def _look_back(self) -> list[tuple[int, Finding]]:
        writes = list(writes_of(self.journal, self.state))
        is_needed = any(write.is_due for write in writes)
        return await Reader(self.session).evaluate(partial(lapses, writes)) if is_needed else []

    async def _ask_to_go_on(self, found: list[tuple[int, Finding]]) -> Question | None:
        """Later steps may rely on a lost write. Returns the question, unless it was answered, now or before."""
        chosen = {saved.name for step in self.state.steps for saved in step.saved}
        gone = [(step, redact_finding(finding).summary) for step, finding in found if finding.id == LAPSED]
        if unasked := [(step, summary) for step, summary in gone if _choice_on(summary) not in chosen]:
            listed = "\n".join(f"- {summary}" for _, summary in unasked)
            prompt = f"Go on without {count(len(unasked), 'earlier change')}? If not, make a new plan.\n{listed}"
            try:
                await self.session.answers.decide(Question(f"{LAPSED}-{_digest(listed)}", prompt, ("no", "go-on")))
            except NeedsAnswer as needs:
                return needs.question
        for step, summary in unasked:
            note = f"{summary}. {operator_name()} chose to go on.\n".encode(errors="replace")
            self.note(records.Saved(step=step, name=_choice_on(summary), file=self.journal.save(note)))
        return None

    async def _steps(self) -> None:
        steps = [load_step(self.journal, state.planned) for state in self.state.steps]
        for number, (step, state) in enumerate(zip(steps, self.state.steps, strict=True)):
            if not state.is_verified:
                await Performer(
                    session=self.session,
                    reader=Reader(self.session),
                    journal=self.journal,
                    note=self.note,
                    before_write=self.before_write,
                    is_stopping=self.is_stopping,
                    play_part=self._part,
                    step=number,
                    state=state,
                    plan=step,
                    timeout=self.timeout or step.timeout,
                ).perform()

    async def _closing(self) -> tuple[Finding, ...]:
        approved = self.state.approved
        if approved.runbook or approved.undoes:
            return ()
        workflow = self.find(approved.workflow)
        try:
            given = workflow.inputs.model_validate(approved.inputs)
        except ValidationError:
            summary = "The closing checks were not made: this release reads the run's inputs differently"
            return (Finding("not-checked", Severity.UNKNOWN, approved.run, summary),)
        return await Reader(self.session).evaluate(
            lambda cluster: tuple(f for check in workflow.closing for f in findings_of(check, given, cluster))
        )

    async def _part(self, outer: Performer, change: Change) -> None:
        assert isinstance(change, RunWorkflow)
        journal = self.journal.part(change.part)
        if not journal.exists:
            if (plan := await self._approved_plan(outer, change)) is None:
                return
            journal_plan(journal, self.session, plan)
        inner = replace(self, journal=journal, state=read_run(journal), on_record=partial(_relay, outer))
        if inner.state.status != "done":
            inner.note(records.Started(operator=operator_name(), pid=os.getpid(), lock="needless"))
            inner.note(await inner.play(is_part=True))
        if inner.state.question:
            raise NeedsAnswer(inner.state.question)
        if inner.state.status == "paused":
            raise Stopped
        findings = [f for f in (*inner.state.findings, *inner.state.approved.findings) if f.severity != Severity.INFO]
        outer.report(f"{change.subject} is {inner.state.status}", findings)
        if inner.state.status != "done" or (findings[:1] and findings[0].severity is Severity.ERROR):
            raise Problem(replace(findings[0], severity=Severity.ERROR))

    async def _approved_plan(self, outer: Performer, change: RunWorkflow) -> Plan | None:
        """None when there is nothing to do. Only `--yes` applies a plan that nobody has seen."""
        accept = frozenset(self.state.approved.accepted)
        while (plan := await self._plan(change, accept)) and plan.blocked:
            errors = [finding for finding in plan.findings if finding.severity is Severity.ERROR]
            if change.optional and any(finding.id == "not-applicable" for finding in errors):
                passed_over = [replace(f, severity=Severity.INFO) for f in errors if f.id == "not-applicable"]
                outer.report(f"{change.subject} does not apply here", passed_over)
                return None
            outer.report(f"{change.subject} is blocked", [f for f in plan.findings if f.severity != Severity.INFO])
            if not errors or not all(finding.waivable for finding in errors):
                raise Problem(replace(plan.findings[0], severity=Severity.ERROR))
            risks = "\n".join(f"[{finding.id}] {finding.summary}" for finding in errors)
            await self._agree(outer, f"{plan.title} is blocked.\n{risks}\nTake the risk?", "waive")
            accept |= {finding.id for finding in errors}
        if plan is None or not plan.steps:
            outer.report(f"{change.subject} has nothing to change")
            return None
        if not self.state.approved.unattended:
            warnings = [f"{f.severity}: {f.summary}" for f in plan.findings if f.severity is not Severity.INFO]
            await self._agree(outer, "\n".join([plan.title, *warnings, plan.outline, "Apply this?"]), "yes")
        return plan

    async def _plan(self, change: RunWorkflow, accept: frozenset[str]) -> Plan | None:
        workflow, terms = self.find(change.run_workflow), Terms(accept, holding_lock=True)
        if not change.undo:
            return await make_plan(self.session, workflow, workflow.inputs.from_text(change.inputs), terms)
        done = Journal(self.state.approved.undoes or "").part(change.part)
        return await plan_undo(self.session, done, self.find, terms) if done.exists else None

    async def _agree(self, outer: Performer, prompt: str, yes: str) -> None:
        # An answer that comes back later counts only for the very text that it was given to.
        key = f"step-{outer.step + 1}-{_digest(prompt)}"
        await self.session.answers.decide(Question(key, prompt, ("no", yes)))


def _choice_on(lapse: str) -> str:
    return f"the choice to go on without it ({_digest(lapse)[:6]})"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]


def _relay(outer: Performer, state: RunState, record: records.Record) -> None:
    if isinstance(record, records.Observed):
        title = state.steps[record.step].planned.title
        outer.report(f"{title} ({record.step + 1} of {len(state.steps)}): {record.text}", record.findings)
