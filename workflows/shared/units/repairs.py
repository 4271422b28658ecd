"""The steps that take bad flags out of a host's files."""

from collections.abc import Iterator, Sequence
from typing import Literal

from shiftwright.diagnosis.units.command_line import unit_files
from shiftwright.diagnosis.units.fault import Fault, RepairKind
from shiftwright.diagnosis.units.flags import fixed_files
from shiftwright.engine.changes.ask import Ask
from shiftwright.engine.changes.hosts import EditFile, Run
from shiftwright.engine.step import Step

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


def repair_steps(host: str, faults: Sequence[Fault], *, respell: bool) -> Iterator[Step]:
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
    if any(fault.unit.needs_reload or texts.keys() & set(unit_files(fault.unit)) for fault in faults):
        reload = Run(run=("systemctl", "daemon-reload"), host=host)
        yield Step(title=f"Have systemd on {host} read its unit files again", do=reload, undo=reload, undo_last=True)
