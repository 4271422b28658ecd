"""Nodes that are not Ready or are under pressure, and the pods that suffer there."""

from collections.abc import Iterator

from shiftwright.diagnosis.ids import NODE_NOT_READY
from shiftwright.diagnosis.machines.states import why_not_ready
from shiftwright.diagnosis.scheduling import is_finished, node_of
from shiftwright.diagnosis.triage.linking import Broken, Lead
from shiftwright.diagnosis.triage.namespaces import lost_nodes, pods_in
from shiftwright.diagnosis.triage.workloads import listed
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Severity, declare
from shiftwright.model.objects import condition, dig, holds, name_of
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.text import count, quote

NODE_PRESSURE = declare("node-pressure", "TODO")
PODS_EVICTED = declare("pods-evicted", "TODO")
PODS_STRANDED = declare("pods-stranded", "TODO")

_PRESSURES = {
    "DiskPressure": "is short of disk space",
    "OutOfDisk": "is out of disk space",
    "MemoryPressure": "is short of memory",
    "PIDPressure": "is short of process ids",
    "NetworkUnavailable": "has no pod network",
}


def node_leads(cluster: Snapshot) -> Iterator[Lead]:
    for node in cluster.all("nodes"):
        name = name_of(node)
        for kind, meaning in _PRESSURES.items():
            if holds(node, kind):
                summary, fix = f"Node {name} {meaning} ({kind})", f"See what uses it: oc describe node {quote(name)}"
                fix = f"Look at its network pods: oc describe node {quote(name)}" if "Network" in kind else fix
                finding = Finding(NODE_PRESSURE, Severity.ERROR, name, summary, _told(node, kind), fix)
                causes = ((Broken.NODE_DISK, name),) if "Disk" in kind else ()
                yield Lead(finding, ((Broken.PRESSURE, name),), (*causes, (Broken.NODE, name)))
        if not holds(node, "Ready"):
            yield _not_ready(node)


def stranded_pods(cluster: Snapshot, namespace: str | None) -> Iterator[Lead]:
    """Pods on a lost node, and those that a node under pressure has evicted."""
    if isinstance(nodes := cluster.attempt(cluster.all, "nodes"), Unread):
        return
    lost = lost_nodes(cluster)
    pressed = {name_of(node) for node in nodes if any(holds(node, kind) for kind in _PRESSURES)}
    stranded: dict[str, list[Obj]] = {}
    evicted: dict[str, list[Obj]] = {}
    for pod in pods_in(cluster, namespace).objects if lost or pressed else ():
        if node_of(pod) in lost and not is_finished(pod):
            stranded.setdefault(node_of(pod), []).append(pod)
        elif node_of(pod) in pressed and dig(pod, "status", "reason") == "Evicted":
            evicted.setdefault(node_of(pod), []).append(pod)
    for name, pods in stranded.items():
        summary = f"{count(len(pods), 'pod')} on {name} cannot be counted on while it is not Ready"
        yield Lead(Finding(PODS_STRANDED, Severity.WARNING, name, summary, (listed(pods),)), (), ((Broken.NODE, name),))
    for name, pods in evicted.items():
        finding = Finding(
            PODS_EVICTED, Severity.WARNING, name, f"{name} evicted {count(len(pods), 'pod')}", (listed(pods),)
        )
        yield Lead(finding, (), ((Broken.PRESSURE, name),))


def _not_ready(node: Obj) -> Lead:
    name = name_of(node)
    why = why_not_ready(node) if condition(node, "Ready") else "its kubelet has never reported"
    fix = f"Find the cause, step by step: shiftwright run node-not-ready --set {quote(f'node={name}')}"
    summary = f"Node {name} is NotReady: {' '.join(why.split())[:200]}"
    finding = Finding(NODE_NOT_READY, Severity.ERROR, name, summary, _told(node, "Ready"), fix)
    return Lead(finding, ((Broken.NODE, name),), ((Broken.KUBELET, name), (Broken.FOOTING, name)))


def _told(node: Obj, kind: str) -> tuple[str, ...]:
    if not (entry := condition(node, kind)):
        return ()
    since = f" since {entry['lastTransitionTime']}" if entry.get("lastTransitionTime") else ""
    said = [entry.get("reason"), None if kind == "Ready" else entry.get("message")]
    return (": ".join(filter(None, (f"{kind} is {entry.get('status')}{since}", *said))),)
