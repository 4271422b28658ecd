"""Slim pods: the fields that the rules need of every pod.

A part is cut down by decoding it into a struct of the wanted fields. Encoded again, it is shared with its equals.
"""

from functools import cache
from sys import intern
from typing import Any

import msgspec
from msgspec import Raw

from shiftwright.cluster.slim.kept import ABSENT, struct_of
from shiftwright.cluster.slim.shape import Metadata, Slim
from shiftwright.cluster.slim.sharing import shared
from shiftwright.diagnosis.triage.rule import needs_of
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Problem, Severity
from shiftwright.model.ids import API_UNREACHABLE
from shiftwright.model.needs import FieldTree, field_tree
from shiftwright.model.sources import POD_FIELDS, UNBOUND_POD_FIELDS

_EMPTY, _ZERO, _TRUE, _SUCCEEDED, _FAILED = map(Raw, (b"{}", b"0", b'"True"', b'"Succeeded"', b'"Failed"'))
_encode = msgspec.json.Encoder().encode


class _Metadata(Metadata, frozen=True):
    labels: Raw = ABSENT
    owner_references: Raw = ABSENT
    uid: Raw = ABSENT
    annotations: Raw = ABSENT
    finalizers: Raw = ABSENT


class PodParts(Slim, frozen=True):
    metadata: _Metadata
    spec: Raw = _EMPTY
    status: Raw = _EMPTY


def slim_pod(pod: PodParts) -> Obj:
    try:
        return {"metadata": _metadata(pod.metadata), "spec": _spec(pod.spec), "status": _status(pod.status)}
    except (msgspec.DecodeError, RecursionError, AttributeError) as error:
        name = f"{pod.metadata.namespace}/{pod.metadata.name}"
        summary = f"Pod {name} is not as an API server writes it: {error}"
        raise Problem(Finding(API_UNREACHABLE, Severity.UNKNOWN, name, summary)) from None


@cache
def pod_fields(*more: str) -> FieldTree:
    return field_tree(
        [*POD_FIELDS, *more, *(one for need in needs_of("pods") if need.is_watched for one in need.fields)]
    )


@cache
def _decoder(part: str, *more: str) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(struct_of(pod_fields(*more)[part] or {}))


@cache
def _further_metadata() -> tuple[str, ...]:
    return tuple(key for key in ("uid", "annotations", "finalizers") if key in (pod_fields()["metadata"] or ()))


def _metadata(given: _Metadata) -> Obj:
    metadata = {
        "name": given.name,
        "namespace": intern(given.namespace),
        "creationTimestamp": given.creation_timestamp and given.creation_timestamp.isoformat(),
        "labels": shared(bytes(given.labels)),
        "ownerReferences": shared(bytes(given.owner_references)),
    }
    for key in _further_metadata():
        if (raw := getattr(given, key)) is not ABSENT:
            metadata[key] = shared(bytes(raw))
    return metadata | {"deletionTimestamp": given.deletion_timestamp} if given.deletion_timestamp else metadata


def _spec(raw: Raw) -> Obj:
    spec = _decoder("spec").decode(raw)
    node, spec.nodeName = shared(bytes(spec.nodeName)), ABSENT
    rest: Obj = shared(_encode(spec if node else _decoder("spec", *UNBOUND_POD_FIELDS).decode(raw)))
    return rest | {"nodeName": node} if node else rest


def _status(raw: Raw) -> Obj:
    """Without the times of what went well, which would make each status differ."""
    status = _decoder("status").decode(raw)
    for entry in status.conditions or ():
        if entry.status == _TRUE or status.phase == _SUCCEEDED:
            entry.lastTransitionTime = ABSENT
    for one in (*(status.initContainerStatuses or ()), *(status.containerStatuses or ())):
        if one.state and (ended := one.state.terminated) and ended.exitCode == _ZERO and status.phase != _FAILED:
            ended.finishedAt = ABSENT
    kept: Obj = shared(_encode(status))
    return kept
