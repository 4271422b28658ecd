"""What the screens read when the app was started with `--from`: saved objects, and never a cluster."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from shiftwright.cluster.live.row_cache import Key
from shiftwright.cluster.reader import Reader
from shiftwright.cluster.saved.must_gather import Gathered
from shiftwright.cluster.saved.oc_get import SavedObjects
from shiftwright.cluster.saved.opening import evaluate_saved, skipped_files
from shiftwright.cluster.session import Session
from shiftwright.cluster.slim.shape import Row, Shape
from shiftwright.model.address import Address, Obj, Source
from shiftwright.model.finding import Finding, Severity
from shiftwright.model.ids import NOT_EXAMINED
from shiftwright.model.kinds import Kind
from shiftwright.model.objects import name_of
from shiftwright.model.platform import ServedAs
from shiftwright.model.snapshot import Snapshot, Unread, within
from shiftwright.model.sources import SlimPods
from shiftwright.text import count

if TYPE_CHECKING:
    from shiftwright.diagnosis.triage import Triage


T = TypeVar("T")


class SavedReader(Reader):
    def __init__(self, session: Session, path: Path, snapshot: Snapshot) -> None:
        super().__init__(session)
        self.path, self.snapshot = path, snapshot
        self._turn = asyncio.Lock()  # a snapshot notes what it is asked, so two rules cannot share it at once

    async def evaluate(self, rule: Callable[[Snapshot], T], snapshot: Snapshot | None = None) -> T:
        async with self._turn:
            return await asyncio.to_thread(evaluate_saved, rule, self.snapshot, self.path)

    async def fetch(self, source: Source[Any], api_down: Sequence[Finding] = ()) -> Any:
        return await self.evaluate(lambda cluster: _read(cluster, source))

    async def kind_called(self, word: str) -> Kind | None:
        """A kind of the saved objects, by its name or its plural."""

        def search(cluster: Snapshot) -> Kind | None:
            if isinstance(cluster, SavedObjects):
                for resource in (
                    one for one in cluster.resources() if one.startswith(word.lower().partition(".")[0][:-1])
                ):
                    for obj in cluster.collected(resource)[:1]:
                        if (kind := Kind(obj["kind"], resource, (), "namespace" in obj["metadata"])).is_called(word):
                            return kind
            return None

        return await self.evaluate(search)

    def names(self) -> dict[str, dict[Key, None]]:
        """The objects that have been read so far, by resource."""
        names: dict[str, dict[Key, None]] = {}
        for address, objects in self.snapshot.lists():
            names.setdefault(address.resource, {}).update(dict.fromkeys(map(_key, objects)))
        return names

    def with_remarks(self, seen: "Triage") -> "Triage":
        """The findings, and after them what the saved objects leave out and which files were skipped."""
        from shiftwright.diagnosis.triage import Linked

        remarks = [Linked(**vars(finding)) for finding in skipped_files(self.snapshot)]
        for what in self.snapshot.left_out:
            remarks.append(Linked(NOT_EXAMINED, Severity.INFO, self.path.name, f"Not examined: {what}"))
        return replace(seen, findings=(*seen.findings, *remarks))

    async def rows(self, address: Address, shape: Shape[Row]) -> tuple[dict[Key, Row], str]:
        """The rows, and for the title, what they are limited to, if anything."""

        def row(obj: Obj) -> Row:
            return shape.row(msgspec.json.decode(msgspec.json.encode(obj), type=shape.slim))

        def saved_rows(cluster: Snapshot) -> tuple[dict[Key, Row], str]:
            objects, scope = _as_many_as_saved(cluster, address)
            return {_key(obj): row(obj) for obj in objects}, scope

        try:
            return await self.evaluate(saved_rows)
        except Unread as unread:
            if unread.finding.id != "not-collected":
                raise
            summary = f"These {address.plural} were not saved, so nothing is known of them"
            raise Unread(replace(unread.finding, subject=address.plural, summary=summary, fix=None)) from None


def _as_many_as_saved(cluster: Snapshot, address: Address) -> tuple[list[Obj], str]:
    if not isinstance(cluster, SavedObjects):
        return _read(cluster, address), ""
    try:
        objects = cluster.all(address)
    except Unread:
        if some := within(address, cluster.collected(address.resource)):
            return some, "incomplete"
        raise
    if isinstance(cluster, Gathered) and address.collection in (Address("pods"), Address("events")):
        return objects, f"only {count(len(cluster.namespaces), 'namespace')}"
    return objects, ""


def _read(cluster: Snapshot, source: Source[Any]) -> Any:
    """Where whole pods were not saved, their outlines may be. A resource that was not saved is not served."""
    try:
        return cluster.read(source)
    except Unread:
        if isinstance(source, Address) and source.resource == "pods":
            return within(source, cluster.read(SlimPods(source.namespace)))
        if isinstance(source, ServedAs):
            return None
        raise


def _key(obj: Obj) -> Key:
    return obj["metadata"].get("namespace") or "", name_of(obj)
