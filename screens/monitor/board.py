"""The panes of the monitor, each in its place."""

from collections.abc import Mapping
from typing import Any

from textual.widget import Widget

from shiftwright.screens.monitor.arrangement import Place, arrange
from shiftwright.screens.widgets.pane import Pane

_ONLY_GROW = ("pods", "events")  # were their height to follow their rows, the others would keep moving
_NOTICE_LINES = 4


class Board(Widget):
    def __init__(self, panes: Mapping[str, Pane[Any]]) -> None:
        super().__init__(*panes.values())
        self.panes = panes
        self.in_focus = next(iter(panes))
        self.is_zoomed = False
        self._places: dict[str, Place] = {}
        self._wanted: dict[str, float] = {}

    def on_mount(self) -> None:
        for pane in self.panes.values():
            pane.show_age()

    def turn_to(self, name: str) -> None:
        self.in_focus = name
        self.screen.set_focus(self.panes[name].table, scroll_visible=False)
        self.rearrange()

    def on_descendant_focus(self) -> None:
        self.in_focus = next((name for name, pane in self.panes.items() if pane.has_focus_within), self.in_focus)
        self.rearrange()

    def on_resize(self) -> None:
        self.rearrange()

    def on_table_changed(self) -> None:
        if self._wanted_heights() != self._wanted:
            self.rearrange()

    def rearrange(self) -> None:
        self._wanted = self._wanted_heights()
        places = arrange(self._wanted, self.in_focus, *self.size, zoomed=self.is_zoomed)
        for name, place in places.items():
            if place != self._places.get(name):
                styles = self.panes[name].styles
                styles.offset, styles.width, styles.height = (place.x, place.y), place.width, place.height
        self._places = places

    def _wanted_heights(self) -> dict[str, float]:
        least = {name: self._wanted.get(name, 0) for name in _ONLY_GROW}
        return {name: max(self._lines_of(pane), least.get(name, 0)) for name, pane in self.panes.items()}

    def _lines_of(self, pane: Pane[Any]) -> int:
        """The height that a pane could fill: title, headings, rows, and a line for the filter or a gap."""
        notice = _NOTICE_LINES if pane.health.failure else 0
        headings = any(column.title for column in pane.table.listing.columns)
        return min(self.size.height, 2 + headings + len(pane.table.rows) + notice)
