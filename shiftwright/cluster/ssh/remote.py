"""The hosts of one process, each with its connection and its sudo."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import aclosing
from typing import Any, TypeVar

from shiftwright.cluster.ssh import shell
from shiftwright.cluster.ssh.connection import HostConnection
from shiftwright.cluster.ssh.login import Logins
from shiftwright.cluster.ssh.passwords import WrongPassword
from shiftwright.cluster.ssh.route import Route
from shiftwright.cluster.ssh.shell import ExecMode
from shiftwright.cluster.ssh.sudo import Sudo
from shiftwright.inventory.model import Login
from shiftwright.model.finding import Problem
from shiftwright.probes.probe import Feed, Output, Probe, RunAs

T = TypeVar("T")


class Remote:
    """One host. The gate has been asked before anything gets here."""

    def __init__(self, link: HostConnection, sudo: Sudo) -> None:
        self.link, self._sudo = link, sudo

    async def prepare(self, root: bool) -> bool:
        await self.link.connection()
        return root and (await self._sudo.mode()).tty

    async def run(self, argv: Sequence[str], root: bool, stdin: bytes, seconds: int) -> Output:
        return await self._run(await self._sudo.mode() if root else ExecMode(), argv, stdin, seconds)

    async def probe(self, probe: Probe[T]) -> T:
        if probe.run_as is not RunAs.ROOT_IF_POSSIBLE:
            return probe.answer(await self.run(probe.argv(), probe.run_as is RunAs.ROOT, b"", probe.seconds))
        mode = await self._sudo.mode_without_asking()
        output = await self._run(mode or ExecMode(), probe.argv(), b"", probe.seconds)
        try:
            return probe.answer(output)
        except Problem:
            if mode:
                raise
        # The user's own permissions were not enough, so now a password is worth asking for.
        return probe.answer(await self.run(probe.argv(), True, b"", probe.seconds))

    async def follow(self, feed: Feed[Any]) -> AsyncGenerator[bytes, None]:
        mode = await self._sudo.mode_without_asking() or ExecMode()
        try:
            async with aclosing(shell.follow(self.link, mode, feed.argv())) as lines:
                async for line in lines:
                    yield line
        except WrongPassword:
            raise self._sudo.password_refused(mode) from None

    async def _run(self, mode: ExecMode, argv: Sequence[str], stdin: bytes, seconds: int) -> Output:
        try:
            return await shell.run(self.link, mode, argv, stdin, seconds)
        except WrongPassword:
            raise self._sudo.password_refused(mode) from None


class Remotes:
    def __init__(self, logins: Logins, find_route: Callable[[str], Awaitable[Route]]) -> None:
        self._logins, self._find_route = logins, find_route
        self._hosts: dict[str, Remote] = {}
        self._jumps: dict[Route, HostConnection] = {}

    def get(self, host: str, login: Login) -> Remote:
        if host not in self._hosts:
            link = HostConnection(host, lambda: self._find_route(host), self._logins, self._jumps)
            self._hosts[host] = Remote(link, Sudo(link, login, self._logins.passwords))
        return self._hosts[host]

    async def close(self) -> None:
        await asyncio.gather(*(remote.link.close() for remote in self._hosts.values()))
        await asyncio.gather(*(jump.close() for jump in self._jumps.values()))
