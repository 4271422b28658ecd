"""A whole screen: the header, a body, the footer, and the keys that work everywhere."""

from collections.abc import Iterator
from typing import ClassVar

from rich.text import Text
from textual import getters
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen

from shiftwright.screens.dialogs import Notice
from shiftwright.screens.shell import Shell
from shiftwright.screens.widgets.footer import Footer, keys_of
from shiftwright.screens.widgets.header import Header
from shiftwright.screens.widgets.plain import ACCENT, STRONG
from shiftwright.screens.widgets.prose import GAP, Paragraph


class Page(Screen[None], inherit_bindings=False):
    """A subclass gives `body`, and in ABOUT what its help says above the keys."""

    ABOUT: ClassVar[str] = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "app.focus_next", "next pane", show=False),
        Binding("shift+tab", "app.focus_previous", "previous pane", show=False),
        Binding("escape,b", "back", "back"),
        Binding("question_mark,f1", "help", "help", priority=True),
        Binding("q,ctrl+c", "app.quit", "quit", priority=True),
    ]

    shell = getters.app(Shell)

    def compose(self) -> ComposeResult:
        yield Header()
        yield from self.body()
        yield Footer()

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def action_back(self) -> None:
        if self.is_active:
            self.app.pop_screen()

    def action_help(self) -> None:
        self.app.push_screen(Notice("Help", self._help()))

    def _help(self) -> Iterator[Paragraph]:
        yield Paragraph(Text(self.ABOUT))
        yield GAP
        keys = [(", ".join(names), binding) for names, binding in keys_of(self) if binding.action != "quit"]
        width = max(len(names) for names, _ in keys) + 2
        for names, binding in sorted(keys, key=lambda entry: not entry[1].show):
            yield Paragraph(
                Text(binding.tooltip or binding.description), Text(names.ljust(width), f"{STRONG} {ACCENT}")
            )
