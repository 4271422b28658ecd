"""Why systemd cannot load a unit, or cannot run its programs."""

import re
from collections.abc import Iterator, Mapping

from shiftwright.diagnosis.units.command_line import CommandLine, command_line, unit_files
from shiftwright.diagnosis.units.fault import cannot_start, repair_of, unit_finding, unit_on_host
from shiftwright.diagnosis.units.ids import UNIT_CONFIG_BROKEN, UNIT_MASKED
from shiftwright.diagnosis.units.last_start import quoted
from shiftwright.model.finding import Finding, Severity, declare
from shiftwright.model.snapshot import Snapshot
from shiftwright.probes.journal import Journal
from shiftwright.probes.systemd import Unit
from shiftwright.text import quote, some

UNIT_PROGRAM_MISSING = declare(
    "unit-program-missing", "A unit's program does not exist or is not executable. A warning while the unit still runs."
)

_PROGRAM_FAULTS = {
    "missing": ("does not exist", "Install its package again, in the cluster's release. rpm -qf {} names it."),
    "not-executable": ("is not executable (permission denied)", "Look at its mode and its mount's options: ls -lZ {}"),
}


def not_loaded(cluster: Snapshot, host: str, unit: Unit) -> Finding:
    who, so = unit_on_host(host, unit), f"so it {cannot_start(unit)}"
    if unit.masked:
        fix = "Find out who masked it, and why."
        finding = unit_finding(UNIT_MASKED, Severity.ERROR, host, unit, f"{who} is masked, {so}", fix=fix)
        return finding.offering("To unmask it", repair_of(host, units=unit.name))
    if not unit.exists:
        summary, fix = (
            f"{who} is required, and has no unit file",
            "Put its file back, or take out the Requires= for it.",
        )
        return unit_finding(UNIT_CONFIG_BROKEN, Severity.ERROR, host, unit, summary, fix=fix)
    why, fix = "systemd rejects its unit file", f"See why: systemctl status {quote(unit.name)}"
    command = cluster.attempt(lambda: command_line(cluster, host, unit, editable=True))
    if isinstance(command, CommandLine) and len(starts := command.settings("ExecStart")) > 1:
        why = f"it has a second ExecStart= ({command.place_of(starts[1][0])})"
        fix = "Put a line with only ExecStart= before it, which drops the first. Then: systemctl daemon-reload"
    journal = cluster.attempt(cluster.read, Journal(host, unit.name))
    said = (entry.message for entry in (journal if isinstance(journal, tuple) else ()) if entry.from_systemd)
    complaints = [quoted(line) for line in said if re.search(r"Refusing|/\S+:\d+", line)][-1:]
    evidence = (*complaints, f"Its files: {some(unit_files(unit))}")
    return unit_finding(
        UNIT_CONFIG_BROKEN, Severity.ERROR, host, unit, f"{who} cannot be loaded, {so}: {why}", evidence, fix
    )


def programs_of(unit: Unit) -> tuple[str, ...]:
    """The programs without which it does not start, with the one that a shell starts for it."""
    commands = [command for command in (*unit.exec_start_pre, *unit.exec_start) if not command.may_fail]
    wrapped = (re.match(r"\S*/(?:ba)?sh -c (?:\w+=\S* |exec )*(/[\w./-]+)( |$)", one.line) for one in unit.exec_start)
    paths = (*(command.path for command in commands), *(found[1] for found in wrapped if found))
    # An earlier command may put a later one in place, as on OpenShift 4, but not into these folders.
    return tuple(dict.fromkeys(path for path in paths if path.startswith(("/usr/", "/bin/", "/sbin/", "/opt/"))))


def program_faults(host: str, unit: Unit, states: Mapping[str, str]) -> Iterator[Finding]:
    for path in programs_of(unit):
        if fault := _PROGRAM_FAULTS.get(states[path]):
            summary = f"{unit_on_host(host, unit)} {cannot_start(unit)}: {path} {fault[0]}"
            yield unit_finding(
                UNIT_PROGRAM_MISSING, Severity.ERROR, host, unit, summary, fix=fault[1].format(quote(path))
            )
