"""A dialog that finds one thing among many as you type: a command, a context, a namespace."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widget import Widget

from shiftwright.screens.dialogs import Dialog
from shiftwright.screens.widgets.entry import Entry
from shiftwright.screens.widgets.listing import Column, Listing
from shiftwright.screens.widgets.plain import QUIET, plain
from shiftwright.screens.widgets.prose import Paragraph
from shiftwright.screens.widgets.table import Table
from shiftwright.text import count

_AROUND_THE_TABLE = 12  # lines
_MOST_ROWS = 24


@dataclass(frozen=True)
class Found:
    name: str
    note: str = ""


@dataclass(frozen=True)
class Command(Found):
    """A line of the palette."""

    do: Callable[[], object] | None = None


_ROWS: Listing[tuple[int, Found]] = Listing(
    "choice",
    [
        Column("", lambda row: row[1].name, least=44, keep_end=True),
        Column("", lambda row: row[1].note, QUIET, least=12),
    ],
    order=lambda row: row[0],
)


class Finder(Dialog[Found]):
    """A filtered list to choose from. With `free`, what is typed can be taken as it is.

    `widen` gets what is typed and the choices that fit it, and returns them among others.
    """

    AUTO_FOCUS = "Entry"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "take", "take the marked", priority=True),
        Binding("down", "move(1)", "choose", key_display="Up/Down", priority=True),
        Binding("up", "move(-1)", "choose", show=False, priority=True),
        Binding("pagedown", "move(10)", "ten down", show=False, priority=True),
        Binding("pageup", "move(-10)", "ten up", show=False, priority=True),
    ]

    def __init__(
        self,
        title: str,
        about: str,
        choices: Sequence[Found],
        *,
        free: bool = False,
        widen: Callable[[str, list[Found]], list[Found]] | None = None,
    ) -> None:
        super().__init__(title, [Paragraph(plain(about))])
        self._choices, self._free, self._widen = choices, free, widen
        self._entry = Entry("type to filter")
        self._table = Table(_ROWS)
        self._table.can_focus = False
        self._table.add_class("-steered")
        self._table.when_empty = "Nothing matches."
        self._listed_for: str | None = None

    def controls(self) -> Iterable[Widget]:
        yield self._entry
        yield self._table

    def on_resize(self) -> None:
        rows = _MOST_ROWS if self._widen else len(self._choices) + self._free
        self._table.styles.height = max(1, min(rows, self.size.height - _AROUND_THE_TABLE))

    def on_mount(self) -> None:
        self._follow_typing()

    def on_input_changed(self) -> None:
        self._follow_typing()

    def action_move(self, rows: int) -> None:
        self._follow_typing()
        self._table.action_move(rows)

    def action_take(self) -> None:
        self._follow_typing()
        if row := self._table.current:
            self.answer(row[1])

    def _follow_typing(self) -> None:
        if (typed := self._entry.value.strip()) == self._listed_for:
            return
        self._listed_for, words = typed, typed.lower().split()
        fitting = [one for one in self._choices if all(word in f"{one.name} {one.note}".lower() for word in words)]
        fitting.sort(key=lambda one: (one.name != typed) + sum(word not in one.name.lower() for word in words))
        if typed and self._free and all(one.name != typed for one in fitting):
            fitting.append(Found(typed, "as typed"))
        if self._widen:
            fitting = self._widen(typed, fitting)
        self._table.replace({place: (place, one) for place, one in enumerate(fitting)})
        self._table.action_move(-len(fitting))
        self.box.border_subtitle = count(len(fitting), "choice")
