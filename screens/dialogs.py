"""Boxes over a screen. Each starts on its safe answer, and keeps the header in sight."""

import asyncio
from collections.abc import Iterable, Sequence
from typing import ClassVar, Generic, TypeVar

from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Vertical
from textual.screen import ModalScreen
from textual.widget import Widget

from shiftwright.cluster.answers import Question
from shiftwright.screens.compositor import CheckedCompositor
from shiftwright.screens.widgets.diff import diff_lines
from shiftwright.screens.widgets.entry import Entry
from shiftwright.screens.widgets.footer import Footer
from shiftwright.screens.widgets.header import Header
from shiftwright.screens.widgets.plain import STRONG, one_line, plain
from shiftwright.screens.widgets.prose import Paragraph, Prose

T = TypeVar("T")


class Dialog(ModalScreen[T | None], Generic[T]):
    """A modal box. Its result is None when it is left without an answer."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,b,shift+tab", "back", "back"),
        Binding("q,ctrl+c", "app.quit", "quit", priority=True),
    ]

    def __init__(self, title: str, paragraphs: Iterable[Paragraph]) -> None:
        super().__init__()
        self._compositor = CheckedCompositor()
        self.result: T | None = None
        self.is_gone = asyncio.Event()  # also when it is taken down unanswered
        self.box = Vertical(id="dialog")
        self.box.border_title = one_line(title, STRONG)
        self._text = Prose(paragraphs, id="statement")

    def compose(self) -> ComposeResult:
        yield Header()
        with Container(id="backdrop"), self.box:
            yield self._text
            yield from self.controls()
        yield Footer()

    def controls(self) -> Iterable[Widget]:
        return ()

    def action_back(self) -> None:
        self.answer(None)

    def answer(self, result: T | None) -> None:
        if self.is_active:
            self.result = result
            self.dismiss(result)

    def on_unmount(self) -> None:
        self.is_gone.set()


class Notice(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter,question_mark", "back", "close")]


class Choice(Dialog[int]):
    """Gives the number of the choice. The first is the safe one, and the only one that Enter alone takes."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "take", "take the marked"),
        Binding("right,tab", "move(1)", "move", key_display="Tab"),
        Binding("left", "move(-1)", "previous answer", show=False),
    ]

    def __init__(self, title: str, paragraphs: Iterable[Paragraph], choices: Sequence[str]) -> None:
        super().__init__(title, paragraphs)
        self._choices, self._marked = choices, 0
        self._buttons = Prose([self._row()], focusable=False, id="buttons")

    def controls(self) -> Iterable[Widget]:
        yield self._buttons

    def action_move(self, by: int) -> None:
        self._marked = (self._marked + by) % len(self._choices)
        self._buttons.show([self._row()])

    def action_take(self) -> None:
        self.answer(self._marked)

    def _row(self) -> Paragraph:
        buttons = [
            one_line(f"> {choice} <", f"reverse {STRONG}") if number == self._marked else one_line(f"  {choice}  ")
            for number, choice in enumerate(self._choices)
        ]
        return Paragraph(Text("   ").join(buttons))


class Confirm(Choice):
    """Asks yes or no. The result is true only for an explicit yes."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("y", "say(1)", "yes"), Binding("n", "say(0)", "no")]

    def __init__(self, title: str, paragraphs: Iterable[Paragraph], yes: str = "") -> None:
        super().__init__(title, paragraphs, ("No", f"Yes, {yes}" if yes else "Yes"))

    def action_say(self, choice: int) -> None:
        self.answer(choice)


class Typed(Dialog[str]):
    AUTO_FOCUS = "Entry"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "take", "done", priority=True)]

    def __init__(self, title: str, paragraphs: Iterable[Paragraph], *, secret: bool = False, start: str = "") -> None:
        super().__init__(title, paragraphs)
        self._entry = Entry("kept in memory only" if secret else "type here", secret=secret, start=start)

    def controls(self) -> Iterable[Widget]:
        yield self._entry

    def action_take(self) -> None:
        self.answer(self._entry.value)


async def shown(app: App[None], dialog: Dialog[T]) -> T | None:
    """Show a dialog, and wait for its result."""
    app.call_later(app.push_screen, dialog)
    await dialog.is_gone.wait()
    return dialog.result


async def ask(app: App[None], question: Question, title: str = "", before: Iterable[Paragraph] = ()) -> str | None:
    """The operator's answer; None if they decline to give one."""
    first, _, rest = question.prompt.partition("\n")
    statement = [*before, Paragraph(plain(first, STRONG)), *diff_lines(rest, 0)]
    title = title or ("A secret is needed" if question.secret else "A question")
    if not question.choices:
        return await shown(app, Typed(title, statement, secret=question.secret))
    dialog = (
        Confirm(title, statement) if question.choices == ("no", "yes") else Choice(title, statement, question.choices)
    )
    number = await shown(app, dialog)
    return None if number is None else question.choices[number]
