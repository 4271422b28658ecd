"""Telling a quiet cluster from an API server that has lost etcd, and goes on renewing watches from its cache.

The versions of a living cluster move all the time: OpenShift 4 sends them in bookmarks, and each node of OpenShift 3
reports every 10 s. When they stop, the server is asked once whether it still reaches etcd.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import count

from shiftwright.cluster.api.failures import Unreachable
from shiftwright.cluster.api.transport import Transport
from shiftwright.cluster.gate import ApiRequest
from shiftwright.model.finding import Problem

STILL_SECONDS = 18.0  # a bookmark comes once in each watch, which lasts a little less
_LONGEST_PAUSE = 10.0
_ETCD_FAILED = "[-]etcd "


class EtcdCheck:
    """Asks the API server about etcd when its watches go quiet. One serves all the watches on a server."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._last_beat = 0.0
        self._is_lost = False
        self._listener: asyncio.Task[None] | None = None
        self._guarded: set[asyncio.Timeout] = set()

    def beat(self) -> None:
        """A watch has brought a newer version."""
        self._last_beat = time.monotonic()
        if self._listener is None or self._listener.done():
            self._listener = asyncio.create_task(self._listen())

    @asynccontextmanager
    async def guard(self) -> AsyncIterator[None]:
        """Raises Unreachable, also in the middle of its block, while etcd is known to be lost."""
        if self._is_lost:
            raise self._loss()
        try:
            async with asyncio.timeout(None) as limit:
                self._guarded.add(limit)
                try:
                    yield
                finally:
                    self._guarded.discard(limit)
        except TimeoutError:
            if not limit.expired():
                raise
            raise self._loss() from None

    def close(self) -> None:
        if self._listener:
            self._listener.cancel()

    async def _listen(self) -> None:
        for asked in count():
            while (left := self._last_beat + STILL_SECONDS - time.monotonic()) > 0 and not self._is_lost:
                await asyncio.sleep(left)
            beat = self._last_beat
            self._is_lost = await self._etcd_fails()
            while self._is_lost and self._guarded:
                self._guarded.pop().reschedule(0)
            if self._is_lost:
                await asyncio.sleep(min(_LONGEST_PAUSE, 1 + asked))
            elif beat == self._last_beat:
                return

    async def _etcd_fails(self) -> bool:
        try:
            await self._transport.fetch(ApiRequest("GET", "/healthz"), "the API server's health")
        except Problem as problem:  # any other failure, the watches meet by themselves
            return isinstance(problem, Unreachable) and _ETCD_FAILED in problem.answer
        return False

    def _loss(self) -> Unreachable:
        server = self._transport.target.server
        summary = f"The API server at {server} cannot reach etcd, so its data is stale"
        fix = "Look at etcd on the masters: shiftwright diagnose hosts"
        return Unreachable(server, summary, fix, [f"GET /healthz: {_ETCD_FAILED}failed"])
