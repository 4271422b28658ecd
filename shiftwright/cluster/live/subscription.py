"""Sharing one reflector for each address among all the caches that want its objects, as an informer factory does."""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Generic

from shiftwright.cluster.api.client import Kube
from shiftwright.cluster.api.failures import Forbidden
from shiftwright.cluster.live.reflector import Phase, Reflector
from shiftwright.cluster.live.row_cache import Key, RowCache
from shiftwright.cluster.live.turns import Turns
from shiftwright.cluster.slim.shape import Row, Slim
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Problem


class Reflectors:
    """The running reflectors of one API server."""

    def __init__(self, kube: Kube, turns: Turns | None = None) -> None:
        self.kube = kube
        self._turns = turns or Turns()
        self._running: dict[Address, Reflector] = {}

    def of(self, address: Address) -> Reflector:
        self._running = {key: one for key, one in self._running.items() if one.subscriptions}
        if address not in self._running:
            self._running[address] = Reflector(self.kube, address, self._turns)
        return self._running[address]

    def caches(self) -> Iterator[tuple[Address, dict[Key, Any]]]:
        return ((address, one.cache.rows) for address, its in self._running.items() for one in its.subscriptions)


class Subscription(Generic[Row]):
    """Keeps one cache's rows of one address current, and calls `on_phase` when the phase or the failure changes."""

    def __init__(
        self, reflectors: Reflectors, address: Address, cache: RowCache[Row], on_phase: Callable[[], None]
    ) -> None:
        self.address, self.cache, self.on_phase = address, cache, on_phase
        self.phase = Phase.LOADING
        self.failure: Finding | None = None
        self.last_contact: float | None = None  # by time.time()
        self.served = True
        self.ended: asyncio.Future[Forbidden] = asyncio.get_running_loop().create_future()
        self._reflectors = reflectors

    async def run(self) -> Forbidden:
        """Follow the address through every failure but a 403, which is returned."""
        reflector = self._reflectors.of(self.address)
        try:
            reflector.add(self)
            return await self.ended
        finally:
            reflector.remove(self)

    def put(self, objects: Iterable[tuple[Key, Slim | None]]) -> None:
        row = self.cache.shape.row
        self._put_rows((key, None if obj is None else row(obj)) for key, obj in objects)

    def derive(self, objects: Mapping[Key, Obj]) -> None:
        """Make rows from those of a shape that has object rows."""
        assert self.cache.shape.from_objects
        self._put_rows(zip(objects, self.cache.shape.from_objects(objects.values()), strict=True))

    def _put_rows(self, rows: Iterable[tuple[Key, Row | None]]) -> None:
        """Set or remove rows. A bug in this shape or in the cache's subscribers ends only this subscription."""
        if self.ended.done():
            return
        try:
            self.cache.update(list(rows))
        except Problem:
            raise
        except Exception as error:
            self.ended.set_exception(error)
