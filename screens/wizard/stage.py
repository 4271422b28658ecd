"""A page of the wizard. The pages lie on top of each other, so going back finds every answer as it was."""

from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult

from shiftwright.screens.page import Page
from shiftwright.screens.shell import Shell
from shiftwright.screens.widgets.plain import ACCENT, QUIET, STRONG, one_line
from shiftwright.screens.widgets.prose import Paragraph, Prose

_STAGES = ("Inputs", "Checks", "Plan", "Run")


class Stage(Page):
    STAGE: ClassVar[str]

    def __init__(self, heading: str) -> None:
        super().__init__()
        self.heading = heading
        self._trail = Prose(focusable=False, classes="line")

    def body(self) -> ComposeResult:
        yield self._trail
        yield from self.content()

    def content(self) -> ComposeResult:
        raise NotImplementedError

    def on_resize(self) -> None:
        stages = (
            Text(f"[{name}]", f"{STRONG} {ACCENT}") if name == self.STAGE else Text(name, QUIET) for name in _STAGES
        )
        trail, title = Text.assemble((" › ", QUIET)).join(stages), one_line(self.heading, STRONG)
        gap = " " * max(2, self.app.size.width - 2 - title.cell_len - trail.cell_len)
        self._trail.show([Paragraph(Text.assemble(title, gap, trail))])


async def enter(shell: Shell, stage: Stage) -> None:
    """Show a stage in place of all that are open: a plan that has run must not be there to go back to."""
    while any(isinstance(screen, Stage) for screen in shell.screen_stack):
        await shell.pop_screen()
    await shell.push_screen(stage)
