"""The inventory's files as they are now, and as an edit would leave them."""

import asyncio
import os
import shutil
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from shiftwright.cluster.ansible.read_inventory import load_inventory, read_document, source_files
from shiftwright.cluster.atomic_write import atomic_write
from shiftwright.cluster.gate import Gate, LocalRequest
from shiftwright.cluster.session import Session
from shiftwright.cluster.sources import Lookup
from shiftwright.inventory.formats import is_dynamic
from shiftwright.inventory.model import Inventory
from shiftwright.model.finding import Finding, Problem, Severity
from shiftwright.model.ids import BASTION_FILE


@dataclass(frozen=True)
class InventoryFile(Lookup[bytes]):
    path: Path

    async def look_up(self, session: Session) -> bytes:
        return bytes(read_document(self.path))

    def __str__(self) -> str:
        return str(self.path)


@dataclass(frozen=True)
class InventoryNow(Lookup[Inventory | None]):
    """The inventory, read again: the app outlives the runs that edit it."""

    async def look_up(self, session: Session) -> Inventory | None:
        return await asyncio.to_thread(session.reread_inventory)

    def __str__(self) -> str:
        return "the inventory"


@dataclass(frozen=True)
class StaticFiles(Lookup[tuple[Path, ...]]):
    """The inventory's files that are neither programs nor pipes."""

    inventory: Path

    async def look_up(self, session: Session) -> tuple[Path, ...]:
        files = (file.absolute() for file in source_files(self.inventory) if file.is_file())
        return tuple(file for file in files if not is_dynamic(read_document(file), os.access(file, os.X_OK)))

    def __str__(self) -> str:
        return f"the files of {self.inventory}"


@dataclass(frozen=True)
class InventoryWith(Lookup[Inventory]):
    """The inventory as an edit would leave it.

    If `file` held `content`. With `log_in`, the hosts that it adds are from now on reached as Ansible would.
    """

    inventory: Path
    file: Path
    content: bytes = field(repr=False)
    log_in: bool = False

    async def look_up(self, session: Session) -> Inventory:
        edited = await asyncio.to_thread(load_inventory, self.inventory, session.gate, {self.file: self.content})
        if self.log_in:
            session.hosts.learn(edited.logins)
        return edited

    def __str__(self) -> str:
        return f"{self.file} as it would be edited"


def why_unwritable(path: Path) -> str | None:
    real = path.resolve()
    if not os.access(real, os.W_OK):
        return f"You may not write {real}"
    return None if os.access(real.parent, os.W_OK) else f"You may not write in {real.parent}, where its backup goes"


def replace_file(gate: Gate, path: Path, content: bytes, *, in_folder: bool) -> Path:
    """Back the file up and replace it in one step. Returns the backup. Links to it, its mode and its owner stay."""
    gate.permit(LocalRequest("change", f"editing {path}"))
    real = path.resolve()
    # With openshift-ansible's own ansible.cfg, a folder's files that end in a tilde are read. Hidden ones never are.
    dot = "." if in_folder else ""
    backup = real.with_name(f"{dot}{real.name}.shiftwright-{datetime.now(UTC):%Y%m%dT%H%M%S.%f}~")
    try:
        _write_like(real, backup, real.read_bytes())
        _write_like(real, real, content)
    except OSError as error:
        summary = f"{path} cannot be written, and is as it was: {error.strerror}"
        raise Problem(Finding(BASTION_FILE, Severity.ERROR, str(path), summary)) from error
    return backup


def _write_like(model: Path, target: Path, content: bytes) -> None:
    """Write `target` with the owner, mode and ACL of `model`."""
    old = model.stat()
    try:
        with atomic_write(target) as file:
            os.fchown(file.fileno(), old.st_uid, old.st_gid)
            shutil.copystat(model, f"/dev/fd/{file.fileno()}")  # it takes only names, and a name can be swapped
            file.write(content)
    except PermissionError:  # a colleague's file that our group may write
        if target == model:
            target.write_bytes(content)  # only an edit in place keeps it theirs
        else:
            with atomic_write(target) as file:
                file.write(content)
