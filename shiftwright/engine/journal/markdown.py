"""Outside text in Markdown, such that it can neither format, link nor mention anyone, on lines that fit a ticket."""

import re
import textwrap
from collections.abc import Sequence

from shiftwright.text import printable

WIDTH = 200
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~!#@]|(?<=:)/(?=/)")


def text(words: str, most: int = 150) -> str:
    """On one line of at most that many characters."""
    plain = " ".join(printable(words).split())
    kept = plain[:most]
    while len(_escaped(kept)) > most - (3 if kept != plain else 0):
        kept = kept[:-1]
    return _escaped(kept) + ("..." if kept != plain else "")


def paragraph(words: str, indent: str = "", first: str | None = None) -> str:
    """All of the text, on as many lines as it takes. `first` starts the first line, and is Markdown."""
    first = indent if first is None else first
    plain, room = " ".join(printable(words).split()), WIDTH - max(len(first), len(indent)) - 1
    lines = _wrapped(plain, room * 4 // 5)
    if any(len(line) > room for line in lines):
        lines = _wrapped(plain, room // 2)
    return first + f"\n{indent}".join(lines)


def item(words: str, label: str = "", indent: str = "") -> str:
    return paragraph(words, f"{indent}  ", f"{indent}- **{label}:** " if label else f"{indent}- ")


def at_most(items: Sequence[str], most: int, where: str = "") -> list[str]:
    """The list items, or the first of them and a count of the rest."""
    if len(items) <= most:
        return list(items)
    indent = items[0].partition("-")[0]
    return [*items[: most - 1], f"{indent}- and {len(items) - most + 1} more {where}".rstrip()]


def code(content: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", content))])
    return f"{fence}{language}\n{printable(content)}\n{fence}"


def _escaped(plain: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", plain)


def _wrapped(plain: str, width: int) -> list[str]:
    lines = map(_escaped, textwrap.wrap(plain, width, break_on_hyphens=False))
    return [re.sub(r"^(\d*)((?<=\d)[.)](?= |$)|(?<!\d)[-+=])", r"\1\\\2", line) for line in lines]
