"""Watching one host. `systemctl show` is the only source of truth; systemd's journal says when to look."""

import asyncio
import random
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import aclosing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from shiftwright.cluster.hosts import Hosts
from shiftwright.cluster.live.watched_unit import WatchedUnit
from shiftwright.cluster.ssh.failures import HOST_TIMEOUT, HOST_UNREACHABLE
from shiftwright.diagnosis.hosts import Host
from shiftwright.diagnosis.units.discovery import HostUnits, host_units_of, may_have_pods
from shiftwright.diagnosis.units.roles import known_among
from shiftwright.model.finding import Finding, Problem, Ref, Severity
from shiftwright.probes.journal import FollowSystemd
from shiftwright.probes.static_pods import ReadStaticPods, StaticPod
from shiftwright.probes.systemd import STEADY_SECONDS, ShowUnits, Unit, UnitFiles

# The journal misses some changes, such as reset-failed, and all of static pods. Some users may not read it.
_FALLBACK_POLL_SECONDS, _POD_POLL_SECONDS, _NO_JOURNAL_POLL_SECONDS = 10, 2, 1
_LEAST_PAUSE = 0.1
_POLLS_PER_DISCOVERY = 12
_REFOLLOW_SECONDS = 30
_OVERDUE_SECONDS = 15.0


class Contact(Enum):
    CONNECTING = auto()
    LIVE = auto()
    LOST = auto()  # unreachable, or unreadable in some other way, which `failure` names


@dataclass(frozen=True)
class HostState:
    """What is known of one host. Unless `contact` is live, `units` are the last that were seen, at `read_at`."""

    host: Host
    contact: Contact = Contact.CONNECTING
    units: Mapping[str, WatchedUnit] = field(default_factory=dict)  # in start order, with static pods
    failure: Finding | None = None  # while live: why the static pods are not among them
    read_at: float | None = field(default=None, compare=False)  # by time.time()

    @property
    def host_units(self) -> HostUnits:
        return HostUnits(self.host, {name: watched.unit for name, watched in self.units.items()})


class HostWatch:
    """Publishes one host's state until something fails. `pace()` spaces out the polls, so many hosts cost no more."""

    def __init__(
        self, hosts: Hosts, last: HostState, publish: Callable[[HostState], None], pace: Callable[[], float]
    ) -> None:
        self._hosts, self._host, self._publish, self._pace = hosts, last.host, publish, pace
        self._units = last.units
        self._published: HostState | None = None
        self._names: tuple[str, ...] = ()
        self._up_since: dict[str, tuple[float, float]] = {}  # by unit: its start, and when that was first seen
        self._changed = asyncio.Event()
        self._following = self._has_pods = False

    async def run(self) -> None:
        await self._discover()
        follower = asyncio.create_task(self._follow())
        follower.add_done_callback(lambda _: self._changed.set())
        discovered = time.monotonic()
        try:
            while not follower.done():
                self._changed.clear()
                await self._poll()
                await asyncio.sleep(_LEAST_PAUSE)
                with suppress(TimeoutError):
                    async with asyncio.timeout(self._pause()):
                        await self._changed.wait()
                is_due = time.monotonic() - discovered > _POLLS_PER_DISCOVERY * _FALLBACK_POLL_SECONDS * self._pace()
                if is_due and not self._changed.is_set():
                    await self._discover()
                    discovered = time.monotonic()
            await follower
        finally:
            follower.cancel()
            await asyncio.gather(follower, return_exceptions=True)

    def _pause(self) -> float:
        if self._following and self._has_pods:
            return _POD_POLL_SECONDS
        seconds = _FALLBACK_POLL_SECONDS if self._following else _NO_JOURNAL_POLL_SECONDS
        return seconds * self._pace() * random.uniform(0.8, 1.2)

    async def _discover(self) -> None:
        with self._stale_if_overdue():
            self._names = known_among(await self._hosts.probe(UnitFiles(self._host.name)))

    async def _poll(self) -> None:
        with self._stale_if_overdue():
            shown = await self._hosts.probe(ShowUnits(self._host.name, self._names)) if self._names else {}
            pods, failure = await self._pods(shown)
        # A unit that is not enabled would otherwise vanish at the moment when it stops.
        units = host_units_of(self._host, shown, pods, named=self._units).units
        self._units = {name: self._next(unit, pods.get(name)) for name, unit in units.items()}
        self._has_pods = bool(pods)
        self._published = HostState(self._host, Contact.LIVE, self._units, failure, time.time())
        self._publish(self._published)

    @contextmanager
    def _stale_if_overdue(self) -> Iterator[None]:
        """Mark the host lost if the block takes too long.

        The sshd of a hung host still answers keepalives, and a command has a minute before it times out.
        """
        alarm = asyncio.get_running_loop().call_later(_OVERDUE_SECONDS, self._publish_overdue)
        try:
            yield
        finally:
            alarm.cancel()

    def _publish_overdue(self) -> None:
        if self._published:
            name = self._host.name
            summary = f"{name} has left a command unanswered for {_OVERDUE_SECONDS:g} seconds"
            overdue = Finding(
                HOST_TIMEOUT,
                Severity.UNKNOWN,
                name,
                summary,
                fix="Check its load, disk and systemd.",
                about=Ref("Host", name),
            )
            self._publish(replace(self._published, contact=Contact.LOST, failure=overdue))

    async def _pods(self, shown: Mapping[str, Unit]) -> tuple[Mapping[str, StaticPod], Finding | None]:
        if not may_have_pods(self._host, shown):
            return {}, None
        try:
            return await self._hosts.probe(ReadStaticPods(self._host.name)), None
        except Problem as problem:
            if problem.finding.id == HOST_UNREACHABLE:
                raise
            return {}, problem.finding

    def _next(self, unit: Unit, pod: StaticPod | None) -> WatchedUnit:
        known = self._units.get(unit.name)
        if pod:
            return known.then_pod(unit, pod.age) if known else WatchedUnit.of_pod(unit, pod.age)
        return known.then(unit, self._is_steady(unit)) if known else WatchedUnit(unit)

    def _is_steady(self, unit: Unit) -> bool:
        if not unit.is_up or self._up_since.get(unit.name, (None, 0))[0] != unit.started_at:
            self._up_since[unit.name] = (unit.started_at, time.monotonic())
        return time.monotonic() - self._up_since[unit.name][1] >= STEADY_SECONDS

    async def _follow(self) -> None:
        """Follow the journal until the connection ends. While it cannot be followed, polling does the work."""
        while True:
            try:
                async with aclosing(self._hosts.follow(FollowSystemd(self._host.name))) as entries:
                    async for entry in entries:
                        # The first entry covers whatever happened between the first poll and now.
                        if entry.unit in self._names or not self._following:
                            self._changed.set()
                        self._following = True
            except Problem as problem:
                if problem.finding.id == HOST_UNREACHABLE:
                    raise
            self._following = False
            self._changed.set()
            await asyncio.sleep(_REFOLLOW_SECONDS * self._pace())
