"""The unit pane. Its widget is in screens/units."""

from typing import TYPE_CHECKING, Any

from shiftwright.model.address import Access, Address
from shiftwright.screens.panes.kind import PaneKind, to_watch

if TYPE_CHECKING:
    from shiftwright.cluster.session import Session
    from shiftwright.screens.widgets.pane import Pane


class _Units(PaneKind):
    @property
    def permissions(self) -> tuple[Access, ...]:
        """The Nodes, and OpenShift 3's leader records. Not `nodes/proxy`, which would also let one run commands."""
        from shiftwright.diagnosis.units.leader import LEADER_RECORDS

        return *to_watch(Address("nodes")), *(Access("get", record) for record in LEADER_RECORDS)

    def is_on_home(self, session: "Session", *, saved: bool) -> bool:
        return bool(session.target or session.inventory)

    def is_in_monitor(self, session: "Session") -> bool:
        return bool(session.inventory or session.options.ssh_nodes)

    def make(self, namespace: str | None) -> "Pane[Any]":
        from shiftwright.screens.units.pane import UnitPane

        return UnitPane()


PANE = _Units("units", "u")
