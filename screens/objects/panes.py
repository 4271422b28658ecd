"""The panes of pods, nodes, Machines and events. Enter opens the row."""

from typing import Any

from shiftwright.cluster.slim.rows import EVENTS, MACHINES, NODES, PODS
from shiftwright.model.address import Address
from shiftwright.screens.objects import listings
from shiftwright.screens.objects.details import Details
from shiftwright.screens.objects.event_pane import EventPane
from shiftwright.screens.objects.watch_pane import WatchPane
from shiftwright.screens.widgets.table import Table

_KINDS: dict[str, Any] = {
    PODS.resource: (PODS, listings.POD_LIST),
    NODES.resource: (NODES, listings.NODE_LIST),
    MACHINES.resource: (MACHINES, listings.MACHINE_LIST),
}


class ObjectPane(WatchPane[Any]):
    def on_table_chosen(self, chosen: Table.Chosen) -> None:
        chosen.stop()
        namespace, name = chosen.key
        self.app.push_screen(Details(Address(self.address.resource, namespace or None, name)))


def pane_of(address: Address) -> WatchPane[Any] | None:
    """None for a resource that has no pane."""
    scope = f"only namespace {address.namespace}" if address.namespace else ""
    if address.resource == EVENTS.resource:
        return EventPane(address, EVENTS, listings.EVENT_LIST, scope)
    if address.resource not in _KINDS:
        return None
    shape, listing = _KINDS[address.resource]
    if address.labels or address.fields or address.name:
        scope = f"in {address.namespace}" if address.namespace else address.name or address.labels or "selected"
        listing = listings.PLACED_POD_LIST if shape is PODS and address.namespace else listing
    return ObjectPane(address, shape, listing, scope)
