"""Live unit states. `systemctl show` is the only source of truth; systemd's journal says when to look."""

import asyncio
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Self

from shiftwright.cluster.hosts import Hosts
from shiftwright.diagnosis.finding import Finding, Problem, Severity
from shiftwright.diagnosis.fleet import Host
from shiftwright.diagnosis.probes.journal import FollowSystemd
from shiftwright.diagnosis.probes.systemd import STEADY_SECONDS, ShowUnits, Unit, UnitFiles

# The journal misses some changes, such as reset-failed, and without the right to read it, all of them.
_SAFETY_POLL_SECONDS, _BLIND_POLL_SECONDS = 10, 2
_LEAST_PAUSE = 0.1
_REDISCOVER_SECONDS = 120
_REFOLLOW_SECONDS = 30
_RETRY_SECONDS = (1, 2, 3, 5)

ChooseUnits = Callable[[Host, Mapping[str, str]], Sequence[str]]
"""The units to watch, in the order to show them, given a host and its `UnitFiles`."""


class Contact(StrEnum):
    CONNECTING = "connecting"
    LIVE = "live"
    UNREACHABLE = "unreachable"  # or unreadable in some other way, which `trouble` names


@dataclass(frozen=True)
class WatchedUnit:
    """A unit, with what only a series of looks can tell."""

    unit: Unit
    seen_restarts: int = 0  # since the watch began
    short_lives: int = 0  # processes in a row that died young

    @property
    def restarts(self) -> int:
        return self.seen_restarts if self.unit.restarts is None else self.unit.restarts

    @property
    def crash_looping(self) -> bool:
        """Stays true through the moments in which a looping unit is `activating` or even `active`."""
        return self.unit.crash_looping or self.short_lives >= 2

    def then(self, unit: Unit, steady: bool) -> Self:
        """After the next look. `steady` says that the same process has been up for long."""
        earlier = self.unit
        restarted = 0 < earlier.started_at < unit.started_at
        counted = (unit.restarts or 0) > (earlier.restarts or 0)
        by_itself = restarted and (counted or earlier.awaits_restart)
        lived = (earlier.exited_at if earlier.awaits_restart else unit.started_at) - earlier.started_at
        short_lives = self.short_lives
        if steady or unit.active in ("inactive", "failed") or (restarted and not by_itself):
            short_lives = 0
        elif by_itself:
            short_lives = short_lives + 1 if lived < STEADY_SECONDS else 0
        return type(self)(unit, self.seen_restarts + by_itself, short_lives)


@dataclass(frozen=True)
class HostState:
    """Unless `contact` is live, `units` are the last that were seen, `age` seconds ago."""

    host: Host
    contact: Contact = Contact.CONNECTING
    units: Mapping[str, WatchedUnit] = field(default_factory=dict)
    trouble: Finding | None = None
    read_at: float | None = field(default=None, compare=False)

    @property
    def age(self) -> float | None:
        return None if self.read_at is None else time.monotonic() - self.read_at


class UnitWatch:
    """Use it as an async context manager. Each host has a task of its own, so none waits for another."""

    def __init__(self, hosts: Hosts, watched: Iterable[Host], choose: ChooseUnits) -> None:
        self.states = {host.name: HostState(host) for host in watched}
        self._hosts, self._choose = hosts, choose
        self._subscribers: list[Callable[[HostState], None]] = []
        self._tasks: list[asyncio.Task[None]] = []

    def subscribe(self, callback: Callable[[HostState], None]) -> Callable[[], None]:
        """Have `callback` called, in the event loop, with each host that changes. Returns the way to stop that."""
        self._subscribers.append(callback)
        return lambda: self._subscribers.remove(callback)

    async def __aenter__(self) -> Self:
        self._tasks = [asyncio.create_task(self._keep(state.host)) for state in self.states.values()]
        return self

    async def __aexit__(self, *_: object) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _keep(self, host: Host) -> None:
        failures = 0
        while True:
            try:
                await _Sitting(self._hosts, host, self._choose, self.states[host.name], self._publish).run()
            except Problem as problem:
                trouble = problem.finding
            except Exception as error:  # a task that died would leave its host looking live for ever
                summary = f"Watching {host.name} failed with {type(error).__name__}, which is a bug in shiftwright"
                trouble = Finding("host-unreadable", Severity.UNKNOWN, host.name, summary)
            state = self.states[host.name]
            failures = 0 if state.contact is Contact.LIVE else min(failures + 1, len(_RETRY_SECONDS) - 1)
            with suppress(Exception):
                self._publish(replace(state, contact=Contact.UNREACHABLE, trouble=trouble))
            await asyncio.sleep(_RETRY_SECONDS[failures])

    def _publish(self, state: HostState) -> None:
        changed = state != self.states[state.host.name]
        self.states[state.host.name] = state
        for callback in list(self._subscribers) if changed else ():
            callback(state)


class _Sitting:
    """Watching one host, until something fails."""

    def __init__(
        self, hosts: Hosts, host: Host, choose: ChooseUnits, last: HostState, publish: Callable[[HostState], None]
    ) -> None:
        self._hosts, self._host, self._choose, self._publish = hosts, host, choose, publish
        self._units = last.units
        self._names: tuple[str, ...] = ()
        self._up_since: dict[str, tuple[float, float]] = {}  # by unit: its start, and when that was first seen
        self._news = asyncio.Event()
        self._following = False

    async def run(self) -> None:
        await self._discover()
        discovered = time.monotonic()
        follower = asyncio.create_task(self._follow())
        follower.add_done_callback(lambda _: self._news.set())
        try:
            while not follower.done():
                self._news.clear()
                await self._look()
                await asyncio.sleep(_LEAST_PAUSE)
                with suppress(TimeoutError):
                    async with asyncio.timeout(_SAFETY_POLL_SECONDS if self._following else _BLIND_POLL_SECONDS):
                        await self._news.wait()
                if time.monotonic() - discovered > _REDISCOVER_SECONDS and not (self._news.is_set() or follower.done()):
                    await self._discover()
                    discovered = time.monotonic()
            await follower
        finally:
            follower.cancel()
            await asyncio.gather(follower, return_exceptions=True)

    async def _discover(self) -> None:
        self._names = tuple(self._choose(self._host, await self._hosts.probe(UnitFiles(self._host.name))))

    async def _look(self) -> None:
        shown = await self._hosts.probe(ShowUnits(self._host.name, self._names)) if self._names else {}
        self._units = {
            name: self._units[name].then(unit, self._is_steady(unit)) if name in self._units else WatchedUnit(unit)
            for name, unit in shown.items()
        }
        self._publish(HostState(self._host, Contact.LIVE, self._units, None, time.monotonic()))

    def _is_steady(self, unit: Unit) -> bool:
        if not unit.is_up or self._up_since.get(unit.name, (None, 0))[0] != unit.started_at:
            self._up_since[unit.name] = (unit.started_at, time.monotonic())
        return time.monotonic() - self._up_since[unit.name][1] >= STEADY_SECONDS

    async def _follow(self) -> None:
        """Ends only with the connection. While the journal cannot be followed, polling does the work."""
        while True:
            try:
                async with aclosing(self._hosts.follow(FollowSystemd(self._host.name))) as entries:
                    async for entry in entries:
                        # The first entry covers whatever happened between the first look and now.
                        if entry.unit in self._names or not self._following:
                            self._news.set()
                        self._following = True
            except Problem as problem:
                if problem.finding.id == "host-unreachable":
                    raise
            self._following = False
            self._news.set()
            await asyncio.sleep(_REFOLLOW_SECONDS)
