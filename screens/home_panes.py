"""The panes that the home screen can show beside the workflows."""

from collections.abc import Callable
from dataclasses import dataclass

from textual.widget import Widget

from shiftwright.cluster.session import Session
from shiftwright.diagnosis.address import Address
from shiftwright.screens.objects.panes import pane_of
from shiftwright.screens.units.pane import UnitPane


@dataclass(frozen=True)
class HomePane:
    key: str  # not one of b, c, d, g, h, j, k, q, r, s, t
    name: str
    make: Callable[[str | None], Widget | None]  # given the namespace; the widget stays until that changes
    is_offered: Callable[[Session], bool] = lambda session: session.target is not None
    needs_api: str | None = None  # offered only once the cluster is seen to serve this resource
    pinned: bool = False  # always in sight, above whichever other pane is


_MACHINES = "machines.machine.openshift.io"

# The first that is offered and not pinned is shown at start.
HOME_PANES = (
    HomePane("p", "pods", lambda namespace: pane_of(Address("pods", namespace))),
    HomePane("n", "nodes", lambda _: pane_of(Address("nodes"))),
    HomePane("m", "Machines", lambda _: pane_of(Address(_MACHINES)), needs_api=_MACHINES),
    HomePane("e", "events", lambda namespace: pane_of(Address("events", namespace))),
    HomePane("u", "units", lambda _: UnitPane(), lambda session: bool(session.inventory or session.target)),
)
