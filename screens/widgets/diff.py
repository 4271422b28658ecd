"""A unified diff as paragraphs."""

from collections.abc import Iterator

from rich.text import Text

from shiftwright.screens.widgets.plain import BAD, GOOD, QUIET, STRONG, plain
from shiftwright.screens.widgets.prose import Paragraph

_TONES = {"+": GOOD, "-": BAD, "@": QUIET}


def diff_lines(diff: str, indent: int) -> Iterator[Paragraph]:
    """Colour a diff. A name that both sides share is given once, and a hunk at the top has no header.

    Where one line replaces one other, the part that differs stands out.
    """
    is_header = False
    lines = ["", "", *plain(diff).plain.splitlines(), "", ""]
    for at, line in enumerate(lines[2:-2], 2):
        if line.startswith("--- ") and lines[at + 1] == f"+++ {line[4:]}":
            is_header = True
        elif is_header:
            is_header = False
            yield Paragraph(Text(line[4:], f"{QUIET} underline"), indent=indent)
        elif not line.startswith(("@@ -0,0 ", "@@ -1,", "@@ -1 ")):
            tone = _TONES.get(line[:1], "")
            mark = line[:1] if line[:1] in "+- " else ""
            text = Text(line[len(mark) :], tone)
            first = at - (mark == "+")
            above, old, new, below = (one[:1] for one in lines[first - 1 : first + 3])
            if (old, new) == ("-", "+") and above != "-" and below != "+":
                text.stylize(f"{STRONG} underline", *_differing(text.plain, lines[2 * first + 1 - at][1:]))
            yield Paragraph(text, Text(mark, tone), indent)


def _differing(line: str, other: str) -> tuple[int, int]:
    """Where the part of a line that the other lacks starts and ends."""
    start = _shared(line, other)
    return start, len(line) - _shared(line[start:][::-1], other[start:][::-1])


def _shared(one: str, other: str) -> int:
    return next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))
