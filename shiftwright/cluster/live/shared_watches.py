"""The watches of one app: one for each address and one for each host, however many panes and rules use them.

Nothing here imports a network library before it is used, so that the first frame need not wait for one.
"""

import asyncio
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

from shiftwright.cluster.live.turns import Turns
from shiftwright.cluster.session import Session
from shiftwright.cluster.slim.shape import Row, Shape
from shiftwright.model.address import Address

if TYPE_CHECKING:
    from shiftwright.cluster.live.shared_alerts import SharedAlerts
    from shiftwright.cluster.live.subscription import Reflectors
    from shiftwright.cluster.live.unit_watch import HostWatches
    from shiftwright.cluster.live.watch import Watch


class Watches:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._running: dict[tuple[Address, Shape[Any]], tuple[Watch[Any], asyncio.Task[None]]] = {}
        self._users: Counter[tuple[Address, Shape[Any]]] = Counter()
        self.turns = Turns()

    @cached_property
    def reflectors(self) -> "Reflectors":
        """The API watches. Raises NoKubeconfig when there is none."""
        from shiftwright.cluster.live.subscription import Reflectors

        return Reflectors(self._session.kube, self.turns)

    @cached_property
    def alerts(self) -> "SharedAlerts":
        from shiftwright.cluster.live.shared_alerts import SharedAlerts

        return SharedAlerts(self._session.kube)

    @cached_property
    def hosts(self) -> "HostWatches":
        from shiftwright.cluster.live.unit_watch import HostWatches

        return HostWatches(self._session.hosts)

    @contextmanager
    def following(self, address: Address, shape: Shape[Row]) -> Iterator[tuple["Watch[Row]", asyncio.Task[None]]]:
        """Yield the watch and its task, which only a bug ends. It stops when its last user leaves."""
        from shiftwright.cluster.live.watch import Watch

        key = address, shape
        if key not in self._running:
            watch = Watch(self.reflectors, address, shape)
            self._running[key] = watch, asyncio.create_task(watch.run())
        self._users[key] += 1
        try:
            yield self._running[key]
        finally:
            self._users[key] -= 1
            if not self._users[key]:
                del self._users[key]
                self._running.pop(key)[1].cancel()

    def rows(self) -> dict[str, dict[tuple[str, str], Any]]:
        """A row for each object that is watched now, by resource. A pane's row is preferred to a rule's."""
        caches = [*self.reflectors.caches()] if "reflectors" in vars(self) else []
        rows: dict[str, dict[tuple[str, str], Any]] = {}
        for address, some in (*caches, *((watch.address, watch.rows) for watch, _ in self._running.values())):
            rows.setdefault(address.resource, {}).update(some)
        return rows
