"""Live unit states for a fleet. Each host has a task of its own, so none waits for another."""

import asyncio
import random
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Self

from shiftwright.cluster.hosts import Hosts
from shiftwright.cluster.live.host_watch import Contact, HostState, HostWatch
from shiftwright.diagnosis.hosts import Host
from shiftwright.model.finding import Finding, Problem, Severity
from shiftwright.model.ids import HOST_UNREADABLE

_RETRY_SECONDS = (1, 2, 3, 5)
_RETRY_REFUSED_SECONDS = 20  # sshd logs each try that does not end in a login, and fail2ban counts them
_HOSTS_AT_FULL_PACE = 25


class UnitWatch:
    """Use it as an async context manager."""

    def __init__(self, hosts: Hosts) -> None:
        self.states: dict[str, HostState] = {}
        self._hosts = hosts
        self._subscribers: list[Callable[[HostState], None]] = []
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._ending: set[asyncio.Task[None]] = set()

    def cover(self, watched: Iterable[Host]) -> None:
        """Watch these hosts and no others."""
        wanted = {host.name: host for host in watched}
        for name in [name for name, state in self.states.items() if wanted.get(name) != state.host]:
            self._stop(name)
            del self.states[name]
        for name in [name for name in wanted if name not in self.states]:
            self.states[name] = HostState(wanted[name])
            self._tasks[name] = asyncio.create_task(self._keep(name))

    def try_again(self, name: str) -> None:
        """At once, and asking anew whatever the operator declined to answer for this host."""
        self._stop(name)
        self._hosts.try_again(name)
        self._publish(replace(self.states[name], contact=Contact.CONNECTING, trouble=None))
        self._tasks[name] = asyncio.create_task(self._keep(name))

    def subscribe(self, callback: Callable[[HostState], None]) -> Callable[[], None]:
        """Have `callback` called, in the event loop, with each host that changes. Returns the way to stop that."""
        self._subscribers.append(callback)
        return lambda: self._subscribers.remove(callback)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for name in list(self._tasks):
            self._stop(name)
        await asyncio.gather(*self._ending, return_exceptions=True)

    def _stop(self, name: str) -> None:
        task = self._tasks.pop(name)
        self._ending.add(task)
        task.add_done_callback(self._ending.discard)
        task.cancel()

    def _pace(self) -> float:
        return max(1, len(self.states) / _HOSTS_AT_FULL_PACE)

    async def _keep(self, name: str) -> None:
        failures = 0
        while True:
            try:
                await HostWatch(self._hosts, self.states[name], self._publish, self._pace).run()
            except Problem as problem:
                trouble = problem.finding
            except Exception as error:  # a task that died would leave its host looking live for ever
                summary = f"Watching {name} failed with {type(error).__name__}, which is a bug in shiftwright"
                trouble = Finding(HOST_UNREADABLE, Severity.UNKNOWN, name, summary)
            state = self.states[name]
            failures = 0 if state.contact is Contact.LIVE else min(failures + 1, len(_RETRY_SECONDS) - 1)
            with suppress(Exception):
                self._publish(replace(state, contact=Contact.LOST, trouble=trouble))
            may_pass = trouble.id in ("host-unreachable", "host-timeout", "host-unreadable")
            pause = _RETRY_SECONDS[failures] if may_pass else _RETRY_REFUSED_SECONDS
            await asyncio.sleep(pause * random.uniform(0.8, 1.2))

    def _publish(self, state: HostState) -> None:
        changed = state != self.states[state.host.name]
        self.states[state.host.name] = state
        for callback in list(self._subscribers) if changed else ():
            callback(state)
