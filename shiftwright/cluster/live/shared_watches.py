"""One watch for each address, however many panes show it."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from shiftwright.cluster.session import Session
from shiftwright.cluster.slim.shape import Row, Shape
from shiftwright.model.address import Address

if TYPE_CHECKING:
    from shiftwright.cluster.live.watch import Watch


class Watches:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._running: dict[Address, tuple[Watch[Any], asyncio.Task[None]]] = {}
        self._users: Counter[Address] = Counter()

    @contextmanager
    def following(self, address: Address, shape: Shape[Row]) -> Iterator[tuple["Watch[Row]", asyncio.Task[None]]]:
        """The watch and its task, which ends only by a fault of ours. It stops when its last user leaves."""
        from shiftwright.cluster.live.watch import Watch

        if address not in self._running:
            watch = Watch(self._session.kube, address, shape)
            self._running[address] = watch, asyncio.create_task(watch.run())
        self._users[address] += 1
        try:
            yield self._running[address]
        finally:
            self._users[address] -= 1
            if not self._users[address]:
                del self._users[address]
                self._running.pop(address)[1].cancel()
