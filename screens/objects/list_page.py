"""One pane on the whole screen. A kind that has no pane of its own gets a plain list."""

from functools import cache
from typing import Any, NamedTuple

from textual.app import ComposeResult

from shiftwright.cluster.slim.shape import Shape, Slim, seconds
from shiftwright.model.kinds import Kind
from shiftwright.screens.objects.age import AGE
from shiftwright.screens.objects.states import state_of
from shiftwright.screens.page import Page
from shiftwright.screens.panes import pane_kinds
from shiftwright.screens.panes.kind import PaneKind, ResourcePaneKind
from shiftwright.screens.widgets.listing import Column, Listing
from shiftwright.screens.widgets.pane import Pane
from shiftwright.screens.widgets.plain import BAD, WARN


class ListPage(Page):
    ABOUT = "Unhealthy rows come first. Enter opens a row, and Esc goes back."
    AUTO_FOCUS = "Table"

    def __init__(self, pane: Pane[Any], words: str = "") -> None:
        super().__init__()
        self._pane, self._words = pane, words

    def body(self) -> ComposeResult:
        yield self._pane

    def on_mount(self) -> None:
        self._pane.filter_by(self._words)


class _Any(Slim, frozen=True):
    spec: Any = None
    status: Any = None


class _Row(NamedTuple):
    namespace: str
    name: str
    state: str
    tone: str
    created: float


@cache
def pane_kind_of(kind: Kind) -> PaneKind:
    panes = (pane for pane in pane_kinds().values() if isinstance(pane, ResourcePaneKind))
    if own := next((pane for pane in panes if pane.shape.resource == kind.resource), None):
        return own

    def row(obj: _Any) -> _Row:
        metadata = obj.metadata
        parts = {"metadata": {"deletionTimestamp": metadata.deletion_timestamp}, "spec": obj.spec, "status": obj.status}
        return _Row(
            metadata.namespace, metadata.name, *state_of(kind.name, parts), seconds(metadata.creation_timestamp)
        )

    columns: list[Column[_Row]] = [
        Column("NAMESPACE", lambda row: row.namespace, least=14, keep_end=True),
        Column("NAME", lambda row: row.name, least=24, keep_end=True),
        Column("STATE", lambda row: row.state, lambda row: row.tone, least=16),
        AGE,
    ]
    listing = Listing(
        kind.name,
        columns if kind.namespaced else columns[1:],
        order=lambda row: row.tone not in (BAD, WARN),
        words=lambda row: f"{row.namespace}/{row.name} {row.state}",
        plural=kind.plural,
        when_empty=f"No {kind.plural}.",
    )
    shape = Shape(kind.resource, _Any, row)
    return ResourcePaneKind(
        kind.resource, "", kind=kind.name, shape=shape, listing=listing, namespaced=kind.namespaced, namespace=kind.home
    )
