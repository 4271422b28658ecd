"""Wrapped text that scrolls: findings, plans, details and logs."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType
from textual.geometry import Size
from textual.strip import Strip
from textual.widget import Widget

from shiftwright.text import count


@dataclass(frozen=True)
class Paragraph:
    """Text to wrap. `lead` stands before the first line, and the other lines hang under the text."""

    text: Text = field(default_factory=Text)
    lead: Text = field(default_factory=Text)
    indent: int = 0


GAP = Paragraph()


class Prose(Widget, can_focus=True):
    """Scrollable paragraphs. The border, if there is one, says how many lines are out of sight."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "move(-1)", "scroll up", show=False),
        Binding("down,j", "move(1)", "scroll down", show=False),
        Binding("pageup", "turn(-1)", "page up", show=False),
        Binding("pagedown,space", "turn(1)", "page down", show=False),
        Binding("home,g", "move(-1000000)", "to the top", show=False),
        Binding("end,G", "move(1000000)", "to the end", show=False),
    ]

    def __init__(
        self,
        paragraphs: Iterable[Paragraph] = (),
        *,
        title: str = "",
        focusable: bool = True,
        follows: bool = False,
        id: str | None = None,
        classes: str | None = None,
    ) -> None:
        """With `follows`, the end stays in sight until the reader scrolls away from it."""
        super().__init__(id=id, classes=classes)
        self.can_focus = focusable
        self.border_title = Text(title)
        self._paragraphs = list(paragraphs)
        self._wrapped: list[list[Text]] = []
        self._lines: list[Text] = []
        self._width = 0
        self._top = 0
        self._follows = self._at_end = follows
        self._anchor: int | None = None
        self._hinted = ""

    def show(self, paragraphs: Iterable[Paragraph], *, reveal: int | None = None) -> None:
        """Replace the text. `reveal` is the number of a paragraph to keep in sight, with what fits after it."""
        paragraphs = list(paragraphs)
        if reveal is not None:
            self._anchor = reveal
        elif paragraphs == self._paragraphs:
            return
        lines = len(self._lines)
        self._paragraphs = paragraphs
        self._rewrap(self._width)
        self._place(layout=len(self._lines) != lines or not self._width)

    def extend(self, paragraphs: list[Paragraph], *, keep: int) -> None:
        """Add to the end, and drop all but the last `keep` paragraphs."""
        self._paragraphs += paragraphs[-keep:]
        self._wrapped += [self._wrap(paragraph) for paragraph in paragraphs[-keep:]]
        self._top -= sum(map(len, self._wrapped[:-keep]))
        del self._paragraphs[:-keep], self._wrapped[:-keep]
        self._lines = [line for lines in self._wrapped for line in lines]
        self._place()

    def lines_before(self, paragraph: int) -> int:
        return sum(map(len, self._wrapped[:paragraph]))

    def out_of_sight(self, paragraphs: range) -> tuple[int, int]:
        """By how many lines these paragraphs start above the view, and by how many they end below it."""
        start, end = self.lines_before(paragraphs.start), self.lines_before(paragraphs.stop)
        return max(0, self._top - start), max(0, end - self._top - self.size.height)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        if width != self._width:
            self._rewrap(width)
        return len(self._lines)

    def on_resize(self) -> None:
        if self.size.width != self._width:
            self._rewrap(self.size.width)
        self._place()

    def render_line(self, y: int) -> Strip:
        if self.size.width != self._width:
            self._rewrap(self.size.width)
        line = self._lines[self._top + y] if self._top + y < len(self._lines) else Text()
        return strip_of(line, self)

    def action_move(self, lines: int) -> None:
        self._top, self._anchor = self._top + lines, None
        self._at_end = self._follows and self._top >= len(self._lines) - self.size.height
        self._place()

    def action_turn(self, pages: int) -> None:
        self.action_move(pages * max(1, self.size.height - 1))

    def _rewrap(self, width: int) -> None:
        self._width = width
        self._wrapped = [self._wrap(paragraph) for paragraph in self._paragraphs]
        self._lines = [line for lines in self._wrapped for line in lines]

    def _wrap(self, paragraph: Paragraph) -> list[Text]:
        if not self._width:
            return []
        first = Text(" " * paragraph.indent).append_text(paragraph.lead)
        hanging, width = Text(" " * first.cell_len), max(8, self._width - first.cell_len)
        text = paragraph.text
        fits = "\n" not in text.plain and text.cell_len <= width
        lines = [text] if fits else text.wrap(self.app.console, width, overflow="fold")
        return [Text.assemble(hanging if number else first, line) for number, line in enumerate(lines)]

    def _place(self, *, layout: bool = False) -> None:
        last_top = max(0, len(self._lines) - self.size.height)
        if self._anchor is not None:
            self._top = self.lines_before(self._anchor)
        self._top = last_top if self._at_end else max(0, min(self._top, last_top))
        if (hint := self._hint(last_top - self._top)) != self._hinted:
            self._hinted, self.border_subtitle = hint, Text(hint)
        self.refresh(layout=layout)

    def _hint(self, below: int) -> str:
        hint = f"↓ {count(below, 'more line')}" if below else f"↑ {count(self._top, 'line')} above" if self._top else ""
        return f"↑ {self._top} above  {hint}" if below and self._top else hint


def strip_of(line: Text, widget: Widget) -> Strip:
    """One line of a widget, exactly as wide as the widget."""
    style = widget.rich_style
    segments = Text.assemble(line).render(widget.app.console)
    return Strip(segments).apply_style(style).adjust_cell_length(widget.size.width, style)
