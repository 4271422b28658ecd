"""The rule behind `diagnose machines`."""

from collections.abc import Iterator
from dataclasses import replace

from shiftwright.diagnosis.csr.requests import REQUESTS
from shiftwright.diagnosis.machines.approver import unanswered_requests
from shiftwright.diagnosis.machines.controllers import MACHINE_API_DOWN, controller_health
from shiftwright.diagnosis.machines.creation import FIRST_LOOK
from shiftwright.diagnosis.machines.daemons import platform_daemons
from shiftwright.diagnosis.machines.hosted import nodes_come_from_elsewhere
from shiftwright.diagnosis.machines.index import MachineIndex, began, moments
from shiftwright.diagnosis.machines.sets import MACHINES, SETS, members, replicas_of, set_of
from shiftwright.diagnosis.machines.states import faults_despite_node, missing_machines, why_no_ready_node
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Severity, by_urgency, declare
from shiftwright.model.objects import dig, is_deleting, moment, name_of
from shiftwright.model.platform import Flavour
from shiftwright.model.snapshot import Snapshot, findings_of
from shiftwright.text import count

MACHINES_READY = declare("machines-ready", "Every Machine has a Ready node.")
NO_MACHINE_API = declare("no-machine-api", "The cluster has no Machine API.")

_NO_MACHINE_API = "This cluster has no Machine API: its nodes are not made from MachineSets"


def machine_findings(cluster: Snapshot, *, undated: Severity = Severity.ERROR) -> list[Finding]:
    """Every Machine that is no Ready node, every set that is short, and every node's CSR that is pending.

    `undated` is the severity for a set whose controller has not seen its last change, which may be a moment old.
    """
    return by_urgency(findings_of(_survey, cluster, undated))


def _survey(cluster: Snapshot, undated: Severity) -> Iterator[Finding]:
    index = MachineIndex(cluster)
    if cluster.attempt(cluster.serves, MACHINES.resource) is False:
        summary = nodes_come_from_elsewhere(cluster) or _NO_MACHINE_API
        yield Finding(NO_MACHINE_API, Severity.INFO, "machines", summary)
        if cluster.platform.flavour is Flavour.OPENSHIFT4:
            yield from unanswered_requests(index)
        return
    cluster.want(MACHINES, SETS, "nodes", REQUESTS)
    findings = [finding for finding in controller_health(cluster) if finding.id == MACHINE_API_DOWN]
    for machine in index.machines:
        findings += findings_of(_without_ready_node, index, machine)
        findings += findings_of(faults_despite_node, index, machine)
    findings += findings_of(_short_sets, index, undated)
    findings += findings_of(unanswered_requests, index)
    findings += findings_of(platform_daemons, cluster)
    yield from findings
    if not findings:
        summary = f"{count(len(index.machines), 'Machine')}, each with a Ready node"
        if not index.machines:
            summary = nodes_come_from_elsewhere(cluster) or "This cluster has no Machines"
        yield Finding(MACHINES_READY, Severity.INFO, "machines", summary)


def _without_ready_node(index: MachineIndex, machine: Obj) -> Iterator[Finding]:
    if not (finding := why_no_ready_node(index, machine)):
        return
    # Saved objects are dated by their latest time stamp, so the last thing to have changed always looks young.
    if finding.severity is Severity.INFO and not index.cluster.live and index.cluster.now in moments(machine):
        undated = "The saved objects do not show for how long. Save the nodes too: their heartbeats date the rest."
        finding = replace(finding, severity=Severity.WARNING, evidence=(*finding.evidence, undated))
    yield finding


def _short_sets(index: MachineIndex, undated: Severity) -> Iterator[Finding]:
    for machineset in index.cluster.all(SETS):
        missing = replicas_of(machineset) - len(members(machineset, index.machines))
        if missing > 0 and not is_deleting(machineset):
            when_late = _severity_when_late(index, machineset, undated) if index.cluster.live else Severity.ERROR
            yield missing_machines(index, machineset, missing, began(machineset), when_late=when_late)


def _severity_when_late(index: MachineIndex, machineset: Obj, undated: Severity) -> Severity:
    """An old set may have become short only now: by the deletion of a Machine, or by a change of its replicas."""
    own = (machine for machine in index.machines if set_of(machine) == name_of(machineset))
    if not all(index.is_past(moment(one["metadata"].get("deletionTimestamp")), FIRST_LOOK) for one in own):
        return Severity.WARNING
    generation = machineset["metadata"].get("generation", 0)
    is_unseen = dig(machineset, "status", "observedGeneration", default=generation) < generation
    return undated if is_unseen else Severity.ERROR
