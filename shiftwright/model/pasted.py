"""Naming what copying through a web page, a chat, a mail or Git left in a file that no longer parses."""

import re
from typing import NamedTuple

_TRACES = (
    (r"^```|^\{(code|noformat)\b", "is a Markdown fence or a ticket's markup", "Remove the fences around the text."),
    (r"(?i)^<(!doctype|html)", "begins a web page", "Download the raw file, and not the page that shows it."),
    (r"^(<{7}|={7}|>{7})", "marks a merge conflict", "Resolve the conflict in Git."),
    (r"^> ", "is quoted as in a mail", "Remove the > from each line."),
    (r"^(\[.{1,80}\]|\S{0,80})\$ ", "is a shell's prompt", "Remove it."),
    (r"^[ -]*\xa0|:\xa0", "has a no-break space", "Type a plain blank in its place."),
    (r"[\0-\x08\x0e-\x1f\u200b\ufeff]", "has an invisible character", "Type the line again."),
    (r"(^ *|[:,\[{] ?)[\u201c\u2018]", "has curly quotes", "Type straight ones in their place."),
)


class Trace(NamedTuple):
    line: int
    what: str  # to follow "This line"
    fix: str


def trace_of_pasting(text: str, failed_at: int) -> Trace | None:
    """The first on the first line, on the line where the parser failed, or on the one before that."""
    lines = text.split("\n", failed_at)[:failed_at]
    found = (
        Trace(number, what, fix)
        for number, line in enumerate(lines, 1)
        if number == 1 or number >= failed_at - 1
        for pattern, what, fix in _TRACES
        if re.search(pattern, line)
    )
    return next(found, None)
