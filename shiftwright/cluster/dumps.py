"""A snapshot from the saved output of `oc get -o yaml` or `-o json`."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

from shiftwright.cluster.dump_files import documents_under
from shiftwright.cluster.dump_flavour import flavour_of, never_serves
from shiftwright.cluster.dump_objects import objects_in
from shiftwright.diagnosis.address import Address, Obj, Source
from shiftwright.diagnosis.finding import BadInput, Finding, Severity
from shiftwright.diagnosis.objects import dig, moment, qualified_name
from shiftwright.diagnosis.platform import Platform, ServedAs, WhichPlatform
from shiftwright.diagnosis.snapshot import Snapshot

T = TypeVar("T")

# Times of things that have happened. Others, such as deletionTimestamp, can lie ahead.
_PAST = frozenset(
    {"creationTimestamp", "lastTimestamp", "eventTime", "lastObservedTime", "renewTime", "startedAt", "finishedAt"}
    | {"lastHeartbeatTime", "lastTransitionTime", "lastUpdateTime", "lastUpdated", "lastProbeTime", "startTime"}
)
_NO_FLAVOUR = Finding(
    "not-collected",
    Severity.UNKNOWN,
    str(WhichPlatform()),
    "The saved objects do not show whether this is OpenShift or plain Kubernetes",
    fix="Add them to the saved objects: oc get nodes,namespaces -o yaml",
)


class _Saved(Snapshot):
    """It knows that a cluster of one flavour has none of another's APIs, whichever is asked for."""

    def __init__(self, now: datetime, saved: dict[str, list[Obj]], platform: Platform | None) -> None:
        super().__init__(now)
        self._resources, self._platform = set(saved), platform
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
        return super().read(source)

    def _is_foreign(self, resource: str) -> bool:
        return resource not in self._resources and self._platform is not None and never_serves(self._platform, resource)


def load_dump(path: Path) -> Snapshot:
    """A kind counts as collected when there is any object of it, or an empty list of just that kind."""
    saved = _by_resource(path)
    if not saved:
        fix = "Save some with: oc get nodes,namespaces,daemonsets,pods -A -o yaml > FILE"
        raise BadInput(str(path), f"{path} holds no Kubernetes objects", fix)
    stamps = {stamp for objects in saved.values() for obj in objects for stamp in _stamps(obj)}
    now = max(filter(None, map(moment, stamps)), default=None) or datetime.now(UTC)
    return _Saved(now, saved, flavour_of(saved))


def _by_resource(path: Path) -> dict[str, list[Obj]]:
    found: dict[str, dict[str, Obj]] = {}
    for place, document in documents_under(path):
        for resource, obj in objects_in(document, place):
            named = found.setdefault(resource, {})
            if obj and _version(obj) >= _version(named.get(qualified_name(obj), obj)):
                named[qualified_name(obj)] = obj
    # A project is its namespace under another name, and all that many users may read.
    for name, project in found.get("projects.project.openshift.io", {}).items():
        found.setdefault("namespaces", {}).setdefault(name, project | {"apiVersion": "v1", "kind": "Namespace"})
    return {resource: list(named.values()) for resource, named in found.items()}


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
