"""Whether NetworkPolicies let one pod reach another. What cannot be decided from the API counts as allowed."""

from dataclasses import dataclass

from shiftwright.diagnosis.edits import EDITS
from shiftwright.diagnosis.traffic.index import namespace_of
from shiftwright.diagnosis.traffic.ports import declared_ports, protocol_of
from shiftwright.diagnosis.triage import needs
from shiftwright.model.address import Address, Obj
from shiftwright.model.needs import watch
from shiftwright.model.objects import dig, labels_of
from shiftwright.model.resources import NETWORK_POLICIES
from shiftwright.model.selectors import selector_text, selects
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.text import some

POLICIES = (watch(NETWORK_POLICIES, "spec", EDITS), needs.NAMESPACES)
"""What this module reads. List the policies with `objects_in` first, so that no namespace costs a request."""

NAME_LABEL = "kubernetes.io/metadata.name"
_PEERS = {"ingress": "from", "egress": "to"}


@dataclass(frozen=True)
class Peer:
    """One end of a connection."""

    namespace: str  # empty for an address outside the cluster
    labels: dict[str, str]
    ports: tuple[Obj, ...] = ()  # those of its containers
    namespace_labels: tuple[tuple[str, str], ...] | None = None  # those that it is known to have without a read

    @classmethod
    def of(cls, pod: Obj) -> "Peer":
        return cls(namespace_of(pod), labels_of(pod), tuple(declared_ports(pod)))


@dataclass(frozen=True)
class Connection:
    source: Peer
    target: Peer
    port: int  # on the target pod, since policies apply after a Service's address is translated
    protocol: str = "TCP"


def policies_in(cluster: Snapshot, namespace: str) -> list[Obj] | None:
    policies = cluster.attempt(cluster.all, Address(NETWORK_POLICIES, namespace))
    return None if isinstance(policies, Unread) else policies


def blocking(cluster: Snapshot, connection: Connection, direction: str) -> list[Obj]:
    """The policies that isolate one end, if none of them allows the connection. `direction` is ingress or egress."""
    own, other = connection.target, connection.source
    if direction == "egress":
        own, other = other, own
    isolating = [
        policy
        for policy in policies_in(cluster, own.namespace) or ()
        if _covers(policy, direction) and selects(dig(policy, "spec", "podSelector", default={}), own.labels)
    ]
    for entry in (entry for policy in isolating for entry in dig(policy, "spec", direction, default=[])):
        ports, peers = dig(entry, "ports"), dig(entry, _PEERS[direction])
        if (not ports or any(_has_port(port, connection) for port in ports)) and (
            not peers or any(_has_peer(cluster, peer, own.namespace, other) for peer in peers)
        ):
            return []
    return isolating


def _covers(policy: Obj, direction: str) -> bool:
    if types := dig(policy, "spec", "policyTypes"):
        return direction.title() in types
    return direction == "ingress" or bool(dig(policy, "spec", "egress"))


def _has_port(port: Obj, connection: Connection) -> bool:
    if protocol_of(port) != connection.protocol:
        return False
    if isinstance(wanted := port.get("port"), str):
        return any(
            (one.get("name"), one.get("containerPort")) == (wanted, connection.port) for one in connection.target.ports
        )
    return wanted is None or bool(wanted <= connection.port <= (port.get("endPort") or wanted))


def _has_peer(cluster: Snapshot, peer: Obj, home: str, other: Peer) -> bool:
    if peer.get("ipBlock"):  # whether a pod's address counts depends on the network plug-in
        return True
    if not other.namespace or not selects(dig(peer, "podSelector", default={}), other.labels):
        return False
    if (selector := peer.get("namespaceSelector")) is None:
        return other.namespace == home
    known = {NAME_LABEL: other.namespace, **dict(other.namespace_labels or ())}
    keys = {*(selector.get("matchLabels") or ()), *(one.get("key") for one in selector.get("matchExpressions") or ())}
    if keys <= known.keys():
        return selects(selector, known)
    namespace = cluster.attempt(cluster.get, Address("namespaces", name=other.namespace))
    return isinstance(namespace, Unread) or selects(selector, labels_of(namespace or {}) | known)


def allowed_text(policy: Obj, direction: str) -> str:
    """What a policy allows, as in `only pods with layer=core on port 8080`, or `nothing`."""
    entries = []
    for entry in dig(policy, "spec", direction, default=[]):
        peers = " or ".join(map(_peer_text, dig(entry, _PEERS[direction], default=[]))) or "any address"
        ports = some(_port_text(port) for port in dig(entry, "ports", default=[]))
        entries.append(f"{peers} on port {ports}" if ports else peers)
    return f"only {some(entries, 3)}" if entries else "nothing"


def _port_text(port: Obj) -> str:
    numbers = "-".join(str(port[key]) for key in ("port", "endPort") if port.get(key)) or "any"
    return numbers if protocol_of(port) == "TCP" else f"{numbers}/{protocol_of(port)}"


def _peer_text(peer: Obj) -> str:
    if block := peer.get("ipBlock"):
        return str(block.get("cidr"))
    labels = selector_text(peer.get("podSelector") or {})
    pods = f"pods with {labels}" if labels else "pods"
    if (namespaces := peer.get("namespaceSelector")) is None:
        return pods if labels else "pods of its own namespace"
    return f"{pods} in namespaces with {text}" if (text := selector_text(namespaces)) else f"{pods} in any namespace"
