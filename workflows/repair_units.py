"""`repair-units`"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from shiftwright.diagnosis.units.command_line import command_line
from shiftwright.diagnosis.units.configuration import UNIT_CONFIG_MISSING, broken_file
from shiftwright.diagnosis.units.fault import Fault, RepairKind
from shiftwright.diagnosis.units.ids import UNIT_CONFIG_BROKEN
from shiftwright.diagnosis.units.roles import UnitRole, is_pod, unit_role
from shiftwright.diagnosis.units.survey import disabled, other_findings
from shiftwright.engine.changes.hosts import EditFile, Fetch
from shiftwright.engine.conditions.units import UnitUp
from shiftwright.engine.inputs import Inputs, Takes
from shiftwright.engine.step import Step
from shiftwright.engine.workflow import Reached, Workflow
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.snapshot import Snapshot
from shiftwright.probes.systemd import Unit
from shiftwright.workflows.shared.units.inputs import HostNames, UnitNames, pick_units
from shiftwright.workflows.shared.units.repairs import (
    Misspelt,
    backup_for,
    questions,
    repair_steps,
    restore_steps,
    unmask_steps,
)
from shiftwright.workflows.shared.units.scope import Scope, is_found, left_to_pacemaker, not_examined, scope_of
from shiftwright.workflows.shared.units.steps import enable_step, start_step

FAULT_RESTORED = declare(
    "fault-restored", "An undo puts a bad flag or a broken file back, so its unit will fail at its next start."
)

_OF_FILES = (UNIT_CONFIG_BROKEN, UNIT_CONFIG_MISSING)


class RepairUnits(Inputs):
    """Find why units are down, fix the cause, and start them in order."""

    host: HostNames = Field(min_length=1, description="Hosts, or groups of the inventory")
    units: Annotated[UnitNames, pick_units(lambda seen: (fault.unit for fault in seen.faults)), Takes("Unit")] = Field(
        (), description="Units to repair (default: those that are down)"
    )
    enable: bool = Field(False, description="Also enable those that would stay down after a reboot")
    restore: bool = Field(False, description="Put a missing or broken file back from the newest good backup beside it")
    misspelt: Misspelt = Field("ask", description="For a flag that is nearly a real one: ask, correct or remove")


def _faults(scope: Scope) -> list[Fault]:
    """The faults to repair.

    In start order: etcd everywhere, then host by host. A named unit brings in those that it waits for.
    """
    there = {(fault.host, fault.unit.name): fault for fault in scope.seen.faults if scope.has(fault.host)}
    wanted = {key for key, fault in there.items() if not scope.units or scope.names(fault.unit)}
    for _ in there:
        wanted |= {cause for key in wanted for cause in there[key].causes if cause in there}
    keys = [(host_units.host.name, name) for host_units in scope.answering for name in host_units.units]
    return sorted((there[key] for key in keys if key in wanted), key=lambda fault: not _is_etcd(fault.unit))


def _is_etcd(unit: Unit) -> bool:
    return unit_role(unit.name) is UnitRole.ETCD and not is_pod(unit.name)


def hosts_answer(given: RepairUnits, cluster: Snapshot) -> Iterator[Finding]:
    """The hosts answer, and have these units."""
    return is_found(scope_of(cluster, given.host, given.units))


def can_be_repaired(given: RepairUnits, cluster: Snapshot) -> Iterator[Finding]:
    """Each cause is one that the plan removes."""
    scope = scope_of(cluster, given.host, given.units)
    yield from not_examined(scope)
    for fault in sorted(_faults(scope), key=lambda fault: bool(fault.causes)):
        yield from left_to_pacemaker(scope.seen.host_units[fault.host], fault.unit)
        finding = fault.finding
        is_restored = given.restore and finding.id in _OF_FILES and backup_for(cluster, fault.host, fault.unit)
        is_by_hand = fault.repair_kind is RepairKind.BY_HAND and not is_restored
        if is_by_hand or not all(scope.has(host) for host, _ in fault.causes):
            evidence = (*finding.evidence, "This plan cannot remove the cause. With a waiver it only tries a start.")
            yield replace(finding, severity=Severity.ERROR, evidence=evidence, waivable=True)
        else:
            yield replace(finding, severity=Severity.WARNING, fix=None, remedy=None)


def nothing_else(given: RepairUnits, cluster: Snapshot) -> Iterator[Finding]:
    """Nothing else is wrong with the hosts."""
    scope = scope_of(cluster, given.host, given.units)
    repaired = _faults(scope)
    others = [fault.finding for fault in scope.seen.faults if scope.has(fault.host) and fault not in repaired]
    for host_units in scope.answering:
        others += other_findings(cluster, scope.seen, host_units.host.name)
    if not given.enable:
        others += (disabled(host, unit) for host, unit in _disabled(scope))
    yield from (replace(one, severity=Severity.WARNING) if one.severity is not Severity.INFO else one for one in others)
    yield from not_examined(scope)


def _disabled(scope: Scope) -> list[tuple[str, Unit]]:
    return [
        (host_units.host.name, unit)
        for host_units in scope.answering
        for unit in host_units.units.values()
        if (scope.names(unit) and unit.disabled and not host_units.is_pacemakers(unit))
        or (not scope.units and host_units.stays_down_at_boot(unit))
    ]


def plan(given: RepairUnits, cluster: Snapshot) -> Iterator[Step]:
    scope = scope_of(cluster, given.host, given.units)
    faults = _faults(scope)
    if given.misspelt == "ask":
        yield from questions(faults)
    # Once its file is fixed, a unit in a crash loop starts by itself.
    for fault in (fault for fault in faults if fault.repair_kind is RepairKind.EDIT):
        title = f"Save the state and log of {fault.unit.name} on {fault.host}"
        yield Step(title=title, do=Fetch(fetch=fault.unit.name, host=fault.host))
    for host_units in scope.answering:
        host, down = host_units.host.name, [fault for fault in faults if fault.host == host_units.host.name]
        named = [unit for unit in host_units.units.values() if scope.names(unit) and unit.is_up]
        units = list({unit.name: unit for unit in (*(fault.unit for fault in down), *named)}.values())
        if given.restore:
            yield from restore_steps(cluster, host, units if scope.units else host_units.units.values())
        yield from unmask_steps(host, units)
        yield from repair_steps(host, down, units, respell=given.misspelt != "remove")
    yield from _starts([fault for fault in faults if fault.repair_kind is not RepairKind.FOLLOWS])
    if following := tuple(
        UnitUp(unit_up=f.unit.name, host=f.host) for f in faults if f.repair_kind is RepairKind.FOLLOWS
    ):
        yield Step(title="Wait for what depends on them", until=following)
    if given.enable:
        yield from (enable_step(host, unit.name) for host, unit in _disabled(scope))


def _starts(faults: Sequence[Fault]) -> Iterator[Step]:
    """The steps that start the units.

    No member of etcd gets ready before most have started, so all start before any is awaited.
    """
    members = [start_step(fault) for fault in faults if _is_etcd(fault.unit)]
    if len(members) > 1:
        yield from (step.model_copy(update={"until": ()}) for step in members)
        members = [Step(title="Wait for etcd", until=tuple(one for step in members for one in step.until))]
    yield from members
    yield from (start_step(fault) for fault in faults if not _is_etcd(fault.unit))


def all_are_up(given: RepairUnits, cluster: Snapshot) -> Iterator[Finding]:
    """None of the units is down at the end, and no file that was to be put back is broken."""
    scope = scope_of(cluster, given.host, given.units)
    yield from (fault.finding for fault in _faults(scope))
    for host_units in scope.answering if given.restore else ():
        for unit in (unit for unit in host_units.units.values() if not scope.units or scope.names(unit)):
            host = host_units.host.name
            if unit.is_up and (broken := broken_file(cluster, host, command_line(cluster, host, unit))):
                yield broken
    yield from (why for host, why in scope.seen.silent.items() if scope.has(host))


def fault_returns(given: RepairUnits, cluster: Snapshot, reached: Sequence[Reached]) -> Iterator[Finding]:
    """The units can start with the files as they were."""
    for change in (step.do for one in reached for step in one.inverse):
        if isinstance(change, EditFile):
            summary = f"{change.subject} gets its fault back: its unit runs on, and will fail at its next start"
            yield Finding(FAULT_RESTORED, Severity.WARNING, change.subject, summary, about=Ref("Host", change.host))


WORKFLOW = Workflow(
    "repair-units",
    "Repair failed units",
    RepairUnits,
    plan,
    checks=[hosts_answer, can_be_repaired, nothing_else],
    closing=[all_are_up],
    undo_checks=[fault_returns],
)
