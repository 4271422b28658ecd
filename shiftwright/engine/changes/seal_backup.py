"""Finishing a backup on the bastion, and remembering it, so that a later plan can ask for one."""

import asyncio
import hashlib
import os
import shlex
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import ClassVar

from pydantic import ValidationError

from shiftwright.cluster.gate import LocalRequest
from shiftwright.cluster.session import Session
from shiftwright.cluster.sources import Lookup
from shiftwright.cluster.state_files import is_own, make_private, open_to_read, state_folder
from shiftwright.engine.bastion.private_folder import digest_of, failing_as, verify_folder, write_file, write_sums
from shiftwright.engine.bastion.verify_backup import verify_file
from shiftwright.engine.change import Change, Preview, StepContext
from shiftwright.engine.changes.diffs import text_diff
from shiftwright.engine.ids import BACKUP_DAMAGED
from shiftwright.engine.value import Json, Value
from shiftwright.model.finding import Finding, Problem, Severity
from shiftwright.model.snapshot import Snapshot

GUIDE = "RESTORE.md"


class Backup(Value):
    folder: Path
    taken: datetime
    cluster: str | None  # None where it lacks something, or nothing identifies the cluster


class SealBackup(Change):
    observable: ClassVar[bool] = False
    repeatable: ClassVar[bool] = True
    on_bastion: ClassVar[bool] = True

    seal_backup: Backup
    files: dict[str, tuple[str, ...]]  # what earlier steps have copied, as in `CopyOff.yields`
    copies: dict[str, Path]  # files of the bastion's own to add, by their name in the backup
    guide: str

    @property
    def subject(self) -> str:
        return str(self.seal_backup.folder)

    def read(self, cluster: Snapshot) -> Json:
        return None

    def is_in_place(self, now: Json) -> bool:
        return False

    def preview(self, before: Json) -> Preview:
        folder = self.seal_backup.folder
        lines = [f"# Writes {folder / GUIDE} and SHA256SUMS"]
        lines += [shlex.join(["install", "-Dm600", str(old), str(folder / name)]) for name, old in self.copies.items()]
        return Preview(command="\n".join(lines), diff=text_diff(str(folder / GUIDE), "", self.guide))

    async def apply(self, run: StepContext, before: Json) -> None:
        run.session.gate.permit(LocalRequest("change", f"writing to {self.subject}"))
        await asyncio.to_thread(self._seal)

    def _seal(self) -> None:
        folder = self.seal_backup.folder
        with failing_as(folder, "read"):
            names = [GUIDE, *self.copies, *(self._checked(pattern).name for pattern in self.files)]
        for name, source in self.copies.items():
            with failing_as(source, "read"):
                write_file(folder / name, source.read_bytes())
        write_file(folder / GUIDE, self.guide.encode())
        write_sums(folder, {name: digest_of(folder / name) for name in names})
        with failing_as(_records(), "made"):
            make_private(_records())
        write_file(_records() / hashlib.sha256(bytes(folder)).hexdigest(), self.seal_backup.model_dump_json().encode())

    def _checked(self, pattern: str) -> Path:
        """The copied file, verified again, because a run can be resumed days after its first steps."""
        found = max(self.seal_backup.folder.glob(pattern), default=None)
        if found and all(finding.severity is not Severity.ERROR for finding in verify_file(found, self.files[pattern])):
            return found
        summary = f"{pattern} has been removed from {self.subject}, or damaged, since it was copied"
        raise Problem(Finding(BACKUP_DAMAGED, Severity.ERROR, self.subject, summary, fix="Take a new backup."))


@dataclass(frozen=True)
class NewestBackup(Lookup[Backup | None]):
    """The newest backup of a cluster whose files still match their checksums."""

    cluster: str

    async def look_up(self, session: Session) -> Backup | None:
        return await asyncio.to_thread(self._search)

    def _search(self) -> Backup | None:
        backups = []
        for path in _records().glob("[0-9a-f]*"):
            try:
                with open_to_read(path) as file:
                    if is_own(os.fstat(file.fileno())):  # another user's record is no proof of a backup
                        backups.append(Backup.model_validate_json(file.read()))
            except (OSError, ValidationError):
                continue
        ours = sorted((one for one in backups if one.cluster == self.cluster), key=lambda one: one.taken, reverse=True)
        return next((one for one in ours if not verify_folder(one.folder)), None)

    def __str__(self) -> str:
        return "the backups on this bastion"


def _records() -> Path:
    return state_folder() / "backups"
