"""Nodes that are not Ready or are under pressure, and their pods."""

from collections.abc import Iterator
from dataclasses import replace

from shiftwright.diagnosis import links
from shiftwright.diagnosis.ids import NODE_NOT_READY
from shiftwright.diagnosis.machines.states import why_not_ready
from shiftwright.diagnosis.namespaces import not_ready_nodes, pods_in
from shiftwright.diagnosis.pods.workloads import listed
from shiftwright.diagnosis.scheduling import is_finished, node_of
from shiftwright.diagnosis.triage import needs
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Ref, Remedy, Severity, declare
from shiftwright.model.objects import condition, dig, holds, name_of, since
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.text import count, quote

NODE_PRESSURE = declare("node-pressure", "A node reports disk, memory or PID pressure, or has no pod network.")
PODS_EVICTED = declare("pods-evicted", "Pods that a node under pressure has evicted.")
PODS_STRANDED = declare("pods-stranded", "Pods on a NotReady node. Their status is not current.")

_PRESSURES = {
    "DiskPressure": "is short of disk space",
    "OutOfDisk": "is out of disk space",
    "MemoryPressure": "is short of memory",
    "PIDPressure": "is short of process ids",
    "NetworkUnavailable": "has no pod network",
}


@rule(Layer.NODES, needs.NODES)
def node_conditions(cluster: Snapshot) -> Iterator[Finding]:
    for node in cluster.all("nodes"):
        yield from (_under_pressure(node, kind) for kind in _PRESSURES if holds(node, kind))
        if not holds(node, "Ready"):
            yield _not_ready(node)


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


def _under_pressure(node: Obj, kind: str) -> Finding:
    name = name_of(node)
    look = "Look at its network pods" if kind == "NetworkUnavailable" else "See what uses it"
    disk = (links.node_disk(name),) if kind in ("DiskPressure", "OutOfDisk") else ()
    return Finding(
        NODE_PRESSURE,
        Severity.ERROR,
        name,
        f"Node {name} {_PRESSURES[kind]} ({kind})",
        _evidence(node, kind),
        f"{look}: oc describe node {quote(name)}",
        about=Ref("Node", name),
        since=since(node, kind),
        breaks=(links.node_pressure(name),),
        caused_by=(*disk, links.node_ready(name)),
    )


def _not_ready(node: Obj) -> Finding:
    name = name_of(node)
    why = why_not_ready(node) if condition(node, "Ready") else "its kubelet has never reported"
    return Finding(
        NODE_NOT_READY,
        Severity.ERROR,
        name,
        f"Node {name} is NotReady: {' '.join(why.split())[:200]}",
        _evidence(node, "Ready"),
        about=Ref("Node", name),
        since=since(node, "Ready"),
        breaks=(links.node_ready(name),),
        caused_by=(links.kubelet(name), links.node_dependency(name), links.planned_reboot(name)),
        may_follow=(links.node_host(name),),
    ).offering("Find the cause, step by step", Remedy.of("node-not-ready", node=name))


def _evidence(node: Obj, kind: str) -> tuple[str, ...]:
    if not (entry := condition(node, kind)):
        return ()
    began = f" since {entry['lastTransitionTime']}" if entry.get("lastTransitionTime") else ""
    said = [entry.get("reason"), None if kind == "Ready" else entry.get("message")]
    return (": ".join(filter(None, (f"{kind} is {entry.get('status')}{began}", *said))),)
