"""Pods that a kubelet has evicted lately. While their node is under pressure, they are left to its finding."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta

from shiftwright.diagnosis.events import gist
from shiftwright.diagnosis.namespaces import pods_in
from shiftwright.diagnosis.pods.failures import ending_of, statuses_of
from shiftwright.diagnosis.pods.workloads import about, broken_with, listed, subject_of, verb, workload_of
from shiftwright.diagnosis.scheduling import node_of
from shiftwright.diagnosis.triage import needs
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Severity, declare
from shiftwright.model.objects import dig, holds, moment, name_of, since
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.text import some

WORKLOAD_EVICTED = declare(
    "workload-evicted",
    "Within the last hour a kubelet evicted pods for their own storage limit, or for a shortage that has passed. An "
    "error from the third pod that broke its own limit.",
)

_OWN_LIMIT = re.compile(r"exceeds the (total )?limit|exceeded its local ephemeral storage limit")
_LOW = re.compile(r"low on resource: ([\w-]+)")
_USAGE = re.compile(r"Container (\S+) was using (\w+), (?:request is|which exceeds its request of) (\w+)")


@rule(Layer.PODS, needs.NODES, needs.PODS, namespaced=True, optional="evicted pods")
def evictions(cluster: Snapshot, namespace: str | None) -> Iterator[Finding]:
    listed = pods_in(cluster, namespace)
    yield from listed.gaps
    evicted = [pod for pod in listed.objects if dig(pod, "status", "reason") == "Evicted"]
    nodes = cluster.attempt(cluster.all, "nodes") if evicted else []
    kinds = ("DiskPressure", "MemoryPressure", "PIDPressure")
    pressed = () if isinstance(nodes, Unread) else {name_of(n) for n in nodes if any(holds(n, kind) for kind in kinds)}
    groups: dict[tuple[tuple[str, str] | str, bool], list[Obj]] = {}
    for pod in evicted:
        is_own, at = bool(_OWN_LIMIT.search(_message(pod))), _evicted_at(pod)
        if at and cluster.now - at < timedelta(hours=1) and (is_own or node_of(pod) not in pressed):
            groups.setdefault((workload_of(pod) if is_own else node_of(pod), is_own), []).append(pod)
    for (_, is_own), pods in groups.items():
        yield _finding(sorted(pods, key=lambda pod: not _USAGE.search(_message(pod))), is_own=is_own)


def _message(pod: Obj) -> str:
    return str(dig(pod, "status", "message", default=""))


def _evicted_at(pod: Obj) -> datetime | None:
    stamps = [pod["metadata"].get("creationTimestamp"), *(ending_of(one).get("finishedAt") for one in statuses_of(pod))]
    return max(filter(None, [since(pod, "Ready"), *map(moment, stamps)]), default=None)


def _finding(pods: list[Obj], *, is_own: bool) -> Finding:
    why = gist(_message(pods[0]))
    fix = "See what it writes. Give that a PVC, or raise the limit in the pod template."
    if not is_own:
        fix = "Give the pods requests that match their use, and limits, so that the node is not overfilled."
        if low := _LOW.search(why):
            why = f"{some(dict.fromkeys(map(node_of, pods)), 3)} ran low on {low[1]}"
        if usage := _USAGE.search(_message(pods[0])):
            why += f", and container {usage[1]} of {subject_of(pods)} used {usage[2]} with a request of {usage[3]}"
    return Finding(
        WORKLOAD_EVICTED,
        Severity.ERROR if is_own and pods[2:] else Severity.WARNING,
        subject_of(pods),
        f"{verb(pods, 'was', 'were')} evicted: {why}",
        (listed(pods),),
        fix,
        about=about(pods),
        since=min(filter(None, map(_evicted_at, pods))),
        breaks=broken_with(pods) if is_own else (),
    )
