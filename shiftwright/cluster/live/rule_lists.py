"""A list that the rules read, kept current by a watch instead of being read again."""

import asyncio
from collections.abc import Callable, Sequence

from shiftwright.cluster.live.reflector import Phase
from shiftwright.cluster.live.row_cache import Change, RowCache
from shiftwright.cluster.live.subscription import Reflectors, Subscription
from shiftwright.cluster.slim.shape import Shape
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Problem


class FollowedList:
    """Calls `on_change` with the changes, and `on_failure` when it fails or recovers.

    Unlike a pane's `Watch`, it does not narrow itself after a 403: the rules ask for each namespace themselves.
    """

    def __init__(
        self,
        reflectors: Reflectors,
        address: Address,
        shape: Shape[Obj],
        on_change: Callable[[Sequence[Change[Obj]]], None],
        on_failure: Callable[[], None],
    ) -> None:
        self.address = address
        self._cache = RowCache(shape)
        self._cache.subscribers.append(self._changed)
        self._on_change, self._on_failure = on_change, on_failure
        self._has_answer = asyncio.Event()
        self._known_failure: Finding | None = None
        self._sorted: list[Obj] | None = None
        self.was_live = False
        self.subscription = Subscription(reflectors, address, self._cache, self._phase_changed)
        self._task = asyncio.create_task(self.subscription.run())
        self._task.add_done_callback(self._ended)

    @property
    def is_over(self) -> bool:
        """Whether the watch has ended, as it does after a 403."""
        return self._task.done()

    async def objects(self) -> list[Obj]:
        """The objects by namespace and name: the very same list until one changes. Raises Problem unless current."""
        while not self._has_answer.is_set():
            await self._has_answer.wait()
        if self.is_over:
            raise Problem(self._task.result().finding)
        if self.subscription.failure:
            raise Problem(self.subscription.failure)
        if self._sorted is None:
            rows = self._cache.rows
            self._sorted = [rows[key] for key in sorted(rows)]
        return self._sorted

    def close(self) -> None:
        self._task.remove_done_callback(self._ended)
        self._task.cancel()

    def _changed(self, changes: Sequence[Change[Obj]]) -> None:
        self._sorted = None
        if self.was_live:  # the first list is not a change
            self._on_change(changes)

    def _phase_changed(self) -> None:
        phase, failure = self.subscription.phase, self.subscription.failure
        self.was_live |= phase is Phase.LIVE
        if phase is Phase.LOADING:  # it lists again, and its rows are not yet current
            self._has_answer.clear()
            return
        self._has_answer.set()
        if failure != self._known_failure:
            self._known_failure = failure
            self._on_failure()

    def _ended(self, _: object) -> None:
        self._has_answer.set()
        if self.was_live:
            self._on_failure()
