"""Every object of the practice cluster, with the rules of versions, finalizers and history that clients rely on."""

import asyncio
import math
import random
import time
import uuid
from collections import defaultdict, deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from shiftwright.demo.objects import Object, dig, is_leaving, merged, name_of, namespace_of, owner_uids
from shiftwright.demo.refusal import Refusal
from shiftwright.demo.resources import Resource

HISTORY = 2000
SERVER_FIELDS = (
    "uid",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
    "generation",
    "resourceVersion",
)
NAME_LETTERS = "bcdfghjklmnpqrstvwxz2456789"


@dataclass(frozen=True)
class Change:
    version: int
    plural: str
    before: Object | None
    after: Object | None


class Store:
    def __init__(self, resources: Iterable[Resource]) -> None:
        self.resources: dict[str, Resource] = {}
        for resource in resources:
            self.resources.setdefault(resource.plural, resource)
        self.version = 1
        self.history: deque[Change] = deque(maxlen=HISTORY)
        self.ago = timedelta()  # how far the clock is set back, while the cluster's past is being played
        self._objects: dict[str, dict[tuple[str, str], Object]] = defaultdict(dict)
        self._random = random.Random(4)  # the same names in every practice, so that the manual can quote them
        self._changed = asyncio.Event()
        self._alarm = math.inf  # the earliest moment for which a controller waits

    @property
    def is_in_the_past(self) -> bool:
        return self.ago > timedelta()

    def skip_to_alarm(self, until: timedelta) -> bool:
        """Move the clock on to the moment for which a controller waits, unless that is less than `until` ago."""
        alarm, self._alarm = self._alarm, math.inf
        ago = self.ago.total_seconds() - max(0, alarm - time.time())
        if is_sooner := ago > until.total_seconds():
            self.ago = timedelta(seconds=ago)
        return is_sooner

    def now(self, ahead: int = 0) -> str:
        return (datetime.now(UTC) - self.ago + timedelta(seconds=ahead)).strftime("%Y-%m-%dT%H:%M:%SZ")

    def has_passed(self, seconds: float, *, since: str) -> bool:
        """Tell whether so long has passed since a time stamp. If not, `changed_or_due` returns when it has."""
        due = datetime.fromisoformat(since).timestamp() + seconds + self.ago.total_seconds()
        if not (passed := due <= time.time()):
            self._alarm = min(self._alarm, due)
        return passed

    async def changed_or_due(self, version: int) -> None:
        alarm, self._alarm = self._alarm, math.inf
        with suppress(TimeoutError):
            await asyncio.wait_for(self.changed_since(version), None if alarm == math.inf else alarm - time.time())

    async def changed_since(self, version: int) -> None:
        while self.version <= version:
            self._changed.clear()
            await self._changed.wait()

    def changes_since(self, version: int) -> list[Change]:
        oldest = self.history[0].version - 1 if self.history else self.version
        if version < oldest:
            raise Refusal("Expired", f"too old resource version: {version} ({oldest})")
        return list(self.history)[version - oldest :]

    def all(self, plural: str, namespace: str = "") -> list[Object]:
        objects = self._objects[plural]
        return [objects[key] for key in sorted(key for key in objects if namespace in ("", key[0]))]

    def children(self, plural: str, owner: Object) -> list[Object]:
        return [item for item in self.all(plural, namespace_of(owner)) if owner["metadata"]["uid"] in owner_uids(item)]

    def find(self, plural: str, name: str, namespace: str = "") -> Object | None:
        return self._objects[plural].get((namespace, name))

    def get(self, plural: str, name: str, namespace: str = "") -> Object:
        if item := self.find(plural, name, namespace):
            return item
        raise Refusal("NotFound", f'{self.resources[plural]} "{name}" not found', name=name, kind=plural)

    def create(self, plural: str, item: Object) -> Object:
        resource, given = self.resources[plural], item["metadata"]
        if resource.namespaced:
            self.get("namespaces", namespace_of(item))
        name = given.get("name") or given["generateName"][:58] + "".join(self._random.choices(NAME_LETTERS, k=5))
        if self.find(plural, name, namespace_of(item)):
            raise Refusal("AlreadyExists", f'{resource} "{name}" already exists', name=name, kind=plural)
        metadata = dict.fromkeys(SERVER_FIELDS) | {
            "name": name,
            "uid": str(uuid.uuid4()),
            "creationTimestamp": self.now(),
            "generation": 1 if resource.has_generation else None,
        }
        identity = {"apiVersion": resource.api_version, "kind": resource.kind}
        return self._write(plural, None, _tidied(identity | merged(item, identity | {"metadata": metadata})))

    def replace(self, plural: str, item: Object) -> Object:
        old = self.get(plural, name_of(item), namespace_of(item))
        if item["metadata"].get("resourceVersion") not in (None, "", old["metadata"]["resourceVersion"]):
            raise Refusal(
                "Conflict",
                f'Operation cannot be fulfilled on {self.resources[plural]} "{name_of(item)}": the object has been '
                "modified; please apply your changes to the latest version and try again",
            )
        kept = {field: old["metadata"].get(field) for field in SERVER_FIELDS}
        new = _tidied(merged(item, {"apiVersion": old["apiVersion"], "kind": old["kind"], "metadata": kept}))
        if new == old:
            return old
        if kept["generation"] and _intent(new) != _intent(old):
            new = merged(new, {"metadata": {"generation": kept["generation"] + 1}})
        if is_leaving(old) and "finalizers" in old["metadata"] and "finalizers" not in new["metadata"]:
            return self.remove(plural, old)
        return self._write(plural, old, new)

    def patch(self, plural: str, item: Object, patch: Object) -> Object:
        """Merge `patch` into the newest version of `item`."""
        return self.replace(plural, merged(self.get(plural, name_of(item), namespace_of(item)), patch))

    def delete(self, plural: str, item: Object) -> Object:
        """Remove an object, or mark it where a finalizer or a kubelet has the last word."""
        item = self.get(plural, name_of(item), namespace_of(item))
        if is_leaving(item):
            return item
        if plural == "pods" and dig(item, "spec", "nodeName"):
            # A pod's time stamp lies ahead: it is the moment at which the kubelet would kill it.
            grace = item["spec"].get("terminationGracePeriodSeconds", 30)
            marks = {"deletionTimestamp": self.now(ahead=grace), "deletionGracePeriodSeconds": grace}
            return self._write(plural, item, merged(item, {"metadata": marks}))
        if "finalizers" in item["metadata"]:
            return self._write(plural, item, merged(item, {"metadata": {"deletionTimestamp": self.now()}}))
        return self.remove(plural, item)

    def remove(self, plural: str, item: Object) -> Object:
        last = self._objects[plural].pop((namespace_of(item), name_of(item)))
        self._record(plural, last, None)
        return last

    def _write(self, plural: str, old: Object | None, new: Object) -> Object:
        stored: Object = merged(new, {"metadata": {"resourceVersion": str(self.version + 1)}})
        self._objects[plural][namespace_of(stored), name_of(stored)] = stored
        self._record(plural, old, stored)
        return stored

    def _record(self, plural: str, before: Object | None, after: Object | None) -> None:
        self.version += 1
        self.history.append(Change(self.version, plural, before, after))
        self._changed.set()


def _intent(item: Object) -> Object:
    return {key: value for key, value in item.items() if key not in ("metadata", "status")}


def _tidied(item: Object) -> Object:
    """Go leaves empty maps and lists out of the metadata."""
    return item | {"metadata": {key: value for key, value in item["metadata"].items() if value}}
