"""Where each pane goes, from a small split to a wall screen. Nothing here needs a terminal."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

TITLE_ONLY, LEAST = 1, 3  # lines: a title; a title, the headings and one row
# Neighbours that stand side by side, from this width on.
_PAIRS = {("tiles", "timeline"): 150, ("nodes", "units"): 150, ("pods", "events"): 200}
_WEIGHTS = {"findings": 4, "tiles": 4, "pods": 3}  # the others have 2, and the focus doubles it
_GUTTER = 2


class Place(NamedTuple):
    x: int
    y: int
    width: int
    height: int


def arrange(wanted: Mapping[str, float], focus: str, width: int, height: int, *, zoomed: bool) -> dict[str, Place]:
    """Place the panes. `wanted` has the lines that each pane could fill, from the top down.

    A pane that cannot have a row keeps its title, and so its total and its age. The one in focus is served first.
    """
    bands = _bands(list(wanted), 0 if zoomed else width)
    in_focus = next(number for number, band in enumerate(bands) if focus in band)
    wanted_heights = [max(wanted[name] for name in band) for band in bands]
    weights = [max(_WEIGHTS.get(name, 2) for name in band) * (2 if focus in band else 1) for band in bands]
    heights = _share(height, wanted_heights, weights, in_focus, zoomed)
    places, y = {}, 0
    for band, lines in zip(bands, heights, strict=True):
        each = (width + _GUTTER) // len(band)
        for number, name in enumerate(band):
            is_last = name == band[-1]
            places[name] = Place(number * each, y, width - number * each if is_last else each - _GUTTER, lines)
        y += lines
    return places


def with_all_rows(
    places: Mapping[str, Place], wanted: Mapping[str, float], whole: Mapping[str, int]
) -> dict[str, float]:
    """`wanted`, with the `whole` height for each pane that the last band's empty lines are enough for."""
    bottom, more = max((place.y for place in places.values()), default=0), dict(wanted)
    spare = min((place.height - wanted[name] for name, place in places.items() if place.y == bottom), default=0)
    for name, lines in whole.items():
        if 0 < (lacking := lines - wanted[name]) <= spare:
            more[name], spare = lines, spare - lacking
    return more


def spaced(places: Mapping[str, Place], wanted: Mapping[str, float]) -> dict[str, Place]:
    """The places with an empty line between the bands, if the last band can spare those lines."""
    tops = sorted({place.y for place in places.values()})
    gaps, last = len(tops) - 1, [name for name, place in places.items() if place.y == tops[-1]]
    if any(places[name].height - gaps < wanted[name] for name in last):
        return dict(places)
    return {
        name: place._replace(y=place.y + tops.index(place.y), height=place.height - gaps * (name in last))
        for name, place in places.items()
    }


def _bands(names: list[str], width: int) -> list[tuple[str, ...]]:
    pairs = [pair for pair, least in _PAIRS.items() if width >= least and set(pair) <= set(names)]
    return list(dict.fromkeys(next((pair for pair in pairs if name in pair), (name,)) for name in names))


def _share(height: int, wanted_heights: Sequence[float], weights: Sequence[int], focus: int, zoomed: bool) -> list[int]:
    heights = [0] * len(wanted_heights)
    turns = sorted(range(len(wanted_heights)), key=lambda band: band != focus)
    least = [int(min(LEAST, wanted)) for wanted in wanted_heights]
    all_fit = height >= sum(least) and not zoomed
    for band in turns[:height]:
        heights[band] = least[band] if all_fit else TITLE_ONLY
    for _ in range(height - sum(heights)):
        wanting = [band for band in turns if heights[band] < wanted_heights[band]] if all_fit else []
        rest = len(heights) - 1 if all_fit else focus
        heights[min(wanting, key=lambda band: heights[band] / weights[band], default=rest)] += 1
    return heights
