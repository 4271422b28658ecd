"""The panes of the monitor, each in its place."""

from collections.abc import Mapping
from typing import Any

from textual.widget import Widget

from shiftwright.screens.findings.pane import FindingsPane
from shiftwright.screens.monitor.arrangement import LEAST, TITLE_ONLY, Place, arrange, spaced, with_all_rows
from shiftwright.screens.monitor.tiles import Tiles
from shiftwright.screens.monitor.timeline_pane import TimelinePane
from shiftwright.screens.widgets.pane import Pane

_ONLY_GROW = ("pods", "events")  # were their height to follow their rows, the others would keep moving
_NOTICE_LINES = 4
_HEIGHT_FOR_AN_EMPTY_TIMELINE = 12
_MOST_UNASKED = 8  # rows of events or of the timeline on a wall, unless there is room to spare


class Board(Widget):
    def __init__(self, panes: Mapping[str, Pane[Any]], *, is_wall: bool) -> None:
        """A wall has tiles and the timeline after its first pane, and folds healthy rows into their titles."""
        self.in_focus = first = next(iter(panes))
        extra: dict[str, Tiles | Pane[Any]] = {"tiles": Tiles(), "timeline": TimelinePane()} if is_wall else {}
        self.parts = {first: panes[first], **extra, **panes}
        super().__init__(*self.parts.values())
        self.panes, self._is_wall = panes, is_wall
        self.is_zoomed = False
        self._places: dict[str, Place] = {}
        self._wanted: dict[str, float] = {}

    def on_mount(self) -> None:
        for pane in self.panes.values():
            pane.show_age()
        self.watch(self.app, "situation", self._rearrange_soon, init=False)

    def _rearrange_soon(self) -> None:
        """After the parts have taken in the new situation."""
        self.call_later(self.on_table_changed)

    def turn_to(self, name: str) -> None:
        self.in_focus = name
        self.screen.set_focus(self.panes[name].table, scroll_visible=False)
        self.rearrange()

    def on_descendant_focus(self) -> None:
        self.in_focus = next((name for name, pane in self.parts.items() if pane.has_focus_within), self.in_focus)
        self.rearrange()

    def on_descendant_blur(self) -> None:
        self.call_after_refresh(self.on_table_changed)  # a filter's line has gone

    def on_resize(self) -> None:
        self.rearrange()

    def on_table_changed(self) -> None:
        if self._wanted_heights() != self._wanted:
            self.rearrange()

    def rearrange(self) -> None:
        self._wanted = self._wanted_heights()
        places = arrange(self._wanted, self.in_focus, *self.size, zoomed=self.is_zoomed)
        if self._is_wall and not self.is_zoomed:
            wanted = with_all_rows(places, self._wanted, self._for_all_rows())
            places = spaced(arrange(wanted, self.in_focus, *self.size, zoomed=False), wanted)
        for name, part in self.parts.items():
            part.display = name in places
        for name, place in places.items():
            if place != self._places.get(name):
                styles = self.parts[name].styles
                styles.offset, styles.width, styles.height = (place.x, place.y), place.width, place.height
        self._places = places

    def _for_all_rows(self) -> dict[str, int]:
        """The height at which a pane that shows only its unhealthy rows would show the others too."""
        return {
            name: 2 + len(pane.table.rows)
            for name, pane in self.panes.items()
            if pane.table.unhealthy and not isinstance(pane, FindingsPane)
        }

    def _wanted_heights(self) -> dict[str, float]:
        least = {name: self._wanted.get(name, 0) for name in _ONLY_GROW if name == self.in_focus or not self._is_wall}
        wanted = {name: self._lines_of(name, part) for name, part in self.parts.items()}
        return {name: max(lines, least.get(name, 0)) for name, lines in wanted.items() if lines}

    def _lines_of(self, name: str, part: Tiles | Pane[Any]) -> int:
        """The height that a part could fill: title, headings, rows, and a line for the filter or a gap."""
        width, height = self.size
        if isinstance(part, Tiles):
            return part.lines_wanted(self._places[name].width if name in self._places else width)
        table, notice = part.table, _NOTICE_LINES if part.health.failure and name != "timeline" else 0
        if isinstance(part, FindingsPane):
            return max(LEAST, min(height, 1 + part.is_filtering + part.table.lines_wanted(width) + notice))
        rows = len(table.rows)
        if self._is_wall and name != self.in_focus:
            rows = len(table.unhealthy) if table.listing.is_unhealthy else min(rows, _MOST_UNASKED)
            if not rows and not notice:
                return 0 if name == "timeline" and height < _HEIGHT_FOR_AN_EMPTY_TIMELINE else TITLE_ONLY
        headings = any(column.title for column in table.listing.columns)
        return max(LEAST, min(height, 1 + (not self._is_wall or name == self.in_focus) + headings + rows + notice))
