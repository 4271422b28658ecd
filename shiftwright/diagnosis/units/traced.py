"""Text in which every character remembers where in which file it was written."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Letter(NamedTuple):
    char: str
    path: str | None = None  # None when only systemd told of it
    at: int = 0


Letters = tuple[Letter, ...]


def traced(text: str, path: str | None = None) -> Letters:
    return tuple(Letter(char, path, at) for at, char in enumerate(text))


def spelt(letters: Sequence[Letter]) -> str:
    return "".join(letter.char for letter in letters)


@dataclass(frozen=True)
class Word:
    letters: Letters  # as the program gets it
    written: Letters  # with its quotes, and any variable in it unexpanded
    variable: str | None = None  # whose value it is a word of

    @property
    def text(self) -> str:
        return spelt(self.letters)


def words_of(text: Sequence[Letter], variable: str | None = None) -> Iterator[Word]:
    """Split at blanks outside quotes, as systemd splits a command line and the value of a $VARIABLE."""
    letters: list[Letter] = []
    written: list[Letter] = []
    quote, escaped = "", False
    for letter in (*text, None):
        if letter is None or (letter.char.isspace() and not quote and not escaped):
            if written:
                yield Word(tuple(letters), tuple(written), variable)
            letters, written = [], []
            continue
        written.append(letter)
        if escaped:
            letters.append(letter)
            escaped = False
        elif letter.char == "\\":
            escaped = True
        elif letter.char in (quote or "'\""):
            quote = "" if quote else letter.char
        else:
            letters.append(letter)
