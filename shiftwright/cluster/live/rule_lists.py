"""The lists that triage always reads, kept current by a watch in place of being read again."""

import asyncio
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import msgspec

from shiftwright.cluster.api.client import Kube
from shiftwright.cluster.api.discovery import Served
from shiftwright.cluster.live.reflector import Phase, Reflector
from shiftwright.cluster.live.row_cache import Change, RowCache
from shiftwright.cluster.slim.lists import TlsSecret, certificate_of
from shiftwright.cluster.slim.pods import PodParts, slim_pod
from shiftwright.cluster.slim.shape import LabelledMetadata, Shape, Slim
from shiftwright.diagnosis.triage.failed_creates import FAILED_CREATES
from shiftwright.model import resources
from shiftwright.model.address import Address, Obj, Source
from shiftwright.model.finding import Finding, Problem
from shiftwright.model.sources import SlimPods, TlsCertificates

# Each of these has all of its fields under metadata, spec and status.
_FOLLOWED = (
    "nodes",
    resources.DAEMONSETS,
    resources.CSRS,
    resources.CLUSTER_OPERATORS,
    resources.CLUSTER_VERSIONS,
    resources.POOLS,
    resources.MACHINES,
    resources.MACHINE_SETS,
)


class _Metadata(LabelledMetadata, frozen=True):
    uid: str = ""
    generation: int = 0
    annotations: dict[str, str] | None = None
    owner_references: list[Obj] | None = None
    finalizers: list[str] | None = None


class _Whole(Slim, frozen=True):
    metadata: _Metadata
    spec: Obj | None = None
    status: dict[str, msgspec.Raw] | None = None


class _Event(Slim, frozen=True):
    involved_object: Obj | None = None
    message: str = ""
    last_timestamp: str | None = None


def _event_of(event: _Event) -> Obj:
    metadata = {"name": event.metadata.name, "namespace": event.metadata.namespace}
    told = {"involvedObject": event.involved_object, "message": event.message, "lastTimestamp": event.last_timestamp}
    return told | {"metadata": metadata}


def _object_of(served: Served, whole: _Whole) -> Obj:
    """Without what changes at each heartbeat, and a node's long list of images."""
    metadata = msgspec.to_builtins(whole.metadata)
    status = {key: msgspec.json.decode(raw) for key, raw in (whole.status or {}).items() if key != "images"}
    if served.kind == "Node":
        del metadata["resourceVersion"]
        for condition in status.get("conditions") or ():
            condition.pop("lastHeartbeatTime", None)
    kept = {key: value for key, value in metadata.items() if value}
    typed = {"apiVersion": served.api_version, "kind": served.kind}
    return typed | {"metadata": kept, "spec": whole.spec or {}, "status": status}


def address_to_follow(source: Source[Any]) -> Address | None:
    if isinstance(source, SlimPods | TlsCertificates):
        return source.address
    if not isinstance(source, Address):
        return None
    is_whole_list = not (source.name or source.labels or source.fields) and source.resource in _FOLLOWED
    return source if is_whole_list or source == FAILED_CREATES(source.namespace) else None


class FollowedList:
    """`stirred` hears of the namespaces in which it has changed, and `turned` that it was lost or is back."""

    def __init__(
        self,
        kube: Kube,
        address: Address,
        served: Served,
        stirred: Callable[[Iterable[str]], None],
        turned: Callable[[], None],
    ) -> None:
        slims: dict[str, tuple[type[Slim], Callable[[Any], Obj]]] = {
            "pods": (PodParts, slim_pod),
            "secrets": (TlsSecret, certificate_of),
            "events": (_Event, _event_of),
        }
        shape = Shape(address.resource, *slims.get(address.resource, (_Whole, partial(_object_of, served))))
        self._cache = RowCache(shape)
        self._cache.subscribers.append(self._changed)
        self._stirred, self._turned = stirred, turned
        self._has_spoken = asyncio.Event()
        self._known_trouble: Finding | None = None
        self.was_live = False
        self.feed = Reflector(kube, address, self._cache, self._entered)
        self._task = asyncio.create_task(self.feed.run())
        self._task.add_done_callback(self._ended)

    @property
    def is_over(self) -> bool:
        """The right to it was refused."""
        return self._task.done()

    async def objects(self) -> list[Obj]:
        """Raises Problem unless they are current."""
        await self._has_spoken.wait()
        if self.is_over:
            raise Problem(self._task.result().finding)
        if self.feed.trouble:
            raise Problem(self.feed.trouble)
        rows = self._cache.rows
        return [rows[key] for key in sorted(rows)]

    def close(self) -> None:
        self._task.remove_done_callback(self._ended)
        self._task.cancel()

    def _changed(self, changes: Iterable[Change[Obj]]) -> None:
        if self.was_live:  # the first list is no news
            self._stirred({change.key[0] for change in changes})

    def _entered(self) -> None:
        feed = self.feed
        self.was_live |= feed.phase is Phase.LIVE
        if feed.phase is Phase.LOADING:  # it lists again, and its rows are not yet true
            self._has_spoken.clear()
            return
        self._has_spoken.set()
        if feed.trouble != self._known_trouble:
            self._known_trouble = feed.trouble
            self._turned()

    def _ended(self, _: object) -> None:
        self._has_spoken.set()
        if self.was_live:
            self._turned()
