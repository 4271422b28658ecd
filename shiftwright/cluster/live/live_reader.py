"""One rule, evaluated again whenever what it read may have changed. While nothing changes, the API sees only watches.

The large lists are followed. Whatever else the rule reads is kept until one of those changes near it. A host's answers
are kept until one of its units changes, and for a minute or so at most, since disks and clocks send no news.
"""

import asyncio
import math
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, TypeVar

from shiftwright.cluster.live.fleet_watch import UnitWatch
from shiftwright.cluster.live.host_watch import Contact, HostState
from shiftwright.cluster.live.rule_lists import FollowedList
from shiftwright.cluster.live.rule_shapes import followed_as
from shiftwright.cluster.reader import Reader
from shiftwright.cluster.session import Session
from shiftwright.diagnosis.hosts import Host, fleet
from shiftwright.diagnosis.triage.failed_creates import lacks_pods
from shiftwright.diagnosis.triage.linking import WHOLE_SERVER
from shiftwright.model.address import Address, Source
from shiftwright.model.finding import Finding, Problem, Severity, declare
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.probes.probe import Probe

HOST_CONNECTING = declare("host-connecting", "TODO")

T = TypeVar("T")

_CLOCK_SECONDS = 60.0  # some findings come with age alone
_FAR_CHANGE_SECONDS = 60.0  # for how long an answer outlasts a change in another namespace
_FAILURE_SECONDS, _REFUSAL_SECONDS = 10.0, 300.0
_BUSY_HOST_SECONDS, _QUIET_HOST_SECONDS, _SECONDS_PER_HOST = 5.0, 60.0, 3.0
_CONNECTING_SECONDS = 3.0
_LEAST_REST, _LONGEST_REST, _REST_PER_WORK = 1.0, 15.0, 20


@dataclass(frozen=True)
class _Kept:
    asked_at: float
    answer: Any = None
    failure: Finding | None = None


class LiveReader(Reader):
    """`on_loss` is called as soon as a watch fails: the evaluation under way may still wait long for its reads."""

    def __init__(self, session: Session, on_loss: Callable[[], None]) -> None:
        super().__init__(session)
        self._on_loss = on_loss
        self._lists: dict[Source[Any], FollowedList] = {}
        self._kept: dict[Source[Any], _Kept] = {}
        self._withdrawn: dict[Source[Any], Finding] = {}  # lists that could once be followed, and now may not
        self._units = UnitWatch(session.hosts)
        self._changed_in: dict[str, float] = {}  # by namespace; the empty name stands for the whole cluster
        self._changed_on: dict[str, float] = {}  # by host
        self._news, self._alarm = asyncio.Event(), asyncio.Event()
        self.lost: Finding | None = None  # why the API's half of the last result is not current

    @property
    def last_contact(self) -> float | None:
        """By time.time(): of the watch that has been silent for longest, or without one, of any host."""
        watches = [one.feed.last_contact for one in self._lists.values() if one.feed.last_contact and not one.is_over]
        hosts = [state.read_at for state in self._units.states.values() if state.read_at]
        return min(watches) if watches else max(hosts, default=None)

    @property
    def hosts(self) -> list[HostState]:
        return list(self._units.states.values())

    @property
    def connecting(self) -> int:
        """How many hosts the last result had to do without, since they had not answered yet."""
        failures = (kept.failure for kept in self._kept.values() if kept.failure)
        return len({why.subject for why in failures if why.id == "host-connecting"})

    async def keep(self, rule: Callable[[Snapshot], T], tell: Callable[[T], None]) -> None:
        """Until cancelled. The rests between evaluations grow with their cost."""
        work = 0.0

        def timed(cluster: Snapshot) -> T:
            nonlocal work
            began = time.thread_time()
            try:
                return rule(cluster)
            finally:
                work += time.thread_time() - began

        async with self._units:
            self._units.subscribe(self._host_changed)
            try:
                while True:
                    work = 0.0
                    tell(await self._round(timed))
                    await asyncio.sleep(_LEAST_REST)
                    await _until(self._alarm, min(_LONGEST_REST, work * _REST_PER_WORK) - _LEAST_REST)
                    await _until(self._news, min(_CLOCK_SECONDS, self._next_expiry() - time.monotonic()))
            finally:
                for followed in self._lists.values():
                    followed.close()

    async def fetch(self, source: Source[Any], api_down: Sequence[Finding] = ()) -> Any:
        if source in self._lists:
            return await self._from_list(source)
        if source not in self._kept:
            asked_at = time.monotonic()
            try:
                answer = await self._fresh(source, api_down or self._server_troubles())
            except Problem as problem:
                if source in self._lists:
                    raise
                self._kept[source] = _Kept(asked_at, failure=problem.finding)
            else:
                if source in self._lists:
                    return answer
                self._kept[source] = _Kept(asked_at, answer)
        if failure := self._kept[source].failure:
            raise Problem(failure)
        return self._kept[source].answer

    async def _round(self, rule: Callable[[Snapshot], T]) -> T:
        self._news.clear()
        self._alarm.clear()
        self._forget_expired()
        cluster = Snapshot(datetime.now(UTC), live=True)
        for source in [*self._lists, *self._kept]:
            await self._collect(source, cluster, [])
        if (hosts := await self.evaluate(_hosts_in, cluster)) is not None:
            await self._cover(hosts)
        result = await self.evaluate(rule, cluster)
        for source in self._lists.keys() - cluster.asked:
            self._lists.pop(source).close()
        self._kept = {source: kept for source, kept in self._kept.items() if source in cluster.asked}
        self._withdrawn = {source: why for source, why in self._withdrawn.items() if source in cluster.asked}
        failures = [kept.failure for kept in self._kept.values() if kept.failure and kept.failure.id in WHOLE_SERVER]
        troubles = [one.feed.trouble for one in self._lists.values() if one.feed.trouble]
        self.lost = next(iter([*troubles, *self._withdrawn.values(), *failures]), None)
        return result

    async def _fresh(self, source: Source[Any], api_down: Sequence[Finding]) -> Any:
        if isinstance(source, Probe) and (state := self._units.states.get(source.host)):
            if state.contact is not Contact.LIVE:  # to wait for it would hold up all of the rest
                raise Problem(state.trouble or _still_connecting(source.host))
        elif not api_down and (followed := await followed_as(source, self._session)):
            self._lists[source] = FollowedList(self._session.kube, *followed, self._stirred, self._turned)
            return await self._from_list(source)
        return await super().fetch(source, api_down)

    async def _from_list(self, source: Source[Any]) -> Any:
        followed = self._lists[source]
        try:
            objects = await followed.objects()
        except Problem as problem:
            if followed.is_over:
                del self._lists[source]
                self._kept[source] = _Kept(time.monotonic(), failure=problem.finding)
                if followed.was_live:
                    self._withdrawn[source] = problem.finding
            raise
        self._withdrawn.pop(source, None)
        return objects

    def _server_troubles(self) -> list[Finding]:
        """When every watch has failed, a read would only wait for its time limit."""
        troubles = [one.feed.trouble for one in self._lists.values()]
        return [one for one in troubles if one] if all(troubles) else []

    async def _cover(self, hosts: list[Host]) -> None:
        is_first = not self._units.states
        self._units.cover(hosts)
        deadline = time.monotonic() + _CONNECTING_SECONDS * is_first
        while time.monotonic() < deadline and any(state.contact is Contact.CONNECTING for state in self.hosts):
            await asyncio.sleep(0.1)

    def _stirred(self, namespaces: Iterable[str]) -> None:
        self._changed_in |= dict.fromkeys(namespaces, time.monotonic())
        self._news.set()

    def _turned(self) -> None:
        self._stirred([""])
        self._alarm.set()
        if self.lost is None:
            self.lost = next((one.feed.trouble for one in self._lists.values() if one.feed.trouble), None)
            if self.lost:
                self._on_loss()

    def _host_changed(self, state: HostState) -> None:
        self._changed_on[state.host.name] = time.monotonic()
        self._news.set()

    def _expiry(self, source: Source[Any], kept: _Kept, last_change: float) -> float:
        since = kept.asked_at
        if isinstance(source, Probe):
            if self._changed_on.get(source.host, 0) > since:
                return since + (0 if kept.failure else _BUSY_HOST_SECONDS)
            return since + max(_QUIET_HOST_SECONDS, _SECONDS_PER_HOST * len(self._units.states))
        if kept.failure and kept.failure.id != "no-kubeconfig":
            is_refused = kept.failure.id == "forbidden" and source not in self._withdrawn
            return since + (_REFUSAL_SECONDS if is_refused else _FAILURE_SECONDS)
        near = ("", getattr(source, "namespace", None) or "")
        if any(self._changed_in.get(namespace, 0) > since for namespace in near):
            return since
        # A workload without pods can be scaled down or deleted, and no watch would tell.
        is_unsettled = isinstance(source, Address) and source.name and any(map(lacks_pods, kept.answer or ()))
        return since + _FAR_CHANGE_SECONDS if last_change > since or is_unsettled else math.inf

    def _expiries(self) -> dict[Source[Any], float]:
        last_change = max(self._changed_in.values(), default=0)
        return {source: self._expiry(source, kept, last_change) for source, kept in self._kept.items()}

    def _next_expiry(self) -> float:
        return min(self._expiries().values(), default=math.inf)

    def _forget_expired(self) -> None:
        """All of a host's answers go together, since they are read against each other."""
        now = time.monotonic()
        expired = {source for source, expiry in self._expiries().items() if expiry <= now}
        hosts = {source.host for source in expired if isinstance(source, Probe)}
        expired |= {source for source in self._kept if isinstance(source, Probe) and source.host in hosts}
        self._kept = {source: kept for source, kept in self._kept.items() if source not in expired}
        self._changed_in = {name: at for name, at in self._changed_in.items() if at > now - 2 * _REFUSAL_SECONDS}


async def _until(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()


def _hosts_in(cluster: Snapshot) -> list[Host] | None:
    hosts = cluster.attempt(fleet, cluster)
    return None if isinstance(hosts, Unread) else [host for host in hosts if host.ssh]


def _still_connecting(host: str) -> Finding:
    return Finding(HOST_CONNECTING, Severity.UNKNOWN, host, f"{host} has not answered yet")
