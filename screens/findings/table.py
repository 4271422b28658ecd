"""The table of findings, whose rows take as many lines as their causes need."""

from itertools import islice
from typing import ClassVar

from rich.text import Text
from textual import getters
from textual.binding import Binding, BindingType
from textual.strip import Strip

from shiftwright.screens.findings.evidence import Evidence, fix_for
from shiftwright.screens.findings.rows import FINDING_LIST, Layout, Ranked
from shiftwright.screens.shell import Shell
from shiftwright.screens.widgets.plain import ABOVE, BELOW, MARKED, QUIET, one_line
from shiftwright.screens.widgets.prose import strip_of
from shiftwright.screens.widgets.table import Line, Table

_MOST_COUNTED = 60


class FindingTable(Table[Ranked]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "fix", "fix", tooltip="open the workflow that fixes the finding, filled in"),
        Binding("enter", "choose", "open"),
        Binding("i", "explain", "evidence", tooltip="show the finding's evidence, next step and consequences"),
    ]

    shell = getters.app(Shell)

    def __init__(self) -> None:
        super().__init__(FINDING_LIST)
        self.marks_rows_out_of_sight = False
        self._lines: list[Text] = []
        self._counted: tuple[object, int, int] = (None, 0, 0)
        self._whole = 0  # how many findings are in sight to their last line

    @property
    def out_of_sight(self) -> str:
        if not (self._index and self.size.height):
            return ""
        below = len(self._index) - self._top - max(1, self._whole)
        marks = [f"{mark} {rows} more" for mark, rows in ((ABOVE, self._top), (BELOW, below)) if rows > 0]
        return "  ".join(marks) or ("" if self._whole else f"{BELOW} more lines")

    def lines_wanted(self, width: int) -> int:
        """How many lines the findings would take in full, counted only as far as a screen goes."""
        if not self.rows:
            return max(1, len(self._remark(width)))
        if self._counted[0] is not self.rows or self._counted[1] != width:  # it is asked whenever any table changes
            layout, rows = self._columns(width), islice(self.rows.values(), _MOST_COUNTED)
            self._counted = self.rows, width, len(layout.headings()) + sum(len(layout.lines(r.finding)) for r in rows)
        return self._counted[2]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        row = self.current
        has_fix = bool(row and fix_for(self.shell, row.finding))
        possible = {"fix": has_fix, "choose": bool(row) and not has_fix, "explain": bool(row)}
        return possible.get(action, super().check_action(action, parameters))

    def action_fix(self) -> None:
        if (row := self.current) and (fix := fix_for(self.shell, row.finding)):
            self.post_message(fix)

    def action_choose(self) -> None:
        self.action_explain()

    def action_explain(self) -> None:
        if row := self.current:
            self.action_move(0)  # so that the cursor is on it afterwards, whatever has come in above it
            self.app.push_screen(Evidence(row.finding))

    def action_turn(self, pages: int) -> None:
        self.action_move(pages * max(1, self._whole))

    def render_line(self, y: int) -> Strip:
        return strip_of(self._lines[y] if y < len(self._lines) else Text(), self)

    def _columns(self, width: int) -> Layout:
        return Layout.of([row.finding for row in self.rows.values()], width)

    def _remark(self, width: int) -> list[Text]:
        text = one_line("Nothing matches the filter." if self.rows else self.when_empty, QUIET)
        return list(text.wrap(self.app.console, max(8, width)))

    def _compose_frame(self) -> list[Line]:
        lines = self._rows_in_sight() if self._index else self._remark(self.size.width)
        if lines != self._lines:
            self._lines = lines
            self.refresh()
        return []

    def _rows_in_sight(self) -> list[Text]:
        (width, height), cursor = self.size, self._position()
        layout, is_crowded = self._columns(width), self.lines_wanted(width) > height
        lines = layout.headings() if height > 2 else []
        room = height - len(lines)
        each = max(2, room // len(self._index)) if is_crowded else 0

        def row(at: int) -> list[Text]:
            is_marked = self.has_focus and at == cursor
            return layout.lines(self.rows[self._index[at][1]].finding, cut_to=0 if is_marked else each)

        def first_before(last: int) -> int:
            """The topmost finding from which all up to the last fit."""
            first, used = last, len(row(last))
            while first and (used := used + len(row(first - 1))) <= room:
                first -= 1
            return first

        self._top = max(first_before(cursor), min(self._top, cursor, first_before(len(self._index) - 1)))
        self._whole = 0
        for at in range(self._top, len(self._index)):
            for line in row(at):
                text = Text(line.plain, QUIET) if self.is_faded else line
                text.truncate(width, pad=True)
                if self.has_focus and at == cursor:
                    text.stylize(MARKED)
                lines.append(text)
            if len(lines) > height:
                break
            self._whole += 1
        return lines[:height]
