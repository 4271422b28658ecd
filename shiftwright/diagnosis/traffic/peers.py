"""The routers and DNS servers, as NetworkPolicies see them."""

from shiftwright.diagnosis.traffic.backends import Backend
from shiftwright.diagnosis.traffic.index import Traffic
from shiftwright.diagnosis.traffic.policies import Connection, Peer
from shiftwright.model.objects import dig, labels_of
from shiftwright.model.platform import Flavour
from shiftwright.model.snapshot import Snapshot, Unread

ROUTERS = "openshift-ingress"
ROUTER_LABEL = "ingresscontroller.operator.openshift.io/deployment-ingresscontroller"
INGRESS_GROUP = "policy-group.network.openshift.io/ingress"

_GROUPS = ((INGRESS_GROUP, ""), ("network.openshift.io/policy-group", "ingress"))
_HOSTS = ("policy-group.network.openshift.io/host-network", "")
_CONTROLLERS = ("ingress-nginx", "traefik", "haproxy-ingress", "kong")
_OPENSHIFT_DNS = Peer(
    "openshift-dns",
    {"dns.operator.openshift.io/daemonset-dns": "default"},
    ({"name": "dns", "containerPort": 5353}, {"name": "dns-tcp", "containerPort": 5353}),
)
_KUBE_DNS = Peer("kube-system", {"k8s-app": "kube-dns"}, ({"name": "dns", "containerPort": 53},))


def _flavour(cluster: Snapshot) -> Flavour | None:
    platform = cluster.attempt(lambda: cluster.platform)
    return None if isinstance(platform, Unread) else platform.flavour


def routers_of(cluster: Snapshot, traffic: Traffic, backend: Backend) -> list[Peer]:
    """Every peer from which the backend's requests may come. None at all where that is not known.

    A router on the host's network appears to be in openshift-host-network.
    """
    others = [pod for name in _CONTROLLERS for pod in traffic.labelled("app.kubernetes.io/name", name)]
    others = others if backend.source.kind == "Ingress" else []
    if any(dig(pod, "spec", "hostNetwork") for pod in others):
        return []
    peers = list(map(Peer.of, others))
    if _flavour(cluster) not in (Flavour.OPENSHIFT4, Flavour.MICROSHIFT):
        return peers
    pods = [its[0] for its in traffic.workloads.get(ROUTERS, {}).values()]
    labels = [labels_of(pod) for pod in pods] or [{ROUTER_LABEL: "default"}]
    routers = [Peer(ROUTERS, its, namespace_labels=_GROUPS) for its in labels]
    if not pods or any(dig(pod, "spec", "hostNetwork") for pod in pods):
        routers += [Peer("openshift-host-network", {}, namespace_labels=(*_GROUPS, _HOSTS))]
    return routers + peers


def dns_lookups(cluster: Snapshot, traffic: Traffic, source: Peer) -> list[Connection]:
    """The ways in which a pod may ask DNS. On OpenShift 3 it asks its own node, which no policy prevents."""
    flavour = _flavour(cluster)
    if flavour in (Flavour.OPENSHIFT4, Flavour.MICROSHIFT):
        return [Connection(source, _OPENSHIFT_DNS, 5353, "UDP")]
    servers = list(map(Peer.of, traffic.labelled("k8s-app", "kube-dns"))) or [_KUBE_DNS]
    return [Connection(source, server, 53, "UDP") for server in servers] if flavour is Flavour.KUBERNETES else []
