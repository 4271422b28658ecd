"""One rule, evaluated again whenever what it read may have changed.

The large lists are followed. Whatever else the rule reads is kept until one of those changes near it, and for a
minute at most; a log for five. A host's answers are kept until one of its units changes, and for a minute or so at
most, since disks and clocks send no events.
"""

import asyncio
import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

from shiftwright.cluster.live.host_watch import Contact, HostState
from shiftwright.cluster.live.pace import Pace, may_be_a_fault
from shiftwright.cluster.live.row_cache import Change
from shiftwright.cluster.live.rule_lists import FollowedList
from shiftwright.cluster.live.rule_shapes import followed_as
from shiftwright.cluster.live.shared_watches import Watches
from shiftwright.cluster.live.unit_watch import UnitWatch
from shiftwright.cluster.reader import Reader
from shiftwright.cluster.session import Session
from shiftwright.diagnosis.hosts import Host, all_hosts
from shiftwright.diagnosis.triage.linking import WHOLE_SERVER
from shiftwright.diagnosis.triage.rule import all_rules
from shiftwright.model.address import Address, Obj, Source
from shiftwright.model.alerts import ALERTS_UNREAD
from shiftwright.model.finding import Finding, Problem, Ref, Severity, declare
from shiftwright.model.ids import FORBIDDEN, NO_KUBECONFIG
from shiftwright.model.snapshot import Snapshot, Unread, within
from shiftwright.model.sources import ContainerLog, FiringAlerts
from shiftwright.probes.probe import Probe

HOST_CONNECTING = declare(
    "host-connecting", "The first SSH connection to a host is still being made, so its units were not examined yet."
)

T = TypeVar("T")

all_rules()  # imports them now, in the app's thread for imports, rather than later in its event loop

_CLOCK_SECONDS = 60.0  # some findings come with age alone
_RESULT_LIFE = timedelta(seconds=30)  # of a rule that reads the clock, and whose sources have not changed
_READ_SECONDS = 60.0  # the longest life of an answer that no watch keeps current
_LOG_SECONDS = 300.0  # a restart changes its pod, and so ends that of a log sooner
_FAILURE_SECONDS, _REFUSAL_SECONDS = 10.0, 300.0
_BUSY_HOST_SECONDS, _QUIET_HOST_SECONDS, _SECONDS_PER_HOST = 5.0, 60.0, 3.0
_CONNECTING_SECONDS = 3.0
_EARLY_SECONDS = 3.0  # the longest that discovery may delay the panes' lists


@dataclass(frozen=True)
class _Cached:
    asked_at: float
    answer: Any = None
    failure: Finding | None = None


class LiveReader(Reader):
    """Keeps a rule's result current. Close it when done.

    `on_loss` is called as soon as a watch fails, because the evaluation under way may still wait long for its reads.
    """

    def __init__(self, session: Session, watches: Watches, on_loss: Callable[[], None]) -> None:
        super().__init__(session, bounded=True)
        self._watches, self._on_loss = watches, on_loss
        self._lists: dict[Source[Any], FollowedList] = {}
        self._early: dict[Source[Any], FollowedList] = {}  # subscribed to before the rule has asked for them
        self._cached: dict[Source[Any], _Cached] = {}
        self._failing_since: dict[Source[Any], float] = {}
        self._withdrawn: dict[Source[Any], Finding] = {}  # lists that could once be followed, and now may not
        self._units = UnitWatch(watches.hosts)
        self._changed_in: dict[str, float] = {}  # by namespace; the empty name stands for the whole cluster
        self._changed_on: dict[str, float] = {}  # by host
        self._pace = Pace()
        self._alerts_expiry = 0.0
        self._allowed_again_at = -math.inf  # a withdrawn list; refusals from before then are out of date
        self._last: Snapshot | None = None
        self.lost: Finding | None = None  # why the API's half of the last result is not current

    @property
    def last_contact(self) -> float | None:
        """When the quietest watch last heard from the server, by time.time(). With no watch, when any host answered."""
        watches = [
            one.subscription.last_contact
            for one in self._lists.values()
            if one.subscription.last_contact and not one.is_over
        ]
        hosts = [state.read_at for state in self._units.states.values() if state.read_at]
        return min(watches) if watches else max(hosts, default=None)

    @property
    def hosts(self) -> list[HostState]:
        return list(self._units.states.values())

    @property
    def connecting(self) -> int:
        """How many hosts the last result had to do without, since they had not answered yet."""
        failures = (cached.failure for cached in self._cached.values() if cached.failure)
        return len({why.subject for why in failures if why.id == HOST_CONNECTING})

    async def subscribe_early(self, *sources: Source[Any]) -> None:
        """Follow sources that the rule will ask for, so that they share their first list with the panes."""
        with suppress(Problem, TimeoutError):  # the first evaluation reports a server that is away
            async with asyncio.timeout(_EARLY_SECONDS):
                for source in sources:
                    if followed := await self._follow(source):
                        self._early[source] = followed

    def close(self) -> None:
        for followed in (*self._lists.values(), *self._early.values()):
            followed.close()

    async def keep(self, rule: Callable[[Snapshot], T], show: Callable[[T], None]) -> None:
        """Evaluate the rule and pass each result to `show`, until cancelled. The pauses grow with the rule's cost."""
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
            while True:
                work = 0.0
                show(await self._round(timed))
                while self._early:
                    self._early.popitem()[1].close()
                await self._pace.pause(work)
                await self._pace.until_changed(min(_CLOCK_SECONDS, self._next_expiry() - time.monotonic()))

    async def fetch(self, source: Source[Any], api_down: Sequence[Finding] = ()) -> Any:
        if source in self._lists:
            return await self._from_list(source)
        if source not in self._cached:
            asked_at = time.monotonic()
            try:
                answer = await self._fresh(source, api_down or self._server_failures())
            except Problem as problem:
                if source in self._lists:
                    raise
                self._cached[source] = _Cached(asked_at, failure=problem.finding)
            else:
                if source in self._lists:
                    return answer
                self._cached[source] = _Cached(asked_at, answer)
        if failure := self._cached[source].failure:
            raise Problem(failure)
        return self._cached[source].answer

    async def _round(self, rule: Callable[[Snapshot], T]) -> T:
        self._pace.begin_round()
        cluster = Snapshot(datetime.now(UTC), live=True)
        api_down: list[Finding] = []
        # Read again before the rule asks, so that its results stay good where the answers are the same.
        await asyncio.gather(*(self._collect(source, cluster, api_down) for source in self._forget_expired()))
        for source in [*self._lists, *self._cached]:
            if self._whole_list_of(source):  # asked for while that was failing
                self._cached.pop(source, None)
                self._withdrawn.pop(source, None)
                if followed := self._lists.pop(source, None):
                    followed.close()
            else:
                await self._collect(source, cluster, [])
        if self._last:
            cluster.reuse(self._last, _RESULT_LIFE)
        self._last = cluster
        if (hosts := await self.evaluate(_hosts_in, cluster)) is not None:
            await self._cover(hosts)
        result = await self.evaluate(rule, cluster)
        for source in self._lists.keys() - cluster.asked:
            self._lists.pop(source).close()
        self._cached = {source: cached for source, cached in self._cached.items() if source in cluster.asked}
        failed = ((source, cached.asked_at) for source, cached in self._cached.items() if cached.failure)
        self._failing_since = {source: self._failing_since.get(source, at) for source, at in failed}
        self._withdrawn = {source: why for source, why in self._withdrawn.items() if source in cluster.asked}
        reads = [one.failure for one in self._cached.values() if one.failure and one.failure.id in WHOLE_SERVER]
        # While the watches hold, one failed read is a gap that its rule reports.
        self.lost = next(
            iter([*self._core_failures(), *self._withdrawn.values(), *(() if self._lists else reads)]), None
        )
        return result

    def _core_failures(self) -> list[Finding]:
        """Those of the watches on the core API. Others, such as that on Routes, can fail in the outage to explain."""
        core = (one for one in self._lists.values() if not one.address.group)
        return [one.subscription.failure for one in core if one.subscription.failure]

    async def _fresh(self, source: Source[Any], api_down: Sequence[Finding]) -> Any:
        if isinstance(source, Probe) and (state := self._units.states.get(source.host)):
            if state.contact is not Contact.LIVE:  # to wait for it would hold up all of the rest
                raise Problem(state.failure or _still_connecting(source.host))
        elif not api_down and isinstance(source, FiringAlerts):
            alerts = self._watches.alerts
            try:
                return await alerts.read()
            finally:
                self._alerts_expiry = alerts.expiry
        elif (whole := self._whole_list_of(source)) and isinstance(source, Address):
            return within(source, await whole.objects())
        elif not api_down and (followed := self._early.pop(source, None) or await self._follow(source)):
            self._lists[source] = followed
            return await self._from_list(source)
        return await super().fetch(source, api_down)

    def _whole_list_of(self, source: Source[Any]) -> FollowedList | None:
        """The followed list of all namespaces that answers for the list of one, which then needs no watch."""
        if not isinstance(source, Address) or not source.namespace or source != source.collection:
            return None
        whole = self._lists.get(Address(source.resource))
        is_allowed = whole and not whole.is_over and (whole.was_live or whole.subscription.failure)
        return whole if is_allowed else None

    async def _follow(self, source: Source[Any]) -> FollowedList | None:
        if followed := await followed_as(source, self._session):
            return FollowedList(self._watches.reflectors, *followed, self._list_changed, self._list_failed_or_recovered)
        return None

    async def _from_list(self, source: Source[Any]) -> Any:
        followed = self._lists[source]
        try:
            objects = await followed.objects()
        except Problem as problem:
            if followed.is_over:
                del self._lists[source]
                self._cached[source] = _Cached(time.monotonic(), failure=problem.finding)
                if followed.was_live:
                    self._withdrawn[source] = problem.finding
            raise
        if self._withdrawn.pop(source, None):
            self._allowed_again_at = time.monotonic()
        return objects

    def _server_failures(self) -> list[Finding]:
        """The watches' failures if all have failed, since a read would then only wait for its time limit."""
        failures = [one.subscription.failure for one in self._lists.values()]
        return [one for one in failures if one] if all(failures) else []

    async def _cover(self, hosts: list[Host]) -> None:
        is_first = not self._units.states
        self._units.cover(hosts)
        deadline = time.monotonic() + (_CONNECTING_SECONDS if is_first else 0)
        while time.monotonic() < deadline and any(state.contact is Contact.CONNECTING for state in self.hosts):
            await asyncio.sleep(0.1)

    def _list_changed(self, changes: Sequence[Change[Obj]]) -> None:
        self._changed_in |= dict.fromkeys((change.key[0] for change in changes), time.monotonic())
        self._pace.note_change(is_urgent=any(may_be_a_fault(old, new) for _, old, new in changes))

    def _list_failed_or_recovered(self) -> None:
        self._changed_in[""] = time.monotonic()
        self._pace.note_change(is_urgent=True)
        if self.lost is None:
            self.lost = next(iter(self._core_failures()), None)
            if self.lost:
                self._on_loss()

    def _host_changed(self, state: HostState) -> None:
        self._changed_on[state.host.name] = time.monotonic()
        self._pace.note_change(is_urgent=True)

    def _expiry(self, source: Source[Any], cached: _Cached) -> float:
        since = cached.asked_at
        if isinstance(source, Probe):
            if self._changed_on.get(source.host, 0) > since:
                return since + (0 if cached.failure else _BUSY_HOST_SECONDS)
            return since + max(_QUIET_HOST_SECONDS, _SECONDS_PER_HOST * len(self._units.states))
        if isinstance(source, FiringAlerts) and (not cached.failure or cached.failure.id == ALERTS_UNREAD):
            return self._alerts_expiry
        is_log = isinstance(source, ContainerLog) and not (cached.failure and cached.failure.id == FORBIDDEN)
        if cached.failure and cached.failure.id != NO_KUBECONFIG and not is_log:
            is_refused = cached.failure.id == FORBIDDEN and source not in self._withdrawn
            return since + (_REFUSAL_SECONDS if is_refused and since > self._allowed_again_at else _FAILURE_SECONDS)
        near = ("", getattr(source, "namespace", None) or "")
        if any(self._changed_in.get(namespace, 0) > since for namespace in near):
            return since
        if is_log and source in self._failing_since:  # a kubelet is soon back from a restart, or stays away for long
            return since + min(_LOG_SECONDS, max(_FAILURE_SECONDS, since - self._failing_since[source]))
        return since + (_LOG_SECONDS if is_log else _READ_SECONDS)

    def _expiries(self) -> dict[Source[Any], float]:
        return {source: self._expiry(source, cached) for source, cached in self._cached.items()}

    def _next_expiry(self) -> float:
        return min(self._expiries().values(), default=math.inf)

    def _forget_expired(self) -> set[Source[Any]]:
        """Drop expired answers. All of a host's go together, since they are compared with each other."""
        now = time.monotonic()
        expired = {source for source, expiry in self._expiries().items() if expiry <= now}
        hosts = {source.host for source in expired if isinstance(source, Probe)}
        expired |= {source for source in self._cached if isinstance(source, Probe) and source.host in hosts}
        self._cached = {source: cached for source, cached in self._cached.items() if source not in expired}
        self._changed_in = {name: at for name, at in self._changed_in.items() if at > now - 2 * _REFUSAL_SECONDS}
        return expired


def _hosts_in(cluster: Snapshot) -> list[Host] | None:
    hosts = cluster.attempt(all_hosts, cluster)
    return None if isinstance(hosts, Unread) else [host for host in hosts if host.ssh]


def _still_connecting(host: str) -> Finding:
    return Finding(HOST_CONNECTING, Severity.UNKNOWN, host, f"{host} has not answered yet", about=Ref("Host", host))
