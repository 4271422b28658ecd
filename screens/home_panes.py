"""The panes that the home screen can show beside the workflows."""

from collections.abc import Callable
from dataclasses import dataclass

from textual.widget import Widget

from shiftwright.cluster.session import Session
from shiftwright.diagnosis.address import Address
from shiftwright.screens.objects.panes import pane_of


@dataclass(frozen=True)
class HomePane:
    key: str  # not one of b, g, h, j, k, q
    name: str
    make: Callable[[], Widget | None]  # called when it is first shown; the widget then stays
    is_offered: Callable[[Session], bool] = lambda session: session.target is not None
    needs_api: str | None = None  # offered only once the cluster is seen to serve this resource


_MACHINES = "machines.machine.openshift.io"

# The first that is offered is shown at start.
HOME_PANES = (
    HomePane("p", "pods", lambda: pane_of(Address("pods"))),
    HomePane("n", "nodes", lambda: pane_of(Address("nodes"))),
    HomePane("m", "Machines", lambda: pane_of(Address(_MACHINES)), needs_api=_MACHINES),
    HomePane("e", "events", lambda: pane_of(Address("events"))),
)
