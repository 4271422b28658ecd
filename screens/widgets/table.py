"""A table for tens of thousands of rows that keep changing.

The rows stand in a sorted index. Only those in sight become text, and only cells that differ are drawn again.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, ClassVar, Generic

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from textual.binding import Binding, BindingType
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from shiftwright.screens.widgets.listing import GUTTER, Column, Listing, Row, share
from shiftwright.screens.widgets.plain import ABOVE, ACCENT, BELOW, MARKED, QUIET, STRONG, one_line
from shiftwright.screens.widgets.prose import strip_of
from shiftwright.screens.widgets.sorting import Rank, Sorting, rank
from shiftwright.text import printable

_COALESCE_SECONDS, _BULK_SECONDS, _BULK_ROWS = 0.03, 0.25, 100
_AGES_SECONDS = 5
_LONGEST_CELL = 400
_ALIKE = re.compile(r"^openshift-|(?<=\w)(\.[a-z][a-z0-9-]*)+\.[a-z]+$")  # in many names, so the first to be cut

Key = Any  # of a row: hashable, and in an order
Cells = tuple[tuple[str, str], ...]  # text and tone
Line = tuple[Cells, str] | str  # cells and a tone that is added to theirs, or a remark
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
        Binding("greater_than_sign", "sort_by_next", "sort by the next column", show=False),
        Binding("less_than_sign", "reverse", "reverse the order", show=False),
    ]

    @dataclass
    class Chosen(Message):
        key: Key
        row: Any

    class Changed(Message):
        """The totals, the order, the rows out of sight, or the row under the cursor, are not what they were."""

    def __init__(self, listing: Listing[Row], *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.listing = listing
        self.rows: dict[Key, Row] = {}
        self.unhealthy: set[Key] = set()
        self.when_empty = ""  # shown in place of rows
        self.is_faded = False  # for rows that may no longer be true
        self.marks_rows_out_of_sight = True  # on its last line, unless a frame does
        self._sorting: Sorting | None = None  # None for the listing's own order
        self._ranks: dict[Key, Rank] = {}  # kept, since the text of an age changes while its row does not
        self._headings = int(any(column.title for column in listing.columns))
        self._all: list[_Entry] = []
        self._index = self._all  # those that pass the filter; with none, the same list
        self._terms: list[str] = []
        self._held: Key | None = None  # the row that the cursor was moved to; until then it stays at the top
        self._cursor = self._top = 0
        self._wanted = [0] * len(listing.columns)  # by the cells that have been in sight
        self._widths: list[int] = []
        self._frame: list[Line] = []
        self._announced: object = None
        self._is_due = self._had_rows = self._was_bulk = False
        self._puts = 0  # since a paint became due

    @property
    def matching(self) -> int:
        return len(self._index)

    @property
    def current(self) -> Row | None:
        return self.rows[self._index[self._position()][1]] if self._index else None

    @property
    def shows_rows(self) -> bool:
        return self._room() > 0

    @property
    def out_of_sight(self) -> str:
        """As in `↑ 3 more  ↓ 12 more`."""
        below = len(self._index) - self._top - self._room()
        sides = ((ABOVE, self._top), (BELOW, below)) if self.size.width and self._index else ()
        return "  ".join(f"{mark} {rows} more" for mark, rows in sides if rows > 0)

    @property
    def sorted_by(self) -> str:
        """As in `AGE↑`. Empty in the listing's own order."""
        return self._heading_cells()[self._sorting.column][0] if self._sorting else ""

    def replace(self, rows: Mapping[Key, Row]) -> None:
        self.rows, self._ranks = dict(rows), {}
        is_unhealthy = self.listing.is_unhealthy
        self.unhealthy = {key for key, row in rows.items() if is_unhealthy(row)} if is_unhealthy else set()
        self._all = sorted(self._entry(key, row) for key, row in rows.items())
        self._reindex()
        self.paint_soon()

    def put(self, key: Key, row: Row | None) -> None:
        """Add or change a row; None removes it. A row is a value: put a new one, rather than change the old."""
        totals, was_at, is_at = self._totals(), None, None
        self._puts += self._is_due
        if (old := self.rows.pop(key, None)) is not None:
            self.unhealthy.discard(key)
            for entries in self._lists():
                if (was_at := self._find(entries, key, old)) is not None:
                    del entries[was_at]
            self._ranks.pop(key, None)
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
            self.paint()

    def point_at(self, key: Key) -> None:
        self._held = key
        self.paint_soon()

    def paint_soon(self) -> None:
        if not self._is_due and self.is_attached:
            self._is_due = True
            self.set_timer(_BULK_SECONDS if self._was_bulk else _COALESCE_SECONDS, self._paint_due)

    def on_mount(self) -> None:
        self.set_interval(_AGES_SECONDS, self.paint)

    def on_resize(self) -> None:
        self.paint()

    def watch_has_focus(self, _has_focus: bool) -> None:
        super().watch_has_focus(_has_focus)
        self.paint()

    def action_move(self, rows: int) -> None:
        if self._index:
            self._cursor = max(0, min(self._position() + rows, len(self._index) - 1))
            self._held = self._index[self._cursor][1]
            self.paint()

    def action_turn(self, pages: int) -> None:
        self.action_move(pages * max(1, self._room() - 1))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("sort_by_next", "reverse"):
            return bool(self._headings and self._index)
        return action != "choose" or bool(self._index)

    def action_sort_by_next(self) -> None:
        """After the last column comes the listing's own order."""
        later = [number for number in self._sortable() if not self._sorting or number > self._sorting.column]
        self._sort(Sorting(later[0]) if later else None)

    def action_reverse(self) -> None:
        column, descending = self._sorting or Sorting(self._sortable()[0])
        self._sort(Sorting(column, not descending))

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
                fitted = _fit(text, width, column.right, column.keep_end, column.cut_start)
                segments += [Segment(fitted, base + style_of(f"{own_tone} {tone}".strip() or "none")), gutter]
        return Strip(segments).adjust_cell_length(self.size.width, gutter.style).simplify()

    def _entry(self, key: Key, row: Row) -> _Entry:
        return self._order(key, row), key, self.listing.searched(row)

    def _order(self, key: Key, row: Row) -> Any:
        if self._sorting is None:
            return self.listing.order(row)
        if key not in self._ranks:
            self._ranks[key] = rank(self.listing.columns[self._sorting.column], row, self._sorting.descending)
        return self.listing.group(row), self._ranks[key], self.listing.order(row)

    def _sortable(self) -> list[int]:
        return [n for n, c in enumerate(self.listing.columns) if c.title and (self._wanted[n] or not c.if_any)]

    def _sort(self, sorting: Sorting | None) -> None:
        self._sorting, self._ranks, self._held, self._cursor = sorting, {}, None, 0
        self._all = sorted((self._order(key, self.rows[key]), key, text) for _, key, text in self._all)
        self._reindex()
        self.paint()

    def _room(self) -> int:
        """For how many rows."""
        lines = max(0, self.size.height - self._headings)
        return lines - (self.marks_rows_out_of_sight and 2 < lines < len(self._index))

    def _lists(self) -> tuple[list[_Entry], ...]:
        return (self._all, self._index) if self._terms else (self._all,)

    def _totals(self) -> tuple[int, int, int]:
        return len(self.rows), len(self._index), len(self.unhealthy)

    def _reindex(self) -> None:
        self._index = self._all
        for term in self._terms:
            self._index = [entry for entry in self._index if term in entry[2]]
        self._wanted = [0] * len(self.listing.columns)

    def _find(self, entries: list[_Entry], key: Key, row: Row) -> int | None:
        at = bisect_left(entries, (self._order(key, row), key))
        return at if at < len(entries) and entries[at][1] == key else None

    def _position(self) -> int:
        if self._held is not None and self._held in self.rows:
            found = self._find(self._index, self._held, self.rows[self._held])
            self._cursor = self._cursor if found is None else found
        return max(0, min(self._cursor, len(self._index) - 1))

    def _paint_due(self) -> None:
        """While rows pour in, as in a first list, painting at the usual rate would take a third of the time."""
        self._was_bulk, self._puts = self._puts > _BULK_ROWS, 0
        self.paint()
        if self._was_bulk:
            self.paint_soon()

    def paint(self) -> None:
        self._is_due = False
        frame = self._compose_frame() if self.size.width else []
        if (state := (self._totals(), self.current, self.out_of_sight, self._sorting)) != self._announced:
            self._announced = state
            self.post_message(self.Changed().set_sender(self))  # Textual lets no message bubble past its sender
        if self._had_rows != bool(self._index):
            self._had_rows = bool(self._index)
            self.refresh_bindings()
        if not self.size.width:
            return
        widths = self._share()
        before, self._frame = self._frame, frame
        if widths != self._widths or len(frame) != len(before):
            self._widths = widths
            self.refresh()
        elif regions := [region for y, line in enumerate(frame) for region in self._differences(y, before[y], line)]:
            self.refresh(*regions)

    def _share(self) -> list[int]:
        """The widths. The column that the rows are sorted by always stays."""
        columns = list(self.listing.columns)
        wanted = [
            max(cells, len(title)) if cells or not column.if_any else 0
            for column, cells, (title, _) in zip(columns, self._wanted, self._heading_cells(), strict=True)
        ]
        if self._sorting:
            columns[self._sorting.column] = replace(columns[self._sorting.column], spare=0)
        return share(columns, wanted, self.size.width)

    def _heading_cells(self) -> Cells:
        cells = [(column.title, QUIET) for column in self.listing.columns]
        if self._sorting:
            number, descending = self._sorting
            cells[number] = cells[number][0] + (BELOW if descending else ABOVE), ACCENT
        return tuple(cells)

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
        columns, height, cursor = self.listing.columns, max(1, self._room()), self._position()
        self._top = max(0, cursor - height + 1, min(self._top, cursor, len(self._index) - height))
        frame: list[Line] = [(self._heading_cells(), STRONG)]
        shows_cursor = self.has_focus or self.has_class("-steered")
        for at, (_, key, _) in enumerate(self._index[self._top : self._top + height], self._top):
            row = self.rows[key]
            cells = tuple((column.text(row)[:_LONGEST_CELL], self._tone(column, row)) for column in columns)
            # Columns only grow, so that they stand still while the rows scroll.
            needed = (cell_len(printable(text)) for text, _ in cells)
            self._wanted = [max(widths) for widths in zip(self._wanted, needed, strict=True)]
            frame.append((cells, f"{STRONG} {MARKED}" if shows_cursor and at == cursor else ""))
        if height < min(self.size.height - self._headings, len(self._index)):
            frame.append(self.out_of_sight)
        return frame[1 - self._headings :]

    def _tone(self, column: Column[Row], row: Row) -> str:
        return QUIET if self.is_faded else column.tone if isinstance(column.tone, str) else column.tone(row)


@lru_cache(4096)
def _fit(text: str, width: int, right: bool, keep_end: bool, cut_start: bool) -> str:
    text = one_line(text).plain
    if cell_len(text) > width and (keep_end or cut_start):
        text = _ALIKE.sub("…", text)
    if (short := width - cell_len(text)) >= 0:
        return " " * short + text if right else text + " " * short
    if not (keep_end or cut_start) or width < 6 or len(text) != cell_len(text):
        return f"{set_cell_size(text, width - 1)}…"
    text = text.removesuffix("…")
    end = width - 1 if cut_start else width // 3
    return text if len(text) == width else f"{text[: width - end - 1]}…{text[-end:]}"
