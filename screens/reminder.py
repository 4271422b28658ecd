"""The home screen's line about runs that are under way, or were left unfinished."""

import asyncio
from collections.abc import Iterator
from typing import TYPE_CHECKING

from rich.text import Text
from textual import getters

from shiftwright.screens.shell import Shell
from shiftwright.screens.widgets.plain import ACCENT, STRONG, WARN, one_line
from shiftwright.screens.widgets.prose import Paragraph, Prose

if TYPE_CHECKING:
    from shiftwright.engine.journal.history import History
    from shiftwright.engine.journal.run_state import RunState

_BUSY_SECONDS, _IDLE_SECONDS = 2, 10


class Reminder(Prose):
    shell = getters.app(Shell)

    def __init__(self) -> None:
        super().__init__(focusable=False, id="reminder")
        self.display = False
        self.run: str | None = None

    async def keep_current(self) -> None:
        await self.shell.load("engine.journal.history")
        from shiftwright.engine.journal.history import read_history

        while self.screen.is_current:
            unfinished = list(self._unfinished(await asyncio.to_thread(read_history)))
            self.display = bool(unfinished)
            self.run = unfinished[0].run if unfinished else None
            if unfinished:
                state, more = unfinished[0], f", and {len(unfinished) - 1} more" if unfinished[1:] else ""
                text = one_line(f"{state.approved.title} ({state.status}){more}. ")
                text += Text.assemble(("r", f"{STRONG} {ACCENT}"), " opens it.")
                self.show([Paragraph(text, Text("Unfinished run: ", f"{STRONG} {WARN}"))])
            await asyncio.sleep(_BUSY_SECONDS if any(s.status == "running" for s in unfinished) else _IDLE_SECONDS)

    def _unfinished(self, history: "History") -> Iterator["RunState"]:
        """This cluster's unfinished runs, except those that were undone or done again since."""
        target = self.shell.session.target
        done: list[object] = []
        for state in history.runs:
            approved = state.approved
            if approved.cluster and not (target and target.server == approved.cluster.server):
                continue
            task = approved.workflow, approved.inputs, approved.undoes
            if state.status == "done":
                done.append(task)
            elif state.status != "blocked" and task not in done and not history.undo_of(state.run):
                yield state
