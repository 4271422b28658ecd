"""The file that `--save` writes: each source that a rule asked for, with its answer or the reason for none.

A source is stored under the name of its class and an answer by its fields, so both are promises. A new field
needs a default. A reader passes over sources and fields that it does not know.
"""

import gzip
import os
import pkgutil
from collections.abc import Iterator
from datetime import datetime
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, TypeGuard, TypeVar, get_args

import msgspec

from shiftwright import __version__, probes
from shiftwright.cluster.atomic_write import atomic_write
from shiftwright.cluster.sources import KINDS, SourceKind, kind_of
from shiftwright.model.address import Address, Source
from shiftwright.model.finding import BadInput, Finding, Severity
from shiftwright.model.ids import NOT_COLLECTED
from shiftwright.model.redaction import redact_finding
from shiftwright.model.snapshot import Snapshot, Unread, within
from shiftwright.model.sources import SlimPods, TlsCertificates
from shiftwright.probes.probe import Probe

T = TypeVar("T")

FORMAT = 1
_MARK = "shiftwright_snapshot"


class _Entry(msgspec.Struct, omit_defaults=True):
    source: str
    of: dict[str, Any]
    answer: Any = None
    failure: Finding | None = None


class _Object(msgspec.Struct):
    metadata: dict[str, Any]


class _File(msgspec.Struct):
    shiftwright_snapshot: int
    saved_by: str
    taken: Annotated[datetime, msgspec.Meta(tz=True)]
    live: bool  # whether it was read from a cluster, rather than from other saved objects
    sources: list[_Entry]
    left_out: tuple[str, ...] = ()  # by the saved objects that it was read from


class _Replayed(Snapshot):
    def read(self, source: Source[T]) -> T:
        if isinstance(source, TlsCertificates) and source.namespace and TlsCertificates() in self._answers:
            self.record(source, within(Address("secrets", source.namespace), self._answers[TlsCertificates()]))
        return super().read(source)

    def _unread(self, source: Source[Any]) -> Unread:
        """Nothing more is coming, so nothing is wanted."""
        fix = "Save a snapshot with plain `shiftwright diagnose --save`, which serves every subject."
        absent = Finding(NOT_COLLECTED, Severity.UNKNOWN, str(source), f"Not collected: {source}", fix=fix)
        return Unread(self._failures.get(source, absent))


def save_snapshot(cluster: Snapshot, path: Path) -> None:
    """Only its owner can read it, and it appears whole or not at all."""
    file = _File(FORMAT, __version__, cluster.now, cluster.live, list(_entries(cluster)), cluster.left_out)
    content = msgspec.json.encode(file, enc_hook=os.fspath) + b"\n"
    try:
        with atomic_write(path) as draft:
            draft.write(gzip.compress(content, 6) if path.suffix == ".gz" else content)
    except OSError as error:
        raise BadInput(str(path), f"Cannot write {path}: {error.strerror}", "Name another file for --save.") from None


def is_snapshot(document: Any) -> TypeGuard[dict[str, Any]]:
    return isinstance(document, dict) and _MARK in document


def snapshot_in(document: dict[str, Any], place: str) -> Snapshot:
    if document[_MARK] != FORMAT:
        summary = f"{place} is a snapshot of format {document[_MARK]!r:.20}, and this release reads format {FORMAT}"
        raise BadInput(place, summary, "Open it with the release of shiftwright that saved it, or a later one.")
    try:
        file = msgspec.convert(document, _File)
        cluster = _Replayed(file.taken, live=file.live)
        cluster.left_out = file.left_out
        stored = _stored()
        for entry in (entry for entry in file.sources if entry.source in stored):
            kind = stored[entry.source]
            source = msgspec.convert(entry.of, kind)
            if entry.failure:
                cluster.record_failure(source, entry.failure)
            else:
                if kind in (Address, SlimPods):
                    msgspec.convert(entry.answer, list[_Object])
                cluster.record(source, msgspec.convert(entry.answer, _answer_type(kind), dec_hook=_path))
    except (msgspec.ValidationError, RecursionError, UnicodeError) as error:
        raise BadInput(
            place, f"{place} is a damaged snapshot: {error}", "Save it again, and leave it unedited."
        ) from None
    return cluster


def _entries(cluster: Snapshot) -> Iterator[_Entry]:
    stored = _stored().values()
    asked = sorted((one for one in cluster.asked if type(one) in stored), key=repr)
    read = {source: cluster.attempt(cluster.read, source) for source in asked}
    known = {source: answer for source, answer in read.items() if not isinstance(answer, Unread)}
    by_kind: dict[SourceKind, dict[Source[Any], Any]] = {}
    for source in (one for one in known if not _follows(one, known)):
        by_kind.setdefault(kind_of(type(source)), {})[source] = known[source]
    answers = {source: one for kind, its in by_kind.items() if kind.redact for source, one in kind.redact(its).items()}
    for source, answer in read.items():
        name, fields = _stored_name(type(source)), msgspec.to_builtins(source)
        if isinstance(answer, Unread):
            yield _Entry(name, fields, failure=redact_finding(answer.finding))
        elif source in answers:
            yield _Entry(name, fields, answers[source])


def _follows(source: Source[Any], answers: dict[Source[Any], Any]) -> bool:
    """Whether a wider list holds the answer."""
    if isinstance(source, SlimPods):
        return source.address in answers
    return isinstance(source, Address) and source != source.collection and source.collection in answers


def _stored() -> dict[str, type[Source[Any]]]:
    """The sources that have a redactor, by the name under which they are stored."""
    return {_stored_name(one): one for one in (*KINDS, *_probes()) if one is not Probe and kind_of(one).redact}


@cache
def _probes() -> list[type]:
    for module in pkgutil.iter_modules(probes.__path__):
        import_module(f"{probes.__name__}.{module.name}")
    return [kind for kind in Probe.__subclasses__() if kind.__module__.startswith(probes.__name__)]


def _stored_name(source: type) -> str:
    return kind_of(source).stored_as or source.__name__


def _answer_type(kind: type[Source[Any]]) -> Any:
    return get_args(vars(kind)["__orig_bases__"][0])[0]


def _path(_: type, value: Any) -> Path:
    return Path(value)
