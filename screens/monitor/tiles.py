"""Operators and pools as tiles. The healthy ones of each kind share one."""

from collections.abc import Iterator
from typing import NamedTuple

from rich.text import Text
from textual import getters
from textual.strip import Strip
from textual.widget import Widget

from shiftwright.model.finding import Severity
from shiftwright.screens.shell import Shell
from shiftwright.screens.widgets.plain import BAD, GOOD, QUIET, STRONG, UNSURE, WARN, one_line
from shiftwright.screens.widgets.prose import strip_of
from shiftwright.text import count

_NOUNS = {"operators": "operator", "pools": "pool"}
_TONES = {Severity.ERROR: BAD, Severity.UNKNOWN: UNSURE, Severity.WARNING: WARN, Severity.INFO: WARN, None: GOOD}
_LONGEST_NAME = 40


class Tile(NamedTuple):
    name: str
    state: str
    severity: Severity | None

    @property
    def rank(self) -> int:
        return [*Severity, None].index(self.severity)


class Tiles(Widget):
    shell = getters.app(Shell)

    def __init__(self) -> None:
        super().__init__(classes="frame")
        self.display = False
        self._tiles: list[Tile] = []
        self._is_stale = False

    def on_mount(self) -> None:
        self.watch(self.shell, "situation", self._update)

    def lines_wanted(self, width: int) -> int:
        """With the title; none where the cluster has neither operators nor pools."""
        return len(self._rows(self._tiles, width)) * self._row_height + 1 - self._is_large if self._tiles else 0

    def render_line(self, y: int) -> Strip:
        tiles, (width, height) = self._tiles, self.size
        for shown in range(len(self._tiles) - 1, 0, -1):
            if len(self._rows(tiles, width)) <= max(1, (height + self._is_large) // self._row_height):
                break
            tiles = [*self._tiles[:shown], Tile(f"{len(self._tiles) - shown} more", "", self._tiles[shown].severity)]
        rows, (row, line) = self._rows(tiles, width), divmod(y, self._row_height)
        cells = [self._lines(tile) for tile in rows[row]] if row < len(rows) else []
        return strip_of(Text(" ").join(cell[line] for cell in cells if line < len(cell)), self)

    @property
    def _is_large(self) -> bool:
        return self.screen.has_class("-tall")

    @property
    def _row_height(self) -> int:
        return 3 if self._is_large else 1

    def _rows(self, tiles: list[Tile], width: int) -> list[list[Tile]]:
        rows: list[list[Tile]] = []
        used = width
        for tile in tiles:
            if used + (cells := self._lines(tile)[0].cell_len) > width:
                rows.append([])
                used = 0
            rows[-1].append(tile)
            used += cells + 1
        return rows

    def _lines(self, tile: Tile) -> list[Text]:
        tone = _TONES[tile.severity]
        tone, name = f"reverse {QUIET if self._is_stale else tone}", one_line(tile.name).plain[:_LONGEST_NAME]
        if not self._is_large:
            return [Text.assemble((f" {name} ", f"{STRONG} {tone}"), (f"{tile.state} " if tile.state else "", tone))]
        width = max(len(name), len(tile.state)) + 4
        return [Text(name.center(width), f"{STRONG} {tone}"), Text(tile.state.center(width), tone)]

    def _update(self) -> None:
        now = self.shell.situation
        is_stale = bool(now and (now.is_api_lost or now.health.failure))
        tiles = sorted(self._current(), key=lambda tile: tile.rank)
        if is_stale:
            tiles = self._tiles
        if (tiles, is_stale) != (self._tiles, self._is_stale):
            self._tiles, self._is_stale = tiles, is_stale
            self.border_title = Text.assemble(("operators and pools", STRONG), (" · stale" * is_stale, UNSURE))
            self.refresh()

    def _current(self) -> Iterator[Tile]:
        seen = self.shell.situation and self.shell.situation.seen
        for plural, members in seen.members.items() if seen else ():
            if plural not in _NOUNS:
                continue
            if members is None:
                yield Tile(plural, "unknown", Severity.UNKNOWN)
                continue
            for one in members:
                if one.severity:
                    name = f"pool {one.name}" if plural == "pools" else one.name
                    yield Tile(name, f"{one.state} {one.progress}".strip(), one.severity)
            if healthy := [one for one in members if not one.severity]:
                yield Tile(count(len(healthy), _NOUNS[plural]), healthy[0].state, None)
