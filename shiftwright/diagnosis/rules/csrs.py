"""CSRs that are not a node's, and that nobody answers."""

from collections.abc import Iterator
from datetime import timedelta

from shiftwright.diagnosis.csr.requests import REQUESTS, Request
from shiftwright.diagnosis.ids import CSR_PENDING
from shiftwright.diagnosis.machines.advice import on_request
from shiftwright.diagnosis.machines.index import MachineIndex
from shiftwright.diagnosis.triage import needs
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.model.finding import Finding, Severity
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import count, some

_PATIENCE = timedelta(minutes=5)


@rule(Layer.NODES, needs.CSRS)
def other_requests(cluster: Snapshot) -> Iterator[Finding]:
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
        yield Finding(CSR_PENDING, severity, names[0], summary, evidence, fix)
