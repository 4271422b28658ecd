"""Nodes that are not Ready or are under pressure, and their pods."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from shiftwright.diagnosis import links
from shiftwright.diagnosis.hosts import may_use_ssh
from shiftwright.diagnosis.ids import NODE_NOT_READY
from shiftwright.diagnosis.logs import MOST_LOGS
from shiftwright.diagnosis.machines.sets import MACHINES, is_control_plane, node_name, set_of
from shiftwright.diagnosis.machines.states import why_not_ready
from shiftwright.diagnosis.namespaces import not_ready_nodes, pods_in
from shiftwright.diagnosis.node_causes import Cause, cause_of, largest_evicted, stated_cause
from shiftwright.diagnosis.node_states import is_updating, joining_since
from shiftwright.diagnosis.operator_messages import shortened
from shiftwright.diagnosis.pods.workloads import listed
from shiftwright.diagnosis.quorum import hosts_member
from shiftwright.diagnosis.scheduling import is_finished, node_of
from shiftwright.diagnosis.topology import is_master
from shiftwright.diagnosis.triage import needs
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Ref, Remedy, Severity, declare
from shiftwright.model.needs import read
from shiftwright.model.objects import condition, dig, holds, is_deleting, labels_of, name_of, since
from shiftwright.model.resources import ZONE_LABELS
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.text import count, quote, some, span

NODE_PRESSURE = declare("node-pressure", "A node reports disk, memory or PID pressure, or has no pod network.")
NODES_NOT_READY = declare("nodes-not-ready", "Three or more nodes are NotReady for the same reason. Each is beneath.")
PODS_EVICTED = declare("pods-evicted", "Pods that a node under pressure has evicted.")
PODS_STRANDED = declare("pods-stranded", "Pods on a NotReady node. Their status is not current.")

_PRESSURES = {
    "DiskPressure": "is short of disk space",
    "OutOfDisk": "is out of disk space",
    "MemoryPressure": "is short of memory",
    "PIDPressure": "is short of process ids",
    "NetworkUnavailable": "has no pod network",
}
_EVICTS_FOR = {"DiskPressure": "ephemeral-storage", "MemoryPressure": "memory"}
_LOOK = {
    "MemoryPressure": "See which pods use the most: oc adm top pods -A --sort-by=memory",
    "PIDPressure": "See what runs the most threads: oc debug node/{node} -- chroot /host ps -eo nlwp,comm --sort=-nlwp",
    "NetworkUnavailable": "Look at its network pods: oc get pods -A --field-selector spec.nodeName={node}",
}
_LOOK_AT_DISK = "See what fills /var on the host, such as images, logs or emptyDir volumes: du -xh -d3 /var | sort -h"
_FIRST_READY, _SLOW_FIRST_READY = timedelta(minutes=10), timedelta(minutes=30)
_MANY = 3


@rule(Layer.NODES, needs.NODES, needs.PODS, needs.LOGS, read(MACHINES.resource, "status.nodeRef"), namespaced=True)
def node_conditions(cluster: Snapshot, namespace: str | None) -> Iterator[Finding]:
    nodes = cluster.all("nodes")
    lost = sorted((node for node in nodes if not holds(node, "Ready")), key=lambda node: not is_master(node))
    pressed = [(node, kind) for node in nodes for kind in _PRESSURES if holds(node, kind)]
    logged = {name_of(node) for node in lost[: MOST_LOGS // 2]}
    pods: dict[str, list[Obj]] = {name: [] for name in (*logged, *(name_of(node) for node, _ in pressed))}
    for pod in pods_in(cluster, namespace).objects if pods else ():
        pods.get(node_of(pod), []).append(pod)
    yield from (_under_pressure(node, kind, pods[name_of(node)]) for node, kind in pressed)
    alike: dict[str, list[tuple[Obj, Finding]]] = {}
    for node in lost:
        name = name_of(node)
        cause = cause_of(cluster, node, pods[name]) if name in logged else stated_cause(why_not_ready(node))
        finding = _not_ready(cluster, node, cause)
        if finding.severity is Severity.ERROR and not is_updating(node):
            if _may_be_replaced(cluster, node, lost):
                words = "Without SSH, if it does not come back, replace it. That destroys its instance and disks"
                finding = finding.offering(words, Remedy.of("replace-node", node=name))
            alike.setdefault(why_not_ready(node), []).append((node, finding))
        else:
            yield finding
    for members in alike.values():
        if len(members) < _MANY:
            yield from (finding for _, finding in members)
        else:
            yield (together := _lost_together([node for node, _ in members], members[0][1], nodes))
            yield from (replace(one, caused_by=(*one.caused_by, *together.breaks)) for _, one in members)


@rule(Layer.PODS, needs.NODES, needs.PODS, namespaced=True)
def stranded_pods(cluster: Snapshot, namespace: str | None) -> Iterator[Finding]:
    """Find pods on a NotReady node, and those that a node under pressure has evicted."""
    if isinstance(nodes := cluster.attempt(cluster.all, "nodes"), Unread):
        return
    lost = not_ready_nodes(cluster)
    pressed = {name_of(node) for node in nodes if any(holds(node, kind) for kind in _PRESSURES)}
    stranded: dict[str, list[Obj]] = {}
    evicted: dict[str, list[Obj]] = {}
    for pod in pods_in(cluster, namespace).objects if lost or pressed else ():
        if node_of(pod) in lost and not is_finished(pod):
            stranded.setdefault(node_of(pod), []).append(pod)
        elif node_of(pod) in pressed and dig(pod, "status", "reason") == "Evicted":
            evicted.setdefault(node_of(pod), []).append(pod)
    for name, pods in stranded.items():
        summary = f"{count(len(pods), 'pod is', 'pods are')} on the NotReady node {name}"
        finding = Finding(PODS_STRANDED, Severity.WARNING, name, summary, (listed(pods),), about=Ref("Node", name))
        yield replace(finding, caused_by=(links.node_ready(name),))
    for name, pods in evicted.items():
        summary = f"{name} evicted {count(len(pods), 'pod')}"
        finding = Finding(PODS_EVICTED, Severity.WARNING, name, summary, (listed(pods),), about=Ref("Node", name))
        yield replace(finding, caused_by=(links.node_pressure(name),))


def _under_pressure(node: Obj, kind: str, pods: list[Obj]) -> Finding:
    name, largest = name_of(node), largest_evicted(pods, _EVICTS_FOR[kind]) if kind in _EVICTS_FOR else None
    disk = (links.node_disk(name),) if kind in ("DiskPressure", "OutOfDisk") else ()
    return Finding(
        NODE_PRESSURE,
        Severity.ERROR,
        name,
        f"Node {name} {_PRESSURES[kind]} ({kind})" + (f": {largest}" if largest else ""),
        _evidence(node, kind),
        _LOOK.get(kind, _LOOK_AT_DISK).format(node=quote(name)),
        about=Ref("Node", name),
        since=since(node, kind),
        breaks=(links.node_pressure(name),),
        caused_by=(*disk, links.node_ready(name)),
    )


def _not_ready(cluster: Snapshot, node: Obj, cause: Cause) -> Finding:
    name, joined = name_of(node), joining_since(node)
    why = cause.words if condition(node, "Ready") else "its kubelet has never reported"
    stated = [f"Its kubelet says: {shortened(why_not_ready(node))}"] if cause.is_found else []
    finding = Finding(
        NODE_NOT_READY,
        Severity.ERROR,
        name,
        f"Node {name} is NotReady: {why}",
        (*_evidence(node, "Ready"), *stated),
        cause.fix,
        about=Ref("Node", name),
        since=since(node, "Ready"),
        breaks=(links.node_ready(name),),
        caused_by=(links.kubelet(name), links.node_dependency(name), links.planned_reboot(name)),
        may_follow=(links.node_host(name),),
    )
    if joined and not cause.is_found and cluster.now - joined < _SLOW_FIRST_READY:
        summary = f"Node {name} is still joining, and is not Ready yet: {why}"
        if cluster.now - joined < _FIRST_READY:
            return replace(finding, severity=Severity.INFO, summary=summary, is_planned=True)
        finding = replace(finding, severity=Severity.WARNING, summary=summary)
    return finding.offering("Find the cause, step by step", Remedy.of("node-not-ready", node=name))


def _may_be_replaced(cluster: Snapshot, node: Obj, lost: list[Obj]) -> bool:
    """Whether a new Machine is the way on. Where many nodes or a master are down, the cause is hardly in this one."""
    workers = (not hosts_member(one) for one in cluster.all("nodes"))
    is_alone = len(lost) == 1 or (len(lost) < _MANY and 2 * len(lost) < sum(workers))
    if not is_alone or any(map(hosts_member, lost)) or may_use_ssh(cluster):
        return False
    machines = cluster.attempt(cluster.all, MACHINES)
    own = [] if isinstance(machines, Unread) else [one for one in machines if node_name(one) == name_of(node)]
    return any(set_of(machine) and not is_control_plane(machine) and not is_deleting(machine) for machine in own)


def _lost_together(lost: list[Obj], first: Finding, nodes: list[Obj]) -> Finding:
    """The finding above many alike. It takes its severity from those that nothing else explains."""
    zones = {_zone_of(node) for node in lost}
    is_one_zone = len(zones) == 1 and None not in zones and len(set(map(_zone_of, nodes))) > 1
    where = f", all in zone {_zone_of(lost[0])}," if is_one_zone else ""
    names, why = some(map(name_of, lost), 4), first.summary.partition(": ")[2]
    times = sorted(filter(None, (since(node, "Ready") for node in lost)))
    evidence = (
        [f"The first and the last became NotReady {span((times[-1] - times[0]).total_seconds())} apart"]
        if times
        else []
    )
    return Finding(
        NODES_NOT_READY,
        Severity.INFO,
        "nodes",
        f"{len(lost)} of {len(nodes)} nodes{where} are NotReady ({names}). {first.subject}: {why}",
        tuple(evidence),
        "Look first at what they share: the zone or hypervisor, the network, and the way to the API server.",
        since=min(times, default=None),
        breaks=(Ref("Node", first.subject, part="and alike"),),
    )


def _zone_of(node: Obj) -> str | None:
    return next(filter(None, map(labels_of(node).get, ZONE_LABELS)), None)


def _evidence(node: Obj, kind: str) -> tuple[str, ...]:
    if not (entry := condition(node, kind)):
        return ()
    began = f" since {entry['lastTransitionTime']}" if entry.get("lastTransitionTime") else ""
    said = [entry.get("reason"), None if kind == "Ready" else entry.get("message")]
    return (": ".join(filter(None, (f"{kind} is {entry.get('status')}{began}", *said))),)
