"""The lists that triage always reads, kept current by a watch in place of being read again."""

import asyncio
from collections.abc import Callable, Iterable

from shiftwright.cluster.api.client import Kube
from shiftwright.cluster.live.reflector import Phase, Reflector
from shiftwright.cluster.live.row_cache import Change, RowCache
from shiftwright.cluster.slim.shape import Shape
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Problem


class FollowedList:
    """`stirred` hears of the namespaces in which it has changed, and `turned` that it was lost or is back."""

    def __init__(
        self,
        kube: Kube,
        address: Address,
        shape: Shape[Obj],
        stirred: Callable[[Iterable[str]], None],
        turned: Callable[[], None],
    ) -> None:
        self._cache = RowCache(shape)
        self._cache.subscribers.append(self._changed)
        self._stirred, self._turned = stirred, turned
        self._has_spoken = asyncio.Event()
        self._known_trouble: Finding | None = None
        self.was_live = False
        self.feed = Reflector(kube, address, self._cache, self._entered)
        self._task = asyncio.create_task(self.feed.run())
        self._task.add_done_callback(self._ended)

    @property
    def is_over(self) -> bool:
        """The right to it was refused."""
        return self._task.done()

    async def objects(self) -> list[Obj]:
        """Raises Problem unless they are current."""
        await self._has_spoken.wait()
        if self.is_over:
            raise Problem(self._task.result().finding)
        if self.feed.trouble:
            raise Problem(self.feed.trouble)
        rows = self._cache.rows
        return [rows[key] for key in sorted(rows)]

    def close(self) -> None:
        self._task.remove_done_callback(self._ended)
        self._task.cancel()

    def _changed(self, changes: Iterable[Change[Obj]]) -> None:
        if self.was_live:  # the first list is no news
            self._stirred({change.key[0] for change in changes})

    def _entered(self) -> None:
        feed = self.feed
        self.was_live |= feed.phase is Phase.LIVE
        if feed.phase is Phase.LOADING:  # it lists again, and its rows are not yet true
            self._has_spoken.clear()
            return
        self._has_spoken.set()
        if feed.trouble != self._known_trouble:
            self._known_trouble = feed.trouble
            self._turned()

    def _ended(self, _: object) -> None:
        self._has_spoken.set()
        if self.was_live:
            self._turned()
