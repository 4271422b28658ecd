"""Conditions on a folder on the bastion."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

from shiftwright.cluster.session import Session
from shiftwright.cluster.sources import Lookup
from shiftwright.engine.bastion.private_folder import verify_folder
from shiftwright.engine.condition import Condition, Observation, Written
from shiftwright.model.finding import Finding, Problem, Severity
from shiftwright.model.ids import BASTION_FILE
from shiftwright.model.snapshot import Snapshot


@dataclass(frozen=True)
class VerifyFolder(Lookup[list[str]]):
    folder: Path

    async def look_up(self, session: Session) -> list[str]:
        return await asyncio.to_thread(verify_folder, self.folder)

    def __str__(self) -> str:
        return f"the files in {self.folder}"


class FolderIntact(Condition):
    folder_intact: Path

    @property
    def goal(self) -> str:
        return f"every file in {self.folder_intact} matches its checksum and is readable by you alone"

    def observe(self, cluster: Snapshot, written: Written) -> Observation:
        if problems := cluster.read(VerifyFolder(self.folder_intact)):
            summary = f"{self.folder_intact} is not as it was written: {problems[0]}"
            fix = "Do not rely on it. Run the workflow again, to another folder."
            raise Problem(
                Finding(BASTION_FILE, Severity.ERROR, str(self.folder_intact), summary, tuple(problems[1:]), fix)
            )
        return Observation(True, self.goal)
