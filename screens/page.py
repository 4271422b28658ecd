"""A whole screen: the header, a body, the footer, and the keys that work everywhere."""

from collections.abc import Iterator
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual import getters
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen

from shiftwright.screens.compositor import CheckedCompositor
from shiftwright.screens.dialogs import Notice
from shiftwright.screens.finder import Command as Command
from shiftwright.screens.finder import Finder, Found
from shiftwright.screens.shell import Shell
from shiftwright.screens.widgets.footer import Footer, keys_of
from shiftwright.screens.widgets.header import Header
from shiftwright.screens.widgets.plain import ACCENT, STRONG
from shiftwright.screens.widgets.prose import GAP, Paragraph

_GO_TO = "A workflow, part of a name, or as with oc: pods, co, deploy shop/cart"


class Page(Screen[None], inherit_bindings=False):
    """A subclass gives `body`, and in ABOUT what its help says above the keys."""

    ABOUT: ClassVar[str] = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "app.focus_next", "next pane", show=False),
        Binding("shift+tab", "app.focus_previous", "previous pane", show=False),
        Binding("escape,b", "back", "back"),
        Binding(
            "colon,ctrl+p", "palette", "go to", show=False, tooltip="go to an object, a list, a workflow or a command"
        ),
        Binding("t", "app.switch_theme", "theme", show=False, tooltip="dark or light theme"),
        Binding("question_mark,f1", "help", "help", priority=True),
        Binding("q,ctrl+c", "app.quit", "quit", priority=True),
    ]

    shell = getters.app(Shell)

    def __init__(self, *, classes: str | None = None) -> None:
        super().__init__(classes=classes)
        self._compositor = CheckedCompositor()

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

    async def action_palette(self) -> None:
        from shiftwright.screens.places import Places

        commands = [
            Command(binding.tooltip or binding.description, keys[0], partial(self._press, binding))
            for keys, binding in sorted(keys_of(self), key=lambda entry: not entry[1].show)
            if binding.show or binding.tooltip
            if binding.action != "palette"
        ]
        if isinstance(first := self.app.screen_stack[0], Page):
            commands += [command for command in first.commands() if all(command.name != c.name for c in commands)]
        await self.app.push_screen(Finder("Go to", _GO_TO, commands, widen=Places(self.shell).among), self._go)

    def commands(self) -> Iterator[Command]:
        """What the app's first page adds to the palette of every page."""
        yield from ()

    def about(self) -> Iterator[Paragraph]:
        yield Paragraph(Text(self.ABOUT))

    def _go(self, chosen: Found | None) -> None:
        if isinstance(chosen, Command) and chosen.do:
            self.call_after_refresh(chosen.do)

    def _press(self, binding: Binding) -> None:
        self.app.simulate_key(binding.key)

    def _help(self) -> Iterator[Paragraph]:
        yield from self.about()
        yield GAP
        keys = [(", ".join(names), binding) for names, binding in keys_of(self) if binding.action != "quit"]
        width = max(len(names) for names, _ in keys) + 2
        for names, binding in sorted(keys, key=lambda entry: not entry[1].show):
            yield Paragraph(
                Text(binding.tooltip or binding.description), Text(names.ljust(width), f"{STRONG} {ACCENT}")
            )
