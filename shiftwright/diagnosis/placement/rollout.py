"""How far a workload has come on its way to other nodes."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta

from shiftwright.diagnosis.placement.targets import endures, labels_text
from shiftwright.diagnosis.placement.workload import Workload, is_draining
from shiftwright.diagnosis.scheduling import node_of
from shiftwright.diagnosis.scheduling.node_labels import unmatched
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Severity, declare
from shiftwright.model.objects import condition, dig, holds, is_deleting, moment, name_of
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import count, some, span

OLD_PODS_DRAINING = declare(
    "old-pods-draining",
    "A move is done, and old routers are still closing connections, or an old pod is past its grace period.",
)

_LATE = timedelta(seconds=30)  # for the kubelet to report a pod that it has killed


@dataclass(frozen=True)
class Destination:
    """What a workload's pod spec shows once a change has reached it.

    Operators add selector keys and tolerations of their own, so this names only what has to come and go.
    """

    workload: str
    selector: dict[str, str] = field(default_factory=dict)
    dropped: dict[str, str] = field(default_factory=dict)
    tolerated: tuple[Obj, ...] = ()
    untolerated: tuple[Obj, ...] = ()
    nodes: tuple[str, ...] = ()  # where a DaemonSet has to have a pod
    running: bool = True  # False when the template is all that can be asked for: the way back to a broken state
    former: Obj | None = None  # on the way back: the labels and scheduling fields of the template before the move

    @property
    def address(self) -> Address:
        return Address.parse(self.workload)

    def shows_in(self, spec: Obj) -> bool:
        selector, tolerations = (spec.get("nodeSelector") or {}).items(), spec.get("tolerations") or []
        return (
            self.selector.items() <= selector
            and not self.dropped.items() & selector
            and all(endures(tolerations, taint) for taint in self.tolerated)
            and not any(endures(tolerations, taint) for taint in self.untolerated)
        )


def awaited(cluster: Snapshot, workload: Workload, destination: Destination) -> str | None:
    """The first thing that keeps the workload's pods from being where they should; None when they all are."""
    rule = _daemons_awaited if workload.is_daemonset else _replicas_awaited
    pods = [pod for pod in workload.pods(cluster) if not is_slow_to_terminate(cluster, pod)]
    if workload.status("observedGeneration") < dig(workload.obj, "metadata", "generation", default=0):
        return "its controller has not yet seen the new template"
    return next(rule(cluster, workload, destination, pods), None)


def is_slow_to_terminate(cluster: Snapshot, pod: Obj) -> bool:
    """Whether a terminating pod is not worth waiting for: it may drain for an hour, or its grace period is over."""
    ends = moment(dig(pod, "metadata", "deletionTimestamp"))
    return ends is not None and (is_draining(pod) or ends + _LATE < cluster.now)


def still_draining(cluster: Snapshot, workload: Workload) -> Iterator[Finding]:
    """Report the old pods that a finished rollout leaves behind."""
    if workload.is_daemonset or not (
        pods := [pod for pod in workload.pods(cluster) if is_slow_to_terminate(cluster, pod)]
    ):
        return
    summary = f"{workload.name} has {count(len(pods), 'old pod')} still terminating"
    fix = "They are past their grace period, so look at their nodes: oc get nodes"
    if graces := [pod["metadata"]["deletionGracePeriodSeconds"] for pod in pods if is_draining(pod)]:
        summary += f", which may drain open connections for up to {span(max(graces))}"
        fix = "Let them end. Deleting them by force, or stopping their nodes, cuts those connections."
    evidence = tuple(f"{name_of(p)} on {node_of(p)}, until {p['metadata']['deletionTimestamp']}" for p in pods)
    yield Finding(
        OLD_PODS_DRAINING, Severity.WARNING, str(workload.address), summary, evidence, fix, about=workload.ref
    )


def _replicas_awaited(cluster: Snapshot, workload: Workload, to: Destination, pods: list[Obj]) -> Iterator[str]:
    new = [pod for pod in pods if to.shows_in(pod["spec"]) and not is_deleting(pod)]
    for pod in new:
        if not holds(pod, "Ready"):
            yield _not_ready(pod)
    if len(new) < workload.replicas:
        refused = condition(workload.obj, "ReplicaFailure").get("message")
        yield f"{len(new)} of {count(workload.replicas, 'new pod')} created" + (f": {refused}" if refused else "")
    if old := [name_of(pod) for pod in pods if pod not in new]:
        yield f"{count(len(old), 'old pod')} not yet gone: {some(old)}"
    if len(new) > workload.replicas or workload.status("updatedReplicas") < workload.replicas:
        yield "its rollout has not ended"
    nodes = [Address("nodes", name=node_of(pod)) for pod in new] if to.selector else []
    cluster.want(*nodes)
    for address in nodes:
        if (node := cluster.get(address)) is None or unmatched(to.selector, node):
            yield f"a pod is on {address.name}, which is not a node with the label {labels_text(to.selector)}"
        elif condition(node, "Ready").get("status", "True") != "True":
            yield f"a pod is on {address.name}, which is not Ready"


def _daemons_awaited(cluster: Snapshot, workload: Workload, to: Destination, pods: list[Obj]) -> Iterator[str]:
    """What a DaemonSet still lacks on the target nodes. Other nodes have nothing to do with the move."""
    by_node = {node_of(pod): pod for pod in pods if to.shows_in(pod["spec"]) and not is_deleting(pod)}
    for node in to.nodes:
        if node not in by_node:
            yield f"no new pod is on {node} yet"
        elif not holds(by_node[node], "Ready"):
            yield _not_ready(by_node[node])


def _not_ready(pod: Obj) -> str:
    if not node_of(pod):
        why = condition(pod, "PodScheduled").get("message", "").partition(" preemption:")[0]
        return f"pod {name_of(pod)} has no node" + (f": {why}" if why else " yet")
    statuses = [s for kind in ("initContainerStatuses", "containerStatuses") for s in dig(pod, "status", kind) or []]
    reasons = dict.fromkeys(filter(None, (dig(status, "state", "waiting", "reason") for status in statuses)))
    return f"pod {name_of(pod)} on {node_of(pod)} is not Ready" + (f" ({', '.join(reasons)})" if reasons else "")
