"""Waiting for a host's CSRs, and for its Node to be Ready."""

from collections.abc import Mapping
from datetime import timedelta

from pydantic import Field

from shiftwright.diagnosis.csr.joining_host import JoiningHost
from shiftwright.diagnosis.csr.requests import Purpose
from shiftwright.diagnosis.ids import CSR_PENDING
from shiftwright.diagnosis.machines.states import why_not_ready
from shiftwright.diagnosis.scheduling.node_labels import label_text, unmatched
from shiftwright.engine.condition import Condition, Observation, Written
from shiftwright.engine.ids import NO_ADDRESSES
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Problem, Ref, Severity
from shiftwright.model.objects import annotations_of, dig, holds, name_of
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import some

_CONFIG = "machineconfiguration.openshift.io"
_APPROVER_GRACE = timedelta(minutes=5)


def unfinished(node: Obj, labels: Mapping[str, str], pool: str | None = None) -> str | None:
    """What a new node still lacks. Its machine config counts only where the node reports one."""
    name, annotations = name_of(node), annotations_of(node)
    if not holds(node, "Ready"):
        return f"Node {name} is not Ready: {why_not_ready(node)}"
    if lacking := unmatched(labels, node):
        return f"Node {name} lacks the label {', '.join(label_text(*pair) for pair in lacking.items())}"
    if (state := annotations.get(f"{_CONFIG}/state", "Done")) != "Done":
        reason = annotations.get(f"{_CONFIG}/reason")
        return f"the machine config of Node {name} is {state}" + (f": {reason}" if reason else "")
    current = annotations.get(f"{_CONFIG}/currentConfig")
    if pool and current and not current.startswith(f"rendered-{pool}-"):
        return f"Node {name} has yet to take the config of the pool {pool}"
    return None


class NodeRegistered(Condition):
    node_registered: str

    @property
    def goal(self) -> str:
        return f"Node {self.node_registered} exists"

    def observe(self, cluster: Snapshot, written: Written) -> Observation:
        if cluster.get(Address("nodes", name=self.node_registered)):
            return Observation(True, self.goal)
        return Observation(False, f"the kubelet has not registered Node {self.node_registered}")


class NodeReady(Condition):
    node_ready: str
    labels: dict[str, str] = Field(default_factory=dict)

    @property
    def goal(self) -> str:
        return f"Node {self.node_ready} is Ready" + (" and labelled" if self.labels else "")

    def observe(self, cluster: Snapshot, written: Written) -> Observation:
        if (node := cluster.get(Address("nodes", name=self.node_ready))) is None:
            return Observation(False, f"the kubelet has not registered Node {self.node_ready}")
        lack = unfinished(node, self.labels)
        return Observation(lack is None, lack or self.goal)


class HostAsks(Condition):
    """The host has a pending request that passes every check, or has that certificate already."""

    host_asks: Purpose
    host: str
    addresses: tuple[str, ...] = ()

    @property
    def goal(self) -> str:
        return f"{self.host} has sent a {self.host_asks} CSR that passes every check"

    def observe(self, cluster: Snapshot, written: Written) -> Observation:
        applicant = JoiningHost(cluster, self.host, self.addresses)
        warnings = tuple(applicant.mismatches())
        if due := applicant.due(self.host_asks):
            return Observation(True, f"{due.name} is the {self.host_asks} CSR of {self.host}", warnings)
        if applicant.has_certificate(self.host_asks):
            return Observation(True, _settled(applicant, self.host_asks), warnings)
        if self.host_asks == "serving" and not self.addresses:
            _require_no_addresses(applicant)
        return Observation(False, self._why_not(applicant), warnings)

    def _why_not(self, applicant: JoiningHost) -> str:
        text = f"{self.host} has sent no {self.host_asks} CSR that passes the checks"
        own = [
            r for r in applicant.requests if r.node == self.host and r.purpose == self.host_asks and not r.is_renewal
        ]
        if own:
            return f"{text} and is pending; see {some(f'{r.name} ({r.state})' for r in reversed(own))}"
        client = applicant.latest("client")
        if client and applicant.due("client"):
            return f"{text}; it has started over with {client.name}, so run add-node again"
        if client and client.state != "Pending" and not dig(client.raw, "status", "certificate"):
            return f"{text}; its client CSR {client.name} is {client.state}, and has not been signed"
        return text


class HostServes(Condition):
    """The host has a serving certificate. Requests that stay pending are reported, whenever they come."""

    host_serves: str
    addresses: tuple[str, ...] = ()

    @property
    def goal(self) -> str:
        return f"{self.host_serves} has its serving certificate"

    def observe(self, cluster: Snapshot, written: Written) -> Observation:
        applicant = JoiningHost(cluster, self.host_serves, self.addresses)
        warnings = applicant.mismatches()
        for later in filter(None, (applicant.due("client"), applicant.due("serving"))):
            summary = f"{self.host_serves} has sent a further {later.purpose} CSR, {later.name}, which is pending"
            fix = "If the host's kubelet was restarted, it waits for this one: run add-node again."
            about = Ref("CertificateSigningRequest", later.name)
            warnings.append(
                Finding(CSR_PENDING, Severity.WARNING, later.name, summary, fix=fix, about=about, since=later.made)
            )
        if any(request.state == "Approved" for request in applicant.matching("serving")):
            return Observation(True, self.goal, tuple(warnings))
        if applicant.has_certificate("serving"):
            return Observation(True, _settled(applicant, "serving"), tuple(warnings))
        latest = applicant.last_serving
        found = f"{latest.name}, is {latest.state}" if latest else "once approved, is gone"
        return Observation(False, f"the serving CSR of {self.host_serves}, {found}", tuple(warnings))


def _settled(applicant: JoiningHost, purpose: Purpose) -> str:
    if purpose == "serving" and applicant.keeps_serving_certificate:
        return f"{applicant.host} is Ready and asks for no serving certificate, so it keeps the one that it has"
    return f"{applicant.host} has its {purpose} certificate"


def _require_no_addresses(applicant: JoiningHost) -> None:
    """End the wait once it is clear that nobody else approves a request which this run may not."""
    request = applicant.last_serving
    if request and request.is_pending and applicant.cluster.now - request.made > _APPROVER_GRACE:
        named = some(request.foreign_addresses([applicant.host]))
        summary = f"The serving CSR {request.name} names {named}, and no addresses were given"
        fix = "If those addresses are the host's, run this again with them in addresses="
        raise Problem(
            Finding(NO_ADDRESSES, Severity.ERROR, applicant.host, summary, fix=fix, about=Ref("Host", applicant.host))
        )
