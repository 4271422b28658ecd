"""Every host with its units, live. Unhealthy hosts come first, and the others by role."""

from typing import TYPE_CHECKING, ClassVar

from textual import getters
from textual.binding import Binding, BindingType

from shiftwright.model.finding import Finding, Problem, Ref, Severity
from shiftwright.model.ids import NO_HOSTS
from shiftwright.screens.dialogs import Notice
from shiftwright.screens.shell import Shell
from shiftwright.screens.units.listing import UNIT_LIST, Line
from shiftwright.screens.units.repair import repair_of
from shiftwright.screens.widgets.findings import render_finding
from shiftwright.screens.widgets.pane import Health, Pane
from shiftwright.screens.widgets.table import Table
from shiftwright.text import count

if TYPE_CHECKING:
    from shiftwright.screens.units.source import UnitSource


class UnitPane(Pane[Line]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("x", "repair", "repair", tooltip="open repair-units for this host or unit, which can also enable it"),
        Binding("R", "try_again", "try again", tooltip="connect now, and ask again for a host key or a password"),
    ]

    shell = getters.app(Shell)

    def __init__(self) -> None:
        super().__init__(UNIT_LIST)
        self._units: UnitSource | None = None

    def on_mount(self) -> None:
        self.call_after_refresh(self.shell.work, self, self._follow, group="watch", failed=self._failed)

    def title_start(self) -> str:
        return count(len(self._units.hosts), "host") if self._units and self._units.hosts else "hosts"

    def last_contact(self) -> float | None:
        return self._units.oldest_poll if self._units else None

    def object_of(self, row: Line) -> Ref:
        return Ref("Unit", f"{row.host.name}/{row.unit}") if row.unit else Ref("Host", row.host.name)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        line = self.table.current
        if parameters == ("yaml",):
            return False
        if action == "repair":
            return line is not None and line.host.ssh and not self.shell.session.gate.read_only
        if action == "try_again":
            return line is not None and line.host.ssh and self._failure_of(line) is not None
        return super().check_action(action, parameters)

    def on_table_changed(self) -> None:
        if self.has_focus_within:
            self.refresh_bindings()

    def on_table_chosen(self, chosen: Table.Chosen) -> None:
        chosen.stop()
        line: Line = chosen.row
        if not line.unit and (failure := self._failure_of(line)):
            self.app.push_screen(Notice(line.host.name, render_finding(failure)))
        else:
            self.action_open("page")

    def action_repair(self) -> None:
        if line := self.table.current:
            self.post_message(repair_of(line))

    def action_try_again(self) -> None:
        if self._units and (line := self.table.current):
            self._units.watch.try_again(line.host.name)

    def _failure_of(self, line: Line) -> Finding | None:
        return self._units.failure_of(line.host) if self._units else None

    async def _follow(self) -> None:
        session = self.shell.session
        if session.inventory is None and session.target is None:
            fix = "Name an inventory with -i, or a cluster with --kubeconfig."
            raise Problem(Finding(NO_HOSTS, Severity.UNKNOWN, "shiftwright", "No host is known", fix=fix))
        await self.shell.load("screens.units.source")
        from shiftwright.screens.units.source import UnitSource

        self._units = UnitSource(self.shell, self.table.put, self.report)
        await self._units.run()

    def _failed(self, finding: Finding) -> None:
        self.report(Health(self.health.loaded, finding))
