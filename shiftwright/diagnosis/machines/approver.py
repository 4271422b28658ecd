"""Why the cluster's own approver leaves a CSR pending. Mirrors authorizeCSR of cluster-machine-approver."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from shiftwright.diagnosis import links
from shiftwright.diagnosis.csr.requests import Request, plain_address
from shiftwright.diagnosis.ids import CSR_MISMATCH, CSR_PENDING
from shiftwright.diagnosis.machines.advice import NAME_THE_HOST, denying, is_localhost, offering_approval, on_request
from shiftwright.diagnosis.machines.hosted import LIST_NODE_POOLS, layout
from shiftwright.diagnosis.machines.index import MachineIndex, names_of
from shiftwright.diagnosis.machines.sets import addresses_of, node_name, phase_of
from shiftwright.diagnosis.topology import Topology
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.objects import condition, created_at, holds, name_of
from shiftwright.text import some

CSR_FAILED = declare(
    "csr-failed", "A node's CSR was approved, and the signer refused it. A warning if no kubelet sent it."
)

_CLOCK_SKEW, _WINDOW = timedelta(seconds=10), timedelta(hours=2)
_APPROVAL_TIME = timedelta(minutes=5)
_MOST_PENDING_BEYOND_NODES = 100
_LOG = "oc logs -n openshift-cluster-machine-approver deploy/machine-approver -c machine-approver-controller"


def refusals(index: MachineIndex, request: Request, machine: Obj) -> list[str]:
    found = request.faults()
    if request.purpose == "serving":
        return [*found, *_serving_refusals(request, machine)]
    names = addresses_of(machine, "InternalDNS")
    if request.node.lower() not in map(_dns_name, names):
        found.append(f"It is for {request.node}; the Machine's InternalDNS names are {', '.join(names) or 'none'}")
    if node_name(machine) or index.node(request.node):
        found.append(f"The node {request.node} exists already: its certificate has expired, or this is an impostor")
    elif made := created_at(machine):
        if request.made > made + _WINDOW:
            found.append("It came more than 2 hours after the Machine was made")
        elif request.made < made - _CLOCK_SKEW:
            found.append("It is older than the Machine")
    return found


def _serving_refusals(request: Request, machine: Obj) -> Iterator[str]:
    """Check that each name and IP address of a serving CSR is one of the Machine's, spelt the same."""
    if node_name(machine) != request.node:
        yield f"The Machine is not linked to a Node {request.node}"
    ips, known_ips = request.content.ips, addresses_of(machine, "InternalIP", "ExternalIP")
    if foreign := [ip for ip in ips if ip not in known_ips]:
        yield f"It names {', '.join(foreign)}; the Machine's IP addresses are {', '.join(known_ips) or 'none'}"
        if any(ip in map(plain_address, known_ips) for ip in foreign):
            yield "The approver compares IP addresses as text, so another spelling does not match"
    names = addresses_of(machine, "InternalDNS", "ExternalDNS", "Hostname")
    asked = (name for name in request.content.addresses if name not in ips)
    if foreign := [name for name in asked if name.lower() not in map(_dns_name, names)]:
        yield f"It names {', '.join(foreign)}; the Machine's names are {', '.join(names) or 'none'}"


def _dns_name(address: str) -> str:
    return address.lower().removesuffix(".")


def left_pending(index: MachineIndex, request: Request, machine: Obj) -> Finding:
    """Why a Machine's CSR is still pending."""
    name = name_of(machine)
    effect = "cannot join" if request.purpose == "client" else "cannot serve logs or exec"
    summary = f"{name} {effect}: its {request.purpose} CSR {request.name} is pending"
    if found := refusals(index, request, machine):
        finding = Finding(CSR_MISMATCH, Severity.ERROR, name, f"{summary}. {found[0]}", tuple(found[1:]))
        return _linked(offering_approval(finding, request), request, Ref.of("Machine", machine))
    evidence = ("It passes the approver's checks, so the approver is slow or not running.", *_too_many_pending(index))
    severity = Severity.ERROR if index.is_past(request.made, _APPROVAL_TIME) else Severity.WARNING
    return _linked(Finding(CSR_PENDING, severity, name, summary, evidence, _LOG), request, Ref.of("Machine", machine))


def _linked(finding: Finding, request: Request, about: Ref | None = None) -> Finding:
    """Add the object, the time and the link. Without its client certificate a kubelet cannot report."""
    stops_kubelet = request.purpose == "client" and not request.faults() and finding.severity is not Severity.INFO
    breaks = (links.node_dependency(request.node), links.NEW_WORKERS) if stops_kubelet else ()
    return replace(finding, about=about or request.ref, since=request.created, breaks=breaks)


def open_request(index: MachineIndex, machine: Obj) -> Request | None:
    """The newest well-formed request that the Machine's next stage depends on, if it is pending."""
    node = node_name(machine)
    requests = index.requests_of("serving", node) if node else index.requests_of("client", *names_of(machine))
    latest = next((request for request in reversed(requests) if not request.faults()), None)
    return latest if latest and latest.is_pending else None


def unmatched_requests(index: MachineIndex, machine: Obj) -> list[Request]:
    """Pending first requests, made since the Machine was, under names that no Machine or Node has."""
    made = created_at(machine)
    return [request for request in index.unknown_names if not (made and request.made < made - _CLOCK_SKEW)]


def unanswered_requests(index: MachineIndex) -> Iterator[Finding]:
    """The pending requests that are not a Machine's next stage, and those that the signer refused."""
    for request in index.requests:
        if request.is_pending and not request.is_renewal and (faults := request.faults()):
            summary = f"CSR {request.name} was not sent by a kubelet. {faults[0]}"
            finding = Finding(
                CSR_MISMATCH, Severity.WARNING, request.name, summary, tuple(faults[1:]), denying(request)
            )
            yield _linked(finding, request)
    yield from _unsigned(index)
    silent = [(machine, created_at(machine)) for machine in index.machines if _is_silent(index, machine)]
    for request in index.latest_pending:
        machine = index.machine_of(request.node)
        if machine is None:
            is_first = request.purpose == "client" and not index.node(request.node)
            older = [one for one, made in silent if is_first and not (made and request.made < made - _CLOCK_SKEW)]
            yield _linked(_without_machine(index, request, older), request)
        elif request.purpose == "client" and node_name(machine) and _is_since_joining(index, request):
            yield left_pending(index, request, machine)


def _unsigned(index: MachineIndex) -> Iterator[Finding]:
    """Find the approved CSRs that the signer marked as Failed. It checks more than the approver."""
    for request in {(request.purpose, request.node): request for request in index.requests}.values():
        if request.state == "Failed":
            failure, faults = condition(request.raw, "Failed"), () if request.is_renewal else tuple(request.faults())
            summary = (
                f"The {request.purpose} CSR {request.name} of {request.node or request.requester} was approved, "
                f"but the signer refused it: {failure.get('message') or failure.get('reason') or 'it gives no reason'}"
            )
            fix = f"No certificate was issued. Find out what sent it: {on_request('describe csr', request.name)}"
            # One that is not a kubelet's says nothing about the kubelet's own certificate.
            severity = Severity.WARNING if faults else Severity.ERROR
            yield _linked(Finding(CSR_FAILED, severity, request.name, summary, faults, fix), request)


def _without_machine(index: MachineIndex, request: Request, silent: list[Obj]) -> Finding:
    if silent:
        summary = (
            f"CSR {request.name} is for {request.node}, a hostname that no Machine has, "
            f"and there is no CSR for {some(map(name_of, silent))}"
        )
        names = [f"{name_of(m)} would be approved as: {', '.join(addresses_of(m, 'InternalDNS'))}" for m in silent[:6]]
        fix = "See the Machine's hostname on its console: DHCP or reverse DNS may have changed it."
        finding = Finding(CSR_MISMATCH, Severity.ERROR, request.name, summary, tuple(names), fix)
        return offering_approval(finding, request)
    if is_localhost(request.node) and request.purpose == "client":
        summary = f"A host asks to join as {request.node} ({request.name}): it got no hostname from DHCP or reverse DNS"
        return Finding(CSR_MISMATCH, Severity.WARNING, request.name, summary, fix=NAME_THE_HOST)
    summary = f"{request.node} waits for its {request.purpose} CSR {request.name}"
    if layout(index.cluster) is Topology.HOSTED:
        severity = Severity.WARNING if index.is_past(request.made, _APPROVAL_TIME) else Severity.INFO
        evidence = ("With a hosted control plane, the approver and the Machines are on the management cluster.",)
        fix = f"Look at the node's NodePool, on the management cluster: {LIST_NODE_POOLS}"
        return Finding(CSR_PENDING, severity, request.name, summary, evidence, fix)
    evidence = ("Without a Machine, the approver only renews a serving certificate that is still valid.",)
    node = index.node(request.node)
    if request.purpose == "client" and node and not holds(node, "Ready"):
        summary = (
            f"Node {request.node} cannot report until its client CSR {request.name} is approved: "
            "its kubelet's certificate has expired, or is gone"
        )
    elif request.purpose == "serving":
        summary += ", and has no Machine. Until it is approved, logs, exec and metrics of that node may fail"
    else:
        summary += ", and has no Machine. Nothing approves it by itself"
    return offering_approval(Finding(CSR_PENDING, Severity.WARNING, request.name, summary, evidence), request)


def _is_silent(index: MachineIndex, machine: Obj) -> bool:
    return phase_of(machine) == "Provisioned" and not index.requests_of("client", *names_of(machine))


def _is_since_joining(index: MachineIndex, request: Request) -> bool:
    joined = created_at(index.node(request.node))
    return joined is None or request.made >= joined


def _too_many_pending(index: MachineIndex) -> Iterator[str]:
    recent = index.recently_pending
    beyond = recent - _MOST_PENDING_BEYOND_NODES
    if beyond > len(index.machines) and beyond > len(index.cluster.all("nodes")):
        yield (
            f"{recent} CSRs are pending. "
            "The approver stops when they outnumber both the Machines and the Nodes by more than 100."
        )
