"""The findings pane. Its widget is in screens/findings."""

from typing import TYPE_CHECKING, Any

from shiftwright.model.address import Access
from shiftwright.screens.panes.kind import PaneKind

if TYPE_CHECKING:
    from shiftwright.cluster.session import Session
    from shiftwright.screens.widgets.pane import Pane


class _Findings(PaneKind):
    @property
    def permissions(self) -> tuple[Access, ...]:
        """None of its own: the rules say what they read."""
        return ()

    def is_on_home(self, session: "Session", *, saved: bool) -> bool:
        return saved or self.is_in_monitor(session)

    def is_in_monitor(self, session: "Session") -> bool:
        return bool(session.target or session.inventory)

    def make(self, namespace: str | None) -> "Pane[Any]":
        from shiftwright.screens.findings.pane import FindingsPane

        return FindingsPane(namespace)


PANE = _Findings("findings", "f")
