"""The one runner. It applies a journalled plan from wherever the journal stands, with or without a terminal."""

import asyncio
import fcntl
import os
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import Literal

from shiftwright.cluster.gate import LocalRequest
from shiftwright.cluster.reader import Reader
from shiftwright.cluster.session import Session
from shiftwright.engine.identity import require_same
from shiftwright.engine.ids import UNDONE
from shiftwright.engine.journal import records
from shiftwright.engine.journal.file import Journal, writing
from shiftwright.engine.journal.history import already_undone, read_history
from shiftwright.engine.journal.run_state import RunState, read_run
from shiftwright.engine.journal.secrecy import recall_secrets
from shiftwright.engine.journal.state_folder import open_private, state_folder, try_flock
from shiftwright.engine.lock import LOCK_LEFT, LOCKED, NO_LOCK, ClusterLock, operator_name
from shiftwright.engine.run.step_sequence import StepSequence
from shiftwright.engine.workflow import Find
from shiftwright.model.finding import Finding, Problem, Severity
from shiftwright.model.redaction import redact_finding


@dataclass(frozen=True)
class RunOptions:
    """What the operator allows this runner."""

    take_over: bool = False
    no_lock: bool = False
    timeout: float | None = None


class Runner:
    """Runs one journal. The caller holds the runner's lock. `on_record` sees each line once it is on disk."""

    def __init__(
        self,
        session: Session,
        journal: Journal,
        find: Find,
        options: RunOptions,
        on_record: Callable[[RunState, records.Record], None],
    ) -> None:
        self._session, self._options = session, options
        self._state = read_run(journal)
        recall_secrets(journal)
        self._lock: ClusterLock | None = None
        self._stopping = False
        self._sequence = StepSequence(
            session,
            journal,
            self._state,
            find,
            on_record,
            before_write=self._confirm_lock,
            is_stopping=lambda: self._stopping or journal.is_asked_to_stop,
            timeout=options.timeout or self._state.approved.timeout,
        )
        self._note = self._sequence.note

    def stop(self) -> None:
        """Halt at the next safe point: never between a write and its record."""
        self._stopping = True

    async def run(self) -> None:
        async with AsyncExitStack() as held:
            try:
                await self._start(held)
            except Problem as problem:
                left = await self._free_lock()
                self._note(records.NotStarted(findings=tuple(map(redact_finding, (problem.finding, *left)))))
                return
            try:
                ended = await self._sequence.run()
            finally:
                # Before the last line, so that a run whose journal says it has ended holds no lock.
                left = await self._free_lock()
            findings = (*ended.findings, *left)
            self._note(records.Ended(status=ended.status, findings=findings, question=ended.question))

    async def _start(self, held: AsyncExitStack) -> None:
        approved = self._state.approved
        history = read_history()
        if later := history.undo_of(approved.run):
            summary = f"Run {approved.run} was taken back by run {later.run}, so it cannot go on"
            raise Problem(Finding(UNDONE, Severity.ERROR, approved.run, summary, fix="Make a new plan."))
        if approved.undoes and (earlier := history.finished_undo_of(approved.undoes)):
            raise Problem(already_undone(approved.undoes, earlier))
        if approved.operator != operator_name() and not self._options.take_over:
            summary = f"Run {approved.run} belongs to {approved.operator}"
            fix = "Agree with them who goes on, then add --take-over."
            raise Problem(Finding(LOCKED, Severity.ERROR, approved.run, summary, fix=fix, waivable=True))
        await Reader(self._session).evaluate(lambda cluster: require_same(approved.cluster, self._session, cluster))
        lock: Literal["cluster", "local", "waived", "needless"] = "needless"
        if any(stored.writes for stored in approved.steps):
            self._session.gate.permit(LocalRequest("change", f"the changes of run {approved.run}"))
            lock = await self._take_lock(held)
        self._note(
            records.Started(operator=operator_name(), pid=os.getpid(), lock=lock, take_over=self._options.take_over)
        )

    async def _take_lock(self, held: AsyncExitStack) -> Literal["cluster", "local", "waived"]:
        approved = self._state.approved
        on_cluster = approved.cluster and not approved.on_bastion
        if on_cluster:
            lock = self._lock = ClusterLock(self._session, approved.run, approved.workflow)
            try:
                await lock.take(inherits_from=approved.undoes, take_over=self._options.take_over)
            except Problem as problem:
                if problem.finding.id != NO_LOCK or not (self._options.no_lock or NO_LOCK in approved.accepted):
                    raise
            else:
                held.callback(asyncio.create_task(lock.keep_alive()).cancel)
                return "cluster"
        path = state_folder() / "lock"
        with writing(path):
            local = held.enter_context(open_private(path))
        if not try_flock(local, fcntl.LOCK_EX):
            others = [s.run for s in read_history().runs if s.status == "running" and s.run != approved.run]
            summary = f"Another run is in progress on this bastion: {', '.join(others) or 'just ending'}"
            raise Problem(Finding(LOCKED, Severity.ERROR, str(path), summary, fix="Wait for it, or stop it."))
        return "waived" if on_cluster else "local"

    async def _free_lock(self) -> list[Finding]:
        return await self._lock.release() if self._lock and self._lock.may_be_held else []

    async def _confirm_lock(self) -> None:
        if self._lock and self._lock.is_held:
            await self._lock.confirm()


async def free_left_lock(session: Session, state: RunState) -> list[Finding]:
    """Free the lock of a run with no runner and no step to make. Returns a warning if the lock stays."""
    approved = state.approved
    if not approved.cluster or approved.on_bastion or not any(stored.writes for stored in approved.steps):
        return []
    if (state.without_lock or state.status == "done") and all(found.id != LOCK_LEFT for found in state.outcome):
        return []
    await Reader(session).evaluate(lambda cluster: require_same(approved.cluster, session, cluster))
    return await ClusterLock(session, approved.run, approved.workflow).release()
