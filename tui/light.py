"""The light theme. A terminal's own yellow, cyan and green cannot be read on white, so it brings its own colours."""

import os
from functools import cache

from rich.color import Color as RichColor
from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.filter import LineFilter

# Numbers of the 256-colour cube. Each has a contrast of at least 4.5 to 1 on the paper, but for the frames' grey.
PAPER, INK, FAINT = 231, 235, 242
INKS: dict[int | None, int] = {1: 160, 2: 28, 3: 130, 5: 127, 6: 25, 8: 248}


def has_light_background() -> bool:
    """Whether COLORFGBG, which some terminals set, ends in a light background colour."""
    return os.environ.get("COLORFGBG", "").rpartition(";")[2] in ("7", "15")


class Light(LineFilter):
    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(text, _on_paper(style or Style()), control) for text, style, control in segments]


@cache
def _on_paper(style: Style) -> Style:
    number = style.color.number if style.color else None
    ink = INKS.get(number, FAINT if style.dim else INK)
    return style + Style(color=RichColor.from_ansi(ink), bgcolor=RichColor.from_ansi(PAPER), dim=False)
