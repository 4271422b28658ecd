"""Machines, and certificate requests that nobody answers."""

from collections.abc import Iterator
from datetime import timedelta

from shiftwright.diagnosis.csr.requests import REQUESTS, Request
from shiftwright.diagnosis.ids import CSR_PENDING
from shiftwright.diagnosis.machines.advice import on_request
from shiftwright.diagnosis.machines.approver import unanswered_requests
from shiftwright.diagnosis.machines.index import MachineIndex
from shiftwright.diagnosis.machines.sets import MACHINES, node_name
from shiftwright.diagnosis.machines.survey import machine_findings
from shiftwright.diagnosis.triage.linking import Broken, Lead
from shiftwright.model.finding import Finding, Severity
from shiftwright.model.objects import name_of
from shiftwright.model.snapshot import Snapshot, Unread, findings_of
from shiftwright.text import count, some

_PATIENCE = timedelta(minutes=5)
_ALL_WELL = ("no-machine-api", "machines-ready")


def machine_leads(cluster: Snapshot) -> Iterator[Lead]:
    cluster.want(REQUESTS)
    index = MachineIndex(cluster)
    if cluster.attempt(cluster.serves, MACHINES.resource) is True:
        findings = machine_findings(cluster)
    elif isinstance(machines := cluster.attempt(cluster.all, MACHINES), Unread):
        findings, index.machines = [machines.finding], []
        findings += findings_of(unanswered_requests, index)
    else:
        findings = findings_of(unanswered_requests, index)
    for finding in findings:
        if finding.id not in _ALL_WELL:
            yield _lead(index, finding)


def other_requests(cluster: Snapshot) -> Iterator[Lead]:
    """Those that are not a node's."""
    index = MachineIndex(cluster)
    nodes = {request.name for request in index.requests}
    pending = [one for one in map(Request.of, cluster.all(REQUESTS)) if one.is_pending and one.name not in nodes]
    if pending:
        names = [request.name for request in pending]
        is_overdue = any(index.is_past(request.made, _PATIENCE) for request in pending)
        summary = f"{count(len(names), 'certificate request')} not from a node awaiting approval: {some(names)}"
        evidence = (f"Sent by {some(dict.fromkeys(request.requester or 'nobody' for request in pending))}",)
        severity, fix = Severity.WARNING if is_overdue else Severity.INFO, on_request("describe csr", names[0])
        yield Lead(Finding(CSR_PENDING, severity, names[0], summary, evidence, fix))


def _lead(index: MachineIndex, finding: Finding) -> Lead:
    if finding.severity in (Severity.INFO, Severity.UNKNOWN):
        return Lead(finding)
    if finding.id == "machine-api-down":
        return Lead(finding, blames=((Broken.OPERATOR, "machine-api"), (Broken.NAMESPACE, "openshift-machine-api")))
    node = next((node_name(machine) for machine in index.machines if name_of(machine) == finding.subject), "")
    if finding.id == "machine-node-not-ready":
        return Lead(finding, blames=((Broken.NODE, node),))
    if finding.id.startswith("csr-"):
        # Without its client certificate a kubelet cannot report. Without the serving one it can.
        clients = (one for one in index.requests if one.purpose == "client" and not one.faults())
        node = next(
            (one.node for one in clients if one.name == finding.subject or f" {one.name} " in finding.summary), ""
        )
    elif finding.severity is not Severity.ERROR:
        node = ""
    return Lead(finding, ((Broken.FOOTING, node),) if node else ())
