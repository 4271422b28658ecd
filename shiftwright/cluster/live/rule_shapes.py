"""Which of the rules' sources are watched, and in what shape. Both follow from what the rules declare."""

from typing import Any

from shiftwright.cluster.session import Session
from shiftwright.cluster.slim.kept import kept_shape
from shiftwright.cluster.slim.lists import TlsSecret, certificate_of
from shiftwright.cluster.slim.pods import PodParts, slim_pod
from shiftwright.cluster.slim.shape import Shape
from shiftwright.diagnosis.triage.rule import needs_of
from shiftwright.model.address import Address, Obj, Source
from shiftwright.model.sources import SlimPods, TlsCertificates

_PODS = Shape("pods", PodParts, slim_pod, has_object_rows=True, from_objects=iter)
_CERTIFICATES = Shape("secrets", TlsSecret, certificate_of)


async def followed_as(source: Source[Any], session: Session) -> tuple[Address, Shape[Obj]] | None:
    """The address to watch for a source, and the shape of its objects. None if it is read instead."""
    if isinstance(source, SlimPods | TlsCertificates):
        return source.address, _PODS if isinstance(source, SlimPods) else _CERTIFICATES
    if not isinstance(source, Address) or source.name or source.labels or source.resource == "pods":
        return None
    is_watched = any(need.is_watched and need.selector == source.fields for need in needs_of(source.resource))
    served = await session.kube.discovery.find(source.resource) if is_watched else None
    return (source, kept_shape(source.resource, served)) if served else None
