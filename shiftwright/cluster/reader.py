"""Running a rule against the live cluster: fetch what it asks for, until it asks for nothing new."""

import asyncio
import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any, TypeVar

from shiftwright.cluster.answers import NeedsAnswer, Question
from shiftwright.cluster.api.failures import ApiFailure, BadCertificate, LoginExpired, Unreachable
from shiftwright.cluster.session import Session
from shiftwright.cluster.slim.lists import TlsSecret, certificate_of, read_slim
from shiftwright.cluster.slim.pods import PodParts, slim_pod
from shiftwright.diagnosis.hosts import SshToNodes
from shiftwright.inventory.model import TheInventory
from shiftwright.model.address import Access, Address, Source
from shiftwright.model.finding import Finding, Problem
from shiftwright.model.platform import ServedAs, WhichPlatform
from shiftwright.model.snapshot import Snapshot
from shiftwright.model.sources import SlimPods, TlsCertificates, VisibleNamespaces
from shiftwright.probes.probe import Probe

T = TypeVar("T")
_log = logging.getLogger(__name__)

ApiSource = Address | Access | WhichPlatform | ServedAs | SlimPods | VisibleNamespaces | TlsCertificates
_API_REQUESTS_AT_ONCE = 12


class Lookup(Source[T], ABC):
    """A source that knows how to read itself, for what is neither an API object nor a probe."""

    @abstractmethod
    async def look_up(self, session: Session) -> T:
        """Raises Problem when it cannot be read."""


class Reader:
    """The reading half of a session."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._api_slots = asyncio.Semaphore(_API_REQUESTS_AT_ONCE)
        self.unanswered: Question | None = None  # the last question that kept a source from being read

    async def evaluate(self, rule: Callable[[Snapshot], T], snapshot: Snapshot | None = None) -> T:
        """The rule's result, by default on a fresh snapshot.

        A Problem that the rule raises with nothing left to fetch is passed on.
        """
        snapshot = snapshot or Snapshot(datetime.now(UTC), live=True)
        api_down: list[Finding] = []
        while True:
            snapshot.wanted.clear()
            try:
                # In a thread, because a rule over a large cluster would otherwise freeze the screen.
                result = await asyncio.to_thread(rule, snapshot)
            except Problem:
                if not snapshot.wanted:
                    raise
            else:
                if not snapshot.wanted:
                    return result
            await asyncio.gather(*(self._collect(source, snapshot, api_down) for source in snapshot.wanted))

    async def fetch(self, source: Source[Any], api_down: Sequence[Finding] = ()) -> Any:
        """One answer. Raises Problem."""
        if not isinstance(source, ApiSource):
            return await self._from_elsewhere(source)
        async with self._api_slots:
            # One time-out tells as much as ten in a row.
            if api_down:
                raise Problem(api_down[0])
            return await self._from_api(source)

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

    async def _from_api(self, source: ApiSource) -> Any:
        kube = self._session.kube
        match source:
            case Address():
                return await kube.read(source)
            case Access():
                return await kube.allowed(source)
            case WhichPlatform():
                return await kube.platform()
            case ServedAs():
                return await kube.served_as(source.resource)
            case VisibleNamespaces():
                return await kube.visible_namespaces()
            case SlimPods():
                return await read_slim(kube, source.address, PodParts, slim_pod)
            case TlsCertificates():
                return await read_slim(kube, source.address, TlsSecret, certificate_of)

    async def _from_elsewhere(self, source: Source[Any]) -> Any:
        match source:
            case TheInventory():
                return self._session.inventory
            case SshToNodes():
                return self._session.options.ssh_nodes
            case Probe():
                return await self._session.hosts.probe(source)
            case Lookup():
                return await source.look_up(self._session)
        raise TypeError(f"nothing can read {source!r}")


def _is_whole_server(failure: ApiFailure) -> bool:
    return isinstance(failure, LoginExpired | BadCertificate) or (
        isinstance(failure, Unreachable) and failure.status is None
    )
