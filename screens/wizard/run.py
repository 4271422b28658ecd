"""The wizard's last page. It only follows the journal: the run is a process of its own."""

import asyncio
from contextlib import suppress
from functools import partial
from typing import Any, ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.widget import Widget

from shiftwright.engine.journal.file import Journal
from shiftwright.engine.journal.history import read_history
from shiftwright.engine.journal.run_state import RunState, read_run
from shiftwright.engine.journal.secrecy import recall_secrets
from shiftwright.engine.workflow import Workflow
from shiftwright.model.address import Address
from shiftwright.model.finding import BadInput, Finding, Severity
from shiftwright.screens import run_actions
from shiftwright.screens.objects.object_pane import pane_of
from shiftwright.screens.shell import OpenReport, OpenUndo, OpenWorkflow
from shiftwright.screens.widgets.findings import render_finding
from shiftwright.screens.widgets.plain import BAD, QUIET, STRONG, plain
from shiftwright.screens.widgets.prose import GAP, Paragraph, Prose
from shiftwright.screens.wizard.progress import (
    StepActivity,
    headline,
    outcome,
    proof,
    read_activity,
    step_lines,
    way_back,
)
from shiftwright.screens.wizard.stage import Stage


class RunPage(Stage):
    STAGE = "Run"
    ABOUT = (
        "The run is a process of its own: leaving this page, quitting, or losing the terminal does not stop it. "
        "A step is done when its effect has been seen. The history finds the run again."
    )
    AUTO_FOCUS = "#progress"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("n", "next", "next workflow"),
        Binding("r", "resume", "resume"),
        Binding("u", "undo", "undo", tooltip="plan the undo; it is checked and confirmed like any plan"),
        Binding("s", "stop", "stop the run"),
        Binding("w", "report", "report", tooltip="write up the run as a report for a ticket"),
    ]

    def __init__(self, state: RunState, next_workflow: Workflow[Any] | None, *, resume: bool = False) -> None:
        super().__init__(state.approved.title)
        self._state, self._next, self._resumes = state, next_workflow, resume
        self._journal = Journal(state.run)
        self._headline = Prose(focusable=False, classes="line")
        self._progress = Prose(id="progress", classes="frame")
        self._advice = Prose(focusable=False, classes="line")
        self._beside = Container(self._progress, id="run")
        self._watched: str | None = None
        self._pane: Widget | None = None
        self._undo: RunState | None = None
        self._activity = StepActivity()

    def content(self) -> ComposeResult:
        yield self._headline
        yield self._beside
        yield self._advice

    def on_mount(self) -> None:
        self.shell.followed.add(self._state.run)
        self.shell.work(self, self._follow, group="journal", failed=self._lost)
        if self._resumes or run_actions.has_question(self._state):
            self.call_after_refresh(self.action_resume)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        possible = run_actions.possible(self.shell, self._state, is_undone=self._undo is not None)
        return (possible | {"next": bool(self._next) and self._state.status == "done"}).get(action, True)

    def action_next(self) -> None:
        assert self._next
        self.post_message(OpenWorkflow(self._next.id))

    def action_undo(self) -> None:
        self.post_message(OpenUndo(self._state.run))

    def action_report(self) -> None:
        self.post_message(OpenReport(self._state.run))

    def action_stop(self) -> None:
        self.shell.work(self, partial(run_actions.stop, self.shell, self._state), group="steering")

    def action_resume(self) -> None:
        if self.check_action("resume", ()):
            self.shell.work(self, partial(run_actions.resume, self.shell, self._state), group="steering")

    async def _follow(self) -> None:
        self._undo = (await asyncio.to_thread(read_history)).undo_of(self._state.run)
        with suppress(BadInput):  # resume and undo report a damaged side file
            await asyncio.to_thread(recall_secrets, self._journal)  # for the live pane beside the run
        seen: object = None
        while True:
            if (now := self._journal_version()) != seen:
                seen, before = now, self._state
                self._state = await asyncio.to_thread(read_run, self._journal)
                self._activity = await asyncio.to_thread(read_activity, self._journal, self._state)
                self._draw()
                if self._state.status != "running" and (before.status, before.updated) != (
                    self._state.status,
                    self._state.updated,
                ):
                    self._announce_halt()
            self._headline.show([Paragraph(headline(self._state))])
            await asyncio.sleep(0.25 if self._state.status != "done" else 2)

    def _announce_halt(self) -> None:
        """Ring the bell, which has tmux flag the window, and show the run's question if it has one."""
        self.app.bell()
        if run_actions.has_question(self._state) and self.is_active:
            self.action_resume()

    def _journal_version(self) -> object:
        """A value that changes whenever the run's state may have."""
        try:
            return self._journal.is_running, self._journal.is_asked_to_stop, self._journal.path.stat().st_size
        except OSError:
            return False

    def _lost(self, finding: Finding) -> None:
        self._headline.show([Paragraph(Text("stale: the run cannot be followed", f"{STRONG} {BAD}"))])
        self._progress.show(render_finding(finding), reveal=0)

    def _draw(self) -> None:
        state = self._state
        lines = list(outcome(state))
        if state.status == "done":
            ending = [*proof(state), *way_back(state, can_undo=self.check_action("undo", ()) and not self._undo), GAP]
            is_clean = all(finding.severity is Severity.INFO for finding in state.outcome)
            lines = [*ending, *lines] if is_clean else [*lines, *ending]
        reveal = previous = 0
        for step in state.steps:
            if step is state.current and state.status == "running":
                fits = len(lines) - previous < 4 and not self.has_class("-short")
                reveal = previous if fits else len(lines)
            previous = len(lines)
            lines += step_lines(state, step, self._activity.earlier if step is state.current else ())
        self._headline.show([Paragraph(headline(state))])
        self._progress.border_title = plain(f"Run {state.run}", STRONG)
        self._progress.show(lines, reveal=reveal)
        self._advice.show([Paragraph(advice)] if (advice := self._what_now()) else [])
        self._watch()
        self.refresh_bindings()

    def _what_now(self) -> Text | None:
        state = self._state
        if state.status == "running" and self._journal.is_asked_to_stop:
            return Text("Stopping at the next safe point…", STRONG)
        if state.status == "running":
            return plain("Leaving or quitting does not stop the run.", QUIET)
        if self._undo:
            return plain(f"Run {self._undo.run} undoes this one; its status is {self._undo.status}.")
        if self._next and state.status == "done":
            return plain(f"Next, with n: {self._next.title}", STRONG)
        if state.status != "done" and self.check_action("resume", ()):
            way_on = "r shows the question" if run_actions.has_question(state) else "r goes on from this step"
            return plain(way_on + ("; u plans an undo." if self.check_action("undo", ()) else "."), STRONG)
        return None

    def _watch(self) -> None:
        """Show a pane of what the current step affects, or else the nearest step that names something."""
        state, target = self._activity.part or self._state, self.shell.session.target
        at = state.steps.index(state.current) if state.current else len(state.steps)
        nearest = [*reversed(state.steps[: at + 1]), *state.steps[at + 1 :]]
        watched = next((step.planned.watch for step in nearest if step.planned.watch), None)
        is_here = target and state.approved.cluster and state.approved.cluster.server == target.server
        if watched and is_here and watched != self._watched:
            if self._pane:
                self._pane.remove()
            self._watched, self._pane = watched, pane_of(Address.parse(watched))
            self._beside.set_class(self._pane is not None, "-watching")
            if self._pane:
                self._beside.mount(self._pane)
