"""A pod in outline: what the rules need of every pod, in about a fiftieth of the memory of the whole.

A part is cut down by decoding it into a struct of the wanted fields. Its JSON is then the key under which
replicas share one copy.
"""

from functools import lru_cache
from sys import intern
from typing import Any

import msgspec
from msgspec import Raw, Struct

from shiftwright.cluster.slim.shape import Metadata, Slim
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Problem, Severity, declare

API_UNREACHABLE = declare("api-unreachable", "Check the network, the proxy and the server.")

_ABSENT, _EMPTY = Raw(b"null"), Raw(b"{}")


class _Kept(Struct, gc=False, rename="camel", omit_defaults=True):
    pass


class _Container(_Kept):
    name: str = ""
    image: str = ""
    resources: Raw = _ABSENT
    ports: Raw = _ABSENT
    restart_policy: str | None = None


class _Volume(_Kept):
    persistent_volume_claim: Raw = _ABSENT


class _Repulsion(_Kept):
    pod_anti_affinity: Raw = _ABSENT


class _BoundSpec(_Kept):
    node_name: str = ""
    scheduler_name: str = ""
    containers: list[_Container] | None = None
    init_containers: list[_Container] | None = None
    volumes: list[_Volume] | None = None
    resources: Raw = _ABSENT
    overhead: Raw = _ABSENT
    affinity: _Repulsion | None = None


class _Wishes(_Kept):
    affinity: Raw = _ABSENT
    node_selector: Raw = _ABSENT
    tolerations: Raw = _ABSENT
    topology_spread_constraints: Raw = _ABSENT
    scheduling_gates: Raw = _ABSENT
    host_network: bool = False
    runtime_class_name: str | None = None


class _Ended(_Kept):
    reason: str = ""
    exit_code: int = 0
    finished_at: str | None = None


class _State(_Kept):
    waiting: Raw = _ABSENT
    running: _Kept | None = None
    terminated: _Ended | None = None


class _ContainerStatus(_Kept):
    name: str = ""
    ready: bool = False
    started: bool | None = None
    restart_count: int = 0
    state: _State | None = None
    last_state: _State | None = None


class _Condition(_Kept):
    type: str = ""
    status: str = ""
    reason: str = ""
    message: str = ""
    last_transition_time: str | None = None


class _Status(_Kept):
    phase: str = ""
    reason: str = ""
    message: str = ""
    conditions: list[_Condition] | None = None
    container_statuses: list[_ContainerStatus] | None = None
    init_container_statuses: list[_ContainerStatus] | None = None


class _Metadata(Metadata, frozen=True):
    labels: Raw = _ABSENT
    owner_references: Raw = _ABSENT


class PodParts(Slim, frozen=True):
    metadata: _Metadata
    spec: Raw = _EMPTY
    status: Raw = _EMPTY


_SPEC, _WISHES, _STATUS = msgspec.json.Decoder(_BoundSpec), msgspec.json.Decoder(_Wishes), msgspec.json.Decoder(_Status)
_encode = msgspec.json.Encoder().encode


def slim_pod(pod: PodParts) -> Obj:
    try:
        return {"metadata": _metadata(pod.metadata), "spec": _spec(pod.spec), "status": _status(pod.status)}
    except (msgspec.DecodeError, RecursionError) as error:
        name = f"{pod.metadata.namespace}/{pod.metadata.name}"
        summary = f"Pod {name} is not as an API server writes it: {error}"
        raise Problem(Finding(API_UNREACHABLE, Severity.UNKNOWN, name, summary)) from None


@lru_cache(maxsize=2048)  # replicas are neighbours in a list
def _shared(part: bytes) -> Any:
    return msgspec.json.decode(part)


def _metadata(given: _Metadata) -> Obj:
    metadata = {
        "name": given.name,
        "namespace": intern(given.namespace),
        "creationTimestamp": given.creation_timestamp and given.creation_timestamp.isoformat(),
        "labels": _shared(bytes(given.labels)),
        "ownerReferences": _shared(bytes(given.owner_references)),
    }
    return metadata | {"deletionTimestamp": given.deletion_timestamp} if given.deletion_timestamp else metadata


def _spec(raw: Raw) -> Obj:
    spec = _SPEC.decode(raw)
    node, spec.node_name = spec.node_name, ""
    spec.volumes = [one for one in spec.volumes or () if one.persistent_volume_claim is not _ABSENT] or None
    if spec.affinity and spec.affinity.pod_anti_affinity is _ABSENT:
        spec.affinity = None
    shared: Obj = _shared(_encode(spec))
    return shared | ({"nodeName": intern(node)} if node else _shared(_encode(_WISHES.decode(raw))))


def _status(raw: Raw) -> Obj:
    status = _STATUS.decode(raw)
    for entry in status.conditions or ():
        if entry.status == "True":
            entry.last_transition_time = None
    shared: Obj = _shared(_encode(status))
    return shared
