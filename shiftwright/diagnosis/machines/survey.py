"""The rule behind `diagnose machines`."""

from collections.abc import Iterator
from dataclasses import replace

from shiftwright.diagnosis.csr.requests import REQUESTS
from shiftwright.diagnosis.machines.approver import unanswered_requests
from shiftwright.diagnosis.machines.controllers import controller_health
from shiftwright.diagnosis.machines.daemons import platform_daemons
from shiftwright.diagnosis.machines.index import Scene, began, moments
from shiftwright.diagnosis.machines.sets import MACHINES, SETS, members, replicas_of
from shiftwright.diagnosis.machines.shapes import nodes_come_from_elsewhere
from shiftwright.diagnosis.machines.states import ailments, hindrance, shortfall
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Severity, by_urgency
from shiftwright.model.objects import is_deleting
from shiftwright.model.platform import Flavour
from shiftwright.model.snapshot import Snapshot, findings_of
from shiftwright.text import count

_NO_MACHINE_API = "This cluster has no Machine API: its nodes are not made from MachineSets"


def machine_findings(cluster: Snapshot) -> list[Finding]:
    """Every Machine that is no Ready node, every set that is short, and every node request that is pending."""
    return by_urgency(findings_of(_survey, cluster))


def _survey(cluster: Snapshot) -> Iterator[Finding]:
    scene = Scene(cluster)
    if cluster.attempt(cluster.serves, MACHINES.resource) is False:
        summary = nodes_come_from_elsewhere(cluster) or _NO_MACHINE_API
        yield Finding("no-machine-api", Severity.INFO, "machines", summary)
        if cluster.platform.flavour is Flavour.OPENSHIFT4:
            yield from unanswered_requests(scene)
        return
    cluster.want(MACHINES, SETS, "nodes", REQUESTS)
    findings = [finding for finding in controller_health(cluster) if finding.id == "machine-api-down"]
    for machine in scene.machines:
        findings += findings_of(_hindered, scene, machine)
        findings += findings_of(ailments, scene, machine)
    findings += findings_of(_short_sets, scene)
    findings += findings_of(unanswered_requests, scene)
    findings += findings_of(platform_daemons, cluster)
    yield from findings
    if not findings:
        summary = f"{count(len(scene.machines), 'Machine')}, each with a Ready node"
        if not scene.machines:
            summary = nodes_come_from_elsewhere(cluster) or "This cluster has no Machines"
        yield Finding("machines-ready", Severity.INFO, "machines", summary)


def _hindered(scene: Scene, machine: Obj) -> Iterator[Finding]:
    if not (finding := hindrance(scene, machine)):
        return
    # Saved objects are dated by their latest time stamp, so the last thing to have changed always looks young.
    if finding.severity is Severity.INFO and not scene.cluster.live and scene.cluster.now in moments(machine):
        undated = "The saved objects do not show for how long. Save the nodes too: their heartbeats date the rest."
        finding = replace(finding, severity=Severity.WARNING, evidence=(*finding.evidence, undated))
    yield finding


def _short_sets(scene: Scene) -> Iterator[Finding]:
    for machineset in scene.cluster.all(SETS):
        missing = replicas_of(machineset) - len(members(machineset, scene.machines))
        if missing > 0 and not is_deleting(machineset):
            yield shortfall(scene, machineset, missing, began(machineset))
