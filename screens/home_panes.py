"""The stack of panes beside the workflows on the home screen."""

import asyncio
from typing import Any

from textual import getters
from textual.containers import Container

from shiftwright.screens.panes import findings, pane_kinds, pods, units
from shiftwright.screens.panes.kind import PaneKind
from shiftwright.screens.shell import Shell
from shiftwright.screens.widgets.findings import render_finding
from shiftwright.screens.widgets.pane import Pane
from shiftwright.screens.widgets.plain import one_line
from shiftwright.screens.widgets.prose import Prose


class PaneStack(Container):
    """The findings, and under them the chosen pane. On a tall screen, hosts that SSH may reach stay in sight too."""

    shell = getters.app(Shell)

    def __init__(self) -> None:
        super().__init__(id="stack")
        self.served: set[str] = set()
        self._made: dict[PaneKind, Pane[Any]] = {}
        self._chosen: PaneKind | None = None
        self._marked = Prose(focusable=False, id="marked", classes="frame")

    @property
    def offered(self) -> dict[str, PaneKind]:
        return {
            name: kind
            for name, kind in pane_kinds().items()
            if kind.is_on_home(self.shell.session, saved=self.shell.saved is not None)
            and kind.optional_resource in (None, *self.served)
        }

    def on_mount(self) -> None:
        self._chosen = self.offered.get(pods.PANE.name) or self.offered.get(units.PANE.name)
        self.mount(self._marked)
        self._arrange()
        self.watch(self.shell, "namespace", self._remake, init=False)

    def on_resize(self) -> None:
        self._arrange()

    async def turn_to(self, name: str | None = None) -> Pane[Any]:
        """Focus a pane; by default the chosen one."""
        pane = self.offered[name] if name else self._chosen or findings.PANE
        if pane is not findings.PANE and not (pane is units.PANE and self._keeps_units):
            self._chosen = pane
        self._arrange()
        widget = self._made[pane]
        while not widget.is_mounted:
            await asyncio.sleep(0.01)
        self.screen.set_focus(widget.table)
        return widget

    def on_table_changed(self) -> None:
        """Show the marked finding in full beneath the table, as a row holds only its start."""
        pane = self._made.get(findings.PANE)
        line = pane.table.current if pane and pane.has_focus_within else None
        self.set_class(line is not None, "-on-finding")
        if line:
            self._marked.border_title = one_line(line.finding.id)
            self._marked.show(render_finding(line.finding))

    def on_descendant_focus(self) -> None:
        self.on_table_changed()

    def on_descendant_blur(self) -> None:
        self.on_table_changed()

    @property
    def _keeps_units(self) -> bool:
        options = self.shell.session.options
        return self.screen.has_class("-tall") and bool(options.inventory or options.ssh_nodes)

    def _arrange(self) -> None:
        wanted = {findings.PANE, self._chosen, units.PANE if self._keeps_units else None}
        for pane in sorted(self.offered.values(), key=lambda pane: pane is not findings.PANE):
            if pane in wanted and pane not in self._made:
                self._made[pane] = made = pane.make(self.shell.namespace)
                above = (
                    self._marked
                    if pane is findings.PANE
                    else self._made.get(units.PANE)
                    if pane is not units.PANE
                    else None
                )
                self.mount(made, before=above)
        for pane, widget in self._made.items():
            widget.display = pane in wanted

    async def _remake(self) -> None:
        old, self._made = self._made, {}
        had_focus = self.has_focus_within
        self._arrange()
        if had_focus:
            await self.turn_to()
        await self.remove_children(list(old.values()))
