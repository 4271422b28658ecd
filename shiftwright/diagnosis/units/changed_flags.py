"""The command line that runs, against the one that today's files would start."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from posixpath import basename

from shiftwright.diagnosis.units.command_line import CommandLine, without_secrets
from shiftwright.diagnosis.units.roles import UnitRole, unit_role
from shiftwright.model.redaction import is_secret_name
from shiftwright.probes.processes import Process
from shiftwright.probes.systemd import Unit


@dataclass(frozen=True)
class ChangedFlags:
    """All of it is without secrets, so a change to one goes unseen."""

    running: str
    changes: tuple[str, ...]  # as in `adds --v=4 (/etc/sysconfig/origin-node, line 1)`


def variables_of(unit: Unit) -> set[str]:
    """The variables in the unit's command line, but for secret ones."""
    used = {name for command in unit.exec_start for name in re.findall(r"\$\{?(\w+)", command.line)}
    return {name for name in used if not is_secret_name(name)}


def changed_flags(command: CommandLine, process: Process) -> ChangedFlags | None:
    """None when the process no longer tells what it was started with, or a wildcard hides the files."""
    if (
        any("*" in file.path for file in command.unit.environment_files)
        or (compared := _comparable(command, process)) is None
    ):
        return None
    by_systemd = {_name(flag) for flag in _flags(compared[1]) if re.search(r"%[a-zA-Z]", flag)}
    old, new = ([flag for flag in _flags(words) if _name(flag) not in by_systemd] for words in compared)
    added, dropped = [one for one in new if one not in old], [one for one in old if one not in new]
    changes = []
    for flag in added:
        was = next((one for one in dropped if _name(one) == _name(flag)), None)
        dropped = [one for one in dropped if one != was]
        changes.append((f"changes {was} to {flag}" if was else f"adds {flag}") + _place(command, _name(flag)))
    return ChangedFlags(shlex.join(without_secrets(compared[0])), (*changes, *(f"drops {one}" for one in dropped)))


def _comparable(command: CommandLine, process: Process) -> tuple[list[str], list[str]] | None:
    """The words of the running command, and those of the next.

    The process's own are best. A wrapper or a shell replaces them and HAProxy adds to them, but the environment
    that systemd gave it stays, and tells what the unit's line came to.
    """
    unit, running, coming = command.unit, shlex.split(process.command), command.argv
    names = [basename(word) for word in coming]
    if basename(running[0]) in names and running[1:2] != ["-c"] and unit_role(unit.name) is not UnitRole.BALANCER:
        own = coming[names.index(basename(running[0])) :]
        if not any(re.search(r"\$\(|`", word) for word in own):  # a shell fills those in
            return running, own
    if process.variables is None:
        return None
    today = {name: command.variable(name) or "" for name in command.environment if name not in variables_of(unit)}
    given = today | dict(one.partition("=")[::2] for one in process.variables)
    return CommandLine(replace(unit, environment=given, environment_files=()), {}).argv, coming


def _flags(argv: Sequence[str]) -> list[str]:
    """Each flag with its values. Quotes do not count, since `systemctl show` leaves them out."""
    words = argv[2:] if argv[1:2] == ["-c"] and argv[0].endswith("sh") else argv
    text = re.sub(r"""["'\\]""", "", " ".join(without_secrets(words)))
    text = re.split(r" (?:\d?>|\| )", text)[0]  # a shell's redirection or pipe
    return [" ".join(flag.split()) for flag in re.split(r"\s(?=-)", text)[1:]]


def _name(flag: str) -> str:
    return re.split("[= ]", flag)[0]


def _place(command: CommandLine, name: str) -> str:
    letters = [word.letters[0] for word in command.words if word.text.partition("=")[0] == name]
    return f" ({command.place_of(letters[-1])})" if letters and letters[-1].path else ""
