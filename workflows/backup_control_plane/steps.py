"""The steps of a backup, for backup-control-plane and for the workflows that start with one."""

from collections.abc import Iterator
from pathlib import Path

from shiftwright.engine.changes.copy_off import CopyOff
from shiftwright.engine.changes.seal_backup import GUIDE, Backup, SealBackup
from shiftwright.engine.conditions.folders import FolderIntact
from shiftwright.engine.step import Step
from shiftwright.model.snapshot import Snapshot
from shiftwright.workflows.backup_control_plane import restore3, restore4
from shiftwright.workflows.backup_control_plane.artifacts import checks_operators
from shiftwright.workflows.backup_control_plane.contents import read_contents
from shiftwright.workflows.backup_control_plane.guide import Guide
from shiftwright.workflows.backup_control_plane.layout import fingerprint


def backup_steps(cluster: Snapshot, to: Path, *, force: bool = False) -> Iterator[Step]:
    contents = read_contents(cluster, to, force=force)
    folder = contents.folder
    for artifact in contents.artifacts:
        copy = CopyOff(
            copy_off=folder, host=artifact.host, stage=artifact.stage, script=artifact.script, yields=artifact.yields
        )
        yield Step(title=artifact.title, do=copy, note=artifact.note, timeout=1800)
    guide = Guide(cluster, contents)
    if contents.store:
        sections = restore3.sections(guide, contents.store)
    else:
        sections = restore4.sections(guide, forced=force and checks_operators(cluster, contents.artifacts[0].host))
    vouches_for = None if contents.gaps else fingerprint(cluster, contents.layout)
    seal = SealBackup(
        seal_backup=Backup(folder=folder, taken=contents.taken, cluster=vouches_for),
        files={pattern: holds for artifact in contents.artifacts for pattern, holds in artifact.yields.items()},
        copies=contents.copies,
        guide=guide.text(sections),
    )
    yield Step(title=f"Write {GUIDE} and verify the backup", do=seal, until=(FolderIntact(folder_intact=folder),))
