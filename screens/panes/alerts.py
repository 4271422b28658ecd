"""The alert pane. Its widget is in screens/objects."""

from typing import TYPE_CHECKING, Any

from shiftwright.model.address import Access
from shiftwright.model.resources import CLUSTER_OPERATORS
from shiftwright.screens.panes.kind import PaneKind

if TYPE_CHECKING:
    from shiftwright.cluster.session import Session
    from shiftwright.screens.widgets.pane import Pane


class _Alerts(PaneKind):
    @property
    def optional_resource(self) -> str:
        """Only OpenShift 4 has the Route from which alerts are read."""
        return CLUSTER_OPERATORS

    @property
    def permissions(self) -> tuple[Access, ...]:
        """None of its own: it shares its reads with the rule on alerts."""
        return ()

    def is_on_home(self, session: "Session", *, saved: bool) -> bool:
        return saved or session.target is not None

    def is_in_monitor(self, session: "Session") -> bool:
        return False

    def make(self, namespace: str | None) -> "Pane[Any]":
        from shiftwright.screens.objects.alert_pane import AlertPane

        return AlertPane(namespace)


PANE = _Alerts("alerts", "A")
