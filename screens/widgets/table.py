"""A table for tens of thousands of rows that keep changing.

The rows stand in a sorted index. Only those in sight become text, and only cells that differ are drawn again.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar, Generic

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from textual.binding import Binding, BindingType
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from shiftwright.screens.widgets.listing import GUTTER, Listing, Row, share
from shiftwright.screens.widgets.plain import QUIET, STRONG, one_line
from shiftwright.screens.widgets.prose import strip_of
from shiftwright.text import printable

_COALESCE_SECONDS = 0.03
_AGES_SECONDS = 5
_LONGEST_CELL = 400

Key = Any  # of a row: hashable, and in an order
Cells = tuple[tuple[str, str], ...]  # text and tone
Line = tuple[Cells, str] | str  # cells and a tone for all of them, or a remark
_Entry = tuple[Any, Key, str]  # a row's order, its key, and the text that a filter searches


class Table(Widget, Generic[Row], can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", "open"),
        Binding("up,k", "move(-1)", "row up", show=False),
        Binding("down,j", "move(1)", "row down", show=False),
        Binding("pageup", "turn(-1)", "page up", show=False),
        Binding("pagedown", "turn(1)", "page down", show=False),
        Binding("home,g", "move(-1000000)", "first row", show=False),
        Binding("end,G", "move(1000000)", "last row", show=False),
    ]

    @dataclass
    class Chosen(Message):
        key: Key
        row: Any

    class Changed(Message):
        """The totals, or the row under the cursor, are not what they were."""

    def __init__(self, listing: Listing[Row], *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.listing = listing
        self.rows: dict[Key, Row] = {}
        self.unhealthy: set[Key] = set()
        self.when_empty = ""  # shown in place of rows
        self.is_faded = False  # for rows that may no longer be true
        self._headings = int(any(column.title for column in listing.columns))
        self._all: list[_Entry] = []
        self._index = self._all  # those that pass the filter; with none, the same list
        self._terms: list[str] = []
        self._held: Key | None = None  # the row that the cursor was moved to; until then it stays at the top
        self._cursor = self._top = 0
        self._wanted = [len(column.title) for column in listing.columns]
        self._widths: list[int] = []
        self._frame: list[Line] = []
        self._announced: object = None
        self._is_due = self._had_rows = False

    @property
    def matching(self) -> int:
        return len(self._index)

    @property
    def current(self) -> Row | None:
        return self.rows[self._index[self._position()][1]] if self._index else None

    def replace(self, rows: Mapping[Key, Row]) -> None:
        self.rows = dict(rows)
        is_unhealthy = self.listing.is_unhealthy
        self.unhealthy = {key for key, row in rows.items() if is_unhealthy(row)} if is_unhealthy else set()
        self._all = sorted(self._entry(key, row) for key, row in rows.items())
        self._reindex()
        self.paint_soon()

    def put(self, key: Key, row: Row | None) -> None:
        """Add or change a row; None removes it. A row is a value: put a new one, rather than change the old."""
        totals, was_at, is_at = self._totals(), None, None
        if (old := self.rows.pop(key, None)) is not None:
            self.unhealthy.discard(key)
            for entries in self._lists():
                if (was_at := self._find(entries, key, old)) is not None:
                    del entries[was_at]
        if row is not None:
            self.rows[key] = row
            if self.listing.is_unhealthy and self.listing.is_unhealthy(row):
                self.unhealthy.add(key)
            entry = self._entry(key, row)
            for entries in self._lists():
                passes = entries is self._all or all(term in entry[2] for term in self._terms)
                if (is_at := bisect_left(entries, entry) if passes else None) is not None:
                    entries.insert(is_at, entry)
        if not self._is_due:
            below = self._top + len(self._frame)
            if totals != self._totals() or any(at is not None and at <= below for at in (was_at, is_at)):
                self.paint_soon()

    def filter(self, text: str) -> None:
        """Keep the rows that hold every word."""
        if (terms := text.lower().split()) != self._terms:
            self._terms, self._held, self._cursor = terms, None, 0
            self._reindex()
            self._paint()

    def point_at(self, key: Key) -> None:
        self._held = key
        self.paint_soon()

    def paint_soon(self) -> None:
        if not self._is_due and self.is_attached:
            self._is_due = True
            self.set_timer(_COALESCE_SECONDS, self._paint)

    def on_mount(self) -> None:
        self.set_interval(_AGES_SECONDS, self._paint)

    def on_resize(self) -> None:
        self._paint()

    def watch_has_focus(self, _has_focus: bool) -> None:
        super().watch_has_focus(_has_focus)
        self._paint()

    def action_move(self, rows: int) -> None:
        if self._index:
            self._cursor = max(0, min(self._position() + rows, len(self._index) - 1))
            self._held = self._index[self._cursor][1]
            self._paint()

    def action_turn(self, pages: int) -> None:
        self.action_move(pages * max(1, self.size.height - self._headings - 1))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "choose" or bool(self._index)

    def action_choose(self) -> None:
        self._held = key = self._index[self._position()][1]
        self.post_message(self.Chosen(key, self.rows[key]))

    def render_line(self, y: int) -> Strip:
        line = self._frame[y] if y < len(self._frame) else ""
        if isinstance(line, str):
            return strip_of(one_line(line, QUIET), self)
        (cells, tone), base, style_of = line, self.rich_style, self.app.console.get_style
        gutter, segments = Segment(" " * GUTTER, base + style_of(tone or "none")), []
        for column, width, (text, own_tone) in zip(self.listing.columns, self._widths, cells, strict=True):
            if width:
                fitted = _fit(text, width, column.right, column.keep_end)
                segments += [Segment(fitted, base + style_of(tone or own_tone or "none")), gutter]
        return Strip(segments).adjust_cell_length(self.size.width, gutter.style).simplify()

    def _entry(self, key: Key, row: Row) -> _Entry:
        return self.listing.order(row), key, self.listing.searched(row)

    def _lists(self) -> tuple[list[_Entry], ...]:
        return (self._all, self._index) if self._terms else (self._all,)

    def _totals(self) -> tuple[int, int, int]:
        return len(self.rows), len(self._index), len(self.unhealthy)

    def _reindex(self) -> None:
        self._index = self._all
        for term in self._terms:
            self._index = [entry for entry in self._index if term in entry[2]]
        self._wanted = [len(column.title) for column in self.listing.columns]

    def _find(self, entries: list[_Entry], key: Key, row: Row) -> int | None:
        at = bisect_left(entries, (self.listing.order(row), key))
        return at if at < len(entries) and entries[at][1] == key else None

    def _position(self) -> int:
        if self._held is not None and self._held in self.rows:
            found = self._find(self._index, self._held, self.rows[self._held])
            self._cursor = self._cursor if found is None else found
        return max(0, min(self._cursor, len(self._index) - 1))

    def _paint(self) -> None:
        self._is_due = False
        if (state := (self._totals(), self.current)) != self._announced:
            self._announced = state
            self.post_message(self.Changed())
        if self._had_rows != bool(self._index):
            self._had_rows = bool(self._index)
            self.refresh_bindings()
        if not self.size.width:
            return
        frame = self._compose_frame()
        widths = share(self.listing.columns, self._wanted, self.size.width)
        before, self._frame = self._frame, frame
        if widths != self._widths or len(frame) != len(before):
            self._widths = widths
            self.refresh()
        elif regions := [region for y, line in enumerate(frame) for region in self._differences(y, before[y], line)]:
            self.refresh(*regions)

    def _differences(self, y: int, old: Line, new: Line) -> Iterator[Region]:
        if old == new:
            return
        if isinstance(old, str) or isinstance(new, str) or old[1] != new[1]:
            yield Region(0, y, self.size.width, 1)
            return
        x = 0
        for width, old_cell, new_cell in zip(self._widths, old[0], new[0], strict=True):
            if width and old_cell != new_cell:
                yield Region(x, y, width, 1)
            x += width and width + GUTTER

    def _compose_frame(self) -> list[Line]:
        if not self._index:
            return ["Nothing matches the filter." if self.rows else self.when_empty]
        columns, height, cursor = self.listing.columns, max(1, self.size.height - self._headings), self._position()
        self._top = max(0, cursor - height + 1, min(self._top, cursor, len(self._index) - height))
        frame: list[Line] = [(tuple((c.title, "") for c in columns), f"{QUIET} {STRONG}")]
        shows_cursor = self.has_focus or self.has_class("-steered")
        for at, (_, key, _) in enumerate(self._index[self._top : self._top + height], self._top):
            row = self.rows[key]
            cells = tuple(
                (c.text(row)[:_LONGEST_CELL], c.tone if isinstance(c.tone, str) else c.tone(row)) for c in columns
            )
            # Columns only grow, so that they stand still while the rows scroll.
            needed = (cell_len(printable(text)) for text, _ in cells)
            self._wanted = [max(widths) for widths in zip(self._wanted, needed, strict=True)]
            frame.append((cells, "reverse" if shows_cursor and at == cursor else QUIET if self.is_faded else ""))
        return frame[1 - self._headings :]


@lru_cache(4096)
def _fit(text: str, width: int, right: bool, keep_end: bool) -> str:
    text = one_line(text).plain
    if (short := width - cell_len(text)) >= 0:
        return " " * short + text if right else text + " " * short
    end = text[-(width // 3) :] if keep_end and width > 5 and text.isascii() else ""
    return f"{set_cell_size(text, width - len(end) - 1)}…{end}"
