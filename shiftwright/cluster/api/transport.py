"""Sending one request to the API server: the gate, the login, time limits, and what may be tried again."""

import asyncio
import logging
import random
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

import aiohttp
import msgspec
from yarl import URL

from shiftwright import __version__
from shiftwright.cluster.api.explain import connection_failure, not_an_api, refusal
from shiftwright.cluster.api.failures import ApiFailure, LoginExpired, Unreachable
from shiftwright.cluster.api.login.credentials import Credentials, RequestAuth
from shiftwright.cluster.api.login.kubeconfig import Target
from shiftwright.cluster.api.proxies import proxy_for
from shiftwright.cluster.gate import ApiRequest, Gate
from shiftwright.model.address import Obj

T = TypeVar("T")
_log = logging.getLogger(__name__)

# Seconds of silence before giving up. Admission webhooks may hold a write for 30.
SHORT_TIMEOUT, LIST, WRITE = 10.0, 25.0, 40.0
MAX_ANSWER = 256 * 2**20
_AT_ONCE = 32
_RETRY_BUDGET = 8.0
_WATCH_RETRY_BUDGET = 3.0  # its feed goes on trying, and meanwhile says that it is stale
_SILENCE_REMEMBERED = 2.0


class _Lost(aiohttp.ClientError):
    """A broken connection, in a form on which aiohttp does not send the request again."""


class Transport:
    def __init__(self, target: Target, gate: Gate) -> None:
        self.credentials = Credentials(target, gate)
        self.server_ahead = timedelta(0)  # of this machine's clock, as far as the last answer proves
        self._gate = gate
        self._session: aiohttp.ClientSession | None = None
        self._slots = asyncio.Semaphore(_AT_ONCE)
        self._last_answer = float("-inf")
        self._silence: tuple[float, ApiFailure] | None = None

    @property
    def target(self) -> Target:
        return self.credentials.target

    async def close(self) -> None:
        if session := self._session:
            self._session = None
            await session.close()

    async def json(
        self, request: ApiRequest, subject: str, body: Obj | None = None, read_timeout: float = SHORT_TIMEOUT
    ) -> Obj:
        return self.decoded(request, await self.fetch(request, subject, body, read_timeout), dict[str, Any])

    def decoded(self, request: ApiRequest, content: bytes | msgspec.Raw, shape: type[T]) -> T:
        try:
            return msgspec.json.decode(content, type=shape)
        except (ValueError, RecursionError, msgspec.DecodeError) as error:
            raise not_an_api(self.target, f"{request}: {error}") from None

    async def fetch(
        self, request: ApiRequest, subject: str, body: Obj | None = None, read_timeout: float = SHORT_TIMEOUT
    ) -> bytes:
        """The whole answer."""
        timeout = aiohttp.ClientTimeout(total=4 * read_timeout, connect=SHORT_TIMEOUT, sock_read=read_timeout)
        async with self._slots, self._answer(request, subject, body, timeout) as response:
            content = await read_up_to(response.content, MAX_ANSWER + 1)
        self.check_size(request, len(content))
        return content

    def check_size(self, request: ApiRequest, size: int) -> None:
        if size > MAX_ANSWER:
            raise not_an_api(self.target, f"{request}: the answer is larger than {MAX_ANSWER >> 20} MB")

    @asynccontextmanager
    async def stream(
        self, request: ApiRequest, subject: str, read_timeout: float | None
    ) -> AsyncIterator[aiohttp.StreamReader]:
        """The answer as it comes. With no `read_timeout`, it may stay quiet for ever once it has begun."""
        timeout = aiohttp.ClientTimeout(connect=SHORT_TIMEOUT, sock_read=read_timeout)
        async with self._answer(request, subject, None, timeout) as response:
            yield response.content

    @asynccontextmanager
    async def _answer(
        self, request: ApiRequest, subject: str, body: Obj | None, timeout: aiohttp.ClientTimeout
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        self._gate.permit(request)
        if self._silence and time.monotonic() - self._silence[0] < _SILENCE_REMEMBERED and request.only_reads:
            raise self._silence[1]
        with self._explaining(request):
            async with await self._accepted(request, subject, body, timeout) as response:
                yield response

    async def _accepted(
        self, request: ApiRequest, subject: str, body: Obj | None, timeout: aiohttp.ClientTimeout
    ) -> aiohttp.ClientResponse:
        """A 2xx response. A write is sent again only after an answer that proves it was not applied."""
        login, may_renew, attempts = await self.credentials.current(), True, 0
        give_up = time.monotonic() + (_WATCH_RETRY_BUDGET if "watch" in request.query else _RETRY_BUDGET)
        while True:
            async with asyncio.timeout(SHORT_TIMEOUT + (timeout.sock_read or LIST)):
                sent = datetime.now(UTC)
                response = await self._send(request, body, login, timeout)
                self._last_answer, self._silence = time.monotonic(), None
                _log.debug("%s: %d", request, response.status)
                if 200 <= response.status < 300:
                    self._compare_clocks(request, sent, response.headers.get("Date", ""))
                    return response
                async with response:
                    content = await read_up_to(response.content, 2**16)
            failure = refusal(self.target, request, subject, response.status, content, _retry_after(response))
            if isinstance(failure, LoginExpired) and may_renew and (fresh := await self.credentials.instead_of(login)):
                login, may_renew = fresh, False
                continue
            attempts += 1
            pause = _pause_before_repeating(request, failure, attempts)
            if pause is None or time.monotonic() + pause > give_up:
                raise failure
            await asyncio.sleep(pause)

    def _compare_clocks(self, request: ApiRequest, sent: datetime, date: str) -> None:
        """A kubelet's or an aggregated API's answer is passed on with its own date. A date has whole seconds."""
        if not (_is_from_kubelet(request) or request.path.startswith("/apis/")):
            with suppress(ValueError, TypeError, OverflowError):  # there is none, or it has no zone
                said = parsedate_to_datetime(date)
                least, most = said - datetime.now(UTC), said - sent + timedelta(seconds=1)
                self.server_ahead = max(least, min(most, timedelta(0)))

    async def _send(
        self, request: ApiRequest, body: Obj | None, login: RequestAuth, timeout: aiohttp.ClientTimeout
    ) -> aiohttp.ClientResponse:
        url = str(URL(self.target.server)) + quote(request.path, safe="/:@")
        if request.query:
            url += f"?{urlencode(request.query)}"
        headers = [*login.headers, ("Accept", request.accept)]
        if body is not None:
            kind = "merge-patch+json" if request.method == "PATCH" else "json"
            headers.append(("Content-Type", f"application/{kind}"))
        return await self._client().request(
            request.method,
            URL(url, encoded=True),
            data=None if body is None else msgspec.json.encode(body),
            headers=headers,
            timeout=timeout,
            allow_redirects=False,
            ssl=login.tls or True,
            server_hostname=(self.target.cluster_entry.tls_server_name or None) if login.tls else None,
            proxy=None if self._through_socks else self._proxy,
            middlewares=() if request.only_reads else (_only_once,),
        )

    def _client(self) -> aiohttp.ClientSession:
        if self._session is None:
            headers = {
                "User-Agent": f"shiftwright/{__version__}",
                "Accept-Encoding": "identity" if self.target.cluster_entry.disable_compression else "gzip",
            }
            self._session = aiohttp.ClientSession(
                connector=self._connector(), headers=headers, cookie_jar=aiohttp.DummyCookieJar()
            )
        return self._session

    def _connector(self) -> aiohttp.TCPConnector:
        if not (self._proxy and self._through_socks):
            return aiohttp.TCPConnector(limit=0)
        from shiftwright.cluster.api.socks import SocksConnector

        return SocksConnector.through(self._proxy)

    @property
    def _through_socks(self) -> bool:
        return self._proxy is not None and self._proxy.scheme.startswith("socks")

    @cached_property
    def _proxy(self) -> URL | None:
        return proxy_for(URL(self.target.server), self.target.cluster_entry.proxy_url)

    @contextmanager
    def _explaining(self, request: ApiRequest) -> Iterator[None]:
        began = time.monotonic()
        try:
            yield
        except (aiohttp.ClientError, OSError) as error:
            _log.debug("%s: %s", request, type(error).__name__)
            failure = connection_failure(
                self.target, request, error, str(self._proxy.origin()) if self._proxy else None
            )
            if isinstance(error, TimeoutError) and self._last_answer < began and request.only_reads:
                # The server is silent altogether: spare the reads that follow the same wait.
                self._silence = time.monotonic(), failure
            raise failure from None


async def read_up_to(stream: aiohttp.StreamReader, size: int) -> bytes:
    chunks: list[bytes] = []
    while size > 0 and (chunk := await stream.readany()):
        chunks.append(chunk[:size])
        size -= len(chunk)
    return b"".join(chunks)


async def _only_once(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    """Send a write at most once. Left alone, aiohttp repeats a PUT or DELETE whose connection broke."""
    try:
        return await send(request)
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        raise _Lost from error


def _retry_after(response: aiohttp.ClientResponse) -> float | None:
    seconds = response.headers.get("Retry-After", "")
    return float(seconds) if seconds.isascii() and seconds.isdigit() else None


def _is_from_kubelet(request: ApiRequest) -> bool:
    return request.path.endswith("/log") or "/proxy/" in request.path


def _pause_before_repeating(request: ApiRequest, failure: ApiFailure, attempts: int) -> float | None:
    throttled = failure.status == 429 and not request.path.endswith("/eviction") and attempts <= 6
    is_transient = isinstance(failure, Unreachable) and failure.status and request.only_reads and attempts <= 2
    if not (throttled or (is_transient and not _is_from_kubelet(request))):  # a kubelet that is down stays so
        return None
    return (failure.retry_after or 0.1 * 2**attempts) * random.uniform(1, 1.2)
