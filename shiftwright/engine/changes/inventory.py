"""Edits to a file of the inventory. Their state is the file's bytes."""

import shlex
from abc import abstractmethod
from base64 import b64decode, b64encode
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import ClassVar, Self

from pydantic import Field

from shiftwright.cluster.ansible.inventory_file import (
    InventoryFile,
    InventoryNow,
    InventoryWith,
    replace_file,
    why_unwritable,
)
from shiftwright.engine.change import Change, Preview, StepContext
from shiftwright.engine.changes.diffs import text_diff
from shiftwright.engine.ids import DRIFT
from shiftwright.engine.value import Json
from shiftwright.inventory.document import Document
from shiftwright.inventory.editing import NEW, declarations_of, with_host, without_edit
from shiftwright.inventory.model import Setting
from shiftwright.inventory.secrets import secrets_in, without_secrets
from shiftwright.inventory.yaml_files import read_variables
from shiftwright.model.finding import Finding, Severity
from shiftwright.model.ids import BASTION_FILE
from shiftwright.model.snapshot import Snapshot


class InventoryEdit(Change):
    """An edit of one file. The file is backed up beside itself, and keeps its mode, owner and links."""

    private: ClassVar[bool] = True
    on_bastion: ClassVar[bool] = True
    repeatable: ClassVar[bool] = True

    @property
    @abstractmethod
    def path(self) -> Path: ...

    @abstractmethod
    def edited(self, content: bytes) -> bytes: ...

    @property
    def subject(self) -> str:
        return str(self.path)

    def read(self, cluster: Snapshot) -> Json:
        return b64encode(cluster.read(InventoryFile(self.path))).decode()

    def is_in_place(self, now: Json) -> bool:
        return self.edited(b64decode(now)) == b64decode(now)

    def preview(self, before: Json) -> Preview:
        versions = [self._parsed(content) for content in (b64decode(before), self.edited(b64decode(before)))]
        secrets = secrets_in(setting for version in versions for setting in self._settings(version))
        old, new = (without_secrets("".join(version.readable), secrets) for version in versions)
        diff = text_diff(self.subject, old, new, context=2)
        return Preview(command=shlex.join(["vi", self.subject]), diff=diff, undo="possible")

    async def apply(self, run: StepContext, before: Json) -> None:
        inventory = run.session.options.inventory
        in_folder = inventory is not None and inventory.is_dir()
        backup = replace_file(run.session.gate, self.path, self.edited(b64decode(before)), in_folder=in_folder)
        run.session.reread_inventory()
        run.report(f"the file is written, and its backup is {backup}")

    def inverse(self, before: Json, after: Json, cluster: Snapshot) -> Sequence[Change]:
        """Take the edit back. Whatever else has been corrected in the file since then stays, if it can."""
        merged = without_edit(*(self._parsed(b64decode(state)) for state in (before, after, self.read(cluster))))
        if merged is None:
            return [ReplaceInventory(replace_inventory=self.path, base64=before, overwrites=True)]
        return [ReplaceInventory.to(self.path, bytes(merged))]

    def checks(self, before: Json, cluster: Snapshot) -> Iterator[Finding]:
        """The files on the bastion can be written."""
        if why := why_unwritable(self.path):
            fix = "Run shiftwright as a user who may, or name a copy of the inventory with -i."
            yield Finding(BASTION_FILE, Severity.ERROR, self.subject, why, fix=fix)

    def simulate(self, cluster: Snapshot) -> Snapshot:
        source = InventoryFile(self.path)
        return cluster.assuming_answer(source, self.edited(cluster.read(source)))

    def _settings(self, document: Document) -> list[Setting]:
        is_variables = {"group_vars", "host_vars"} & set(self.path.parts[:-1])
        return read_variables(document) if is_variables else declarations_of(document).assignments

    def _parsed(self, content: bytes) -> Document:
        return Document.parse(self.subject, content)


class ListHosts(InventoryEdit):
    """Put hosts last in groups, and out of the `new_` group of each. The rest of the file may change meanwhile."""

    list_hosts: dict[str, dict[str, Json]]  # each with the variables to set
    groups: tuple[str, ...]
    file: Path

    @property
    def path(self) -> Path:
        return self.file

    def edited(self, content: bytes) -> bytes:
        document = self._parsed(content)
        for group in self.groups:
            for host, variables in self.list_hosts.items():
                document = with_host(document, group, host, variables)
        return bytes(document)

    def drifted(self, planned: Json, now: Json) -> bool:
        return bool(self._standing(planned) != self._standing(now))

    def _standing(self, state: Json) -> Json:
        declared = declarations_of(self._parsed(b64decode(state)))
        groups = [prefix + group.removeprefix(NEW) for group in self.groups for prefix in ("", NEW)]
        return self.is_in_place(state), [self.list_hosts.keys() & declared.listed(group).keys() for group in groups]


class ReplaceInventory(InventoryEdit):
    replace_inventory: Path
    base64: str = Field(repr=False)
    overwrites: bool = False  # whether edits that were made since the run are lost

    @classmethod
    def to(cls, path: Path, content: bytes) -> Self:
        return cls(replace_inventory=path, base64=b64encode(content).decode())

    @property
    def path(self) -> Path:
        return self.replace_inventory

    def edited(self, content: bytes) -> bytes:
        return b64decode(self.base64)

    def inverse(self, before: Json, after: Json, cluster: Snapshot) -> Sequence[Change]:
        # The rest of the undo may have to reach a host that this edit took out.
        if inventory := cluster.read(InventoryNow()):
            cluster.read(InventoryWith(inventory.path, self.path, b64decode(before), log_in=True))
        return super().inverse(before, after, cluster)

    def checks(self, before: Json, cluster: Snapshot) -> Iterator[Finding]:
        """The files on the bastion can be written."""
        yield from super().checks(before, cluster)
        if self.overwrites:
            summary = f"{self.subject} has been edited where the run edited it; undoing would overwrite that"
            fix = "Read the diff. Take the run's edit out by hand, or accept the loss: the file is backed up first."
            yield Finding(DRIFT, Severity.ERROR, self.subject, summary, fix=fix, waivable=True)
