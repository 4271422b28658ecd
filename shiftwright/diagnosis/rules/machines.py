"""Machines, and certificate requests that nobody answers."""

from collections.abc import Iterator
from dataclasses import replace

from shiftwright.diagnosis import links
from shiftwright.diagnosis.csr.requests import REQUESTS
from shiftwright.diagnosis.machines.approver import unanswered_requests
from shiftwright.diagnosis.machines.index import MachineIndex
from shiftwright.diagnosis.machines.sets import MACHINES, node_name
from shiftwright.diagnosis.machines.survey import machine_findings
from shiftwright.diagnosis.triage import needs
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.model import resources
from shiftwright.model.finding import Finding, Severity
from shiftwright.model.needs import read, watch
from shiftwright.model.objects import name_of
from shiftwright.model.snapshot import Snapshot, Unread, findings_of

_ALL_WELL = ("no-machine-api", "machines-ready")


@rule(
    Layer.MACHINES,
    watch(resources.MACHINES, "spec", "status"),
    watch(resources.MACHINE_SETS, "spec", "status"),
    read(resources.DEPLOYMENTS, "spec.replicas", "status", names=["machine-api-controllers"]),
    read(resources.DAEMONSETS, "spec", "status"),
    read(resources.DISRUPTION_BUDGETS, "spec", "status", verbs=["list"]),
    read("events", "involvedObject", "reason", "message", "lastTimestamp", "eventTime", verbs=["list"]),
    needs.CSRS,
    needs.NODES,
    needs.OPERATORS,
    needs.INFRASTRUCTURE,
    needs.WHOLE_PODS,
)
def machines(cluster: Snapshot) -> Iterator[Finding]:
    cluster.want(REQUESTS)
    index = MachineIndex(cluster)
    if cluster.attempt(cluster.serves, MACHINES.resource) is True:
        findings = machine_findings(cluster)
    elif isinstance(listed := cluster.attempt(cluster.all, MACHINES), Unread):
        findings, index.machines = [listed.finding], []
        findings += findings_of(unanswered_requests, index)
    else:
        findings = findings_of(unanswered_requests, index)
    for finding in findings:
        if finding.id not in _ALL_WELL:
            yield _lead(index, finding)


def _lead(index: MachineIndex, finding: Finding) -> Finding:
    if finding.severity in (Severity.INFO, Severity.UNKNOWN):
        return finding
    if finding.id == "machine-api-down":
        return replace(
            finding, caused_by=(links.operator("machine-api"), links.managed_pods_of("openshift-machine-api"))
        )
    node = next((node_name(machine) for machine in index.machines if name_of(machine) == finding.subject), "")
    if finding.id == "machine-node-not-ready":
        return replace(finding, caused_by=(links.node_ready(node),))
    if finding.id.startswith("csr-"):
        # Without its client certificate a kubelet cannot report. Without the serving one it can.
        clients = (one for one in index.requests if one.purpose == "client" and not one.faults())
        node = next(
            (one.node for one in clients if one.name == finding.subject or f" {one.name} " in finding.summary), ""
        )
    elif finding.severity is not Severity.ERROR:
        node = ""
    return replace(finding, breaks=(links.node_dependency(node),) if node else ())
