"""One list-and-watch loop, as client-go's Reflector runs it."""

import asyncio
import random
import time
from collections.abc import Container, Iterable
from contextlib import aclosing
from enum import StrEnum
from sys import intern
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Raw, Struct

from shiftwright.cluster.api.client import Kube, filters_of
from shiftwright.cluster.api.discovery import Served
from shiftwright.cluster.api.explain import refusal, status_in
from shiftwright.cluster.api.failures import ApiFailure, Forbidden, NotFound, ResourceExpired, Throttled, Unreachable
from shiftwright.cluster.api.lines import batches_of_lines
from shiftwright.cluster.gate import ApiRequest
from shiftwright.cluster.live.row_cache import Key
from shiftwright.cluster.live.turns import Turns
from shiftwright.cluster.slim.shape import Shape, Slim
from shiftwright.model.address import Address
from shiftwright.model.finding import Finding, Problem

if TYPE_CHECKING:
    from shiftwright.cluster.live.subscription import Subscription

# A quiet watch and a dead one look alike, so the server is asked to end each after WATCH_SECONDS.
WATCH_SECONDS = 16
GRACE_SECONDS = 7.0
UNSERVED_SECONDS = 120.0
_FIRST_PAUSE, _LONGEST_PAUSE, _LONGEST_RETRY_AFTER = 0.5, 10.0, 300.0
_LONGEST_EVENT = 16 * 2**20
_ROWS_AT_ONCE = 50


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


class Reflector:
    """Lists and watches one address for as long as it has subscriptions, and decodes each object in the shape of each.

    It keeps no objects, so a subscription that comes after the list was asked for costs a new list, unless its
    rows can be made from those of another.
    """

    def __init__(self, kube: Kube, address: Address, turns: Turns) -> None:
        self.address = address
        self.subscriptions: list[Subscription[Any]] = []
        self._kube = kube
        self._turns = turns
        self._is_first_list = True
        self._task: asyncio.Task[Forbidden] | None = None
        self._phase, self._served = Phase.LOADING, True
        self._failure: Finding | None = None
        self._has_listed = False
        self._version: str | None = None
        self._watching_since: float | None = None
        self._asked_at = 0.0  # by the wall clock, which also runs while a machine sleeps
        self._retry_at = 0.0

    def add(self, subscription: "Subscription[Any]") -> None:
        source = next((one.cache for one in self.subscriptions if one.cache.shape.has_object_rows), None)
        self.subscriptions.append(subscription)
        if (
            self._phase is Phase.LIVE
            and source
            and subscription.cache.shape.from_objects
            and not self.address.namespace
        ):
            subscription.cache.keep_only(source.rows.__contains__)
            subscription.derive(source.rows)
            self._enter(Phase.LIVE)
            return
        if self._task is None or self._has_listed or self._phase is Phase.LIVE:
            self._stop()
            self._version, self._has_listed = None, False
            self._task = asyncio.create_task(self._run())
            self._task.add_done_callback(self._end)
            if self._phase is Phase.LIVE:
                self._enter(Phase.LOADING)
        if self._phase is Phase.STALE:
            self._enter(Phase.STALE, self._failure)

    def remove(self, subscription: "Subscription[Any]") -> None:
        self.subscriptions = [one for one in self.subscriptions if one is not subscription]
        if not self.subscriptions:
            self._stop()

    def _stop(self) -> None:
        if self._task:
            self._task.cancel()
            self._task = None

    def _end(self, task: asyncio.Task[Forbidden]) -> None:
        """Hand the 403, or a bug of ours, to every subscription."""
        if task.cancelled() or task is not self._task:
            return
        ended, self.subscriptions = [one.ended for one in self.subscriptions if not one.ended.done()], []
        for future in ended:
            if error := task.exception():
                future.set_exception(error)
            else:
                future.set_result(task.result())

    async def _run(self) -> Forbidden:
        failures = 0
        while True:
            await asyncio.sleep(self._retry_at - time.monotonic())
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
                self._retry_at = time.monotonic() + pause_after(failures, getattr(problem, "retry_after", None))
                self._recover_from(problem, failures)

    def _recover_from(self, problem: Problem, failures: int) -> None:
        # A server that was away may be back on an etcd restored from backup, where our version means nothing.
        # It accepts a version from its future without a word. Only one that is overloaded is spared the list.
        if not isinstance(problem, Throttled):
            self._version = None
        if isinstance(problem, NotFound):
            self._kube.discovery.forget()
        if isinstance(problem, ResourceExpired) and failures == 1:
            self._enter(Phase.LOADING)
        else:
            self._enter(Phase.STALE, problem.finding)

    async def _follow(self) -> None:
        served = await self._kube.discovery.find(self.address.resource)
        self._served = served is not None
        if served is None:
            self._drop_all_but((), None)
            self._note_contact()
            self._enter(Phase.LIVE)
            await asyncio.sleep(UNSERVED_SECONDS)
            return
        if self._phase is Phase.LIVE and self._version and time.time() - self._asked_at > WATCH_SECONDS + GRACE_SECONDS:
            self._version = None  # we were suspended, and would not have noticed a restore
            self._enter(Phase.LOADING)
        if self._version is None:
            await self._list(served)
        await self._watch(served)

    async def _list(self, served: Served) -> None:
        """After any failure it is read from etcd, which may have been restored since the server filled its cache."""
        if is_first := self._is_first_list:
            await self._turns.before_first_list()
        self._has_listed, self._is_first_list = True, False
        listed: set[Key] = set()
        version, lead = "", self._shape_for_all()
        read = self._kube.parts_for_a_watch if is_first else self._kube.parts
        async with aclosing(read(served, self.address, lead.slim if lead else Raw)) as parts:
            async for part in parts:
                version, items = part.metadata.resource_version or version, part.items or []
                self._note_contact()
                for first in range(0, len(items), _ROWS_AT_ONCE):
                    await self._turns.before_rows()
                    listed.update(self._put(served, lead, items[first : first + _ROWS_AT_ONCE]))
        self._drop_all_but(listed, self.address.namespace if served.namespaced else None)
        self._version = version

    def _shape_for_all(self) -> Shape[Any] | None:
        """The shape from which all rows can be made, so that a list is decoded only once."""
        shapes = {one.cache.shape for one in self.subscriptions}
        if len(shapes) > 1 and all(shape.from_objects for shape in shapes):
            shapes = {shape for shape in shapes if shape.has_object_rows}
        return shapes.pop() if len(shapes) == 1 else None

    def _put(self, served: Served, lead: Shape[Any] | None, items: list[Any]) -> Iterable[Key]:
        if lead and lead.has_object_rows:
            objects = {_key(item): lead.row(item) for item in items}
            for one in self.subscriptions:
                one.derive(objects)
            return objects
        request, keyed = ApiRequest("GET", served.path(self.address.collection)), {}
        for one in self.subscriptions:
            slim = one.cache.shape.slim
            decoded = items if lead else [self._kube.transport.decoded(request, item, slim) for item in items]
            keyed = {_key(obj): obj for obj in decoded}
            one.put(keyed.items())
        return keyed

    def _drop_all_but(self, listed: Container[Key], namespace: str | None) -> None:
        """Remove the rows that were not listed. A cache may also hold those of other namespaces, which stay."""
        for one in self.subscriptions:
            one.put([(key, None) for key in one.cache.rows if key not in listed and namespace in (None, key[0])])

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
            self._watching_since = time.monotonic()
            self._note_contact()
            self._enter(Phase.LIVE)
            async for lines in batches_of_lines(stream.iter_any(), _LONGEST_EVENT):
                self._apply(request, lines)
                self._note_contact()
                await self._turns.before_rows()
        if self._version == version and time.monotonic() - self._watching_since < 0.5:
            raise self._broken("ends as soon as it begins")
        self._note_contact()

    def _apply(self, request: ApiRequest, lines: list[bytes]) -> None:
        changes: dict[Subscription[Any], list[tuple[Key, Slim | None]]] = {one: [] for one in self.subscriptions}
        version = self._version
        try:
            for line in filter(bytes.strip, lines):
                event = _EVENT.decode(line)
                if event.type == "ERROR":
                    raise self._refusal(request, bytes(event.object))
                exists = event.type in ("ADDED", "MODIFIED")
                for one, changed in changes.items():
                    obj = msgspec.json.decode(event.object, type=one.cache.shape.slim if exists else Slim)
                    if exists or event.type == "DELETED":
                        changed.append((_key(obj), obj if exists else None))
                    self._version = obj.metadata.resource_version or self._version
        except (ValueError, RecursionError, msgspec.DecodeError):
            raise self._broken("sent a line that was cut or malformed") from None
        finally:
            for one, changed in changes.items():
                one.put(changed)
        if self._version != version:
            self._kube.etcd_check.beat()

    def _refusal(self, request: ApiRequest, status: bytes) -> ApiFailure:
        code = status_in(status).get("code")
        return refusal(self._kube.target, request, str(self.address), code if isinstance(code, int) else 500, status)

    def _broken(self, how: str) -> Unreachable:
        fix = "shiftwright keeps trying. If it lasts, look at any proxy or load balancer before the API server."
        return Unreachable(self._kube.target.server, f"The watch of {self.address} {how}", fix)

    def _enter(self, phase: Phase, failure: Finding | None = None) -> None:
        self._phase, self._failure = phase, failure
        for one in self.subscriptions:
            one.phase, one.failure, one.served = phase, failure, self._served
            one.on_phase()

    def _note_contact(self) -> None:
        for one in self.subscriptions:
            one.last_contact = time.time()


def _key(obj: Slim) -> Key:
    return intern(obj.metadata.namespace), obj.metadata.name
