"""Machines, and nodes' CSRs that nobody approves."""

from collections.abc import Iterator

from shiftwright.diagnosis.csr.requests import REQUESTS
from shiftwright.diagnosis.machines.alike import joined
from shiftwright.diagnosis.machines.approver import unanswered_requests
from shiftwright.diagnosis.machines.index import MachineIndex
from shiftwright.diagnosis.machines.sets import MACHINES
from shiftwright.diagnosis.machines.survey import MACHINES_READY, NO_MACHINE_API, machine_findings
from shiftwright.diagnosis.triage import needs
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.model import resources
from shiftwright.model.finding import Finding, Severity
from shiftwright.model.needs import read, watch
from shiftwright.model.snapshot import Snapshot, Unread, findings_of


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
        findings = machine_findings(cluster, undated=Severity.UNKNOWN)  # a monitor looks at once after each change
    elif isinstance(listed := cluster.attempt(cluster.all, MACHINES), Unread):
        findings, index.machines = [listed.finding], []
        findings += findings_of(unanswered_requests, index)
    else:
        findings = findings_of(unanswered_requests, index)
    return joined(index, [finding for finding in findings if finding.id not in (MACHINES_READY, NO_MACHINE_API)])
