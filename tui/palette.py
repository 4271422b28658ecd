"""The colours in which the tones of screens/widgets/plain.py reach a terminal.

The dark theme leaves the terminal its own colours. Its yellow, cyan and green cannot be read on white, so the light
theme brings others, and so does the marked row, which has a background of its own.
"""

import os
from dataclasses import dataclass
from functools import cache, lru_cache

from rich.color import Color as RichColor
from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.filter import LineFilter

from shiftwright.screens.widgets.plain import ACCENT, BAD, GOOD, MARKED, UNSURE, WARN

_FRAME = "bright_black"  # as in the style sheets


@dataclass(frozen=True, eq=False)
class Colours:
    """Numbers of the 256-colour cube. Each but the frames' has a contrast of at least 4.5 to 1 on the background."""

    background: int
    text: int
    quiet: int
    tones: dict[str, int]


LIGHT = Colours(231, 235, 242, {BAD: 160, GOOD: 28, WARN: 130, UNSURE: 127, ACCENT: 25, _FRAME: 248})
MARKED_IN_LIGHT = Colours(254, 16, 239, {BAD: 124, GOOD: 22, WARN: 94, UNSURE: 90, ACCENT: 19})
MARKED_IN_DARK = Colours(237, 231, 251, {BAD: 210, GOOD: 120, WARN: 221, UNSURE: 213, ACCENT: 87})


def has_light_background() -> bool:
    """Whether COLORFGBG, which some terminals set, ends in a light background colour."""
    return os.environ.get("COLORFGBG", "").rpartition(";")[2] in ("7", "15")


class _Palette(LineFilter):
    def __init__(self, usual: Colours | None, marked: Colours | None) -> None:
        super().__init__()
        self._usual, self._marked = usual, marked
        self._restyled = lru_cache(1024)(self._restyle)

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(text, self._restyled(style), control) for text, style, control in segments]

    def _restyle(self, style: Style | None) -> Style:
        style = style or Style()
        if not (style.bgcolor and style.bgcolor.number == _MARKED):
            return _in(self._usual, style) if self._usual else style
        if self._marked:
            return _in(self._marked, style)
        reverse = style + Style(bgcolor="default", reverse=True, dim=False)
        return _in(self._usual, reverse) if self._usual else reverse


_MARKED = RichColor.parse(MARKED.removeprefix("on ")).number


@cache
def palette(*, light: bool, has_256_colours: bool) -> LineFilter:
    """With fewer colours, or none, the marked row is in reverse video."""
    marked = MARKED_IN_LIGHT if light else MARKED_IN_DARK
    return _Palette(LIGHT if light else None, marked if has_256_colours else None)


def _in(colours: Colours, style: Style) -> Style:
    by_number = {RichColor.parse(tone).number: number for tone, number in colours.tones.items()}
    number = by_number.get(style.color.number if style.color else None, colours.quiet if style.dim else colours.text)
    return style + Style(color=RichColor.from_ansi(number), bgcolor=RichColor.from_ansi(colours.background), dim=False)
