"""Drains of the machine-config operator that do not end, traced to a PodDisruptionBudget, a finalizer or a pod."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta

from shiftwright.diagnosis import links
from shiftwright.diagnosis.drain.budgets import Budgets, explained, holding, operator_making_room
from shiftwright.diagnosis.drain.terminating import terminating
from shiftwright.diagnosis.edits import EDITS, last_edit
from shiftwright.diagnosis.logs import container_log
from shiftwright.diagnosis.namespaces import objects_in, pods_in, readable
from shiftwright.diagnosis.pods.workloads import about
from shiftwright.diagnosis.scheduling import is_finished, node_of
from shiftwright.diagnosis.triage import needs
from shiftwright.diagnosis.triage.rule import Layer, not_examined, rule
from shiftwright.diagnosis.upgrade import members
from shiftwright.diagnosis.upgrade.messages import clause
from shiftwright.model import resources
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.needs import read, watch
from shiftwright.model.objects import controller_of, dig, holds, is_deleting, moment, name_of, qualified_name, since
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import count, some

DRAIN_BLOCKED = declare(
    "drain-blocked", "The machine-config operator cannot drain a node, for a PodDisruptionBudget, a finalizer or a pod."
)

_NAMESPACE, _CONTROLLER = "openshift-machine-config-operator", "machine-config-controller"
_EVICTION = re.compile(
    r'error when evicting pods?/\\?"([^"\\]+)\\?" -n \\?"([^"\\]+)\\?"(?: \(will retry[^)]*\))?: (.*)'
)
_NEEDS = (
    needs.NODES,
    members.POOLS,
    watch("pods", "metadata.finalizers"),
    read(resources.DISRUPTION_BUDGETS, "spec", "status", EDITS, verbs=["list"]),
    needs.LOGS,
)


@rule(Layer.NODES, *_NEEDS, optional="drains")
def drains(cluster: Snapshot) -> Iterator[Finding]:
    if not (stuck := cluster.once(_stuck_nodes)):
        cluster.all("nodes")  # where they cannot be read, drains were not examined
        return
    pods, listed = pods_in(cluster, None), objects_in(cluster, resources.DISRUPTION_BUDGETS, None)
    if pods.gaps or listed.gaps:
        yield not_examined("what holds a drain (not all pods and PodDisruptionBudgets could be read)")
    left = [pod for pod in pods.objects if node_of(pod) in stuck and _is_moved(pod)]
    budgets = Budgets(listed.objects, pods.objects)
    held: dict[tuple[str, ...], list[Obj]] = {}
    ending: dict[tuple[str, ...] | Ref, list[Obj]] = {}
    for pod in left:
        if names := tuple(map(qualified_name, holding(budgets.of(pod), pod))):
            held.setdefault(names, []).append(pod)
        elif is_deleting(pod) and not _is_about_to_end(cluster, pod):
            ending.setdefault(tuple(dig(pod, "metadata", "finalizers", default=[])) or about([pod]), []).append(pod)
    for names, its in held.items():
        first, *_ = blocking = budgets.of(its[0])
        is_whole = dig(first, "status", "currentHealthy", default=0) >= dig(first, "status", "expectedPods", default=0)
        lasts = len(names) > 1 or (is_whole and not operator_making_room(first))
        finding = explained(_effect(cluster, list(map(node_of, its)), lasts), blocking, its, budgets.pods[names[0]])
        yield replace(finding, evidence=(*finding.evidence, *last_edit(cluster, "PodDisruptionBudget", first)))
    for its in ending.values():
        is_late = (moment(its[0]["metadata"]["deletionTimestamp"]) or cluster.now) < cluster.now
        yield terminating(_effect(cluster, list(map(node_of, its)), is_late), its, cluster.now)
    traced = {node_of(pod) for its in (*held.values(), *ending.values()) for pod in its}
    if untraced := [name for name, (_, has_failed) in stuck.items() if has_failed and name not in traced]:
        yield _untraced(cluster, untraced, [pod for pod in left if node_of(pod) not in traced], pods.objects)


def _stuck_nodes(cluster: Snapshot) -> dict[str, tuple[datetime | None, bool]]:
    """The nodes whose drain is slow: when it began if that is known, and whether it is past its hour."""
    failed = [name for name, reason in cluster.once(members.failures).items() if members.is_drain_failure(reason)]
    stuck: dict[str, tuple[datetime | None, bool]] = dict.fromkeys(failed, (None, True))
    pools = readable(cluster, resources.POOLS)
    updating = (since(pool, "Updating") for pool in pools if holds(pool, "Updating"))
    earliest = min(filter(None, updating), default=cluster.now)
    for node in readable(cluster, "nodes"):
        name, began = name_of(node), members.cordoned_at(node)
        # Before 4.11 the daemon drained, and left no annotation for it.
        is_old = members.is_updating(node) and not members.noted(node, "desiredDrain") and holds(node, "Ready")
        is_draining = members.is_draining(node) or (is_old and dig(node, "spec", "unschedulable"))
        if name in stuck:
            stuck[name] = began, True
        elif is_draining and cluster.now - (began or earliest) > members.SLOW_DRAIN:
            stuck[name] = began, not is_old and cluster.now - (began or cluster.now) > members.LONGEST_DRAIN
    return stuck


def _is_moved(pod: Obj) -> bool:
    return dig(controller_of(pod), "kind") not in ("DaemonSet", "Node") and (is_deleting(pod) or not is_finished(pod))


def _is_about_to_end(cluster: Snapshot, pod: Obj) -> bool:
    """Whether its grace period ends within minutes, or has only just ended."""
    deadline = moment(pod["metadata"]["deletionTimestamp"]) or cluster.now
    return timedelta(minutes=-2) < deadline - cluster.now < members.SLOW_DRAIN and not (
        is_finished(pod) and dig(pod, "metadata", "finalizers")
    )


def _effect(cluster: Snapshot, nodes: list[str], lasts: bool) -> Finding:
    """A finding whose summary lacks its cause. It is an error after an hour, or if waiting is known not to help."""
    nodes, stuck = list(dict.fromkeys(nodes)), cluster.once(_stuck_nodes)
    began = min(filter(None, (stuck[name][0] for name in nodes)), default=None)
    is_error = (lasts and began) or any(stuck[name][1] for name in nodes)
    return Finding(
        DRAIN_BLOCKED,
        Severity.ERROR if is_error else Severity.WARNING,
        nodes[0],
        f"{nodes[0] if len(nodes) == 1 else count(len(nodes), 'node')} cannot be drained",
        (f"Nodes: {some(nodes)}",) if nodes[1:] else (),
        about=Ref("Node", nodes[0]),
        since=began,
        breaks=tuple(map(links.node_config, nodes)),
    )


def _untraced(cluster: Snapshot, nodes: list[str], left: list[Obj], pods: list[Obj]) -> Finding:
    """For drains that no object explains. The controller's log has the API server's answer, such as a webhook's."""
    finding, names = _effect(cluster, nodes, False), set(map(qualified_name, left))
    controllers = [pod for pod in pods if about([pod]) == Ref("Deployment", _CONTROLLER, _NAMESPACE)]
    lines = container_log(cluster, controllers[0], _CONTROLLER) if controllers else []
    answers = [(f"{found[2]}/{found[1]}", found[3]) for found in map(_EVICTION.search, lines) if found]
    finding = replace(
        finding,
        summary=f"{finding.summary} for a new configuration, after trying for over an hour",
        evidence=(*finding.evidence, *([f"Still there: {some(sorted(names))}"] if names else [])),
        fix=f"The controller's log names the pod: oc logs -n {_NAMESPACE} deployment/{_CONTROLLER} -c {_CONTROLLER}",
        caused_by=(Ref("Deployment", _CONTROLLER, _NAMESPACE),),
        may_follow=tuple(map(links.node_ready, nodes)),
    )
    if not (answers := [one for one in answers if one[0] in names or not names]):
        return finding
    pod, answer = answers[-1]
    return replace(
        finding,
        summary=f"The eviction of pod {pod} is refused, so {_effect(cluster, nodes, False).summary}: {clause(answer)}",
        fix="Resolve that refusal with the pod's owner. The controller keeps trying.",
        caused_by=tuple(map(links.webhook, re.findall(r'failed calling webhook \\?"([^"\\]+)', answer))),
    )
