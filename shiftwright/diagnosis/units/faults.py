"""The fault of one unit: its own cause if it has one, else what it depends on, else what it logged."""

from dataclasses import replace

from shiftwright.diagnosis.units.causes import UnitEvidence, own_cause
from shiftwright.diagnosis.units.command_line import CommandLine, command_line, outline
from shiftwright.diagnosis.units.configuration import broken_file
from shiftwright.diagnosis.units.dependencies import (
    UnitsByHost,
    consequence,
    etcd_out_of_reach,
    needs_down,
    units_with_role,
)
from shiftwright.diagnosis.units.fault import (
    Fault,
    RepairKind,
    broken_with,
    repair_of,
    state_line,
    state_of,
    unit_finding,
    unit_on_host,
)
from shiftwright.diagnosis.units.flags import refusal_in
from shiftwright.diagnosis.units.ids import UNIT_FAILED
from shiftwright.diagnosis.units.last_start import Start, is_error, key_errors, last_start, quoted, starts_in
from shiftwright.diagnosis.units.roles import UnitRole, is_pod, unit_role
from shiftwright.diagnosis.units.unit_files import not_loaded
from shiftwright.model.finding import Finding, Severity, declare
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.probes.journal import Journal
from shiftwright.probes.static_pods import PodLog
from shiftwright.probes.systemd import STEADY_SECONDS, Unit
from shiftwright.probes.vitals import ReadVitals
from shiftwright.text import quote

STATIC_POD_DOWN = declare(
    "static-pod-down", "A static pod of an OpenShift 3 master is not running. The finding gives its fatal line."
)
UNIT_NOT_READY = declare("unit-not-ready", "A unit is still starting or stopping, and has logged no error.")
UNIT_STOPPED = declare("unit-stopped", "A unit that the host needs was stopped, and did not fail.")


def fault_of(cluster: Snapshot, by_host: UnitsByHost, members: int, host: str, unit: Unit) -> Fault | None:
    if unit_role(unit.name) is UnitRole.NODE_SETUP and unit.active != "failed":
        return None
    if _stands_by(by_host, host, unit):
        return None
    if unit.is_up or is_pod(unit.name):
        if lacking := needs_down(by_host, members, host, unit, Start()):
            return consequence(host, unit, lacking, Start())
        return _brief_lives(cluster, host, unit) if unit.is_up else _pod_down(cluster, host, unit)
    if unit.load != "loaded":
        return Fault(
            host, unit, not_loaded(cluster, host, unit), RepairKind.UNMASK if unit.masked else RepairKind.BY_HAND
        )
    facts, gaps = _evidence(cluster, host, unit)
    fault = None
    try:
        fault = None if gaps else own_cause(facts)
        if not fault and (lacking := needs_down(by_host, members, host, unit, facts.start)):
            fault = consequence(host, unit, lacking, facts.start)
        fault = fault or etcd_out_of_reach(by_host, facts)
    except Unread as unread:
        gaps.append(unread.finding.summary)
    fault = fault or _unexplained(facts)
    return replace(fault, finding=replace(fault.finding, evidence=(*fault.finding.evidence, *gaps)))


def _stands_by(by_host: UnitsByHost, host: str, unit: Unit) -> bool:
    """Whether the unit is stopped because Pacemaker runs the master on another host."""
    runs_elsewhere = any(other.is_up for _, other in units_with_role(by_host, UnitRole.MASTER))
    return by_host[host].is_pacemakers(unit) and unit.active == "inactive" and runs_elsewhere


def _evidence(cluster: Snapshot, host: str, unit: Unit) -> tuple[UnitEvidence, list[str]]:
    """The unit's command line and last start, and what could not be read of them."""
    journal = cluster.attempt(cluster.read, Journal(host, unit.name))
    command = cluster.attempt(lambda: command_line(cluster, host, unit, editable=True))
    gaps = [read.finding.summary for read in (journal, command) if isinstance(read, Unread)]
    start = Start() if isinstance(journal, Unread) else last_start(journal, was_activating=unit.active == "activating")
    return UnitEvidence(
        cluster, host, unit, CommandLine(unit, {}) if isinstance(command, Unread) else command, start
    ), gaps


def _unexplained(facts: UnitEvidence) -> Fault:
    unit, start, host = facts.unit, facts.start, facts.host
    who = unit_on_host(host, unit)
    if unit.active == "inactive" and unit.result == "success":
        finding = unit_finding(UNIT_STOPPED, Severity.ERROR, host, unit, f"{who} is stopped", [state_line(unit)])
        return Fault(host, unit, finding.offering("Start it", repair_of(host)))
    if refusal := refusal_in(start):
        why = "its last start refused a flag that is no longer in its command line"
        evidence = (f"The last start logged: {quoted(refusal.line)}", f"Command: {facts.command.shown}")
        return facts.fault(UNIT_FAILED, why, None, *evidence, repair_kind=RepairKind.START).offering(
            "If it has been corrected"
        )
    log = f"Read its log from the start: journalctl -u {quote(unit.name)}"
    if unit.active in ("activating", "deactivating") and not (unit.awaits_restart or start.failed or start.errors):
        summary = f"{who} {state_of(unit)}, and has logged no error"
        fix = f"Look again in a minute. {log}"
        finding = unit_finding(UNIT_NOT_READY, Severity.UNKNOWN, host, unit, summary, [state_line(unit)], fix)
        return Fault(host, unit, replace(finding, breaks=broken_with(host, unit)))
    ending = [quoted(entry.message) for entry in start.entries if Start((entry,)).failed]
    first, *others = [*filter(None, [_failed_helper(facts)]), *start.errors, *ending[:1]] or [
        "the journal holds no line from its last start"
    ]
    if not start.errors:
        others += [f"Its last line: {quoted(line)}" for line in start.lines[-1:]]
    fault = facts.fault(UNIT_FAILED, first, log, *others, repair_kind=RepairKind.START).offering("To start it again")
    return replace(fault, lifetime=min(start.lifetime or 0, STEADY_SECONDS) if unit.crash_looping else 0)


def _brief_lives(cluster: Snapshot, host: str, unit: Unit) -> Fault | None:
    """Find a crash loop of a unit that starts and then dies. It is `active` for most of such a loop."""
    if unit.restarts == 0 or not unit.left_active_at or unit.started_at - unit.left_active_at > STEADY_SECONDS:
        return None
    age = cluster.read(ReadVitals(host)).uptime - unit.started_at
    if age > STEADY_SECONDS:
        return None
    earlier = starts_in(cluster.read(Journal(host, unit.name)))[-3:-1]
    lives = [life for start in earlier if (life := start.lifetime) is not None and life < STEADY_SECONDS]
    if len(lives) < 2 or age > 2 * max(lives) + 5:
        return None
    summary = f"{unit_on_host(host, unit)} is in a crash loop: it starts, and dies within {max(lives) + 1:.0f} seconds"
    evidence = (*(f"The start before logged: {line}" for line in earlier[-1].errors), state_line(unit))
    fix = f"Read its log: journalctl -u {quote(unit.name)}"
    finding = unit_finding(UNIT_FAILED, Severity.ERROR, host, unit, summary, evidence, fix)
    return Fault(host, unit, finding, lifetime=max(lives))


def _failed_helper(facts: UnitEvidence) -> str | None:
    """The ExecStartPre= that failed, and where it is written."""
    failed = next((one for one in facts.unit.exec_start_pre if one.status and not one.may_fail), None)
    if not failed:
        return None
    written = dict(zip(facts.unit.exec_start_pre, facts.command.settings("ExecStartPre"), strict=False))
    place = f" ({facts.command.place_of(written[failed][0])})" if failed in written else ""
    return f"its ExecStartPre `{outline(failed.line)}`{place} ended with status {failed.status}"


def _pod_down(cluster: Snapshot, host: str, unit: Unit) -> Fault:
    log = cluster.attempt(cluster.read, PodLog(host, unit.name))
    if isinstance(broken := cluster.attempt(broken_file, cluster, host, CommandLine(unit, {})), Finding):
        return Fault(host, unit, broken, RepairKind.BY_HAND)
    errors = [] if isinstance(log, Unread) else key_errors([*filter(is_error, log)])
    evidence = [log.finding.summary] if isinstance(log, Unread) else errors[1:]
    why = f": {errors[0]}" if errors else ", though it has a manifest and the node is up"
    if not errors and not isinstance(log, Unread):
        evidence = [f"Its last line: {quoted(line)}" for line in log[-1:]]
    who, pod = unit_on_host(host, unit), quote(unit.name)
    fix = f"Read its log on the host: /usr/local/bin/master-logs {pod} {pod}"
    finding = unit_finding(STATIC_POD_DOWN, Severity.ERROR, host, unit, f"{who} is not running{why}", evidence, fix)
    return Fault(host, unit, finding, RepairKind.BY_HAND)
