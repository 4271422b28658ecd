"""A unified diff as paragraphs."""

from collections.abc import Iterator
from itertools import pairwise

from rich.text import Text

from shiftwright.screens.widgets.plain import BAD, GOOD, QUIET, plain
from shiftwright.screens.widgets.prose import Paragraph

_TONES = {"+": GOOD, "-": BAD, "@": QUIET}


def diff_lines(diff: str, indent: int) -> Iterator[Paragraph]:
    """Colour a diff. A name that both sides share is given once, and a hunk at the top has no header."""
    is_header = False
    for line, following in pairwise([*plain(diff).plain.splitlines(), ""]):
        if line.startswith("--- ") and following == f"+++ {line[4:]}":
            is_header = True
        elif is_header:
            is_header = False
            yield Paragraph(Text(line[4:], f"{QUIET} underline"), indent=indent)
        elif not line.startswith(("@@ -0,0 ", "@@ -1,", "@@ -1 ")):
            tone = _TONES.get(line[:1], "")
            mark = line[:1] if line[:1] in "+- " else ""
            yield Paragraph(Text(line[len(mark) :], tone), Text(mark, tone), indent)
