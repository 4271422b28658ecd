"""What a table shows of a kind of row, and how its columns share a width. Nothing here needs a terminal."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

Row = TypeVar("Row")

GUTTER = 2


@dataclass(frozen=True)
class Column(Generic[Row]):
    title: str
    text: Callable[[Row], str]
    tone: Callable[[Row], str] | str = ""
    least: int | None = None  # the width to which it may be cut; None for never
    spare: int = 0  # where the width is short, columns go from the highest number down; 0 always stays
    right: bool = False
    keep_end: bool = False  # cut out the middle, for names that differ only in how they end
    cut_start: bool = False  # for the names of a cluster's nodes, which all start alike
    value: Callable[[Row], float] | None = None  # what it sorts by, where its text does not tell
    rest: bool = False  # gets `least`, and beyond that only what the others leave
    if_any: bool = False  # left out until one of its cells has a text


@dataclass(frozen=True)
class Listing(Generic[Row]):
    noun: str  # of one row, as in `1234 pods`
    columns: Sequence[Column[Row]]
    order: Callable[[Row], Any]
    words: Callable[[Row], str] | None = None  # what a filter searches, where that is cheaper than every cell
    is_unhealthy: Callable[[Row], bool] | None = None
    group: Callable[[Row], Any] = lambda _: 0  # the order that stays when the rows are sorted by a column
    when_empty: str = ""  # where "No pods." would say too much
    plural: str | None = None  # where an s does not make it

    def searched(self, row: Row) -> str:
        return (self.words(row) if self.words else " ".join(column.text(row) for column in self.columns)).lower()


def share(columns: Sequence[Column[Any]], wanted: Sequence[int], total: int) -> list[int]:
    """The width of each column; 0 for one that is left out.

    Spare columns go before anything is cut, except those of rank 1, which go only if cutting is not enough.
    """
    widths = [min(w, c.least or w) if c.rest else w for c, w in zip(columns, wanted, strict=True)]

    def excess(of: Sequence[int]) -> int:
        return sum(width + GUTTER for width in of if width) - GUTTER - total

    def narrowest() -> list[int]:
        return [min(width, column.least or width) for column, width in zip(columns, widths, strict=True)]

    for number in sorted(range(len(columns)), key=lambda number: -columns[number].spare):
        if (spare := columns[number].spare) and excess(widths if spare > 1 else narrowest()) > 0:
            widths[number] = 0
    least = narrowest()
    for _ in range(excess(widths)):
        slack = [width - floor for width, floor in zip(widths, least, strict=True)]
        widest = slack if any(slack) else widths
        widths[widest.index(max(widest))] -= 1
    for number, column in enumerate(columns):
        if column.rest and widths[number]:
            widths[number] = min(wanted[number], widths[number] - excess(widths))
    return widths
