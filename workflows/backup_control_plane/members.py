"""Where OpenShift 4 runs etcd. The API may be down, so a master's own files are asked too."""

import re
from dataclasses import dataclass

from shiftwright.diagnosis.hosts import host_named
from shiftwright.diagnosis.topology import Topology, is_arbiter, topology
from shiftwright.model.objects import name_of
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.probes.files import HostFile, ReadFile
from shiftwright.workflows.backup_control_plane.layout import PCS, ControlPlaneHost, Layout

# The etcd operator writes it for its own scripts.
ETCD_ENV = "/etc/kubernetes/static-pod-resources/etcd-certs/configmaps/etcd-scripts/etcd.env"
_MEMBER = re.compile(r'^export NODE_\w+_ETCD_NAME="([\w.-]+)"$', re.MULTILINE)


@dataclass(frozen=True)
class Members:
    hosts: list[str]  # the masters and the arbiter, the one that is restored first
    nodes: list[str]  # the members as that master knows them; empty where it does not tell
    is_single: bool
    has_fencing: bool


def read_members(cluster: Snapshot, layout: Layout, first: ControlPlaneHost) -> Members:
    shape = cluster.attempt(topology, cluster)
    listed = cluster.attempt(cluster.all, "nodes")
    file = cluster.attempt(cluster.read, ReadFile(first.name, ETCD_ENV))
    arbiters = [] if isinstance(listed, Unread) else [name_of(node) for node in listed if is_arbiter(node)]
    known = (
        *(server.name for server in layout.servers),
        *layout.silent,
        *(host_named(cluster, name) for name in arbiters),
    )
    nodes = _MEMBER.findall(file.text) if isinstance(file, HostFile) else []
    hosts = list(dict.fromkeys((first.name, *known)))
    return Members(
        hosts,
        nodes,
        is_single=shape is Topology.SINGLE_NODE or len(nodes) == len(hosts) == 1,
        has_fencing=shape is Topology.TWO_NODE or (isinstance(shape, Unread) and PCS in first.has),
    )
