"""The one way in which text gets to a screen, and the few tones it can have.

Only the terminal's own sixteen colours are used. The light theme swaps them for darker ones.
"""

from rich.text import Text

from shiftwright.model.redaction import redact_text
from shiftwright.text import printable

GOOD, WARN, BAD, UNSURE, ACCENT, QUIET, STRONG = "green", "yellow", "red", "magenta", "cyan", "dim", "bold"

# The marks, each of which has a stand-in for `--ascii` in tui/terminal.py.
POINTER, LEADS_TO, ABOVE, BELOW, BETWEEN = "▸", "→", "↑", "↓", "·"
UNFOLDED = "▾"


def plain(text: str, tone: str = "") -> Text:
    """Outside text as text: never markup, never a control character, and with no secret that can be recognised."""
    return Text(printable(redact_text(text)).expandtabs(4), tone)


def one_line(text: str, tone: str = "") -> Text:
    return plain(text.replace("\n", " "), tone)
