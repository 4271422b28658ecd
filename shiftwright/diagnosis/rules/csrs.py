"""CSRs that are not a node's, and that nobody approves."""

from collections.abc import Iterator
from datetime import timedelta

from shiftwright.diagnosis.csr.requests import REQUESTS, Request
from shiftwright.diagnosis.ids import CSR_PENDING
from shiftwright.diagnosis.machines.advice import on_request
from shiftwright.diagnosis.machines.index import MachineIndex
from shiftwright.diagnosis.triage import needs
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.model.finding import Finding, Severity
from shiftwright.model.objects import name_of
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import count, some

_APPROVAL_TIME = timedelta(minutes=5)


@rule(Layer.NODES, needs.CSRS)
def other_requests(cluster: Snapshot) -> Iterator[Finding]:
    """Find pending CSRs that are not a node's."""
    index = MachineIndex(cluster)
    nodes = {request.name for request in index.requests}
    others = (Request.of(raw) for raw in cluster.all(REQUESTS) if name_of(raw) not in nodes)
    pending = [request for request in others if request.is_pending]
    if pending:
        names = [request.name for request in pending]
        is_overdue = any(index.is_past(request.made, _APPROVAL_TIME) for request in pending)
        summary = f"{count(len(names), 'CSR is', 'CSRs are')} pending, and not from a node: {some(names)}"
        evidence = (f"Sent by {some(dict.fromkeys(request.requester or 'nobody' for request in pending))}",)
        severity, fix = Severity.WARNING if is_overdue else Severity.INFO, on_request("describe csr", names[0])
        about = None if pending[1:] else pending[0].ref
        since = min(filter(None, (request.created for request in pending)), default=None)
        yield Finding(CSR_PENDING, severity, names[0], summary, evidence, fix, about=about, since=since)
