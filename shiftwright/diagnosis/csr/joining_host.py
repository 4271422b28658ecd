"""A host that has no Machine: its CSRs are checked against the name and addresses that the operator gave."""

from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

from shiftwright.diagnosis.csr.requests import REQUESTS, Purpose, Request, node_requests
from shiftwright.diagnosis.ids import CSR_MISMATCH
from shiftwright.diagnosis.machines.advice import NAME_THE_HOST, denying, is_localhost
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Severity
from shiftwright.model.objects import condition, created_at, holds, moment
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import some

_MOST_REPORTED = 40
# A kubelet that needs a serving certificate tries again about every half minute.
_TIME_TO_ASK = timedelta(minutes=2)


def objections(request: Request, host: str, addresses: tuple[str, ...]) -> list[str]:
    """Why a request may not be approved for this host. What a Node says of its own addresses proves nothing."""
    found = request.faults()
    if request.node and request.node != host:
        return [f"It is for the node {request.node}, not {host}", *found]
    if request.purpose == "serving" and (foreign := request.foreign_addresses((host, *addresses))):
        found.append(f"It names {', '.join(foreign)}, which addresses= does not")
    return found


@dataclass(frozen=True)
class JoiningHost:
    cluster: Snapshot
    host: str
    addresses: tuple[str, ...]

    @cached_property
    def requests(self) -> list[Request]:
        self.cluster.want(Address("nodes", name=self.host))
        return node_requests(self.cluster.all(REQUESTS))

    @property
    def node(self) -> Obj | None:
        return self.cluster.get(Address("nodes", name=self.host))

    def matching(self, purpose: Purpose) -> list[Request]:
        """Those that pass every check, in any state. The newest is last."""
        return [r for r in self.requests if r.purpose == purpose and not objections(r, self.host, self.addresses)]

    def latest(self, purpose: Purpose) -> Request | None:
        """The newest matching CSR. A kubelet sends many, and waits only for the answer to the newest."""
        return next(reversed(self.matching(purpose)), None)

    def due(self, purpose: Purpose) -> Request | None:
        """The one request to approve now."""
        request = self.latest(purpose)
        if request is None or not request.is_pending:
            return None
        if purpose == "client" and self.node and holds(self.node, "Ready"):
            joined = created_at(self.node)
            # It is left over from before the node joined.
            if joined and request.made < joined:
                return None
        return request

    def has_certificate(self, purpose: Purpose) -> bool:
        if self.due(purpose):
            return False
        latest = self.latest(purpose)
        if purpose == "serving":
            # The cluster's approver, or a person, may have approved addresses that the operator did not give.
            return any(map(self._is_in_use, (latest, self.last_serving))) or self.keeps_serving_certificate
        approved = latest is not None and latest.state == "Approved"
        # An approval alone may be from an earlier installation of the host: look for the certificate in use.
        return (approved or holds(self.node, "Ready")) if self.node else bool(self.matching("serving"))

    @property
    def last_serving(self) -> Request | None:
        """The newest serving request that its kubelet sent, whatever addresses it names."""
        own = (r for r in reversed(self.requests) if r.purpose == "serving" and r.node == self.host and not r.faults())
        return next(own, None)

    @property
    def keeps_serving_certificate(self) -> bool:
        """Whether it rejoined with a new client certificate, and has not asked for a serving one in the usual time."""
        node, client = self.node, self.latest("client")
        if not (node and client and client.state == "Approved" and holds(node, "Ready")):
            return False
        if (serving := self.last_serving) and (serving.state != "Approved" or self._is_in_use(serving)):
            return False
        joined = created_at(node)
        stamps = (
            condition(node, "Ready").get("lastTransitionTime"),
            condition(client.raw, "Approved").get("lastUpdateTime"),
        )
        back = max([client.made, *filter(None, map(moment, stamps))])
        return joined is not None and joined < client.made and self.cluster.now - back > _TIME_TO_ASK

    @property
    def has_joined(self) -> bool:
        """Whether it is a Ready node, with no sign of a join under way. Approved CSRs are kept for an hour."""
        own = [request for request in self.requests if request.node == self.host and not request.faults()]
        under_way = any(r.purpose == "serving" or r.state == "Approved" for r in own) or self.due("client")
        return not under_way and self.node is not None and holds(self.node, "Ready")

    def mismatches(self) -> list[Finding]:
        """A warning for each pending request that will be left alone, those in this host's name first."""
        judged = [
            (request, found)
            for request in reversed(self.requests)
            if request.is_pending and (request.node == self.host or not request.is_renewal)
            if (found := objections(request, self.host, self.addresses))
        ]
        judged.sort(key=lambda pair: pair[0].node != self.host)
        findings = [self._mismatch(request, found) for request, found in judged[:_MOST_REPORTED]]
        if rest := [request.name for request, _ in judged[_MOST_REPORTED:]]:
            summary = f"These CSRs do not match {self.host} either, and stay pending: {some(rest)}"
            findings.append(Finding(CSR_MISMATCH, Severity.WARNING, REQUESTS.plural, summary))
        return findings

    def _is_in_use(self, serving: Request | None) -> bool:
        """Whether it is approved, and not from before the kubelet started over, as it does on a reinstalled host."""
        client = self.latest("client")
        started = client.made if client and client.state in ("Pending", "Approved") else None
        return serving is not None and serving.state == "Approved" and not (started and serving.made < started)

    def _mismatch(self, request: Request, found: list[str]) -> Finding:
        if request.faults():
            fix = denying(request)
        elif request.node == self.host:
            fix = "If those addresses are the host's, run add-node again with them in addresses="
        elif is_localhost(request.node):
            fix = NAME_THE_HOST
        else:
            fix = f"If {request.node} is yours too, and has no Machine, add it with a run of its own."
        summary = f"The {request.purpose} CSR {request.name} stays pending. {found[0]}"
        return Finding(CSR_MISMATCH, Severity.WARNING, request.name, summary, tuple(found[1:]), fix, about=request.ref)
