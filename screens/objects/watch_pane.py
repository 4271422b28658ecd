"""A pane that follows API objects."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from shiftwright.cluster.live.row_cache import Change, Key
from shiftwright.cluster.slim.shape import Row, Shape
from shiftwright.model.address import Address
from shiftwright.model.finding import Finding, Severity
from shiftwright.model.ids import NOT_SERVED
from shiftwright.screens.widgets.listing import Listing
from shiftwright.screens.widgets.pane import Health, Pane
from shiftwright.text import some

if TYPE_CHECKING:
    from shiftwright.cluster.live.watch import State, Watch


class WatchPane(Pane[Row]):
    def __init__(self, address: Address, shape: Shape[Row], listing: Listing[Row], scope: str = "") -> None:
        """`scope` says in the title how the address is narrowed."""
        super().__init__(listing)
        self.address, self._shape, self._scope = address, shape, scope
        self._watch: Watch[Row] | None = None

    def on_mount(self) -> None:
        self.call_after_refresh(self.shell.work, self, self._follow, group="watch", failed=self._failed)

    def last_contact(self) -> float | None:
        return self._watch.state.last_contact if self._watch else None

    def completed(self, row: Row) -> Row:
        """The row with whatever the pane knows from other sources."""
        return row

    def _replace(self, rows: Mapping[Key, Row]) -> None:
        self.table.replace({key: self.completed(row) for key, row in rows.items()})

    async def _follow(self) -> None:
        if saved := self.shell.saved:
            rows, limit = await saved.rows(self.address, self._shape)
            self._replace(rows)
            self.report(Health(loaded=True, scope=", ".join(filter(None, (self._scope, limit)))))
            return
        await self.shell.load("cluster.live.watch")
        with self.shell.watches.following(self.address, self._shape) as (watch, running):

            def changed(changes: Sequence[Change[Row]]) -> None:
                for change in changes:
                    self.table.put(change.key, None if change.new is None else self.completed(change.new))
                if not changes:
                    self.report(self._health_of(watch.state))

            self._watch = watch
            self._replace(watch.rows)
            changed(())
            unsubscribe = watch.subscribe(changed)
            try:
                await asyncio.shield(running)
            finally:
                unsubscribe()

    def _health_of(self, state: "State") -> Health:
        from shiftwright.cluster.live.watch import Phase

        if not state.served and state.phase is Phase.LIVE:
            summary = f"This cluster has no API for {self.address.resource}"
            return Health(failure=Finding(NOT_SERVED, Severity.UNKNOWN, self.address.resource, summary))
        scope = self._scope
        if state.namespaces is not None:
            noun = "namespace" if len(state.namespaces) == 1 else "namespaces"
            scope = f"only {noun} {some(state.namespaces, 3)}"
        if state.phase is Phase.STALE:
            return Health(self.health.loaded, state.finding, state.last_contact, scope)
        return Health(state.phase is Phase.LIVE, scope=scope)

    def _failed(self, finding: Finding) -> None:
        self.report(replace(self.health, failure=finding))
