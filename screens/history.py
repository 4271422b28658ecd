"""The runs so far, newest first."""

import asyncio
from dataclasses import dataclass, field
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from shiftwright.engine.journal.history import History, read_history
from shiftwright.engine.journal.run_state import RunState
from shiftwright.model.finding import Finding
from shiftwright.screens import run_actions
from shiftwright.screens.page import Page
from shiftwright.screens.shell import OpenReport, OpenRun, OpenUndo
from shiftwright.screens.widgets.findings import render_finding
from shiftwright.screens.widgets.listing import Column, Listing
from shiftwright.screens.widgets.pane import Health, Pane
from shiftwright.screens.widgets.plain import QUIET
from shiftwright.screens.widgets.prose import Prose
from shiftwright.screens.widgets.table import Table
from shiftwright.screens.wizard.progress import STATUS_TONES
from shiftwright.screens.wizard.steps import labelled

_REREAD_SECONDS = 2


@dataclass(frozen=True)
class _Row:
    state: RunState = field(repr=False)
    note: str
    is_undone: bool


_RUNS: Listing[_Row] = Listing(
    "run",
    [
        Column("STARTED", lambda row: f"{row.state.approved.at.astimezone():%b %d %H:%M}", QUIET),
        Column("WORKFLOW", lambda row: row.state.approved.title, least=28),
        Column("STATUS", lambda row: row.state.status, lambda row: STATUS_TONES[row.state.status]),
        Column("CLUSTER", lambda row: getattr(row.state.approved.cluster, "name", "-"), least=12, keep_end=True),
        Column("BY", lambda row: row.state.approved.operator, QUIET, spare=3),
        Column("RUN", lambda row: row.state.run, QUIET, spare=4),
        Column("NOTE", lambda row: row.note, least=10, spare=1),
    ],
    order=lambda row: -row.state.approved.at.timestamp(),
)


class HistoryPage(Page):
    ABOUT = "Every run in the state folder, from the app or the command line. Enter follows a live one."
    AUTO_FOCUS = "Table"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("r", "resume", "resume"),
        Binding("u", "undo", "undo", tooltip="plan the undo; it is checked and confirmed like any plan"),
        Binding("s", "stop", "stop the run"),
        Binding("w", "report", "report", tooltip="write up the run as a report for a ticket"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._pane = Pane(_RUNS)
        self._selected = Prose(focusable=False, id="selected", classes="frame")
        self._selected.display = False
        self._history = History([], [])

    def body(self) -> ComposeResult:
        yield self._pane
        yield self._selected

    def on_screen_resume(self) -> None:
        self.shell.work(self, self._keep_reading, group="history", failed=self._failed)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        row = self._pane.table.current
        possible = run_actions.possible(self.shell, row.state if row else None, is_undone=bool(row and row.is_undone))
        return possible.get(action, True)

    def action_resume(self) -> None:
        if row := self._pane.table.current:
            self.post_message(OpenRun(row.state.run, resume=True))

    def action_undo(self) -> None:
        if row := self._pane.table.current:
            self.post_message(OpenUndo(row.state.run))

    def action_report(self) -> None:
        if row := self._pane.table.current:
            self.post_message(OpenReport(row.state.run))

    def action_stop(self) -> None:
        if row := self._pane.table.current:
            self.shell.work(self, partial(run_actions.stop, self.shell, row.state), group="steering")

    def on_table_chosen(self, chosen: Table.Chosen) -> None:
        self.post_message(OpenRun(chosen.key))

    def on_table_changed(self) -> None:
        lines = [line for finding in self._history.unreadable for line in render_finding(finding)]
        if row := self._pane.table.current:
            approved = row.state.approved
            facts = {
                "Run": f"{approved.run}, by {approved.operator}",
                "Inputs": " ".join(f"{name}={_as_typed(value)}" for name, value in approved.inputs.items()),
                "Waived": ", ".join(approved.accepted),
                "Note": row.note,
            }
            lines = [*(labelled(label, text) for label, text in facts.items() if text), *lines]
        self._selected.display = bool(lines)
        self._selected.show(lines)
        self.refresh_bindings()

    async def _keep_reading(self) -> None:
        while self.is_current:
            history = await asyncio.to_thread(read_history)
            if history != self._history:
                self._history = history
                rows = {s.run: _Row(s, history.note_on(s), history.undo_of(s.run) is not None) for s in history.runs}
                self._pane.table.replace(rows)
                self.on_table_changed()
            self._pane.report(Health(loaded=True))
            await asyncio.sleep(_REREAD_SECONDS)

    def _failed(self, finding: Finding) -> None:
        self._pane.report(Health(self._pane.health.loaded, finding))


def _as_typed(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)
