"""Saving a manifest as a file on the bastion, and removing it again. No other file is ever overwritten."""

import hashlib
import os
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from shiftwright.cluster.atomic_write import atomic_write
from shiftwright.cluster.gate import LocalRequest
from shiftwright.cluster.session import Session
from shiftwright.cluster.sources import Lookup
from shiftwright.engine.change import Change, Preview, StepContext
from shiftwright.engine.changes.diffs import as_yaml, data_diff
from shiftwright.engine.ids import NAME_TAKEN
from shiftwright.engine.value import Json
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Problem, Severity
from shiftwright.model.ids import BASTION_FILE
from shiftwright.model.redaction import redact
from shiftwright.model.snapshot import Snapshot


@dataclass(frozen=True)
class Digest(Lookup[str | None]):
    """The SHA-256 of a file on the bastion; None when there is no such file."""

    path: Path

    async def look_up(self, session: Session) -> str | None:
        try:
            if self.path.exists() and not self.path.is_file():
                return "not a file"
            with self.path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise _failure(self.path, "read", error) from error

    def __str__(self) -> str:
        return str(self.path)


class SaveManifest(Change):
    """Save a manifest as a new file. Its state is the file's digest."""

    on_bastion: ClassVar[bool] = True

    save_manifest: Path
    manifest: Obj
    like: Obj | None = None  # what to show the difference from

    @property
    def subject(self) -> str:
        return str(self.save_manifest)

    def read(self, cluster: Snapshot) -> Json:
        return cluster.read(Digest(self.save_manifest))

    def is_in_place(self, now: Json) -> bool:
        return bool(now == hashlib.sha256(self._content).hexdigest())

    def preview(self, before: Json) -> Preview:
        shown, folder, path = (
            redact(self.manifest),
            shlex.quote(str(self.save_manifest.parent)),
            shlex.quote(self.subject),
        )
        command = f"mkdir -p {folder} && cat >{path} <<'END OF MANIFEST'\n{as_yaml(shown)}END OF MANIFEST"
        diff = data_diff(self.subject, redact(self.like), shown)
        return Preview(command=command, diff=diff, object=shown, undo="possible")

    async def apply(self, run: StepContext, before: Json) -> None:
        path = self.save_manifest
        run.session.gate.permit(LocalRequest("change", f"writing {path}"))
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(path, 0o666) as file:
                file.write(self._content)
        except OSError as error:
            raise _failure(path, "written", error) from error

    def inverse(self, before: Json, after: Json, cluster: Snapshot) -> Sequence[Change]:
        return [RemoveSaved(remove_saved=self.save_manifest)]

    def checks(self, before: Json, cluster: Snapshot) -> Iterator[Finding]:
        """The files on the bastion can be written."""
        nearest = next(folder for folder in self.save_manifest.parents if os.path.lexists(folder))
        if before is not None:
            summary = f"{self.subject} exists already, with other content"
            yield Finding(NAME_TAKEN, Severity.ERROR, self.subject, summary, fix="Move it away, or use another folder.")
        elif not os.access(f"{nearest}/.", os.W_OK):
            summary = f"{nearest} is not a folder that you may write to"
            yield Finding(BASTION_FILE, Severity.ERROR, str(nearest), summary, fix="Use another folder.")

    @property
    def _content(self) -> bytes:
        return as_yaml(self.manifest).encode()


class RemoveSaved(Change):
    on_bastion: ClassVar[bool] = True

    remove_saved: Path

    @property
    def subject(self) -> str:
        return str(self.remove_saved)

    def read(self, cluster: Snapshot) -> Json:
        return cluster.read(Digest(self.remove_saved))

    def is_in_place(self, now: Json) -> bool:
        return now is None

    def preview(self, before: Json) -> Preview:
        return Preview(command=shlex.join(["rm", self.subject]), diff=f"-{self.subject}", undo="impossible")

    async def apply(self, run: StepContext, before: Json) -> None:
        run.session.gate.permit(LocalRequest("change", f"removing {self.subject}"))
        try:
            self.remove_saved.unlink(missing_ok=True)
        except OSError as error:
            raise _failure(self.remove_saved, "removed", error) from error


def _failure(path: Path, verb: str, error: OSError) -> Problem:
    return Problem(Finding(BASTION_FILE, Severity.ERROR, str(path), f"{path} cannot be {verb}: {error.strerror}"))
