"""What broke and recovered since the monitor started, newest first."""

import time

from shiftwright.model.finding import Ref
from shiftwright.screens.dialogs import Notice
from shiftwright.screens.findings.situation import Situation
from shiftwright.screens.findings.timeline import MOST_ENTRIES, Change, Entry
from shiftwright.screens.widgets.findings import render_finding
from shiftwright.screens.widgets.listing import Column, Listing
from shiftwright.screens.widgets.pane import Pane
from shiftwright.screens.widgets.plain import BAD, GOOD, QUIET, STRONG, UNSURE
from shiftwright.screens.widgets.table import Table
from shiftwright.text import count

_TONES = {Change.BROKE: BAD, Change.RECOVERED: GOOD, Change.BACK: GOOD}


def _clock(moment: float) -> str:
    """With the date, unless that is today's."""
    then = time.localtime(moment)
    return time.strftime("%H:%M:%S" if then[:3] == time.localtime()[:3] else "%b %d %H:%M", then)


def _statement(entry: Entry) -> str:
    if entry.change is Change.BACK:
        return "The API server answers again"
    before = {Change.RECOVERED: "Was: ", Change.UNKNOWN: "Cannot be checked now: "}.get(entry.change, "")
    return before + entry.finding.summary


_LISTING = Listing[Entry](
    "change",
    (
        Column("", lambda entry: _clock(entry.time), QUIET),
        Column("", lambda entry: entry.change, lambda entry: f"{STRONG} {_TONES.get(entry.change, UNSURE)}"),
        Column("", _statement, least=20),
    ),
    order=lambda entry: -entry.number,
    when_empty="No error has come or gone.",
)


class TimelinePane(Pane[Entry]):
    def __init__(self) -> None:
        super().__init__(_LISTING)
        self._began = time.time()

    def on_mount(self) -> None:
        self.watch(self.shell, "situation", self._show, init=False)

    def title_start(self) -> str:
        rows = self.table.rows
        if len(rows) == MOST_ENTRIES:
            return f"timeline: the last {MOST_ENTRIES} changes"
        return (
            f"timeline: {count(len(rows), 'change')} since {time.strftime('%b %d %H:%M', time.localtime(self._began))}"
        )

    def object_of(self, row: Entry) -> Ref | None:
        return row.finding.about

    def on_table_chosen(self, chosen: Table.Chosen) -> None:
        chosen.stop()
        entry: Entry = chosen.row
        self.app.push_screen(Notice(f"{_clock(entry.time)} {entry.change}", render_finding(entry.finding)))

    def _show(self, now: Situation) -> None:
        if (rows := {entry.number: entry for entry in now.timeline}) != self.table.rows:
            self.table.replace(rows)
        self.report(now.health)
