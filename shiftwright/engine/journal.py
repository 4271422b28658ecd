"""A run's folder: the append-only journal, its side files, and the marks for "running" and "stop"."""

import errno
import fcntl
import hashlib
import json
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from pydantic import ValidationError

from shiftwright.diagnosis.finding import BadInput, Finding, Problem, Severity
from shiftwright.diagnosis.redaction import redact
from shiftwright.engine.records import FORMAT, RECORD, Approved, Record, Stored
from shiftwright.engine.state_folder import has_runner, make_private, open_private, state_folder, try_flock
from shiftwright.engine.value import Json

MAX_BYTES = 32 * 2**20  # of a journal, and of each value in a side file
LONG_BYTES = 4 * 2**20
_LEAST_FREE_BYTES = 2**20


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        summary = f"Cannot write {path}: {error.strerror}. No change is made without its record"
        fix = "Free space there, or point XDG_STATE_HOME at a folder that you can write."
        raise Problem(Finding("journal-unwritable", Severity.ERROR, str(path), summary, fix=fix)) from error


class Journal:
    def __init__(self, run: str) -> None:
        self.run = run
        self.folder = state_folder() / "runs" / run
        self.path = self.folder / "journal.jsonl"

    def part(self, number: int) -> "Journal":
        """The journal of the workflow that is a step of this run."""
        return Journal(f"{self.run}/part-{number}")

    @property
    def exists(self) -> bool:
        """Whether a whole plan was written."""
        with writing(self.path):
            return self.path.exists() and b"\n" in _content(self.path)

    @property
    def is_long(self) -> bool:
        """Whether the room that is left should be kept for what resume and undo need."""
        with writing(self.path):
            return self.path.stat().st_size > LONG_BYTES

    def lack_of_room(self) -> Finding | None:
        """A cause of a run's end that its journal cannot hold."""
        try:
            if shutil.disk_usage(self.folder).free >= _LEAST_FREE_BYTES:
                return None
        except OSError:
            return None
        summary = f"The disk of {state_folder()} is full. A run halts before any change that it cannot record"
        fix = "Free space there, then resume or undo the run."
        return Finding("journal-unwritable", Severity.ERROR, str(state_folder()), summary, fix=fix)

    def make_folder(self) -> None:
        with writing(self.folder):
            make_private(self.folder)

    def records(self) -> list[Record]:
        """Every whole line. A last line without its line end was torn by a crash, and is ignored."""
        try:
            lines = (line for line in BytesIO(_content(self.path)) if line.endswith(b"\n"))
        except OSError as error:
            raise BadInput(self.run, f"Cannot read {self.path}: {error.strerror}") from error
        records = [self._parse(number, line) for number, line in enumerate(lines, 1)]
        if not records or not isinstance(records[0], Approved):
            raise BadInput(self.run, f"{self.path} does not start with a plan, so nothing of it was run")
        return records

    def append(self, record: Record) -> None:
        """Only the holder of the claim appends."""
        with writing(self.path), open_private(self.path) as file:
            size = os.fstat(file.fileno()).st_size
            if size and os.pread(file.fileno(), 1, size - 1) != b"\n":
                file.truncate(_content(self.path).rfind(b"\n") + 1)
            line = record.model_dump_json().encode() + b"\n"
            self._require_room(size + len(line))
            _write_durably(file, line)
            if not size:
                _sync_folder(self.folder)
                _sync_folder(self.folder.parent)

    def store(self, value: Json, *, private: bool) -> Stored:
        if value is not None and (private or redact(value) != value):
            self._require_room(len(content := json.dumps(value).encode()))
            return Stored(file=self.save(content))
        return Stored(value=value)

    def load(self, stored: Stored) -> Json:
        if stored.file is None:
            return stored.value
        path = self.folder / stored.file
        try:
            content = _content(path)
        except OSError as error:
            raise BadInput(self.run, f"Cannot read {path}, a part of this run: {error.strerror}") from error
        if hashlib.sha256(content).hexdigest() != stored.file:
            raise BadInput(self.run, f"{path}, a part of this run, is damaged")
        return json.loads(content)

    def save(self, content: bytes) -> str:
        """Write a side file, and return its name: the hash of its content."""
        path = self.folder / hashlib.sha256(content).hexdigest()
        partial = path.with_suffix(".part")
        with writing(path), open_private(partial) as file:
            file.truncate(0)
            _write_durably(file, content)
            partial.replace(path)
            _sync_folder(self.folder)
        return path.name

    def claim(self) -> BinaryIO:
        """Become the run's one runner, for as long as the returned file is open in any process."""
        self.make_folder()
        with writing(self.folder):
            claim = open_private(self.folder / "runner")
        # Someone who only asks `is_running` holds the lock for an instant.
        for _ in range(20):
            if try_flock(claim, fcntl.LOCK_EX):
                (self.folder / "stop").unlink(missing_ok=True)
                return claim
            time.sleep(0.02)
        claim.close()
        fix = f"Let it finish, or halt it: shiftwright stop {self.run}"
        raise Problem(Finding("still-running", Severity.ERROR, self.run, f"Run {self.run} is still running", fix=fix))

    @property
    def is_running(self) -> bool:
        return has_runner(self.folder)

    def ask_to_stop(self) -> None:
        with writing(self.folder):
            open_private(self.folder / "stop").close()

    @property
    def is_asked_to_stop(self) -> bool:
        return (self.folder / "stop").exists()

    def _require_room(self, size: int) -> None:
        """Never write what could not be read back."""
        if size > MAX_BYTES:
            summary = f"The record of run {self.run} would be over the limit of {MAX_BYTES >> 20} MiB"
            fix = "No change is made without its record. Do the work in several smaller runs."
            raise Problem(Finding("journal-unwritable", Severity.ERROR, str(self.path), summary, fix=fix))

    def _parse(self, number: int, line: bytes) -> Record:
        try:
            written = json.loads(line)["format"] if number == 1 else FORMAT
            if written > FORMAT:
                summary = f"{self.path} has format {written}, and this shiftwright reads up to {FORMAT}"
                raise BadInput(self.run, summary, "Use the newer shiftwright that wrote it.")
            return RECORD.validate_json(line)
        except (ValidationError, ValueError, KeyError, TypeError, RecursionError) as error:
            fix = "Restore the file from a backup; or read its other lines to see what was done."
            raise BadInput(self.run, f"Line {number} of {self.path} is damaged", fix) from error


def _content(path: Path) -> bytes:
    if path.stat().st_size > MAX_BYTES:
        raise OSError(errno.EFBIG, f"it is over the limit of {MAX_BYTES >> 20} MiB")
    if not path.is_file():
        raise OSError(errno.EINVAL, "it is not a plain file")
    return path.read_bytes()


def _write_durably(file: BinaryIO, content: bytes) -> None:
    while content:
        content = content[file.write(content) :]
    os.fsync(file.fileno())


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
