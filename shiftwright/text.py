"""Text for people: safe in a terminal, and short."""

import re
import shlex
from collections.abc import Iterable

# C0 without tab and line feed, DEL, C1, line separators, the bidirectional controls, and lone surrogates.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Outside text with every control character spelt out, so that it cannot move, recolour or reorder anything."""
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text.replace("\r\n", "\n"))


def quote(value: object) -> str:
    """A value as one word of a command to paste. Before a leading dash goes a space, so that it is no option."""
    text = str(value)
    return shlex.quote(f" {text}" if text.startswith("-") else text)


def last_word(value: str) -> str:
    """The same at the end of a command, for a name that may rightly start with a dash, as a CSR's may."""
    return f"-- {shlex.quote(value)}" if value.startswith("-") else quote(value)


def count(number: int, noun: str, plural: str | None = None) -> str:
    """`1 node`, `3 nodes`."""
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def some(names: Iterable[str], most: int = 6) -> str:
    """`a, b, c and 4 more`."""
    listed = list(names)
    if len(listed) <= most:
        return ", ".join(listed)
    return f"{', '.join(listed[: most - 1])} and {len(listed) - most + 1} more"


def span(seconds: float) -> str:
    """A duration in its largest unit: `45s`, `12m`, `5h`, `20d`."""
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= 2 * size:
            return f"{int(seconds // size)}{unit}"
    return f"{max(0, int(seconds))}s"


def size(length: int) -> str:
    """A number of bytes in its largest unit: `512 B`, `1.5 MiB`."""
    for unit, each in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)):
        if length >= each:
            return f"{length / each:.1f} {unit}"
    return f"{length} B"
