"""Whether a unit that runs would start again, from what is on its host today."""

from collections.abc import Iterator, Mapping

from shiftwright.diagnosis.units.changed_flags import changed_flags, variables_of
from shiftwright.diagnosis.units.command_line import CommandLine, command_line
from shiftwright.diagnosis.units.configuration import broken_file
from shiftwright.diagnosis.units.discovery import HostUnits
from shiftwright.diagnosis.units.fault import cannot_start, repair_of, unit_finding, unit_on_host
from shiftwright.diagnosis.units.host_checks import is_full
from shiftwright.diagnosis.units.roles import UnitRole, is_pod, unit_role
from shiftwright.diagnosis.units.unit_files import not_loaded, program_faults, programs_of
from shiftwright.model.finding import Finding, Severity, declare
from shiftwright.model.snapshot import Snapshot
from shiftwright.probes.files import PathStates
from shiftwright.probes.processes import Process, ReadProcesses
from shiftwright.probes.systemd import Unit
from shiftwright.probes.vitals import ReadVitals
from shiftwright.text import some

UNIT_COMMAND_CHANGED = declare(
    "unit-command-changed", "A unit would start with other flags than it runs with. The finding names each."
)
UNIT_DATA_UNWRITABLE = declare(
    "unit-data-unwritable", "A unit's data folder is read-only or full, so it would not start again."
)
UNIT_NEEDS_RELOAD = declare("unit-needs-reload", "A unit file has changed, and systemd has not read it yet.")

UNTRIED = frozenset({UNIT_COMMAND_CHANGED, UNIT_NEEDS_RELOAD})
"""What follows from any edit, and need not be a fault."""


def obstacles(cluster: Snapshot, host_units: HostUnits, unit: Unit) -> Iterator[Finding]:
    """An error for each thing that may keep a running unit from starting again."""
    host = host_units.host.name
    if unit.load != "loaded":
        yield not_loaded(cluster, host, unit)
        return
    cluster.want(_paths(host_units), _processes(host_units), ReadVitals(host))
    # An old systemd shows Environment= without its quotes, so only the files tell where a value ends.
    command = command_line(
        cluster, host, unit, editable=unit.needs_reload or bool(variables_of(unit) & {*unit.environment})
    )
    if broken := broken_file(cluster, host, command):
        yield broken
    if unit.needs_reload:
        yield _needs_reload(host, unit)
    states = cluster.read(_paths(host_units))
    yield from program_faults(host, unit, states)
    yield from data_faults(cluster, host, unit, states)
    if not broken and not is_pod(unit.name) and (process := process_in(cluster, host_units, unit)):
        yield from _command_changed(host, command, process)


def process_in(cluster: Snapshot, host_units: HostUnits, unit: Unit) -> Process | None:
    return cluster.read(_processes(host_units)).get(str(unit.main_pid)) if unit.main_pid else None


def data_folders(unit: Unit) -> tuple[str, ...]:
    by_role = {
        UnitRole.ETCD: "/var/lib/etcd",
        UnitRole.RUNTIME: "/var/lib/docker" if unit.name == "docker.service" else "/var/lib/containers",
        UnitRole.NODE: "/var/lib/kubelet" if unit.name == "kubelet.service" else "/var/lib/origin",
    }
    return tuple(folder for role, folder in by_role.items() if unit_role(unit.name) is role)


def data_faults(cluster: Snapshot, host: str, unit: Unit, states: Mapping[str, str]) -> Iterator[Finding]:
    for folder in data_folders(unit):
        if states[folder] == "read-only":
            state, fix = (
                "read-only",
                "A file system turns read-only after an I/O error. Before remounting it, read: dmesg",
            )
        elif any(folder in disk.folders and is_full(disk) for disk in cluster.read(ReadVitals(host)).disks):
            state, fix = "full", "Free some space, but remove nothing of etcd's or of a pod's volume."
        else:
            continue
        summary = f"{unit_on_host(host, unit)} {cannot_start(unit)}: {folder} is {state}"
        yield unit_finding(UNIT_DATA_UNWRITABLE, Severity.ERROR, host, unit, summary, fix=fix)


def _command_changed(host: str, command: CommandLine, process: Process) -> Iterator[Finding]:
    unit = command.unit
    if (found := changed_flags(command, process)) and found.changes:
        when = "After a reload, the next" if unit.needs_reload else "The next"
        summary = f"{when} start of {unit_on_host(host, unit)} {some(found.changes, 4)}"
        evidence = (f"Runs as: {found.running}", f"Would start as: {command.shown}")
        fix = "Look each flag up in the program's help before it restarts: one that it does not know keeps it down."
        yield unit_finding(UNIT_COMMAND_CHANGED, Severity.ERROR, host, unit, summary, evidence, fix)


def _needs_reload(host: str, unit: Unit) -> Finding:
    summary = f"The unit file of {unit_on_host(host, unit)} has changed, and systemd still has the old one"
    fix = "A restart would use the old file, and a reboot the new one."
    finding = unit_finding(UNIT_NEEDS_RELOAD, Severity.ERROR, host, unit, summary, fix=fix)
    return finding.offering("If the change is meant, reload", repair_of(host, units=unit.name))


def _paths(host_units: HostUnits) -> PathStates:
    paths = (path for unit in host_units.units.values() for path in (*programs_of(unit), *data_folders(unit)))
    return PathStates(host_units.host.name, tuple(dict.fromkeys(paths)))


def _processes(host_units: HostUnits) -> ReadProcesses:
    running = [unit for unit in host_units.units.values() if unit.main_pid]
    variables = sorted({name for unit in running for name in variables_of(unit)})
    return ReadProcesses(host_units.host.name, tuple(unit.main_pid for unit in running), tuple(variables))
