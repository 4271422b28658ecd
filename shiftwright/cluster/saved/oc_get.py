"""Saved objects as a snapshot."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any, TypeVar

from shiftwright.cluster.saved.diagnostics import Diagnostics
from shiftwright.cluster.saved.flavour import never_serves
from shiftwright.cluster.saved.objects import objects_in
from shiftwright.model.address import Address, Obj, Source
from shiftwright.model.finding import Finding, Problem, Severity
from shiftwright.model.ids import NOT_COLLECTED
from shiftwright.model.objects import annotations_of, dig, moment, qualified_name
from shiftwright.model.platform import Platform, ServedAs, WhichPlatform
from shiftwright.model.snapshot import Snapshot
from shiftwright.model.sources import TlsCertificates

T = TypeVar("T")

# Times of things that have happened. Others, such as deletionTimestamp, can lie ahead.
_PAST = frozenset(
    {"creationTimestamp", "lastTimestamp", "eventTime", "lastObservedTime", "renewTime", "startedAt", "finishedAt"}
    | {"lastHeartbeatTime", "lastTransitionTime", "lastUpdateTime", "lastUpdated", "lastProbeTime", "startTime"}
)
_NO_FLAVOUR = Finding(
    NOT_COLLECTED,
    Severity.UNKNOWN,
    str(WhichPlatform()),
    "The saved objects do not show whether this is OpenShift or plain Kubernetes",
    fix="Add them to the saved objects: oc get nodes,namespaces -o yaml",
)


class SavedObjects(Snapshot):
    """It knows that a cluster of one flavour has none of another's APIs, whichever is asked for."""

    def __init__(self, now: datetime, saved: dict[str, list[Obj]], platform: Platform | None) -> None:
        super().__init__(now)
        self._saved, self._platform = saved, platform
        self.skipped: Sequence[str] = ()  # the files beside them that were not read
        self.diagnostics = Diagnostics(())
        for resource, objects in saved.items():
            self.record(Address(resource), objects)
            if objects:
                self.record(ServedAs(resource), objects[0]["apiVersion"])
        if platform:
            self.record(WhichPlatform(), platform)
        else:
            self.record_failure(WhichPlatform(), _NO_FLAVOUR)

    def read(self, source: Source[T]) -> T:
        if isinstance(source, Address | ServedAs) and self._is_foreign(source.resource):
            self.record(Address(source.resource), [])
            self.record(ServedAs(source.resource), None)
        if isinstance(source, TlsCertificates) and (secrets := self.collected("secrets")):
            inside = (one for one in secrets if source.namespace in (None, one["metadata"].get("namespace")))
            self.record(source, [_public_half(one) for one in inside if one.get("type") == "kubernetes.io/tls"])
        try:
            if not self.has_tried(source) and (answer := self.diagnostics.answer(source)) is not None:
                self.record(source, answer)
        except Problem as problem:
            self.record_failure(source, problem.finding)
        return super().read(source)

    def collected(self, resource: str) -> list[Obj]:
        """What there is of a resource, whether or not that is all."""
        return self._saved.get(resource, [])

    def resources(self) -> list[str]:
        """Those of which something was saved."""
        return list(self._saved)

    def _is_foreign(self, resource: str) -> bool:
        return resource not in self._saved and self._platform is not None and never_serves(self._platform, resource)


def by_resource(documents: Iterable[tuple[str, Any]]) -> dict[str, list[Obj]]:
    found: dict[str, dict[str, Obj]] = {}
    for place, document in documents:
        for resource, obj in objects_in(document, place):
            named = found.setdefault(resource, {})
            if obj and _version(obj) >= _version(named.get(qualified_name(obj), obj)):
                named[qualified_name(obj)] = obj
    # A project is its namespace under another name, and all that many users may read.
    for name, project in found.get("projects.project.openshift.io", {}).items():
        found.setdefault("namespaces", {}).setdefault(name, project | {"apiVersion": "v1", "kind": "Namespace"})
    return {resource: list(named.values()) for resource, named in found.items()}


def latest_moment(saved: dict[str, list[Obj]]) -> datetime | None:
    stamps = {stamp for objects in saved.values() for obj in objects for stamp in _stamps(obj)}
    return max(filter(None, map(moment, stamps)), default=None)


def _public_half(secret: Obj) -> Obj:
    metadata = secret["metadata"] | {"annotations": dict.fromkeys(annotations_of(secret), "")}
    return {"metadata": metadata, "data": {"tls.crt": dig(secret, "data", "tls.crt", default="")}}


def _version(obj: Obj) -> tuple[int, str]:
    """Of two copies of an object, the one with the higher number is the later."""
    version = str(dig(obj, "metadata", "resourceVersion", default=""))
    return len(version), version


def _stamps(obj: Obj) -> Iterator[str]:
    pending: list[Any] = [obj]
    while pending:
        value = pending.pop()
        for key, inner in value.items() if type(value) is dict else enumerate(value):
            if type(inner) is str and key in _PAST:
                yield inner
            elif type(inner) in (dict, list) and (key != "spec" or obj["kind"] == "Lease"):
                pending.append(inner)
