"""A pane of API objects, in which Enter opens the object's page."""

from typing import Any

from shiftwright.cluster.slim.shape import Row
from shiftwright.model.address import Address
from shiftwright.model.finding import Ref
from shiftwright.screens.objects.watch_pane import WatchPane
from shiftwright.screens.panes import pane_kinds
from shiftwright.screens.panes.kind import ResourcePaneKind
from shiftwright.screens.shell import OpenObject
from shiftwright.screens.widgets.pane import Pane
from shiftwright.screens.widgets.table import Table


class ObjectPane(WatchPane[Row]):
    def __init__(self, kind: ResourcePaneKind[Row], address: Address, scope: str) -> None:
        listing = kind.selection_listing if address.namespace else None
        super().__init__(address, kind.shape, listing or kind.listing, scope)
        self._kind = kind

    def object_of(self, row: Any) -> Ref:
        return Ref(self._kind.kind, row.name, getattr(row, "namespace", None))

    def on_table_chosen(self, chosen: Table.Chosen) -> None:
        chosen.stop()
        self.post_message(OpenObject(self.object_of(chosen.row)))


def pane_of(address: Address) -> Pane[Any] | None:
    """Make a pane for what a step watches. None for a resource that has no pane."""
    if address == address.collection:
        scope = f"only namespace {address.namespace}" if address.namespace else ""
    else:
        scope = f"in {address.namespace}" if address.namespace else address.name or address.labels or "selected"
    kinds = (kind for kind in pane_kinds().values() if isinstance(kind, ResourcePaneKind))
    return next((kind.pane_at(address, scope) for kind in kinds if kind.shape.resource == address.resource), None)
