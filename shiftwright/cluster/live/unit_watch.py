"""Live unit states of many hosts. Each host has a task of its own, so none waits for another."""

import asyncio
import random
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Self

from shiftwright.cluster.hosts import Hosts
from shiftwright.cluster.live.host_watch import Contact, HostState, HostWatch
from shiftwright.cluster.ssh.failures import HOST_TIMEOUT, HOST_UNREACHABLE
from shiftwright.diagnosis.hosts import Host
from shiftwright.model.finding import Finding, Problem, Ref, Severity
from shiftwright.model.ids import HOST_UNREADABLE

_RETRY_SECONDS = (1, 2, 3, 5)
_RETRY_REFUSED_SECONDS = 20  # sshd logs each try that does not end in a login, and fail2ban counts them
_HOSTS_AT_FULL_PACE = 25


class UnitWatch:
    """The states of the hosts that one pane or reader covers. Use it as an async context manager."""

    def __init__(self, shared: "HostWatches") -> None:
        self.states: dict[str, HostState] = {}
        self._shared = shared
        self._covered: dict[str, Host] = {}
        self._subscribers: list[Callable[[HostState], None]] = []

    def cover(self, watched: Iterable[Host]) -> None:
        """Watch these hosts and no others. Subscribers hear at once of a host that was already being watched."""
        before, self._covered = self._covered, {host.name: host for host in watched}
        for name in before.keys() - self._covered.keys():
            del self.states[name]
            self._shared.remove(name, self)
        for name, host in self._covered.items():
            if before.get(name) != host:
                self.states[name] = HostState(host)
                self.receive(self._shared.add(host, self))

    def try_again(self, name: str) -> None:
        """Reconnect now, and ask again whatever the operator declined to answer for this host."""
        self._shared.try_again(name)

    def subscribe(self, callback: Callable[[HostState], None]) -> Callable[[], None]:
        """Have `callback` called, in the event loop, with each host that changes. Returns the way to stop that."""
        self._subscribers.append(callback)
        return lambda: self._subscribers.remove(callback)

    def receive(self, state: HostState) -> None:
        changed = state != self.states[state.host.name]
        self.states[state.host.name] = state
        for callback in list(self._subscribers) if changed else ():
            callback(state)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for name in self._covered:
            self._shared.remove(name, self)
        self._covered = {}
        await self._shared.wait_for_stopped()


class HostWatches:
    """Runs one `HostWatch` for each host that any `UnitWatch` covers, and starts it again when it fails."""

    def __init__(self, hosts: Hosts) -> None:
        self._hosts = hosts
        self._states: dict[str, HostState] = {}
        self._users: dict[str, set[UnitWatch]] = {}
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._ending: set[asyncio.Task[None]] = set()

    def add(self, host: Host, user: UnitWatch) -> HostState:
        """Return the host's state, and send `user` each later one. A host whose roles changed is watched anew."""
        self._users.setdefault(host.name, set()).add(user)
        if host.name not in self._states or self._states[host.name].host != host:
            self._start(HostState(host))
        return self._states[host.name]

    def remove(self, name: str, user: UnitWatch) -> None:
        self._users[name].remove(user)
        if not self._users[name]:
            self._stop(name)
            del self._users[name], self._states[name]

    def try_again(self, name: str) -> None:
        self._hosts.try_again(name)
        self._start(replace(self._states[name], contact=Contact.CONNECTING, failure=None))

    async def wait_for_stopped(self) -> None:
        await asyncio.gather(*self._ending, return_exceptions=True)

    def _start(self, state: HostState) -> None:
        name = state.host.name
        if name in self._tasks:
            self._stop(name)
        self._tasks[name] = asyncio.create_task(self._keep_watching(name))
        self._publish(state)

    def _stop(self, name: str) -> None:
        task = self._tasks.pop(name)
        self._ending.add(task)
        task.add_done_callback(self._ending.discard)
        task.cancel()

    def _pace(self) -> float:
        return max(1, len(self._states) / _HOSTS_AT_FULL_PACE)

    async def _keep_watching(self, name: str) -> None:
        failures = 0
        while True:
            try:
                await HostWatch(self._hosts, self._states[name], self._publish, self._pace).run()
            except Problem as problem:
                failure = problem.finding
            except Exception as error:  # a task that died would leave its host looking live for ever
                summary = f"Watching {name} failed with {type(error).__name__}, which is a bug in shiftwright"
                failure = Finding(HOST_UNREADABLE, Severity.UNKNOWN, name, summary, about=Ref("Host", name))
            state = self._states[name]
            failures = 0 if state.contact is Contact.LIVE else min(failures + 1, len(_RETRY_SECONDS) - 1)
            with suppress(Exception):
                self._publish(replace(state, contact=Contact.LOST, failure=failure))
            is_transient = failure.id in (HOST_UNREACHABLE, HOST_TIMEOUT, HOST_UNREADABLE)
            pause = _RETRY_SECONDS[failures] if is_transient else _RETRY_REFUSED_SECONDS
            await asyncio.sleep(pause * random.uniform(0.8, 1.2))

    def _publish(self, state: HostState) -> None:
        self._states[state.host.name] = state
        for user in list(self._users[state.host.name]):
            user.receive(state)
