"""The one connection to a host, made again whenever it has been lost."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

import asyncssh
from asyncssh import SSHClientConnection

from shiftwright.cluster.answers import NEEDS_ANSWER, NeedsAnswer
from shiftwright.cluster.ssh.failures import HOST_COMMAND_REFUSED, HOST_LOGIN_REFUSED, HostFailure, HostUnreachable
from shiftwright.cluster.ssh.login import Logins
from shiftwright.cluster.ssh.route import Route
from shiftwright.model.finding import Problem

_LARGEST_OUTPUT = 64 * 1024 * 1024
# Together below sshd's MaxSessions of 10. It frees a slot late, and can be set lower, hence the pauses.
_COMMANDS_AT_ONCE, _FEEDS_AT_ONCE = 5, 3
_PAUSES_WHEN_FULL = (0.05, 0.1, 0.2, 0.5, 1, 1, 2, 2, 4, 4, 8)
# How long a failure stands for every caller. Refused logins are logged and counted by the host.
_HOLD_SECONDS, _HOLD_REFUSAL_SECONDS = 2, 120


class Channel(asyncssh.SSHClientSession[bytes]):
    """One remote command, with what it has printed so far."""

    def __init__(self) -> None:
        self.stdout, self.stderr = bytearray(), bytearray()
        self.ended = self.overflowed = False
        self.status: int | None = None  # stays None when the connection is lost
        self._news = asyncio.Event()

    def connection_made(self, chan: asyncssh.SSHClientChannel[bytes]) -> None:
        self._channel = chan

    def data_received(self, data: bytes, datatype: asyncssh.DataType) -> None:
        (self.stderr if datatype else self.stdout).extend(data)
        if len(self.stdout) + len(self.stderr) > _LARGEST_OUTPUT:
            self.overflowed = self.ended = True
            self.close()
        self._news.set()

    def eof_received(self) -> bool:
        return True

    def connection_lost(self, exc: Exception | None) -> None:
        code = self._channel.get_returncode()
        self.status = 128 - code if code and code < 0 else code
        self.ended = True
        self._news.set()

    async def until(self, enough: Callable[[], object] = bool) -> None:
        """Wait until `enough()` or the end."""
        while not self.ended and not enough():
            self._news.clear()
            await self._news.wait()

    def send(self, data: bytes, *, last: bool = False) -> None:
        with suppress(OSError):  # the command has ended already
            self._channel.write(data)
            if last:
                self._channel.write_eof()

    def close(self) -> None:
        self._channel.close()


class HostConnection:
    """The connection to one host. `find_route` is asked at each connect, so that corrected settings take effect."""

    route: Route  # that of the latest connection

    def __init__(
        self,
        name: str,
        find_route: Callable[[], Awaitable[Route]],
        logins: Logins,
        jumps: dict[Route, "HostConnection"],
    ) -> None:
        self.name = name
        self._find_route, self._logins, self._jumps = find_route, logins, jumps
        self._connecting: asyncio.Task[SSHClientConnection | Problem] | None = None
        self._settled_at = 0.0
        self._commands, self._feeds = asyncio.Semaphore(_COMMANDS_AT_ONCE), asyncio.Semaphore(_FEEDS_AT_ONCE)

    async def connection(self) -> SSHClientConnection:
        """Connect if need be. Callers share one attempt, which goes on when one of them is cancelled."""
        if self._connecting is None or (self._connecting.done() and self._is_over(self._connecting)):
            self._connecting = asyncio.create_task(self._connect())
        outcome = await asyncio.shield(self._connecting)
        if isinstance(outcome, Problem):
            raise outcome.with_traceback(None)
        return outcome

    @asynccontextmanager
    async def channel(self, command: str, *, tty: bool, lasting: bool = False) -> AsyncIterator[Channel]:
        connection = await self.connection()
        async with self._feeds if lasting else self._commands:
            channel = await self._open(connection, command, tty)
            try:
                yield channel
            finally:
                channel.close()

    def lost(self) -> HostUnreachable:
        return HostUnreachable(
            self.name, f"Lost the SSH connection to {self.name}", evidence=[f"Was {self.route.address}"]
        )

    def forget_failure(self) -> None:
        self._settled_at = -math.inf
        if hasattr(self, "route") and self.route.jump:
            self._jump(self.route.jump).forget_failure()

    async def close(self) -> None:
        if connecting := self._connecting:
            self._connecting = None
            connecting.cancel()
            (outcome,) = await asyncio.gather(connecting, return_exceptions=True)
            if isinstance(outcome, SSHClientConnection):
                outcome.close()
                with suppress(TimeoutError):
                    await asyncio.wait_for(outcome.wait_closed(), 2)

    def _is_over(self, attempt: asyncio.Task[SSHClientConnection | Problem]) -> bool:
        if attempt.cancelled() or attempt.exception():
            return True
        outcome = attempt.result()
        if not isinstance(outcome, Problem):
            return outcome.is_closed()
        if isinstance(outcome, NeedsAnswer) and outcome.question.key in self._logins.answers.known:
            return True
        refused = outcome.finding.id in (HOST_LOGIN_REFUSED, NEEDS_ANSWER)
        return time.monotonic() - self._settled_at > (_HOLD_REFUSAL_SECONDS if refused else _HOLD_SECONDS)

    async def _connect(self) -> SSHClientConnection | Problem:
        try:
            route = self.route = await self._find_route()
            tunnel = await self._jump(route.jump).connection() if route.jump else None
            return await self._logins.connect(route, tunnel)
        except Problem as problem:
            return problem
        finally:
            self._settled_at = time.monotonic()

    def _jump(self, route: Route) -> "HostConnection":
        async def fixed() -> Route:
            return route

        return self._jumps.setdefault(route, HostConnection(route.name, fixed, self._logins, self._jumps))

    async def _open(self, connection: SSHClientConnection, command: str, tty: bool) -> Channel:
        # Any terminal type but `dumb` makes journalctl colour its JSON.
        terminal = {"term_type": "dumb", "term_modes": {asyncssh.PTY_ECHO: 0}} if tty else {}
        line, pauses = command.encode("utf-8", "surrogateescape"), list(_PAUSES_WHEN_FULL)
        while True:
            try:
                _, channel = await connection.create_session(Channel, line, request_pty=tty, encoding=None, **terminal)  # type: ignore[arg-type]
            except (asyncssh.Error, OSError) as error:
                if connection.is_closed() or not isinstance(error, asyncssh.ChannelOpenError):
                    raise self.lost() from None
                if not pauses or error.code > asyncssh.OPEN_RESOURCE_SHORTAGE:
                    summary = f"sshd on {self.name} will not start a command: {error.reason}"
                    fix = "Check MaxSessions and PermitTTY in its sshd_config."
                    raise HostFailure(HOST_COMMAND_REFUSED, self.name, summary, fix) from None
                await asyncio.sleep(pauses.pop(0))
            else:
                assert isinstance(channel, Channel)
                return channel
