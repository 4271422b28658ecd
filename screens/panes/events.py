"""The event pane, newest first."""

from typing import TYPE_CHECKING

from shiftwright.cluster.slim.rows import EVENTS, EventRow
from shiftwright.model.address import Access, Address
from shiftwright.screens.objects.age import age_column
from shiftwright.screens.panes.kind import ResourcePaneKind, to_watch
from shiftwright.screens.widgets.listing import Column, Listing
from shiftwright.screens.widgets.plain import QUIET, WARN

if TYPE_CHECKING:
    from shiftwright.screens.widgets.pane import Pane


_OF_AN_EVENT: list[Column[EventRow]] = [
    age_column("AGE", lambda event: event.time),
    Column("TYPE", lambda event: event.type, lambda event: WARN if event.unhealthy else QUIET),
    Column("REASON", lambda event: event.reason, least=16),
]
_MESSAGE: Column[EventRow] = Column("MESSAGE", lambda event: event.message, least=24)

EVENTS_OF_ONE_OBJECT: Listing[EventRow] = Listing("event", [*_OF_AN_EVENT, _MESSAGE], order=lambda event: -event.time)
_LISTING: Listing[EventRow] = Listing(
    "event",
    [*_OF_AN_EVENT, Column("OBJECT", lambda event: event.object, least=18, keep_end=True), _MESSAGE],
    order=lambda event: -event.time,
    words=lambda event: f"{event.namespace} {event.type} {event.reason} {event.object} {event.message}",
)


class _Events(ResourcePaneKind[EventRow]):
    """Enter shows the whole message from the row, so no object is read."""

    @property
    def permissions(self) -> tuple[Access, ...]:
        return to_watch(Address(EVENTS.resource))

    def pane_at(self, address: Address, scope: str) -> "Pane[EventRow]":
        from shiftwright.screens.objects.event_pane import EventPane

        return EventPane(address, self.shape, self.listing, scope)


PANE = _Events("events", "e", kind="Event", shape=EVENTS, listing=_LISTING, by_default=True)
