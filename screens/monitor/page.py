"""The monitor's one screen."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from shiftwright.screens.findings.situation import Situation
from shiftwright.screens.findings.timeline import Change
from shiftwright.screens.monitor.board import Board
from shiftwright.screens.monitor.runs import Runs
from shiftwright.screens.page import Page
from shiftwright.screens.panes import findings, pane_kinds, pods
from shiftwright.screens.panes.kind import PaneKind
from shiftwright.screens.shell import OpenRun
from shiftwright.screens.widgets.footer import Footer

_HEIGHT_FOR_A_FOOTER = 12


class Monitor(Page):
    ABOUT = (
        "The monitor only reads. A pane's title says when its source last answered, and stale once that is lost; "
        "it comes back by itself. Unhealthy rows come first. A pane may show only those, or only its title, until "
        "you go to it. The timeline has the errors that came and went."
    )
    AUTO_FOCUS = "Table"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "app.focus_next", "next pane"),
        *(
            Binding(pane.key, f"turn_to('{name}')", f"go to the {pane.label}", show=False)
            for name, pane in pane_kinds().items()
        ),
        Binding("z", "zoom", "zoom", tooltip="give the pane the whole screen, and back"),
        Binding("r", "follow", "follow the run"),
    ]

    def __init__(self, chosen: Sequence[str], *, rings: bool) -> None:
        """Show the `chosen` panes, or with none, the default ones that have a source."""
        super().__init__()
        self._chosen, self._rings = chosen, rings
        self._runs = Runs()
        self._rung = -1  # for which entry of the timeline

    def body(self) -> ComposeResult:
        panes = {kind.name: kind.make(self.shell.namespace) for kind in self._shown()}
        self.shell.is_wall = not self._chosen and findings.PANE.name in panes
        self._board = Board(panes, is_wall=self.shell.is_wall)
        yield self._runs
        yield self._board

    def on_resize(self) -> None:
        self.query_one(Footer).display = self.size.height >= _HEIGHT_FOR_A_FOOTER

    def on_mount(self) -> None:
        if self._rings:
            self.watch(self.shell, "situation", self._ring, init=False)

    def _ring(self, now: Situation) -> None:
        newest = max((entry.number for entry in now.timeline if entry.change is Change.BROKE), default=-1)
        if newest > self._rung:
            self._rung = newest
            self.app.bell()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "turn_to":
            return parameters[0] in self._board.panes
        several = len(self._board.panes) > 1
        possible = {"back": self._board.is_zoomed, "zoom": several, "follow": bool(self._runs.local)}
        return possible.get(action, True)

    def action_turn_to(self, name: str) -> None:
        self._board.turn_to(name)

    def action_zoom(self) -> None:
        self._board.is_zoomed = not self._board.is_zoomed
        self._board.rearrange()
        self.refresh_bindings()

    def action_back(self) -> None:
        self.action_zoom()

    def action_follow(self) -> None:
        self.post_message(OpenRun(self._runs.local[-1].run))

    def _shown(self) -> list[PaneKind]:
        kinds = pane_kinds().values()
        if self._chosen:
            return [kind for kind in kinds if kind.name in self._chosen or (kind is findings.PANE and self._rings)]
        # With nothing configured, the pod pane says so, and what to do.
        return [kind for kind in kinds if kind.is_in_monitor(self.shell.session)] or [pods.PANE]
