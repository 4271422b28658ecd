"""Carrying out one step: compare, journal, write, confirm, wait."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from shiftwright.cluster.answers import NeedsAnswer, Question
from shiftwright.cluster.failures import Forbidden, LoginExpired, Unreachable
from shiftwright.cluster.reader import Reader
from shiftwright.cluster.session import Session
from shiftwright.diagnosis.finding import BadInput, Finding, Problem, Severity
from shiftwright.diagnosis.redaction import redact_finding, redact_text
from shiftwright.diagnosis.snapshot import Missing, Snapshot, Unread
from shiftwright.engine import patience, records
from shiftwright.engine.change import Change, Drifted
from shiftwright.engine.condition import Condition, Observation, Written
from shiftwright.engine.journal import Journal
from shiftwright.engine.launch import is_private
from shiftwright.engine.planner import preview_of
from shiftwright.engine.run_state import StepState
from shiftwright.engine.step import Step
from shiftwright.engine.value import Json
from shiftwright.text import span

T = TypeVar("T")

_LONGEST_REST = 2.0


class Stopped(Exception):
    """The run was asked to stop, and has come to a safe point."""


def load_step(journal: Journal, stored: records.StoredStep) -> Step:
    try:
        return Step.model_validate(journal.load(stored.step))
    except ValidationError as error:
        summary = f"Step '{stored.title}' of run {journal.run} is not one that this shiftwright knows"
        raise BadInput(journal.run, summary, "Use the shiftwright that planned it, or a newer one.") from error


@dataclass
class Performer:
    session: Session
    reader: Reader
    journal: Journal
    note: Callable[[records.Record], None]  # appends to the journal, and updates `state`
    before_write: Callable[[], Awaitable[None]]
    is_stopping: Callable[[], bool]
    play_part: Callable[["Performer", Change], Awaitable[None]]
    step: int
    state: StepState
    plan: Step
    timeout: float
    _reported: Observation | None = None

    @property
    def folder(self) -> Path:
        return self.journal.folder

    async def perform(self) -> None:
        await self.rest(0)
        if self.state.outcome is None:
            if self.plan.do is None:
                self.note(records.Skipped(step=self.step))
            else:
                await self._change(self.plan.do)
        await self._wait()

    def report(self, progress: str, findings: Iterable[Finding] = ()) -> None:
        self._reported = Observation(False, progress, tuple(findings))
        self._observed("waiting", [self._reported])

    async def delegate(self, change: Change) -> None:
        await self.play_part(self, change)

    def save(self, name: str, content: bytes) -> None:
        self.note(records.Saved(step=self.step, name=name, file=self.journal.save(content)))

    async def rest(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while not self.is_stopping():
            if (left := until - time.monotonic()) <= 0:
                return
            await asyncio.sleep(min(left, 0.1))
        raise Stopped

    async def _change(self, change: Change) -> None:
        now = await self._patiently(lambda: self._read(change), self.rest)
        if self.state.intent:
            expected = self.journal.load(self.state.intent.before)
            if await self._has_happened(change, expected, now):
                self.note(records.Applied(step=self.step, after=self._store(now)))
                return
        elif change.is_in_place(now):
            self.note(records.Skipped(step=self.step))
            return
        else:
            expected = self.journal.load(self.state.planned.before)
        if change.drifted(expected, now):
            then, found = ((change.preview(state).diff or "").splitlines()[:40] for state in (expected, now))
            both = ["As planned:", *then, "As it would be now:", *found]
            raise Drifted(change.subject, found if then == found else both)
        await self._write(change, now)

    async def _has_happened(self, change: Change, before: Json, now: Json) -> bool:
        """Settle a write whose outcome the journal lacks. It is never simply repeated."""
        if change.observable:
            return change.is_in_place(now) if self.state.failed else change.took_effect(before, now)
        if self.state.failed or change.repeatable or self.state.planned.preview.undo == "needless":
            return False
        prompt = (
            f"'{self.plan.title}' was started, but its outcome is not known. Look at {change.subject}: did it finish?"
        )
        question = Question(f"step-{self.step + 1}-outcome", prompt, ("wait", "finished", "repeat"))
        return await self.session.answers.decide(question) == "finished"

    async def _write(self, change: Change, before: Json) -> None:
        await self._patiently(self.before_write, self.rest)
        await self.rest(0)
        attempted_before = self.state.intent is not None
        preview = preview_of(self.plan, change, before)
        resolved = None if preview == self.state.planned.preview else preview
        self.note(records.Intent(step=self.step, before=self._store(before), preview=resolved))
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
        if change.observable and not change.took_effect(before, after):
            summary = f"The change to {change.subject} was accepted, but does not show when read back"
            fix = "Something dropped it or put it back: look for an operator or an admission webhook that owns it."
            raise Problem(Finding("change-not-kept", Severity.ERROR, change.subject, summary, fix=fix))
        self.note(records.Applied(step=self.step, after=self._store(after)))

    async def _arrived(self, change: Change, before: Json) -> bool:
        """Whether a write whose answer was lost shows. If not, it may still be on its way, so the run stops."""
        with suppress(Problem):
            return change.observable and change.took_effect(before, await self._read_back(change))
        return False

    async def _read_back(self, change: Change) -> Json:
        return await self._patiently(lambda: self._read(change), asyncio.sleep)  # this is no safe point

    async def _patiently(self, read: Callable[[], Awaitable[T]], rest: Callable[[float], Awaitable[None]]) -> T:
        seconds = min(self.timeout, patience.OUTAGE_SECONDS)

        async def tell_and_rest(pause: float) -> None:
            text = f"the API server does not answer; trying again for up to {span(seconds)}"
            self._observed("waiting", [Observation(False, text)])
            await rest(pause)

        return await patience.patiently(read, seconds, tell_and_rest)

    async def _wait(self) -> None:
        written = self._written()
        deadline, met_since, pause = time.monotonic() + self.timeout, None, 0.2

        def observe(cluster: Snapshot) -> list[Observation]:
            return [_observe(condition, cluster, written) for condition in self.plan.until]

        while True:
            self.reader.unanswered = None
            seen = await self.reader.evaluate(observe)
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
            await self.rest(pause)
            pause = min(pause * 1.5, _LONGEST_REST)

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
            findings=tuple(redact_finding(finding) for observation in seen for finding in observation.findings),
            seen=tuple(old if new.seen is None else new.seen for new, old in zip(seen, earlier, strict=True)),
        )
        if last and event == "waiting" and record.seen == last.seen and self.journal.is_long:
            return
        if last is None or record.model_dump(exclude={"at"}) != last.model_dump(exclude={"at"}):
            self.note(record)

    def _plain_outcome(self) -> str:
        if self.plan.do is None or isinstance(self.state.outcome, records.Skipped):
            return "nothing had to change"
        return "the change shows when read back" if self.plan.do.observable else "it ended without an error"

    def _timed_out(self, seen: Sequence[Observation]) -> Finding:
        evidence = tuple(dict.fromkeys(observation.text for observation in seen if not observation.met))
        summary = f"'{self.plan.title}' was not verified within {span(self.timeout)}: {evidence[0]}"
        return Finding("timeout", Severity.ERROR, self.plan.title, summary, evidence[1:])

    async def _read(self, change: Change) -> Json:
        self.reader.unanswered = None
        try:
            return await self.reader.evaluate(change.read)
        except Unread:
            if self.reader.unanswered:
                raise NeedsAnswer(self.reader.unanswered) from None
            raise

    def _store(self, state: Json) -> records.Stored:
        return self.journal.store(state, private=is_private(self.plan))


def _observe(condition: Condition, cluster: Snapshot, written: Written) -> Observation:
    try:
        return condition.observe(cluster, written)
    except Missing as missing:
        return Observation(False, missing.finding.summary)
    except Problem as problem:
        if problem.finding.severity is Severity.ERROR:
            raise
        text = f"cannot see whether {condition.goal}: {problem.finding.summary}"
        return Observation(False, text, (problem.finding,))
