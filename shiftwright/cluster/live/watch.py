"""The watch cache: slim rows that follow the server, and how fresh they are."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Generic

from shiftwright.cluster.api.failures import Forbidden
from shiftwright.cluster.live.reflector import Phase, pause_after
from shiftwright.cluster.live.row_cache import Change, Key, RowCache
from shiftwright.cluster.live.subscription import Reflectors, Subscription
from shiftwright.cluster.slim.shape import Row, Shape
from shiftwright.model.address import Access, Address
from shiftwright.model.finding import Finding, Problem

__all__ = ["Change", "Key", "Phase", "State", "Watch"]

PERMISSIONS_SECONDS = 30.0  # how often a narrowed watch asks whether the user's permissions have changed


@dataclass(frozen=True)
class State:
    phase: Phase = Phase.LOADING
    finding: Finding | None = None  # why it is stale
    namespaces: tuple[str, ...] | None = None  # all that the rows cover, for a user who may not list cluster-wide
    served: bool = True  # False when the cluster has no such API
    last_contact: float | None = field(default=None, compare=False)  # seconds since the epoch


class Watch(Generic[Row]):
    """The rows of one address, or of the namespaces that the user may list. While stale, they are the last known."""

    def __init__(self, reflectors: Reflectors, address: Address, shape: Shape[Row]) -> None:
        self.address = address
        self._reflectors, self._kube = reflectors, reflectors.kube
        self._cache = RowCache(shape)
        self.rows: dict[Key, Row] = self._cache.rows
        self._subscriptions: list[Subscription[Row]] = []
        self._state = State()
        self._was_whole = False

    @property
    def state(self) -> State:
        contacts = [one.last_contact for one in self._subscriptions if one.last_contact]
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
        """Follow the address until cancelled. No failure of the server or the login ends it."""
        refusals = 0
        while True:
            self._subscriptions = [Subscription(self._reflectors, self.address, self._cache, self._update_state)]
            failure: Problem = await self._subscriptions[0].run()
            try:
                namespaces = await self._namespaces_to_try()
                if await self._follow_each(namespaces):
                    refusals = 0
                    continue
            except Problem as problem:
                failure, namespaces = problem, []
            refusals = 1 if self._state.phase is Phase.LIVE else refusals + 1
            self._enter(replace(self.state, phase=Phase.STALE, finding=failure.finding))
            await asyncio.sleep(pause_after(refusals) + len(namespaces) / 10)

    async def _namespaces_to_try(self) -> list[str]:
        served = None if self.address.namespace else await self._kube.discovery.find(self.address.resource)
        return await self._kube.visible_namespaces() if served and served.namespaced else []

    async def _follow_each(self, namespaces: list[str]) -> bool:
        """Follow the namespaces that allow it. True once all may be watched together, False when none is left."""
        tasks: dict[Subscription[Row], asyncio.Task[Forbidden]] = {}
        self._state, self._subscriptions = self.state, []
        # An API server refuses everyone until it has loaded its roles, so a lost permission is soon asked for again.
        share = 1 / 32 if self._was_whole else 1
        try:
            while True:
                for one in [one for one in tasks if one.address.namespace not in namespaces]:
                    tasks.pop(one).cancel()
                followed = {one.address.namespace for one in tasks}
                for namespace in (name for name in namespaces if name not in followed):
                    one = Subscription(
                        self._reflectors, replace(self.address, namespace=namespace), self._cache, self._update_state
                    )
                    tasks[one] = asyncio.create_task(one.run())
                await self._drop_forbidden(tasks, share * (PERMISSIONS_SECONDS + len(namespaces)))
                share = min(2 * share, 1)
                if not tasks:
                    return False
                with suppress(Problem):  # the subscriptions report a server that is away
                    if await self._kube.allowed(Access("watch", self.address)):
                        return True
                    namespaces = await self._kube.visible_namespaces()
        finally:
            for task in tasks.values():
                task.cancel()
            await asyncio.gather(*tasks.values(), return_exceptions=True)

    async def _drop_forbidden(self, tasks: dict[Subscription[Row], asyncio.Task[Forbidden]], seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while tasks:
                    self._subscriptions = list(tasks)
                    self._update_state()
                    await asyncio.wait(tasks.values(), return_when=asyncio.FIRST_COMPLETED)
                    for one in [one for one, task in tasks.items() if task.done()]:
                        tasks.pop(one).result()

    def _update_state(self) -> None:
        # A namespace counts once it has answered, so that trying a forbidden one again disturbs nothing.
        subscriptions = [
            one for one in self._subscriptions if one.last_contact or one.failure or self._state.phase != Phase.LIVE
        ]
        state = replace(self.state, served=all(one.served for one in subscriptions))
        if failure := next((one.failure for one in subscriptions if one.failure), None):
            self._enter(replace(state, phase=Phase.STALE, finding=failure))
        elif subscriptions and all(one.phase is Phase.LIVE for one in subscriptions):
            self._enter(replace(state, phase=Phase.LIVE, finding=None, namespaces=self._narrowed_to(subscriptions)))
        elif state.phase is Phase.LIVE:
            self._enter(replace(state, phase=Phase.LOADING))

    def _narrowed_to(self, subscriptions: list[Subscription[Row]]) -> tuple[str, ...] | None:
        return (
            None
            if subscriptions[0].address == self.address
            else tuple(sorted(f.address.namespace or "" for f in subscriptions))
        )

    def _enter(self, state: State) -> None:
        before, self._state = self._state, state
        if state == before:
            return
        self._was_whole |= state.phase is Phase.LIVE and state.namespaces is None
        if state.phase is Phase.LIVE and state.namespaces is not None:
            covered = {one.address.namespace for one in self._subscriptions}
            self._cache.keep_only(lambda key: key[0] in covered)
        self._cache.notify(())
