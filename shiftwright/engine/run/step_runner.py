"""Carrying out one step: compare, check the guards, journal, write, confirm, wait."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from shiftwright.cluster.answers import NeedsAnswer, Question
from shiftwright.cluster.api.failures import Forbidden, LoginExpired, Unreachable
from shiftwright.cluster.reader import Reader
from shiftwright.cluster.session import Session
from shiftwright.engine import retry
from shiftwright.engine.change import Change, Drifted
from shiftwright.engine.changes.api import Create
from shiftwright.engine.changes.run_workflow import RunWorkflow
from shiftwright.engine.changes.targets import to_be_made
from shiftwright.engine.condition import Condition, Observation, Written
from shiftwright.engine.guards import TRANSIENT, BlockedByGuard, asking, new_blockers, question_on
from shiftwright.engine.ids import CHANGE_NOT_KEPT, TIMEOUT
from shiftwright.engine.journal import records
from shiftwright.engine.journal.file import Journal
from shiftwright.engine.journal.run_state import RunState, StepState, read_run
from shiftwright.engine.lock import operator_name
from shiftwright.engine.planner import preview_of
from shiftwright.engine.run.baselines import baseline_of, read_baselines
from shiftwright.engine.run.launch import is_private
from shiftwright.engine.run.left_out import left_out
from shiftwright.engine.step import Step
from shiftwright.engine.value import Json
from shiftwright.model.finding import BadInput, Finding, Problem, Severity
from shiftwright.model.redaction import redact_finding, redact_text
from shiftwright.model.snapshot import Missing, Snapshot, Unread
from shiftwright.text import span

T = TypeVar("T")

_MAX_PAUSE = 2.0


class Stopped(Exception):
    """The run was asked to stop, and has come to a safe point."""


def load_step(journal: Journal, stored: records.StoredStep) -> Step:
    try:
        return Step.model_validate(journal.load(stored.step))
    except ValidationError as error:
        summary = f"Step '{stored.title}' of run {journal.run} is not one that this shiftwright knows"
        raise BadInput(journal.run, summary, "Use the shiftwright that planned it, or a newer one.") from error


def _created(journal: Journal, run: RunState) -> Iterator[tuple[str, str]]:
    """The UID and address of each object that a run has created, itself or in a workflow that it contains."""
    for state in run.steps:
        change = load_step(journal, state.planned).do
        if isinstance(change, Create) and isinstance(state.outcome, records.Applied):
            yield journal.load(state.outcome.after)["uid"], change.subject
        elif isinstance(change, RunWorkflow) and (part := journal.part(change.part)).exists:
            yield from _created(part, read_run(part))


@dataclass
class StepRunner:
    session: Session
    reader: Reader
    journal: Journal
    note: Callable[[records.Record], None]  # appends to the journal, and updates `state`
    before_write: Callable[[], Awaitable[None]]
    is_stopping: Callable[[], bool]
    run_nested: Callable[["StepRunner", Change], Awaitable[None]]
    recheck: Callable[[int | None], Awaitable[list[Finding]]]  # of one step's writes, or all; gives the unreadable
    run_state: RunState
    steps: Sequence[Step]
    step: int
    timeout: float
    patched_uid: str | None = None
    _reported: Observation | None = None

    @property
    def state(self) -> StepState:
        return self.run_state.steps[self.step]

    @property
    def plan(self) -> Step:
        return self.steps[self.step]

    @property
    def run(self) -> str:
        return self.journal.run

    @property
    def folder(self) -> Path:
        return self.journal.folder

    async def execute(self) -> None:
        await self.sleep(0)
        if self.plan.items and await self._is_left_out():
            return
        if self.state.outcome is None:
            if self.plan.do is None:
                self.note(records.Skipped(step=self.step, baselines=await self._baselines([self.plan])))
            else:
                await self._change(self.plan.do)
        await self._wait()

    def report(self, progress: str, findings: Iterable[Finding] = ()) -> None:
        self._reported = Observation(False, progress, tuple(findings))
        self._observed("waiting", [self._reported])

    async def delegate(self, change: Change) -> None:
        await self.run_nested(self, change)

    def save(self, name: str, content: bytes) -> None:
        self.note(records.Saved(step=self.step, name=name, file=self.journal.save(content)))

    async def sleep(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while not self.is_stopping():
            if (left := until - time.monotonic()) <= 0:
                return
            await asyncio.sleep(min(left, 0.1))
        raise Stopped

    async def waive(self, blockers: Sequence[Finding]) -> None:
        """Ask whether to go on in spite of them, and journal a yes. Raises `BlockedByGuard` without one."""
        question = question_on(self.step, self.plan.title, blockers)
        try:
            await self.session.answers.decide(question)
        except NeedsAnswer:
            raise BlockedByGuard(question, blockers) from None
        self.note(records.Waived(step=self.step, operator=operator_name(), findings=tuple(blockers)))

    async def _is_left_out(self) -> bool:
        rule = partial(left_out, self.steps[: self.step + 1], self.run_state.steps)
        if not (out := await self._with_retries(partial(self._read, rule), self.sleep)):
            return False
        finding = redact_finding(out.finding)
        if out.needs_consent:
            prompt = f"{finding.subject} is gone or replaced, and some of its steps are done. Leave out the rest?"
            await self.session.answers.decide(asking(self.step, prompt, "leave-out"))
        self.note(records.Observed(event="verified", step=self.step, text=finding.summary, findings=(finding,)))
        return True

    async def _baselines(self, steps: Sequence[Step]) -> dict[str, Json]:
        if not any(condition.has_baseline for step in steps for condition in step.until):
            return {}
        return await self._with_retries(partial(self._read, partial(read_baselines, steps)), self.sleep)

    async def _change(self, change: Change) -> None:
        # The guards are the last thing read before the write, so after a wait or a question all is read again.
        while True:
            await self._with_retries(self.before_write, self.sleep)
            if self.state.planned.preview.undo == "impossible":
                await self.recheck(None)
            baselines = await self._baselines(self.steps[self.step :])
            now, blockers = await self._with_retries(
                partial(self._read, partial(self._read_with_guards, change)), self.sleep
            )
            if await self._is_settled(change, now):
                return None
            if not blockers:
                return await self._write(change, now, baselines)
            if all(finding.id in TRANSIENT for finding in blockers) and self._is_recovering(change):
                self.report(blockers[0].summary, (replace(f, severity=Severity.WARNING) for f in blockers))
                await self.sleep(_MAX_PAUSE)
            else:
                await self.waive(blockers)

    def _read_with_guards(self, change: Change, cluster: Snapshot) -> tuple[Json, list[Finding]]:
        now = change.read(cluster)
        if change.is_in_place(now):
            return now, []
        blockers = new_blockers(change, now, self.reviewed() if change.targets(now) else {}, self.run_state, cluster)
        return now, blockers

    def reviewed(self) -> dict[str, str]:
        """The addresses, by UID, of what the plan showed as removed, even if the run had yet to create it."""
        shown: dict[str, str] = {}
        for step, state in zip(self.steps, self.run_state.steps, strict=True):
            shown |= step.do.targets(self.journal.load(state.planned.before)) if step.do else {}
        if to_create := to_be_made(shown):
            shown |= {uid: address for uid, address in _created(self.journal, self.run_state) if address in to_create}
        return shown

    def _is_recovering(self, change: Change) -> bool:
        """Whether the run has disrupted another node so recently that the cluster may still be getting over it."""
        return any(
            step.do.disrupts not in (None, change.disrupts)
            and (datetime.now(UTC) - state.observed.at).total_seconds() < self.timeout
            for step, state in zip(self.steps[: self.step], self.run_state.steps, strict=False)
            if step.do and state.intent and state.observed
        )

    async def _is_settled(self, change: Change, now: Json) -> bool:
        """Whether nothing is left to write, which is then journalled. Raises if the state is not the planned one."""
        if self.state.intent:
            expected = self.journal.load(self.state.intent.before)
            if await self._has_happened(change, expected, now):
                self.note(records.Applied(step=self.step, after=self._store(now)))
                return True
        if change.is_in_place(now):
            self.note(records.Skipped(step=self.step))
            return True
        if not self.state.intent:
            expected = self.journal.load(self.state.planned.before)
        if change.drifted(expected, now):
            then, found = ((change.preview(state).diff or "").splitlines()[:40] for state in (expected, now))
            both = ["As planned:", *then, "As it would be now:", *found]
            raise Drifted(change.subject, found if then == found else both)
        return False

    async def _has_happened(self, change: Change, before: Json, now: Json) -> bool:
        """Settle a write whose outcome the journal lacks. It is never simply repeated."""
        if change.observable:
            shows = change.is_in_place(now) if self.state.failed else change.took_effect(before, now)
            return shows and change.is_by(self.run, now)
        if self.state.failed or change.repeatable or self.state.planned.preview.undo == "needless":
            return False
        prompt = (
            f"'{self.plan.title}' was started, but its outcome is not known. Look at {change.subject}: did it finish?"
        )
        question = Question(f"step-{self.step + 1}-outcome", prompt, ("wait", "finished", "repeat"))
        if await self.session.answers.decide(question) == "finished":
            return True
        self.note(records.Failed(step=self.step))  # so that a later question does not bring this one back
        return False

    async def _write(self, change: Change, before: Json, baselines: dict[str, Json]) -> None:
        await self.sleep(0)
        attempted_before = self.state.intent is not None
        preview = preview_of(self.plan, change, before)
        resolved = None if preview == self.state.planned.preview else preview
        self.note(records.Intent(step=self.step, before=self._store(before), preview=resolved, baselines=baselines))
        try:
            await change.apply(self, before)
        except (NeedsAnswer, Drifted):
            self.note(records.Failed(step=self.step, attempted=attempted_before or change.repeatable))
            raise
        except Problem as problem:
            was_refused = change.observable and isinstance(problem, Forbidden | LoginExpired)
            if was_refused or problem.finding.severity is Severity.ERROR:
                self.note(records.Failed(step=self.step))
            if not (isinstance(problem, Unreachable) and await self._arrived(change, before)):
                raise
        after = await self._read_back(change) if change.observable else None
        if change.observable and not self._shows(change, before, after):
            summary = f"The change to {change.subject} was accepted, but does not show when read back"
            if manager := await self.reader.evaluate(change.reverted_by):
                summary += f". Its last writer is the field manager {manager}"
            fix = "Something dropped it or put it back: look for an operator or an admission webhook that owns it."
            raise Problem(Finding(CHANGE_NOT_KEPT, Severity.ERROR, change.subject, summary, fix=fix))
        self.note(records.Applied(step=self.step, after=self._store(after), uid=self.patched_uid))

    async def _arrived(self, change: Change, before: Json) -> bool:
        """Whether a write whose answer was lost shows. If not, it may still be on its way, so the run stops."""
        with suppress(Problem):
            return change.observable and self._shows(change, before, await self._read_back(change))
        return False

    def _shows(self, change: Change, before: Json, now: Json) -> bool:
        return change.took_effect(before, now) and change.is_by(self.run, now)

    async def _read_back(self, change: Change) -> Json:
        return await self._with_retries(lambda: self._read(change.read), asyncio.sleep)  # this is no safe point

    async def _with_retries(self, read: Callable[[], Awaitable[T]], sleep: Callable[[float], Awaitable[None]]) -> T:
        seconds = min(self.timeout, retry.OUTAGE_SECONDS)

        async def report_and_sleep(pause: float) -> None:
            text = f"the API server does not answer; trying again for up to {span(seconds)}"
            self._observed("waiting", [Observation(False, text)])
            await sleep(pause)

        return await retry.with_retries(read, seconds, report_and_sleep)

    async def _wait(self) -> None:
        written, so_far = self._written(), (self.steps[: self.step + 1], self.run_state.steps)
        awaited = [(one, replace(written, baseline=baseline_of(one, *so_far))) for one in self.plan.until]
        deadline, met_since, pause = time.monotonic() + self.timeout, None, 0.2

        def observe_all(cluster: Snapshot) -> list[Observation]:
            return [observe(condition, cluster, its) for condition, its in awaited]

        while True:
            self.reader.unanswered = None
            try:
                seen = await self.reader.evaluate(observe_all)
            except Problem as problem:  # what the wait saw before is no longer the reason
                self._observed("waiting", [Observation(False, problem.finding.summary)] * len(self.plan.until))
                raise
            # With nothing to wait for, the write was read back an instant ago.
            unread = await self.recheck(self.step) if self.plan.until or isinstance(self.plan.do, RunWorkflow) else []
            if unread and all(observation.met for observation in seen):
                seen = [replace(seen[0], met=False, text=unread[0].summary), *seen[1:]] if seen else []
            if all(observation.met for observation in seen):
                met_since = met_since or time.monotonic()
                if time.monotonic() - met_since >= self.plan.steady:
                    self._observed("verified", seen)
                    return
                self._observed("waiting", seen, f"; watching that it stays so for {span(self.plan.steady)}")
            else:
                met_since = None
                self._observed("waiting", seen)
                if self.reader.unanswered:
                    raise NeedsAnswer(self.reader.unanswered)
                if time.monotonic() > deadline:
                    raise Problem(self._timed_out(seen))
            await self.sleep(pause)
            pause = min(pause * 1.5, _MAX_PAUSE)

    def _written(self) -> Written:
        intent, outcome = self.state.intent, self.state.outcome
        if intent and isinstance(outcome, records.Applied):
            return Written(intent.at, self.journal.load(intent.before), self.journal.load(outcome.after))
        planned = self.journal.load(self.state.planned.before)
        return Written(outcome.at if outcome else datetime.now(UTC), planned, planned)

    def _observed(self, event: str, seen: Sequence[Observation], suffix: str = "") -> None:
        if not seen and self._reported and self.plan.do and self.plan.do.repeatable:
            seen = [self._reported]
        awaited = [observation for observation in seen if not observation.met] or seen
        text = "; ".join(dict.fromkeys(observation.text for observation in awaited)) or self._plain_outcome()
        last = self.state.observed
        earlier = last.seen if last and len(last.seen) == len(seen) else [None] * len(seen)
        record = records.Observed(
            event="verified" if event == "verified" else "waiting",
            step=self.step,
            text=redact_text(text + suffix),
            findings=tuple(map(redact_finding, [*(f for one in seen for f in one.findings), *self._remarks()])),
            seen=tuple(old if new.seen is None else new.seen for new, old in zip(seen, earlier, strict=True)),
        )
        if last and event == "waiting" and record.seen == last.seen and self.journal.is_long:
            return
        if last is None or record.model_dump(exclude={"at"}) != last.model_dump(exclude={"at"}):
            self.note(record)

    def _remarks(self) -> Iterable[Finding]:
        if self.plan.do and isinstance(self.state.outcome, records.Applied):
            return self.plan.do.remarks(self.journal.load(self.state.outcome.after))
        return ()

    def _plain_outcome(self) -> str:
        if self.plan.do is None or isinstance(self.state.outcome, records.Skipped):
            return "nothing had to change"
        return "the change shows when read back" if self.plan.do.observable else "it ended without an error"

    def _timed_out(self, seen: Sequence[Observation]) -> Finding:
        evidence = tuple(dict.fromkeys(observation.text for observation in seen if not observation.met))
        summary = f"'{self.plan.title}' was not verified within {span(self.timeout)}: {evidence[0]}"
        return Finding(TIMEOUT, Severity.ERROR, self.plan.title, summary, evidence[1:])

    async def _read(self, rule: Callable[[Snapshot], T]) -> T:
        self.reader.unanswered = None
        try:
            return await self.reader.evaluate(rule)
        except Unread:
            if self.reader.unanswered:
                raise NeedsAnswer(self.reader.unanswered) from None
            raise

    def _store(self, state: Json) -> records.Stored:
        return self.journal.store(state, private=is_private(self.plan))


def observe(condition: Condition, cluster: Snapshot, written: Written) -> Observation:
    try:
        return condition.observe(cluster, written)
    except Missing as missing:
        return Observation(False, missing.finding.summary)
    except Problem as problem:
        if problem.finding.severity is Severity.ERROR:
            raise
        text = f"cannot see whether {condition.goal}: {problem.finding.summary}"
        return Observation(False, text, (problem.finding,))
