"""A run's report, for a ticket."""

from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from shiftwright.screens.page import Page
from shiftwright.screens.saving import save_as
from shiftwright.screens.widgets.markdown import markdown
from shiftwright.screens.widgets.plain import STRONG, one_line
from shiftwright.screens.widgets.prose import Prose


class ReportPage(Page):
    ABOUT = "Who did what on which cluster, and what was verified. `shiftwright report RUN` prints the same Markdown."
    BINDINGS: ClassVar[list[BindingType]] = [Binding("s", "save", "save as Markdown")]

    def __init__(self, run: str, text: str) -> None:
        super().__init__()
        self._run, self._text = run, text

    def body(self) -> ComposeResult:
        prose = Prose(markdown(self._text), classes="frame")
        prose.border_title = one_line(f"Report of run {self._run}", STRONG)
        yield prose

    def action_save(self) -> None:
        name = f"shiftwright-{self._run}.md"
        self.shell.work(self, partial(save_as, self.shell, "report", name, f"{self._text}\n"), group="saving")
