"""The panes that the home screen can show beside the workflows, and the stack that holds them."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from textual import getters
from textual.containers import Container

from shiftwright.model import resources
from shiftwright.model.address import Address
from shiftwright.screens.findings.pane import FindingsPane
from shiftwright.screens.objects.panes import pane_of
from shiftwright.screens.shell import Shell
from shiftwright.screens.units.pane import UnitPane
from shiftwright.screens.widgets.findings import told
from shiftwright.screens.widgets.pane import Pane
from shiftwright.screens.widgets.plain import one_line
from shiftwright.screens.widgets.prose import Prose


def _has_objects(shell: Shell) -> bool:
    return bool(shell.session.target or shell.saved)


def _has_hosts(shell: Shell) -> bool:
    return bool(shell.session.inventory or shell.session.target)


@dataclass(frozen=True)
class HomePane:
    key: str  # not one of a, b, c, d, g, h, i, j, k, q, r, s, t, x
    name: str
    make: Callable[[str | None], Pane[Any] | None]  # given the namespace; the widget stays until that changes
    is_offered: Callable[[Shell], bool] = _has_objects
    needs_api: str | None = None  # offered only once the cluster is seen to serve this resource


_MACHINES = resources.MACHINES
_FINDINGS = HomePane("f", "findings", FindingsPane, lambda shell: _has_objects(shell) or _has_hosts(shell))
_UNITS = HomePane("u", "units", lambda _: UnitPane(), _has_hosts)

HOME_PANES = (
    _FINDINGS,
    HomePane("p", "pods", lambda namespace: pane_of(Address("pods", namespace))),
    HomePane("n", "nodes", lambda _: pane_of(Address("nodes"))),
    HomePane("m", "Machines", lambda _: pane_of(Address(_MACHINES)), needs_api=_MACHINES),
    HomePane("e", "events", lambda namespace: pane_of(Address("events", namespace))),
    _UNITS,
)


class PaneStack(Container):
    """The findings, and under them the chosen pane. On a tall screen, hosts that SSH may reach stay in sight too."""

    shell = getters.app(Shell)

    def __init__(self) -> None:
        super().__init__(id="stack")
        self.served: set[str] = set()
        self._made: dict[HomePane, Pane[Any]] = {}
        self._chosen: HomePane | None = None
        self._marked = Prose(focusable=False, id="marked", classes="frame")

    @property
    def offered(self) -> dict[str, HomePane]:
        return {p.name: p for p in HOME_PANES if p.is_offered(self.shell) and p.needs_api in (None, *self.served)}

    def on_mount(self) -> None:
        self._chosen = next((pane for pane in self.offered.values() if pane is not _FINDINGS), None)
        self.mount(self._marked)
        self._arrange()
        self.watch(self.shell, "namespace", self._remake, init=False)

    def on_resize(self) -> None:
        self._arrange()

    async def turn_to(self, name: str | None = None) -> Pane[Any]:
        """Focus a pane; by default the chosen one."""
        pane = self.offered[name] if name else self._chosen or _FINDINGS
        if pane is not _FINDINGS and not (pane is _UNITS and self._keeps_units):
            self._chosen = pane
        self._arrange()
        widget = self._made[pane]
        while not widget.is_mounted:
            await asyncio.sleep(0.01)
        self.screen.set_focus(widget.table)
        return widget

    def on_table_changed(self) -> None:
        """A row has room for only the start of a finding, so the marked one is told in full beneath."""
        findings = self._made.get(_FINDINGS)
        line = findings.table.current if findings and findings.has_focus_within else None
        self.set_class(line is not None, "-on-finding")
        if line:
            self._marked.border_title = one_line(line.finding.id)
            self._marked.show(told(line.finding))

    def on_descendant_focus(self) -> None:
        self.on_table_changed()

    def on_descendant_blur(self) -> None:
        self.on_table_changed()

    @property
    def _keeps_units(self) -> bool:
        options = self.shell.session.options
        return self.screen.has_class("-tall") and bool(options.inventory or options.ssh_nodes)

    def _arrange(self) -> None:
        wanted = {_FINDINGS, self._chosen, _UNITS if self._keeps_units else None}
        for pane in self.offered.values():
            if pane in wanted and pane not in self._made and (made := pane.make(self.shell.namespace)):
                self._made[pane] = made
                above = self._marked if pane is _FINDINGS else self._made.get(_UNITS) if pane is not _UNITS else None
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
