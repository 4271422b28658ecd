"""How an OpenShift 4 control plane is laid out, and who runs it."""

from enum import StrEnum

from shiftwright.model import resources
from shiftwright.model.address import Address, Obj
from shiftwright.model.objects import dig, labels_of
from shiftwright.model.platform import Flavour, ServedAs
from shiftwright.model.snapshot import Snapshot

INFRASTRUCTURE = Address(resources.INFRASTRUCTURES, name="cluster")
ARBITER_LABEL = "node-role.kubernetes.io/arbiter"
DEDICATED = "ROSA or OpenShift Dedicated"
_PROVIDERS_WEBHOOK = Address(
    "validatingwebhookconfigurations.admissionregistration.k8s.io", name="sre-regular-user-validation"
)
_AZURE_CLUSTERS = "clusters.aro.openshift.io"


class Topology(StrEnum):
    """A layout of the control plane. Each value completes "This cluster ..."."""

    STANDARD = "has control-plane nodes and workers"
    COMPACT = "runs its workloads on its control-plane nodes"
    SINGLE_NODE = "has a single control-plane node"
    ARBITER = "has two control-plane nodes and an arbiter"
    TWO_NODE = "has two control-plane nodes with fencing"
    HOSTED = "has a hosted control plane"
    MICROSHIFT = "is MicroShift"


# TopologyMode in openshift/api, config/v1/types_infrastructure.go. Before 4.8 the field is absent.
_MODES = {
    "SingleReplica": Topology.SINGLE_NODE,
    "HighlyAvailableArbiter": Topology.ARBITER,
    "DualReplica": Topology.TWO_NODE,
    "External": Topology.HOSTED,
}


def topology(cluster: Snapshot) -> Topology:
    """The layout of the control plane. OpenShift 3 and plain Kubernetes are `STANDARD`."""
    flavour = cluster.platform.flavour
    if flavour is not Flavour.OPENSHIFT4:
        return Topology.MICROSHIFT if flavour is Flavour.MICROSHIFT else Topology.STANDARD
    cluster.want(INFRASTRUCTURE, "nodes")
    if mode := _MODES.get(dig(cluster.get(INFRASTRUCTURE), "status", "controlPlaneTopology")):
        return mode
    nodes = cluster.all("nodes")
    return Topology.COMPACT if nodes and all(map(is_master, nodes)) else Topology.STANDARD


def is_master(node: Obj) -> bool:
    return any(label in labels_of(node) for label in resources.CONTROL_PLANE_LABELS)


def is_arbiter(node: Obj) -> bool:
    return ARBITER_LABEL in labels_of(node)


def is_only_master(cluster: Snapshot, node: Obj) -> bool:
    """Whether the whole control plane of OpenShift 4 or MicroShift runs on this node, the OAuth server included."""
    if not is_master(node) or cluster.platform.flavour not in (Flavour.OPENSHIFT4, Flavour.MICROSHIFT):
        return False
    return sum(map(is_master, cluster.all("nodes"))) == 1


def managed_service(cluster: Snapshot) -> str | None:
    """The service whose provider runs this cluster. None when nothing that can be read shows one."""
    cluster.want(_PROVIDERS_WEBHOOK, INFRASTRUCTURE, ServedAs(_AZURE_CLUSTERS))
    status = dig(cluster.attempt(cluster.get, INFRASTRUCTURE), "status", "platformStatus")
    is_tagged = {"key": "red-hat-managed", "value": "true"} in dig(status, "aws", "resourceTags", default=[])
    if is_tagged or isinstance(cluster.attempt(cluster.get, _PROVIDERS_WEBHOOK), dict):
        return DEDICATED
    return "Azure Red Hat OpenShift" if cluster.attempt(cluster.serves, _AZURE_CLUSTERS) is True else None
