"""The one way in which text gets to a screen, and the few tones it can have.

The tones name the terminal's own colours. tui/palette.py swaps them for the light theme and the marked row.
"""

from rich.text import Text

from shiftwright.model.redaction import redact_text
from shiftwright.text import printable

# The plain red and magenta of xterm, PuTTY and the Linux console are too dark to read on black.
GOOD, WARN, BAD, UNSURE, ACCENT = "green", "yellow", "bright_red", "bright_magenta", "cyan"
QUIET, STRONG = "dim", "bold"
MARKED = "on bright_black"  # behind the row that the cursor is on; add it to the tones of its text

# The marks, each of which has a stand-in for `--ascii` in tui/terminal.py.
POINTER, LEADS_TO, ABOVE, BELOW, BETWEEN = "▸", "→", "↑", "↓", "·"
UNFOLDED = "▾"


def plain(text: str, tone: str = "") -> Text:
    """Outside text as text: never markup, never a control character, and with no secret that can be recognised."""
    return Text(printable(redact_text(text)).expandtabs(4), tone)


def one_line(text: str, tone: str = "") -> Text:
    return plain(text.replace("\n", " "), tone)
