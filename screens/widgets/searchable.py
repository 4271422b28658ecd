"""Long text that can be searched, and read wrapped or cut: a log, or an object's YAML."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.strip import Strip
from textual.widget import Widget

from shiftwright.screens.widgets.entry import Entry
from shiftwright.screens.widgets.plain import STRONG, WARN, one_line
from shiftwright.screens.widgets.prose import Paragraph, Prose, strip_of

_SIDEWAYS = 20  # cells
_BEFORE_A_MATCH = 3  # lines


class Searchable(Prose):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("slash", "search", "search"),
        Binding("n", "match(1)", "match", key_display="n/N", tooltip="next match"),
        Binding("N", "match(-1)", "previous match", show=False),
        Binding("escape", "clear_search", "clear", tooltip="clear the search"),
        Binding("w", "wrap", "wrap", tooltip="wrap long lines, or cut them"),
        Binding("right", "shift(1)", "scroll right", key_display="Left/Right"),
        Binding("left", "shift(-1)", "scroll left", show=False),
    ]

    _sought: re.Pattern[str] | None = None
    _words = ""
    _current: Paragraph | None = None  # the marked match
    _wraps, _left = True, 0

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        searches = self._sought is not None
        return {"match": searches, "clear_search": searches, "shift": not self._wraps}.get(action, True)

    async def action_search(self) -> None:
        line = SearchLine(self._search, self)
        await self.screen.mount(line)
        self.screen.set_focus(line.entry)

    def action_clear_search(self) -> None:
        self._search("")

    def action_match(self, by: int) -> None:
        if matches := self._matches():
            at = self._place_among(matches)
            self._mark(matches[(at + by) % len(matches) if at is not None else 0])

    def action_wrap(self) -> None:
        first = self._first_in_sight()
        self._wraps, self._left = not self._wraps, 0
        self._rewrap(self._width)
        self._top = sum(map(len, self._wrapped[:first]))
        self._place()
        self.refresh_bindings()

    def action_shift(self, by: int) -> None:
        widest = max((line.cell_len for line in self._lines), default=0)
        self._left = max(0, min(self._left + by * _SIDEWAYS, widest - self._width))
        self.refresh()

    def render_line(self, y: int) -> Strip:
        if self._left and self._top + y < len(self._lines):
            return strip_of(self._lines[self._top + y][self._left :], self)
        return super().render_line(y)

    def _search(self, words: str) -> None:
        """Mark the nearest match: in a log the newest, and otherwise the first from here on."""
        self._words, self._current = words, None
        self._sought = re.compile(re.escape(words), re.IGNORECASE) if words else None
        first, matches = self._first_in_sight(), self._matches()
        self._rewrap(self._width)
        self._at_end = self._follows
        if matches:
            self._mark(matches[-1] if self._follows else next((at for at in matches if at >= first), matches[0]))
        self._place()
        self.refresh_bindings()

    def _matches(self) -> list[int]:
        sought = self._sought
        return [at for at, one in enumerate(self._paragraphs) if sought.search(one.text.plain)] if sought else []

    def _place_among(self, matches: list[int]) -> int | None:
        return next((place for place, at in enumerate(matches) if self._paragraphs[at] is self._current), None)

    def _first_in_sight(self) -> int:
        lines = 0
        return next((at for at, one in enumerate(self._wrapped) if (lines := lines + len(one)) > self._top), 0)

    def _mark(self, number: int) -> None:
        before, self._current = self._current, self._paragraphs[number]
        for at, paragraph in enumerate(self._paragraphs):
            if paragraph is before or at == number:
                self._wrapped[at] = self._wrap(paragraph)
        self._lines = [line for lines in self._wrapped for line in lines]
        self._top, self._at_end = sum(map(len, self._wrapped[:number])) - _BEFORE_A_MATCH, False
        if not self._wraps and self._sought and (found := self._sought.search(self._current.text.plain)):
            end = self._current.indent + found.end()
            self._left = 0 if end <= self._width else end - self._width // 2
        self._place()

    def _wrap(self, paragraph: Paragraph) -> list[Text]:
        if self._sought and self._sought.search(paragraph.text.plain):
            text = paragraph.text.copy()
            text.highlight_regex(self._sought, f"reverse {STRONG} {WARN}" if paragraph is self._current else "reverse")
            paragraph = replace(paragraph, text=text)
        if self._wraps or "\n" in paragraph.text.plain:
            return super()._wrap(paragraph)
        return [Text.assemble(" " * paragraph.indent, paragraph.lead, paragraph.text)]

    def _hint(self, below: int) -> str:
        hint = super()._hint(below)
        if not self._sought:
            return hint
        matches = self._matches()
        at = self._place_among(matches)
        found = f"match {at + 1} of {len(matches)}" if at is not None else f"{len(matches) or 'no'} matches"
        return " · ".join(filter(None, (one_line(f"/{self._words}: {found}").plain, hint)))


class SearchLine(Widget):
    """Where the words are typed. It is gone once the text has the keys again."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "keep", "keep the search", priority=True),
        Binding("escape", "clear", "clear the search"),
    ]

    def __init__(self, search: Callable[[str], None], text: Widget) -> None:
        super().__init__(classes="line")
        self.entry = Entry("search: text to look for")
        self._search, self._text = search, text

    def compose(self) -> ComposeResult:
        yield self.entry

    def on_mount(self) -> None:
        self.watch(self.entry, "value", lambda words: self._search(words), init=False)

    def action_keep(self) -> None:
        self.screen.set_focus(self._text)

    def action_clear(self) -> None:
        self._search("")
        self.action_keep()

    def on_descendant_blur(self) -> None:
        if self.screen.focused is not self.entry:
            self.remove()
