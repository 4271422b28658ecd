"""A run's folder: the append-only journal, its side files, and the marks for "running" and "stop"."""

import errno
import fcntl
import hashlib
import json
import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from pydantic import ValidationError

from shiftwright.cluster import state_files
from shiftwright.cluster.atomic_write import write_state_file
from shiftwright.cluster.state_files import NotPlain, folder_at, is_there, open_private, open_to_read, state_folder
from shiftwright.engine.ids import STILL_RUNNING
from shiftwright.engine.journal.records import FORMAT, RECORD, Approved, Record, Saved, Stored
from shiftwright.engine.journal.state_folder import has_runner, try_flock
from shiftwright.engine.value import Json
from shiftwright.model.finding import BadInput, Finding, Problem, Severity, declare
from shiftwright.model.redaction import redact

JOURNAL_UNWRITABLE = declare(
    "journal-unwritable",
    "The run's journal cannot be written, as when the disk is full. No change is made without its record.",
)

MAX_BYTES = 32 * 2**20  # of a journal, and of each value in a side file
LONG_BYTES = 4 * 2**20
_LEAST_FREE_BYTES = 2**20
_RUN = re.compile(r"\w[\w.-]*(/part--?\d+)*", re.ASCII)
_PART = re.compile(r"part-(-?\d+)", re.ASCII)
_SIDE_FILE = re.compile("[0-9a-f]{64}")
REVIEWED = "step-reviewed"  # the key under which the app hands its runner the digest of what was approved
_PLANTED = "shiftwright makes no such file. Find out who did, then remove it."

# For each run that this command holds, its journal and those of its parts. See `Journal.hold`.
_HELD: ContextVar[dict[str, dict[str, bytes]]] = ContextVar("held journals")


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        summary = f"Cannot write {path}: {error.strerror}. No change is made without its record"
        fix = "Free space there, or point XDG_STATE_HOME at a folder that you can write."
        fix = _PLANTED if isinstance(error, NotPlain) else fix
        raise Problem(Finding(JOURNAL_UNWRITABLE, Severity.ERROR, str(path), summary, fix=fix)) from error


class Journal:
    def __init__(self, run: str) -> None:
        if not _RUN.fullmatch(run):
            raise BadInput("run", f"{run!r} is not the id of a run", "List the runs with: shiftwright runs")
        self.run = run
        self.folder = state_folder() / "runs" / run
        self.path = self.folder / "journal.jsonl"
        self._plan: bytes | None = None  # the first line, if this object wrote it

    def part(self, number: int) -> "Journal":
        """The journal of the workflow that is a step of this run."""
        return Journal(f"{self.run}/part-{number}")

    @property
    def exists(self) -> bool:
        """Whether a whole plan was written."""
        with writing(self.path):
            return (self._held is not None or is_there(self.path)) and b"\n" in self._lines()

    @property
    def is_private(self) -> bool:
        """Whether only this user can have written it, going by the owner and mode of it and its folders."""
        with self._reading(self.path):
            for folder in filter(state_files.is_state, self.path.parents):
                with folder_at(folder) as descriptor:
                    if not state_files.is_own(os.fstat(descriptor)):
                        return False
            with open_to_read(self.path) as file:
                return state_files.is_own(os.fstat(file.fileno()))

    @property
    def is_held(self) -> bool:
        """Whether `hold` found that others can write it."""
        return self._held is not None

    @property
    def digest(self) -> str:
        """The SHA-256 of its whole content, as this process wrote it or holds it."""
        return hashlib.sha256(json.dumps({run: one.hex() for run, one in self._whole().items()}).encode()).hexdigest()

    def hold(self) -> None:
        """For the rest of this command, ignore what anyone else writes to this journal or to those of its parts."""
        if self._held is None and not self.is_private:
            _HELD.set(_HELD.get({}) | {self.run: self._whole()})

    @property
    def is_long(self) -> bool:
        """Whether the space that is left should be kept for what resume and undo need."""
        with writing(self.path):
            return self.path.lstat().st_size > LONG_BYTES

    def disk_full(self) -> Finding | None:
        """The finding for a full disk, which the journal itself cannot record."""
        try:
            if shutil.disk_usage(self.folder).free >= _LEAST_FREE_BYTES:
                return None
        except OSError:
            return None
        summary = f"The disk of {state_folder()} is full. A run halts before any change that it cannot record"
        fix = "Free space there, then resume or undo the run."
        return Finding(JOURNAL_UNWRITABLE, Severity.ERROR, str(state_folder()), summary, fix=fix)

    def make_folder(self) -> None:
        with writing(self.folder):
            state_files.make_private(self.folder)

    def records(self) -> list[Record]:
        """Every whole line. A last line without its line end was torn by a crash, and is ignored."""
        with self._reading(self.path):
            lines = (line for line in BytesIO(self._lines()) if line.endswith(b"\n"))
        records = [self._parse(number, line) for number, line in enumerate(lines, 1)]
        if not records or not isinstance(records[0], Approved):
            raise BadInput(self.run, f"{self.path} does not start with a plan, so nothing of it was run")
        # The folder names the run, whatever the line says: the id leads to files, and to the cluster lock.
        return [records[0].model_copy(update={"run": self.run}), *records[1:]]

    def append(self, record: Record) -> None:
        """Add a line and sync it to disk. Only the holder of the runner's lock appends."""
        with writing(self.path), open_private(self.path) as file:
            size = os.fstat(file.fileno()).st_size
            if size and os.pread(file.fileno(), 1, size - 1) != b"\n":
                file.truncate(_content(self.path).rfind(b"\n") + 1)
            line = record.model_dump_json().encode() + b"\n"
            self._require_within_limit(size + len(line))
            state_files.write_durably(file, line)
            if not size:
                _sync_folder(self.folder)
                _sync_folder(self.folder.parent)
        self._plan = line if isinstance(record, Approved) else None
        if self._held is not None:
            self._held[self.run] = self._lines() + line

    def store(self, value: Json, *, private: bool) -> Stored:
        if value is not None and (private or redact(value) != value):
            self._require_within_limit(len(content := json.dumps(value).encode()))
            return Stored(file=self.save(content))
        return Stored(value=value)

    def load(self, stored: Stored) -> Json:
        if stored.file is None:
            return stored.value
        path = self.folder / stored.file
        with self._reading(path, ", a part of this run"):
            content = _content(path)
        if hashlib.sha256(content).hexdigest() != stored.file:
            raise BadInput(self.run, f"{path}, a part of this run, is damaged")
        return json.loads(content)

    def save(self, content: bytes) -> str:
        """Write a side file, and return its name: the hash of its content."""
        path = self.folder / hashlib.sha256(content).hexdigest()
        with writing(path):
            write_state_file(path, content)
        return path.name

    def take_runner_lock(self) -> BinaryIO:
        """Become the run's one runner, for as long as the returned file is open in any process."""
        self.make_folder()
        with writing(self.folder):
            runner_lock = open_private(self.folder / "runner")
        # Someone who only asks `is_running` holds the lock for an instant.
        for _ in range(20):
            if try_flock(runner_lock, fcntl.LOCK_EX):
                with writing(self.folder):
                    state_files.remove(self.folder / "stop")
                return runner_lock
            time.sleep(0.02)
        runner_lock.close()
        fix = f"Let it finish, or halt it: shiftwright stop {self.run}"
        raise Problem(Finding(STILL_RUNNING, Severity.ERROR, self.run, f"Run {self.run} is still running", fix=fix))

    @property
    def is_running(self) -> bool:
        return has_runner(self.folder)

    def ask_to_stop(self) -> None:
        with writing(self.folder):
            open_private(self.folder / "stop").close()

    @property
    def is_asked_to_stop(self) -> bool:
        return os.path.lexists(self.folder / "stop")

    @property
    def _held(self) -> dict[str, bytes] | None:
        return _HELD.get({}).get(self.run.partition("/")[0])

    def _whole(self) -> dict[str, bytes]:
        with self._reading(self.path):
            return self._held or ({self.run: self._plan} if self._plan else dict(self._with_parts()))

    def _lines(self) -> bytes:
        return _content(self.path) if self._held is None else self._held.get(self.run, b"")

    def _with_parts(self) -> Iterator[tuple[str, bytes]]:
        if is_there(self.path):
            content = _content(self.path)
            yield self.run, content[: content.rfind(b"\n") + 1]
        for found in filter(None, map(_PART.fullmatch, state_files.names_in(self.folder))):
            yield from self.part(int(found[1]))._with_parts()

    @contextmanager
    def _reading(self, path: Path, what: str = "") -> Iterator[None]:
        try:
            yield
        except OSError as error:
            fix = _PLANTED if isinstance(error, NotPlain) else None
            raise BadInput(self.run, f"Cannot read {path}{what}: {error.strerror}", fix) from error

    def _require_within_limit(self, size: int) -> None:
        """Raise rather than write what would be too large to read back."""
        if size > MAX_BYTES:
            summary = f"The record of run {self.run} would be over the limit of {MAX_BYTES >> 20} MiB"
            fix = "No change is made without its record. Do the work in several smaller runs."
            raise Problem(Finding(JOURNAL_UNWRITABLE, Severity.ERROR, str(self.path), summary, fix=fix))

    def _parse(self, number: int, line: bytes) -> Record:
        try:
            written = json.loads(line)["format"] if number == 1 else FORMAT
            if written > FORMAT:
                summary = f"{self.path} has format {written}, and this shiftwright reads up to {FORMAT}"
                raise BadInput(self.run, summary, "Use the newer shiftwright that wrote it.")
            record = RECORD.validate_json(line)
            if isinstance(record, Saved) and not _SIDE_FILE.fullmatch(record.file):
                raise ValueError("not a side file")
            if isinstance(record, Approved) and record.undoes is not None and not _RUN.fullmatch(record.undoes):
                raise ValueError("not a run")
            return record
        except (ValidationError, ValueError, KeyError, TypeError, RecursionError) as error:
            fix = "Restore the file from a backup; or read its other lines to see what was done."
            raise BadInput(self.run, f"Line {number} of {self.path} is damaged", fix) from error


def _content(path: Path) -> bytes:
    with open_to_read(path) as file:
        if (size := os.fstat(file.fileno()).st_size) > MAX_BYTES:
            raise OSError(errno.EFBIG, f"it is over the limit of {MAX_BYTES >> 20} MiB")
        return file.read(size)


def _sync_folder(folder: Path) -> None:
    with folder_at(folder) as descriptor:
        os.fsync(descriptor)
