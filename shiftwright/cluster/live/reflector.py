"""One list-and-watch loop, as client-go's Reflector runs it."""

import asyncio
import random
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterable
from contextlib import aclosing
from enum import StrEnum
from sys import intern
from typing import Generic, TypeVar

import msgspec
from msgspec import Raw, Struct

from shiftwright.cluster.api.client import Kube, filters_of
from shiftwright.cluster.api.discovery import Served
from shiftwright.cluster.api.explain import refusal, status_in
from shiftwright.cluster.api.failures import ApiFailure, Forbidden, Gone, NotFound, Throttled, Unreachable
from shiftwright.cluster.api.lines import batches_of_lines
from shiftwright.cluster.gate import ApiRequest
from shiftwright.cluster.live.row_cache import Key, RowCache
from shiftwright.cluster.slim.shape import Row, Slim
from shiftwright.model.address import Address
from shiftwright.model.finding import Finding, Problem

T = TypeVar("T")

# A quiet watch and a dead one look alike, so the server is asked to end each after WATCH_SECONDS.
WATCH_SECONDS = 16
GRACE_SECONDS = 7.0
UNSERVED_SECONDS = 120.0
_FIRST_PAUSE, _LONGEST_PAUSE, _LONGEST_RETRY_AFTER = 0.5, 10.0, 300.0
_LONGEST_EVENT = 16 * 2**20
# A key takes a dozen turns of the event loop. Were a list to give up only one at a time, the key would wait for it.
_ROWS_AT_ONCE, _BREATH_SECONDS = 50, 0.002


class Phase(StrEnum):
    LOADING = "loading"
    LIVE = "live"
    STALE = "stale"


class _Event(Struct):
    type: str
    object: Raw


_EVENT = msgspec.json.Decoder(_Event)


def pause_after(failures: int, retry_after: float | None = None) -> float:
    """Seconds to wait. The jitter keeps many monitors from returning to a server at the same instant."""
    pause = min(_LONGEST_PAUSE, _FIRST_PAUSE * 2.0 ** min(failures - 1, 10)) * random.uniform(0.5, 1)
    return pause + min(retry_after or 0, _LONGEST_RETRY_AFTER)


class Reflector(Generic[Row]):
    """Keeps the rows of one address true, and calls `on_phase` when its phase or its trouble changes."""

    def __init__(self, kube: Kube, address: Address, cache: RowCache[Row], on_phase: Callable[[], None]) -> None:
        self.address = address
        self.phase = Phase.LOADING
        self.trouble: Finding | None = None
        self.last_contact: float | None = None
        self.served = True
        self._kube = kube
        self._cache = cache
        self._on_phase = on_phase
        self._version: str | None = None
        self._watching_since: float | None = None
        self._asked_at = 0.0  # by the wall clock, which also runs while a machine sleeps

    async def run(self) -> Forbidden:
        """Goes on through every failure but a lack of rights, which it returns."""
        failures = 0
        while True:
            began, self._watching_since = time.monotonic(), None
            try:
                async with self._kube.etcd_check.guard():
                    await self._follow()
                failures = 0
                await asyncio.sleep(began + 1 - time.monotonic())
            except Forbidden as forbidden:
                return forbidden
            except Problem as problem:
                held = self._watching_since and time.monotonic() - self._watching_since > _LONGEST_PAUSE
                failures = 1 if held else failures + 1
                self._recover_from(problem, failures)
                await asyncio.sleep(pause_after(failures, getattr(problem, "retry_after", None)))

    def _recover_from(self, problem: Problem, failures: int) -> None:
        # A server that was away may be back on an etcd restored from backup, where our version means nothing.
        # It accepts a version from its future without a word. Only one that is overloaded is spared the list.
        if not isinstance(problem, Throttled):
            self._version = None
        if isinstance(problem, NotFound):
            self._kube.discovery.forget()
        if isinstance(problem, Gone) and failures == 1:
            self._enter(Phase.LOADING)
        else:
            self._enter(Phase.STALE, problem.finding)

    async def _follow(self) -> None:
        served = await self._kube.discovery.find(self.address.resource)
        self.served = served is not None
        if served is None:
            self._cache.keep_only(lambda _: False)
            self.last_contact = time.time()
            self._enter(Phase.LIVE)
            await asyncio.sleep(UNSERVED_SECONDS)
            return
        if self.phase is Phase.LIVE and self._version and time.time() - self._asked_at > WATCH_SECONDS + GRACE_SECONDS:
            self._version = None  # we were suspended, and would not have noticed a restore
            self._enter(Phase.LOADING)
        if self._version is None:
            await self._list(served)
        await self._watch(served)

    async def _list(self, served: Served) -> None:
        listed: set[Key] = set()
        version = ""
        async with aclosing(_one_ahead(self._kube.pages(served, self.address, self._cache.shape.slim))) as pages:
            async for page in pages:
                version, self.last_contact = page.metadata.resource_version, time.time()
                objects = page.items or []
                for first in range(0, len(objects), _ROWS_AT_ONCE):
                    rows = dict(self._rows(objects[first : first + _ROWS_AT_ONCE]))
                    listed.update(rows)
                    self._cache.update(rows.items())
                    await asyncio.sleep(_BREATH_SECONDS)
        namespace = self.address.namespace if served.namespaced else None
        self._cache.keep_only(lambda key: key in listed or namespace not in (None, key[0]))
        self._version = version

    async def _watch(self, served: Served) -> None:
        query = filters_of(self.address) | {
            "watch": "true",
            "resourceVersion": self._version or "",
            "allowWatchBookmarks": "true",
            "timeoutSeconds": str(WATCH_SECONDS),
        }
        request = ApiRequest("GET", served.path(self.address.collection), query)
        version, self._asked_at = self._version, time.time()
        async with self._kube.transport.stream(request, str(self.address), WATCH_SECONDS + GRACE_SECONDS) as stream:
            self._watching_since, self.last_contact = time.monotonic(), time.time()
            self._enter(Phase.LIVE)
            async for lines in batches_of_lines(stream.iter_any(), _LONGEST_EVENT):
                self._apply(request, lines)
                self.last_contact = time.time()
                await asyncio.sleep(0)
        if self._version == version and time.monotonic() - self._watching_since < 0.5:
            raise self._broken("ends as soon as it begins")
        self.last_contact = time.time()

    def _apply(self, request: ApiRequest, lines: list[bytes]) -> None:
        changes: list[tuple[Key, Row | None]] = []
        version = self._version
        try:
            for line in filter(bytes.strip, lines):
                event = _EVENT.decode(line)
                if event.type == "ERROR":
                    raise self._refusal(request, bytes(event.object))
                exists = event.type in ("ADDED", "MODIFIED")
                obj = msgspec.json.decode(event.object, type=self._cache.shape.slim if exists else Slim)
                if exists:
                    changes.extend(self._rows([obj]))
                elif event.type == "DELETED":
                    changes.append((_key(obj), None))
                self._version = obj.metadata.resource_version or self._version
        except (ValueError, RecursionError, msgspec.DecodeError):
            raise self._broken("sent a line that was cut or malformed") from None
        finally:
            self._cache.update(changes)
        if self._version != version:
            self._kube.etcd_check.beat()

    def _rows(self, objects: Iterable[Slim]) -> Iterable[tuple[Key, Row]]:
        return ((_key(obj), self._cache.shape.row(obj)) for obj in objects)

    def _refusal(self, request: ApiRequest, status: bytes) -> ApiFailure:
        code = status_in(status).get("code")
        return refusal(self._kube.target, request, str(self.address), code if isinstance(code, int) else 500, status)

    def _broken(self, how: str) -> Unreachable:
        fix = "shiftwright keeps trying. If it lasts, look at any proxy or load balancer before the API server."
        return Unreachable(self._kube.target.server, f"The watch of {self.address} {how}", fix)

    def _enter(self, phase: Phase, trouble: Finding | None = None) -> None:
        self.phase, self.trouble = phase, trouble
        self._on_phase()


async def _one_ahead(items: AsyncIterator[T]) -> AsyncGenerator[T, None]:
    """The server works on the next page while we work on this one."""
    coming = asyncio.ensure_future(anext(items, None))
    try:
        while (item := await coming) is not None:
            coming = asyncio.ensure_future(anext(items, None))
            yield item
    finally:
        coming.cancel()
        await asyncio.gather(coming, return_exceptions=True)


def _key(obj: Slim) -> Key:
    return intern(obj.metadata.namespace), obj.metadata.name
