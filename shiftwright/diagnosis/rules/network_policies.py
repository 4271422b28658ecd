"""NetworkPolicies that keep out the router or a caller, or keep a pod from DNS."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from shiftwright.diagnosis.edits import last_edit
from shiftwright.diagnosis.ids import NETWORK_POLICY
from shiftwright.diagnosis.namespaces import objects_in
from shiftwright.diagnosis.pods.workloads import about
from shiftwright.diagnosis.traffic.calls import CALLS, Call, calls_in
from shiftwright.diagnosis.traffic.index import Traffic, is_serving, traffic_in
from shiftwright.diagnosis.traffic.near_miss import labels_text
from shiftwright.diagnosis.traffic.peers import INGRESS_GROUP, dns_lookups, routers_of
from shiftwright.diagnosis.traffic.policies import Connection, Peer, allowed_text, blocking
from shiftwright.diagnosis.traffic.ports import port_on, ports_of, protocol_of
from shiftwright.diagnosis.traffic.use import callers_of
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Ref, Severity
from shiftwright.model.objects import created_at, dig, labels_of, name_of, qualified_name
from shiftwright.model.resources import NETWORK_POLICIES
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import quote, some

# An address may be a pod's, a name of two labels a Service's, and the other endings are those of source files.
_OUTSIDE = re.compile(r"[a-z0-9-]+(\.[a-z0-9-]+)+\.(?!(go|py|js|ts|rb|java|php)$)[a-z]+")


@dataclass(frozen=True)
class _Block:
    policies: list[Obj]  # the newest first
    direction: str
    what: str  # follows "NetworkPolicy NAME keeps"
    rule: str  # what would allow it
    evidence: tuple[str, ...]
    breaks: tuple[Ref, ...]
    is_error: bool


@rule(Layer.SERVICES, *CALLS, namespaced=True, optional="NetworkPolicies")
def network_policies(cluster: Snapshot, namespace: str | None) -> Iterator[Finding]:
    policies = objects_in(cluster, NETWORK_POLICIES, namespace)
    yield from policies.gaps
    if not policies.objects:
        return
    traffic = traffic_in(cluster, namespace)
    yield from traffic.gaps
    guarded = dict.fromkeys(policy["metadata"].get("namespace", "") for policy in policies.objects)
    blocks = [block for home in guarded for block in _of_routers(cluster, traffic, home)]
    blocks += [block for call in calls_in(cluster, namespace) for block in _of_caller(cluster, traffic, call)]
    by_policy: dict[str, list[_Block]] = {}
    for block in sorted(blocks, key=lambda one: not one.is_error):
        by_policy.setdefault(qualified_name(block.policies[0]), []).append(block)
    yield from (_finding(cluster, alike) for alike in by_policy.values())


def _common(cluster: Snapshot, connections: list[Connection], direction: str) -> list[Obj]:
    """The policies in the way of the first connection, the newest first, if every one of them is blocked."""
    if not connections or not all(blocking(cluster, one, direction) for one in connections):
        return []
    policies = blocking(cluster, connections[0], direction)
    return sorted(policies, key=lambda one: one["metadata"].get("creationTimestamp") or "", reverse=True)


def _connections(sources: list[Peer], pods: list[Obj], ports: list[Obj]) -> list[Connection]:
    """Every way to the pods. None at all if one is on the host's network, where policies do not apply."""
    if any(dig(pod, "spec", "hostNetwork") for pod in pods):
        return []
    distinct = {labels_text(labels_of(pod)): pod for pod in pods}.values()
    targets = [(Peer.of(pod), port_on(pod, port), protocol_of(port)) for pod in distinct for port in ports]
    return [
        Connection(source, peer, number, protocol) for source in sources for peer, number, protocol in targets if number
    ]


def _of_routers(cluster: Snapshot, traffic: Traffic, home: str) -> Iterator[_Block]:
    for name, service in traffic.services.get(home, {}).items():
        for backend in traffic.backends_to(service):
            routers, ports = routers_of(cluster, traffic, backend), traffic.ports_for(backend, service)
            connections = _connections(routers, traffic.ready_pods_of(service), ports)
            if policies := _common(cluster, connections, "ingress"):
                what = f"the router from Service {name}, so {backend} does not answer"
                peer = (
                    f"the label {INGRESS_GROUP}" if routers[0].namespace_labels else f"the name {routers[0].namespace}"
                )
                allowing = f"port {connections[0].port} from the namespace with {peer}"
                yield _Block(policies, "ingress", what, allowing, (), (backend.source,), True)


def _of_caller(cluster: Snapshot, traffic: Traffic, call: Call) -> Iterator[_Block]:
    if dig(call.pod, "spec", "hostNetwork"):
        return
    source, workload = Peer.of(call.pod), about([call.pod])
    labels = {key: value for key, value in source.labels.items() if not key.endswith("-hash")}
    caller, is_error = f"{workload.kind} {workload.name}", call.has_failed or not is_serving(call.pod)
    evidence = (call.evidence, f"The pods of {caller} have the labels {labels_text(labels) or '(none)'}")
    if call.is_unresolved or not call.has_failed or not call.host[:1].isdigit():
        lookups = dns_lookups(cluster, traffic, source)
        if policies := _common(cluster, lookups, "egress"):
            allowing = f"port {lookups[0].port}, UDP and TCP, to the namespace {lookups[0].target.namespace}"
            what = f"{caller} from DNS, so it cannot resolve {call.host or 'any name'}"
            yield _Block(policies, "egress", what, allowing, evidence, callers_of([call]), is_error)
            return
    if call.is_unresolved:
        return
    if call.service and (service := traffic.service(*call.service)):
        ports = [port for port in ports_of(service) if call.port in (None, port.get("port"))]
        connections = _connections([source], traffic.ready_pods_of(service), ports)
        for direction in ("egress", "ingress"):
            if policies := _common(cluster, connections, direction):
                what = f"{caller} from Service {qualified_name(service)}"
                peer = f"from the pods of {call.caller}" if direction == "ingress" else "to that Service's pods"
                allowing = f"port {connections[0].port} {peer}"
                yield _Block(policies, direction, what, allowing, evidence, callers_of([call]), is_error)
    elif call.has_failed and call.port and not call.service and _OUTSIDE.fullmatch(call.host):
        outside = Connection(source, Peer("", {}), call.port)
        if policies := _common(cluster, [outside], "egress"):
            what, allowing = f"{caller} from {call.host}:{call.port}", f"port {call.port} to the address of {call.host}"
            yield _Block(policies, "egress", what, allowing, evidence, callers_of([call]), is_error)


def _finding(cluster: Snapshot, alike: list[_Block]) -> Finding:
    first = alike[0]
    policy, *others = first.policies
    subject, direction = qualified_name(policy), first.direction
    allowed = allowed_text(policy, direction)
    summary = f"NetworkPolicy {subject} keeps {first.what}. Its {direction} rules allow {allowed}"
    evidence = [line for block in alike[:3] for line in block.evidence]
    evidence += [f"It also keeps {block.what}" for block in alike[1:8] if block.what != first.what]
    evidence += [
        f"NetworkPolicy {name_of(one)} also applies, and allows {allowed_text(one, direction)}" for one in others[:4]
    ]
    rules = some(dict.fromkeys(f"{block.direction} on {block.rule}" for block in alike), 3)
    fix = (
        f"If that traffic is meant to pass, allow {rules}: "
        f"oc edit networkpolicy {quote(name_of(policy))} -n {quote(policy['metadata'].get('namespace'))}\n"
        "Deleting the policy could open its pods to all traffic."
    )
    edits = last_edit(cluster, "NetworkPolicy", policy)
    return Finding(
        NETWORK_POLICY,
        Severity.ERROR if first.is_error else Severity.WARNING,
        subject,
        summary,
        (*dict.fromkeys(evidence), *edits),
        fix,
        about=Ref.of("NetworkPolicy", policy),
        since=None if edits else created_at(policy),
        breaks=tuple(dict.fromkeys(ref for block in alike for ref in block.breaks)),
    )
