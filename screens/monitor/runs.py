"""A line for each run in progress: from the cluster lock, which every bastion shares, and from the state folder."""

import asyncio
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING

from rich.text import Text
from textual import getters

from shiftwright.cluster.api.login.kubeconfig import same_server
from shiftwright.engine.journal.state_folder import has_ended_here, runs_in_progress
from shiftwright.model.finding import Finding, Problem
from shiftwright.model.ids import FORBIDDEN
from shiftwright.screens.shell import Shell
from shiftwright.screens.widgets.plain import ACCENT, BAD, QUIET, STRONG, one_line
from shiftwright.screens.widgets.prose import Paragraph, Prose
from shiftwright.text import span

if TYPE_CHECKING:
    from shiftwright.engine.journal.run_state import RunState
    from shiftwright.engine.lock_row import LockRow

_POLL_SECONDS = 2
# Each refusal is a line in the cluster's audit log, so only a permission that was once there is asked for again soon.
_WITHDRAWN_SECONDS, _FORBIDDEN_SECONDS = 5, 600


class Runs(Prose):
    shell = getters.app(Shell)

    def __init__(self) -> None:
        super().__init__(focusable=False, id="runs")
        self.display = False
        self.local: list[RunState] = []
        self._lock: LockRow | None = None
        self._lock_failure: Finding | None = None  # why the lock may not be as we know it
        self._failure: Finding | None = None
        self._ended: str | None = None  # the lock's run, when its journal is here and it has no runner

    def on_mount(self) -> None:
        work = partial(self.call_after_refresh, self.shell.work, self, failed=self._failed)
        work(self._follow_journals, group="journals")
        if self.shell.session.target:
            work(self._follow_lock, group="lock")

    def _failed(self, finding: Finding) -> None:
        """Show the failure in this line. A dialog would hide the panes of an unattended monitor."""
        self._failure, self._lock, self.local = finding, None, []
        self._draw()

    async def _follow_journals(self) -> None:
        while True:
            before = [state.run for state in self.local]  # one that has just ended may have freed the lock unseen
            if (names := await asyncio.to_thread(runs_in_progress)) or self.local:
                await self.shell.load("engine.journal.run_state")
                self.local = await asyncio.to_thread(self._of_this_cluster, names)
                self.refresh_bindings()
            run = self._lock.run if self._lock and self._lock.run not in before else None
            has_ended = await asyncio.to_thread(has_ended_here, run) if run else False
            self._ended = run if has_ended else None
            self._draw()
            await asyncio.sleep(_POLL_SECONDS)

    def _of_this_cluster(self, names: list[str]) -> list["RunState"]:
        from shiftwright.engine.journal.file import Journal
        from shiftwright.engine.journal.run_state import read_run

        states, target = [], self.shell.session.target
        for name in names:
            try:
                state = read_run(Journal(name))
            except Problem:  # its plan is still being written; the lock tells of it meanwhile
                continue
            cluster = state.approved.cluster
            is_locking = self._lock is not None and self._lock.run == name  # perhaps through another address
            if not (cluster and target) or is_locking or same_server(cluster.server, target.server):
                states.append(state)
        return states

    async def _follow_lock(self) -> None:
        await self.shell.load("cluster.live.watch", "engine.lock_row")
        from shiftwright.cluster.live.watch import Phase
        from shiftwright.engine.lock import lock_address
        from shiftwright.engine.lock_row import LOCKS

        pause = _FORBIDDEN_SECONDS
        while True:
            with self.shell.watches.following(lock_address(self.shell.session.options), LOCKS) as (watch, running):
                self._lock_failure = None
                while not self._is_forbidden:
                    if (await asyncio.wait([running], timeout=1))[0]:
                        running.result()
                    self._lock, self._lock_failure = next(iter(watch.rows.values()), None), watch.state.finding
                    pause = _WITHDRAWN_SECONDS if watch.state.phase is Phase.LIVE else pause
            self._lock = None
            await asyncio.sleep(pause)
            pause = min(2 * pause, _FORBIDDEN_SECONDS)

    @property
    def _is_forbidden(self) -> bool:
        return self._lock_failure is not None and self._lock_failure.id == FORBIDDEN

    def _draw(self) -> None:
        lines = list(self._sentences())
        self.show(lines)
        self.display = bool(lines)

    def _sentences(self) -> Iterator[Paragraph]:
        if self._failure:
            yield Paragraph(one_line(f"Runs may be missing here. {self._failure.summary}", BAD))
        lead = Text("Running: ", f"{STRONG} {ACCENT}")
        for state in self.local:
            text = f"{state.approved.workflow} by {state.approved.operator}, run {state.run}"
            if step := state.current:
                text += f", step {state.steps.index(step) + 1} of {len(state.steps)}: {step.planned.title}"
            yield Paragraph(one_line(text), lead)
        if self._is_forbidden:
            yield Paragraph(Text("Runs from other bastions are not shown: you may not watch the cluster lock.", QUIET))
        elif (lock := self._lock) and all(state.run != lock.run for state in self.local):
            text, now = f"{lock.workflow} by {lock.holder}, run {lock.run}", datetime.now(UTC)
            if lock.run == self._ended:
                text += ": its runner has ended" + (" (stale)" if self._lock_failure else ". Resume or undo it")
                yield Paragraph(one_line(text), Text("Locked: ", f"{STRONG} {BAD}"))
            elif self._lock_failure or lock.is_alive(now):
                yield Paragraph(one_line(f"{text} (stale)" if self._lock_failure else text), lead)
            else:
                since = f" for {span(now.timestamp() - lock.heartbeat)}" if lock.heartbeat else ""
                text += f": no heartbeat{since}, so its runner has probably died"
                yield Paragraph(one_line(text), Text("Locked: ", f"{STRONG} {BAD}"))
