"""Which of the rules' sources are watched, and which fields of their objects are kept."""

from collections.abc import Callable
from functools import partial
from typing import Any

import msgspec

from shiftwright.cluster.api.discovery import Served
from shiftwright.cluster.session import Session
from shiftwright.cluster.slim.lists import TlsSecret, certificate_of
from shiftwright.cluster.slim.pods import PodParts, slim_pod
from shiftwright.cluster.slim.shape import LabelledMetadata, Shape, Slim
from shiftwright.diagnosis.triage.failed_creates import FAILED_CREATES
from shiftwright.model import resources
from shiftwright.model.address import Address, Obj, Source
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


def _address_of(source: Source[Any]) -> Address | None:
    if isinstance(source, SlimPods | TlsCertificates):
        return source.address
    if not isinstance(source, Address):
        return None
    is_whole_list = not (source.name or source.labels or source.fields) and source.resource in _FOLLOWED
    return source if is_whole_list or source == FAILED_CREATES(source.namespace) else None


async def followed_as(source: Source[Any], session: Session) -> tuple[Address, Shape[Obj]] | None:
    """The address to watch for a source, and the shape of its objects. None if it is read instead."""
    if (address := _address_of(source)) is None or (
        served := await session.kube.discovery.find(address.resource)
    ) is None:
        return None
    slims: dict[str, tuple[type[Slim], Callable[[Any], Obj]]] = {
        "pods": (PodParts, slim_pod),
        "secrets": (TlsSecret, certificate_of),
        "events": (_Event, _event_of),
    }
    return address, Shape(address.resource, *slims.get(address.resource, (_Whole, partial(_object_of, served))))
