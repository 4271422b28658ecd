"""Keeping the inventory in step with a move on OpenShift 3, where a playbook run would put the old selector back."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from shiftwright.cluster.ansible.inventory_file import (
    InventoryFile,
    InventoryNow,
    InventoryWith,
    StaticFiles,
    why_unwritable,
)
from shiftwright.diagnosis.hosts import inventory_fits_cluster
from shiftwright.engine.changes.inventory import ReplaceInventory
from shiftwright.engine.step import Step
from shiftwright.inventory.document import Document
from shiftwright.inventory.editing import declarations_of
from shiftwright.inventory.model import Inventory
from shiftwright.inventory.names import CLUSTER
from shiftwright.inventory.variable_edits import with_value_at, with_variable
from shiftwright.model.finding import Finding, Problem, Severity, declare
from shiftwright.model.snapshot import Snapshot

INVENTORY_NOT_UPDATED = declare(
    "inventory-not-updated",
    "A move on OpenShift 3 cannot record its selector: there is no inventory, or it is dynamic, unwritable, partly "
    "encrypted or another cluster's, or it sets `openshift_hosted_routers`.",
)

# With the list, the playbooks take each router's selector from its entry.
_OVERRIDDEN_BY = {"openshift_hosted_router_selector": "openshift_hosted_routers"}


@dataclass(frozen=True)
class InventorySelector:
    """What the inventory should say. Failing to write it there never holds up the move."""

    variable: str
    selector: str

    def findings(self, cluster: Snapshot) -> Iterator[Finding]:
        try:
            self._step(cluster)
        except Problem as problem:
            summary = "The inventory will not record the selector, so the next playbook run may move the pods back"
            fix = f"Set {self.variable}='{self.selector}' in the inventory yourself."
            yield Finding(
                INVENTORY_NOT_UPDATED, Severity.WARNING, self.variable, summary, (problem.finding.summary,), fix
            )

    def steps(self, cluster: Snapshot) -> list[Step]:
        try:
            return [step] if (step := self._step(cluster)) else []
        except Problem:
            return []

    def _step(self, cluster: Snapshot) -> Step | None:
        """The step that edits the inventory. None when the inventory says so already."""
        if (inventory := cluster.read(InventoryNow())) is None:
            raise _obstacle("No inventory was named with -i")
        if other := next(inventory_fits_cluster(cluster), None):
            raise Problem(other)
        if not (masters := inventory.members("masters")):
            raise _obstacle(f"{inventory.path} has no host in [masters]")
        master = masters[0]  # the playbooks deploy both components from there
        if master in inventory.partly_read:
            raise _obstacle(f"Some variables of {master} are in a file that could not be read")
        if (stronger := _OVERRIDDEN_BY.get(self.variable)) in inventory.settings[master]:
            raise _obstacle(f"{stronger} is set, and may hold a selector of its own")
        if inventory.value(master, self.variable) == self.selector:
            return None
        old, new = self._edit(cluster, inventory, master)
        file = Path(old.name).absolute()
        if why := why_unwritable(file):
            raise _obstacle(why)
        edited = cluster.read(InventoryWith(inventory.path, file, bytes(new)))
        if edited.value(master, self.variable) != self.selector or self._rest(edited) != self._rest(inventory):
            raise _obstacle(f"{file} is not written so that a change to one line would do")
        return Step(title=f"Record the selector in {file.name}", do=ReplaceInventory.to(file, bytes(new)))

    def _edit(self, cluster: Snapshot, inventory: Inventory, master: str) -> tuple[Document, Document]:
        """The file with the assignment that wins, else the one that declares OSEv3: as it is, and as it should be."""

        def document(file: Path) -> Document:
            return Document.parse(str(file), cluster.read(InventoryFile(file)))

        files = cluster.read(StaticFiles(inventory.path))
        if files and (setting := inventory.settings[master].get(self.variable)) and setting.place.line:
            old = document(Path(setting.place.file))
            return old, with_value_at(old, setting.place.line, self.variable, self.selector)
        for old in map(document, files):
            if CLUSTER in declarations_of(old).groups:
                return old, with_variable(old, self.variable, self.selector)
        raise _obstacle(f"{inventory.path} is a program or a pipe, or has no group {CLUSTER}")

    def _rest(self, inventory: Inventory) -> tuple[Any, ...]:
        """All that the edit has to leave as it is."""
        variables = {host: inventory.variables(host) | {self.variable: None} for host in inventory.hosts}
        return inventory.groups, variables, {finding.id for finding in inventory.findings}


def _obstacle(why: str) -> Problem:
    return Problem(Finding(INVENTORY_NOT_UPDATED, Severity.WARNING, "inventory", why))
