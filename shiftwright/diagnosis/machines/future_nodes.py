"""The Nodes that a MachineSet will bring, for planning the steps that follow its creation or a scale-up."""

from shiftwright.diagnosis.machines.sets import (
    MACHINES,
    NAMESPACE,
    SET_LABEL,
    members,
    node_labels,
    node_name,
    node_taints,
    replicas_of,
)
from shiftwright.diagnosis.topology import is_master
from shiftwright.model.address import Address, Obj
from shiftwright.model.objects import dig, labels_of, name_of
from shiftwright.model.snapshot import Snapshot


def with_nodes_of(cluster: Snapshot, machineset: Obj, source: Obj) -> Snapshot:
    """The cluster with the set's future Nodes. Each is like a node of the source set, or else like any worker."""
    cluster.want("nodes", MACHINES)
    workers = [node for node in cluster.all("nodes") if not is_master(node)]
    of_source = set(map(node_name, members(source, cluster.all(MACHINES))))
    like = next((node for node in workers if name_of(node) in of_source), next(iter(workers), {}))
    labels = {key: value for key, value in labels_of(like).items() if key not in node_labels(source)}
    status = {key: dig(like, "status", key, default={}) for key in ("capacity", "allocatable")}
    for number in range(1, replicas_of(machineset) + 1):
        name = f"{name_of(machineset)}-new-{number}"
        own = {"kubernetes.io/hostname": name, "node-role.kubernetes.io/worker": ""} | node_labels(machineset)
        node = {
            "metadata": {"name": name, "labels": labels | own},
            "spec": {"taints": node_taints(machineset)},
            "status": status | {"conditions": [{"type": "Ready", "status": "True"}]},
        }
        cluster = cluster.assuming(Address("nodes", name=name), node)
    return cluster


def with_more_machines(cluster: Snapshot, machineset: Obj, number: int) -> Snapshot:
    """The cluster with that many future Machines of an existing set, each with its Node."""
    cluster = with_nodes_of(cluster, machineset | {"spec": machineset["spec"] | {"replicas": number}}, machineset)
    for name in (f"{name_of(machineset)}-new-{one + 1}" for one in range(number)):
        metadata = {"name": name, "namespace": NAMESPACE, "labels": {SET_LABEL: name_of(machineset)}}
        machine = {"metadata": metadata, "status": {"nodeRef": {"name": name}}}
        cluster = cluster.assuming(Address(MACHINES.resource, NAMESPACE, name), machine)
    return cluster
