"""Running a rule against the live cluster: fetch what it asks for, until it asks for nothing new."""

import asyncio
import logging
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from itertools import count
from typing import Any, TypeVar

from shiftwright.cluster.answers import NeedsAnswer, Question
from shiftwright.cluster.api.failures import ApiFailure, BadCertificate, LoginExpired, Unreachable
from shiftwright.cluster.live.rule_shapes import followed_as
from shiftwright.cluster.session import Session
from shiftwright.cluster.slim.lists import read_slim
from shiftwright.cluster.sources import kind_of
from shiftwright.model.address import Address, Source
from shiftwright.model.finding import Finding, Problem, Severity, declare
from shiftwright.model.redaction import without_route_key
from shiftwright.model.resources import ROUTES
from shiftwright.model.snapshot import Snapshot

TOO_MANY_READS = declare("too-many-reads", "A rule kept asking for more, one read after another, and was stopped.")

T = TypeVar("T")
_log = logging.getLogger(__name__)

MOST_PASSES = 40
_API_REQUESTS_AT_ONCE = 32
# Reads of one resource become one list after this many of them, or after this many passes with one.
_MOST_READS, _MOST_PASSES_BY_NAME = 24, 3
_LARGE = ("pods", "events", "secrets", "configmaps")  # never listed across the cluster for that reason


class Reader:
    """The reading half of a session.

    With `bounded`, as for diagnosis, the passes are limited, many reads of one resource become one list,
    and of the lists that a monitor would watch only the declared fields are decoded.
    A workflow's plan is not bounded, since it may rightly visit hundreds of hosts in turn.
    """

    def __init__(self, session: Session, *, bounded: bool = False) -> None:
        self._session = session
        self._bounded = bounded
        self._api_slots = asyncio.Semaphore(_API_REQUESTS_AT_ONCE)
        self.unanswered: Question | None = None  # the last question that kept a source from being read

    async def evaluate(self, rule: Callable[[Snapshot], T], snapshot: Snapshot | None = None) -> T:
        """The rule's result, by default on a fresh snapshot.

        A Problem that the rule raises with nothing left to fetch is passed on.
        """
        snapshot = snapshot or Snapshot(datetime.now(UTC), live=True)
        api_down: list[Finding] = []
        widening = _Widening(snapshot)
        for number in count(1):
            snapshot.wanted.clear()
            snapshot.server_ahead = self._session.server_ahead
            try:
                # In a thread, because a rule over a large cluster would otherwise freeze the screen.
                result = await asyncio.to_thread(rule, snapshot)
            except Problem:
                if not snapshot.wanted:
                    raise
            else:
                if not snapshot.wanted:
                    break
            sources = widening.of(snapshot.wanted) if self._bounded else snapshot.wanted
            await asyncio.gather(*(self._collect(source, snapshot, api_down) for source in sources))
            if self._bounded and number >= MOST_PASSES:
                summary = f"Reading stopped after {MOST_PASSES} rounds of requests, so some faults cannot be ruled out"
                fix = "Look at one namespace with -n, or as a user who may list what the rules read."
                snapshot.refusal = Finding(TOO_MANY_READS, Severity.UNKNOWN, "cluster", summary, fix=fix)
        return result

    async def fetch(self, source: Source[Any], api_down: Sequence[Finding] = ()) -> Any:
        """One answer. Raises Problem."""
        kind = kind_of(type(source))
        if not kind.from_api:
            return await kind.fetch(self._session, source)
        async with self._api_slots:
            # One time-out tells as much as ten in a row.
            if api_down:
                raise Problem(api_down[0])
            if self._bounded and (followed := await followed_as(source, self._session)):
                address, shape = followed
                return await read_slim(self._session.kube, address, shape.slim, shape.row)
            answer = await kind.fetch(self._session, source)
        if self._bounded and isinstance(source, Address) and source.resource == ROUTES:
            return list(map(without_route_key, answer))  # only an export needs the keys
        return answer

    async def _collect(self, source: Source[Any], snapshot: Snapshot, api_down: list[Finding]) -> None:
        try:
            snapshot.record(source, await self.fetch(source, api_down))
        except Problem as problem:
            if isinstance(problem, NeedsAnswer):
                self.unanswered = problem.question
            if isinstance(problem, ApiFailure) and _is_whole_server(problem):
                api_down.append(problem.finding)
            _log.debug("unread [%s] %s", problem.finding.id, problem.finding.subject)
            snapshot.record_failure(source, problem.finding)


class _Widening:
    """Counts the reads that a list would answer. If that list is refused, the next pass asks for them again."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._reads: Counter[Address] = Counter()
        self._passes: Counter[Address] = Counter()

    def of(self, wanted: Iterable[Source[Any]]) -> set[Source[Any]]:
        lists = {source: self._lists_for(source) for source in wanted}
        self._reads.update(wider for its in lists.values() for wider in its)
        self._passes.update({wider for its in lists.values() for wider in its})
        return {next((one for one in its if self._is_due(one)), source) for source, its in lists.items()}

    def _lists_for(self, source: Source[Any]) -> list[Address]:
        """The narrowest first."""
        if not isinstance(source, Address) or source.labels or source.fields:
            return []
        lists = [source.collection, *([] if source.resource in _LARGE else [Address(source.resource)])]
        return [one for one in dict.fromkeys(lists) if one != source and not self._snapshot.has_tried(one)]

    def _is_due(self, wider: Address) -> bool:
        return self._reads[wider] > _MOST_READS or self._passes[wider] > _MOST_PASSES_BY_NAME


def _is_whole_server(failure: ApiFailure) -> bool:
    return isinstance(failure, LoginExpired | BadCertificate) or (
        isinstance(failure, Unreachable) and failure.status is None
    )
