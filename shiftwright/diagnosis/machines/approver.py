"""Why the cluster's own approver leaves a request pending. Mirrors authorizeCSR of cluster-machine-approver."""

from collections.abc import Iterator
from datetime import timedelta

from shiftwright.diagnosis.address import Obj
from shiftwright.diagnosis.finding import Finding, Severity
from shiftwright.diagnosis.machines.requests import Request, plain_address
from shiftwright.diagnosis.machines.scene import Scene, names_of
from shiftwright.diagnosis.machines.sets import addresses_of, node_name, phase_of
from shiftwright.diagnosis.objects import dig, moment, name_of
from shiftwright.text import some

_CLOCK_SKEW, _WINDOW = timedelta(seconds=10), timedelta(hours=2)
_PATIENCE = timedelta(minutes=5)
_MOST_PENDING_BEYOND_NODES = 100
_LOG = "oc logs -n openshift-cluster-machine-approver deploy/machine-approver -c machine-approver-controller"


def refusals(scene: Scene, request: Request, machine: Obj) -> list[str]:
    found = request.faults()
    if request.purpose == "serving":
        known = addresses_of(machine, "InternalDNS", "ExternalDNS", "Hostname", "InternalIP", "ExternalIP")
        if foreign := request.foreign_addresses(known):
            found.append(f"It names {', '.join(foreign)}; the Machine's addresses are {', '.join(known) or 'none'}")
        return found
    names = addresses_of(machine, "InternalDNS")
    if plain_address(request.node) not in map(plain_address, names):
        found.append(f"It asks as {request.node}; the Machine's InternalDNS names are {', '.join(names) or 'none'}")
    if node_name(machine) or scene.node(request.node):
        found.append(f"The node {request.node} exists already: its certificate has expired, or this is an impostor")
    elif made := moment(dig(machine, "metadata", "creationTimestamp")):
        if request.made > made + _WINDOW:
            found.append("It came more than 2 hours after the Machine was made")
        elif request.made < made - _CLOCK_SKEW:
            found.append("It is older than the Machine")
    return found


def left_pending(scene: Scene, request: Request, machine: Obj) -> Finding:
    """For a pending request in the name of a Machine."""
    name = name_of(machine)
    effect = "cannot join" if request.purpose == "client" else "cannot serve logs or exec"
    summary = f"{name} {effect}: its {request.purpose} request {request.name} is pending"
    by_hand = f"If you know the host, this judges and approves it: shiftwright run add-node --set host={request.node}"
    if found := refusals(scene, request, machine):
        return Finding("csr-mismatch", Severity.ERROR, name, f"{summary}. {found[0]}", tuple(found[1:]), by_hand)
    evidence = ("It passes the approver's checks, so the approver is slow or not running.", *_flood(scene))
    severity = Severity.ERROR if scene.is_past(request.made, _PATIENCE) else Severity.WARNING
    return Finding("csr-pending", severity, name, summary, evidence, _LOG)


def open_request(scene: Scene, machine: Obj) -> Request | None:
    """The newest well-formed request that the Machine's next stage depends on, if it is pending."""
    node = node_name(machine)
    requests = scene.requests_of("serving", node) if node else scene.requests_of("client", *names_of(machine))
    latest = next((request for request in reversed(requests) if not request.faults()), None)
    return latest if latest and latest.is_pending else None


def strangers(scene: Scene, machine: Obj) -> list[Request]:
    """Pending first requests, made since the Machine was, under names that no Machine or Node has."""
    made = moment(dig(machine, "metadata", "creationTimestamp"))
    return [
        request
        for request in _latest_pending(scene)
        if request.purpose == "client" and not (made and request.made < made - _CLOCK_SKEW)
        if scene.machine_of(request.node) is None and scene.node(request.node) is None
    ]


def unanswered_requests(scene: Scene) -> Iterator[Finding]:
    """The pending requests that are not a Machine's next stage."""
    for request in scene.requests:
        if request.is_pending and not request.is_renewal and (faults := request.faults()):
            summary = f"The {request.purpose} request {request.name} is not a kubelet's. {faults[0]}"
            fix = f"Find out who sent it. To refuse it: oc adm certificate deny {request.name}"
            yield Finding("csr-mismatch", Severity.WARNING, request.name, summary, tuple(faults[1:]), fix)
    silent = [machine for machine in scene.machines if _is_silent(scene, machine)]
    for request in _latest_pending(scene):
        machine = scene.machine_of(request.node)
        if machine is None:
            yield _without_machine(request, [m for m in silent if request in strangers(scene, m)])
        elif request.purpose == "client" and node_name(machine) and _is_since_joining(scene, request):
            yield left_pending(scene, request, machine)


def _without_machine(request: Request, silent: list[Obj]) -> Finding:
    by_hand = f"shiftwright run add-node --set host={request.node}"
    if not silent:
        summary = f"{request.node} waits for its {request.purpose} request {request.name}, and has no Machine"
        evidence = ("Nothing approves such a request by itself.",)
        return Finding("csr-pending", Severity.WARNING, request.name, summary, evidence, f"If it is yours: {by_hand}")
    summary = (
        f"{request.name} asks as {request.node}, a hostname that no Machine has, "
        f"while nothing asks for {some(map(name_of, silent))}"
    )
    names = tuple(f"{name_of(m)} would be approved as: {', '.join(addresses_of(m, 'InternalDNS'))}" for m in silent)
    fix = f"If DHCP or reverse DNS renamed the machine, stop that and replace it. If it is another host: {by_hand}"
    return Finding("csr-mismatch", Severity.ERROR, request.name, summary, names[:6], fix)


def _is_silent(scene: Scene, machine: Obj) -> bool:
    return phase_of(machine) == "Provisioned" and not scene.requests_of("client", *names_of(machine))


def _is_since_joining(scene: Scene, request: Request) -> bool:
    joined = moment(dig(scene.node(request.node), "metadata", "creationTimestamp"))
    return joined is None or request.made >= joined


def _latest_pending(scene: Scene) -> list[Request]:
    latest = {(request.purpose, request.node): request for request in scene.requests if not request.faults()}
    return [request for request in latest.values() if request.is_pending]


def _flood(scene: Scene) -> Iterator[str]:
    recent = sum(r.is_pending and not scene.is_past(r.made, timedelta(hours=1)) for r in scene.requests)
    if recent > len(scene.machines) + _MOST_PENDING_BEYOND_NODES:
        yield f"{recent} requests are pending. The approver stops when they outnumber the nodes by more than 100."
