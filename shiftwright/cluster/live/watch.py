"""The watch cache: slim rows that follow the server, and an honest word on how fresh they are."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Generic

from shiftwright.cluster.api.client import Kube
from shiftwright.cluster.api.failures import Forbidden
from shiftwright.cluster.live.reflector import Phase, Reflector, pause_after
from shiftwright.cluster.live.row_cache import Change, Key, RowCache
from shiftwright.cluster.slim.shape import Row, Shape
from shiftwright.model.address import Access, Address
from shiftwright.model.finding import Finding, Problem

__all__ = ["Change", "Key", "Phase", "State", "Watch"]

RIGHTS_SECONDS = 30.0  # how often a narrowed watch asks whether the user's rights have changed


@dataclass(frozen=True)
class State:
    phase: Phase = Phase.LOADING
    finding: Finding | None = None  # why it is stale
    namespaces: tuple[str, ...] | None = None  # all that the rows cover, for a user who may not list cluster-wide
    served: bool = True  # False when the cluster has no such API
    last_contact: float | None = field(default=None, compare=False)  # seconds since the epoch


class Watch(Generic[Row]):
    """While the state is stale, `rows` holds what was last known."""

    def __init__(self, kube: Kube, address: Address, shape: Shape[Row]) -> None:
        self.address = address
        self._kube = kube
        self._cache = RowCache(shape)
        self.rows: dict[Key, Row] = self._cache.rows
        self._feeds: list[Reflector[Row]] = []
        self._state = State()
        self._was_whole = False

    @property
    def state(self) -> State:
        contacts = [feed.last_contact for feed in self._feeds if feed.last_contact]
        return replace(self._state, last_contact=min(contacts)) if contacts else self._state

    def subscribe(self, callback: Callable[[Sequence[Change[Row]]], None]) -> Callable[[], None]:
        """Call back after rows have changed, each key at most once; and with no changes after `state` has.

        A list arrives page by page, and a new list as its differences. Returns the way to unsubscribe.
        """

        def unsubscribe() -> None:
            with suppress(ValueError):
                self._cache.subscribers.remove(callback)

        self._cache.subscribers.append(callback)
        return unsubscribe

    async def run(self) -> None:
        """Until cancelled. No failure of the server or the login ends it."""
        refusals = 0
        while True:
            self._feeds = [Reflector(self._kube, self.address, self._cache, self._sum_up)]
            trouble: Problem = await self._feeds[0].run()
            try:
                namespaces = await self._narrower()
                if await self._follow_each(namespaces):
                    refusals = 0
                    continue
            except Problem as problem:
                trouble, namespaces = problem, []
            refusals = 1 if self._state.phase is Phase.LIVE else refusals + 1
            self._enter(replace(self.state, phase=Phase.STALE, finding=trouble.finding))
            await asyncio.sleep(pause_after(refusals) + len(namespaces) / 10)

    async def _narrower(self) -> list[str]:
        served = None if self.address.namespace else await self._kube.discovery.find(self.address.resource)
        return await self._kube.visible_namespaces() if served and served.namespaced else []

    async def _follow_each(self, namespaces: list[str]) -> bool:
        """Follow the namespaces that let us. True when the user's rights have widened, False when none is left."""
        tasks: dict[Reflector[Row], asyncio.Task[Forbidden]] = {}
        self._state, self._feeds = self.state, []
        # An API server refuses everyone until it has loaded its roles, so a right that we had is soon asked for again.
        share = 1 / 32 if self._was_whole else 1
        try:
            while True:
                for feed in [feed for feed in tasks if feed.address.namespace not in namespaces]:
                    tasks.pop(feed).cancel()
                followed = {feed.address.namespace for feed in tasks}
                for namespace in (name for name in namespaces if name not in followed):
                    feed = Reflector(self._kube, replace(self.address, namespace=namespace), self._cache, self._sum_up)
                    tasks[feed] = asyncio.create_task(feed.run())
                await self._drop_forbidden(tasks, share * (RIGHTS_SECONDS + len(namespaces)))
                share = min(2 * share, 1)
                if not tasks:
                    return False
                with suppress(Problem):  # the feeds report a server that is away
                    if await self._kube.allowed(Access("watch", self.address)):
                        return True
                    namespaces = await self._kube.visible_namespaces()
        finally:
            for task in tasks.values():
                task.cancel()
            await asyncio.gather(*tasks.values(), return_exceptions=True)

    async def _drop_forbidden(self, tasks: dict[Reflector[Row], asyncio.Task[Forbidden]], seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while tasks:
                    self._feeds = list(tasks)
                    self._sum_up()
                    await asyncio.wait(tasks.values(), return_when=asyncio.FIRST_COMPLETED)
                    for feed in [feed for feed, task in tasks.items() if task.done()]:
                        tasks.pop(feed).result()

    def _sum_up(self) -> None:
        # A namespace counts once it has answered, so that trying a forbidden one again disturbs nothing.
        feeds = [feed for feed in self._feeds if feed.last_contact or feed.trouble or self._state.phase != Phase.LIVE]
        state = replace(self.state, served=all(feed.served for feed in feeds))
        if trouble := next((feed.trouble for feed in feeds if feed.trouble), None):
            self._enter(replace(state, phase=Phase.STALE, finding=trouble))
        elif feeds and all(feed.phase is Phase.LIVE for feed in feeds):
            self._enter(replace(state, phase=Phase.LIVE, finding=None, namespaces=self._narrowed_to(feeds)))
        elif state.phase is Phase.LIVE:
            self._enter(replace(state, phase=Phase.LOADING))

    def _narrowed_to(self, feeds: list[Reflector[Row]]) -> tuple[str, ...] | None:
        return None if feeds[0].address == self.address else tuple(sorted(f.address.namespace or "" for f in feeds))

    def _enter(self, state: State) -> None:
        before, self._state = self._state, state
        if state == before:
            return
        self._was_whole |= state.phase is Phase.LIVE and state.namespaces is None
        if state.phase is Phase.LIVE and state.namespaces is not None:
            covered = {feed.address.namespace for feed in self._feeds}
            self._cache.keep_only(lambda key: key[0] in covered)
        self._cache.tell(())
