"""The steps that mend a host's files: bad flags out, a backup in, a mask off."""

import posixpath
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from shiftwright.diagnosis.units.command_line import command_line, unit_files
from shiftwright.diagnosis.units.configuration import flawed_file, good_backup, managed_from
from shiftwright.diagnosis.units.fault import Fault, RepairKind
from shiftwright.diagnosis.units.flags import fixed_files
from shiftwright.engine.changes.ask import Ask
from shiftwright.engine.changes.hosts import EditFile, Run
from shiftwright.engine.conditions.units import UnitLoaded
from shiftwright.engine.step import Step
from shiftwright.model.snapshot import Snapshot
from shiftwright.probes.files import HostFile
from shiftwright.probes.systemd import Unit

Misspelt = Literal["ask", "correct", "remove"]


def questions(faults: Sequence[Fault]) -> Iterator[Step]:
    near = [
        (fault.host, flag)
        for fault in faults
        if fault.repair_kind is RepairKind.EDIT
        for flag in fault.flags
        if flag.meant
    ]
    for name, meant in dict.fromkeys((flag.name, flag.meant) for _, flag in near):
        hosts = ", ".join(dict.fromkeys(host for host, flag in near if flag.name == name))
        question = (
            f"On {hosts}, was {name} meant to be {meant}? With yes it is corrected. "
            "To take it out instead, plan again with misspelt=remove."
        )
        yield Step(title=f"Ask whether {name} means {meant}", do=Ask(ask=question))


def repair_steps(host: str, faults: Sequence[Fault], units: Sequence[Unit], *, respell: bool) -> Iterator[Step]:
    """The steps that edit one host's files. Each file is written once, though several units may read it."""
    texts: dict[str, str] = {}
    actions: dict[str, dict[str, None]] = {}
    for fault in faults:
        if fault.repair_kind is not RepairKind.EDIT or not fault.command:
            continue
        texts |= fixed_files(fault.command.with_files(texts), fault.flags, respell=respell) or {}
        for flag in fault.flags:
            action = f"change {flag.name} to {flag.meant}" if respell and flag.meant else f"take out {flag.name}"
            actions.setdefault(flag.path or "", {})[action] = None
    for path, text in texts.items():
        what = " and ".join(actions[path])
        yield Step(
            title=f"{what[0].upper()}{what[1:]} in {path} on {host}",
            do=EditFile.to(host, path, text.encode("utf-8", "surrogateescape")),
            note="A backup stays beside the file.",
        )
    if stale := [unit for unit in units if unit.needs_reload or texts.keys() & set(unit_files(unit))]:
        reload = Run(run=("systemctl", "daemon-reload"), host=host)
        yield Step(
            title=f"Have systemd on {host} read its unit files again",
            do=reload,
            until=tuple(UnitLoaded(unit_loaded=unit.name, host=host) for unit in stale),
            undo=reload,
            undo_last=True,
        )


def unmask_steps(host: str, units: Iterable[Unit]) -> Iterator[Step]:
    for unit in (unit for unit in units if unit.masked):
        words = (*(["--runtime"] if unit.file_state == "masked-runtime" else ()), unit.name)
        yield Step(
            title=f"Unmask {unit.name} on {host}",
            do=Run(run=("systemctl", "unmask", *words), host=host),
            until=(UnitLoaded(unit_loaded=unit.name, host=host),),
            note="Someone masked it on purpose. Find out why, before you approve.",
            undo=Run(run=("systemctl", "mask", *words), host=host),
        )


def backup_for(cluster: Snapshot, host: str, unit: Unit) -> tuple[str, HostFile] | None:
    """The unit's flawed file and the backup to put in its place. One that the cluster writes has none."""
    command = command_line(cluster, host, unit)
    config = flawed_file(cluster, host, command)
    if not config or managed_from(cluster, command, config.path):
        return None
    backup = good_backup(cluster, host, config.path)
    return (config.path, backup) if backup else None


def restore_steps(cluster: Snapshot, host: str, units: Iterable[Unit]) -> Iterator[Step]:
    for path, backup in dict(filter(None, [backup_for(cluster, host, unit) for unit in units])).items():
        yield Step(
            title=f"Put {path} on {host} back from {posixpath.basename(backup.path)}",
            do=EditFile.to(host, path, backup.content).model_copy(update={"mode": backup.mode & 0o777}),
            note="Whatever was changed after that backup goes too. The file as it is now stays beside it.",
        )
