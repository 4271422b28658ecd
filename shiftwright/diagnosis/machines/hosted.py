"""Clusters whose nodes are not added from inside."""

from shiftwright.diagnosis.topology import Topology, topology
from shiftwright.model.objects import labels_of
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.text import some

LIST_NODE_POOLS = "oc get nodepools -A"
_NODE_POOL_LABEL = "hypershift.openshift.io/nodePool"


def layout(cluster: Snapshot) -> Topology:
    """The cluster's topology; `STANDARD` when it cannot be read."""
    found = cluster.attempt(topology, cluster)
    return Topology.STANDARD if isinstance(found, Unread) else found


def nodes_come_from_elsewhere(cluster: Snapshot) -> str | None:
    """Why no node can be added through this cluster's API, as a sentence without its full stop."""
    shape = layout(cluster)
    if shape is Topology.MICROSHIFT:
        return "This cluster is MicroShift, which runs on one host and has no Machines"
    if shape is not Topology.HOSTED:
        return None
    nodes = cluster.attempt(cluster.all, "nodes")
    pools = {labels_of(node).get(_NODE_POOL_LABEL, "") for node in ([] if isinstance(nodes, Unread) else nodes)} - {""}
    named = f" ({some(sorted(pools))})" if pools else ""
    return f"This cluster has a hosted control plane: its nodes come from NodePools{named} on the management cluster"
