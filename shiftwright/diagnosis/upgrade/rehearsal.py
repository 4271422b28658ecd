"""The next upgrade on paper: what its drains would meet."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from shiftwright.diagnosis.drain.budgets import Budgets, explained, holding, operator_making_room
from shiftwright.diagnosis.drain.capacity import NOWHERE_TO_RUN, POD_LOST
from shiftwright.diagnosis.drain.obstacles import is_evictable
from shiftwright.diagnosis.drain.on_paper import Drains, Result, Turns
from shiftwright.diagnosis.drain.terminating import terminating
from shiftwright.diagnosis.namespaces import is_platform, objects_in
from shiftwright.diagnosis.pods.workloads import about, is_older, naming
from shiftwright.diagnosis.scheduling import node_of
from shiftwright.diagnosis.upgrade.members import SLOW_DRAIN
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.objects import dig, holds, is_deleting, qualified_name
from shiftwright.model.resources import DISRUPTION_BUDGETS
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import count, some

DRAIN_WOULD_BLOCK = declare("drain-would-block", "In the next upgrade, a budget or a finalizer would block a drain.")
GOES_DOWN = declare("goes-down", "In the next upgrade, a workload would have no Ready pod for a while.")

_SERVING = ("Deployment", "DeploymentConfig", "StatefulSet", "ReplicaSet", "ReplicationController")
_MOST_LINES = 10
_FOR_PLACING = ("namespaces", "persistentvolumeclaims", "persistentvolumes", "storageclasses.storage.k8s.io")


@dataclass(frozen=True)
class Rehearsal:
    findings: list[Finding]
    names: dict[str, Any]  # all that the findings name, for JSON


def rehearse(cluster: Snapshot, *stages: list[Turns]) -> Rehearsal:
    """Drain the pools of each stage side by side, and one stage after the other."""
    cluster.want(*_FOR_PLACING)
    pods, listed = objects_in(cluster, "pods", None), objects_in(cluster, DISRUPTION_BUDGETS, None)
    if cluster.live and cluster.wanted:  # it runs again once that is read
        return Rehearsal([], {})
    drains = Drains(cluster, cluster.all("nodes"), pods.objects, listed.objects)
    for pools in stages:
        drains.run(pools)
    result, budgets = drains.result, Budgets(listed.objects, pods.objects)
    drained = {node for pools in stages for pool in pools for node in pool.nodes}
    # The platform spreads its own pods one to a node, and expects one of them to wait for each reboot.
    unplaced = {ref: why for ref, why in result.unplaced.items() if not is_platform(ref.namespace or "")}
    stranded = drains.stranded()
    down = _going_down(pods.objects, budgets, drained)
    findings = [
        *_blocked(cluster, result, budgets, {qualified_name(pod): pod for pod in pods.objects}),
        *_held_by_finalizers(cluster, [pod for pod in pods.objects if is_deleting(pod) and node_of(pod) in drained]),
        *(_stranded(ref, why) for ref, why in list(stranded.items())[:_MOST_LINES]),
        *_harmed({ref: why for ref, why in unplaced.items() if ref not in stranded}, result.lost, down),
        *pods.gaps,
        *listed.gaps,
        *list(drains.layout.gaps)[:3],
    ]
    names = {
        "blocking": sorted({name for names in result.held for name in names}),
        "unplaced": sorted(map(str, {*unplaced, *stranded})),
        "lost": sorted(map(qualified_name, result.lost)),
        "down": sorted(map(str, down)),
    }
    return Rehearsal(findings, names)


def _effect(pods: list[Obj]) -> Finding:
    nodes = list(dict.fromkeys(map(node_of, pods)))
    return Finding(DRAIN_WOULD_BLOCK, Severity.ERROR, nodes[0], f"the drain of {some(nodes, 3)} would never end")


def _blocked(cluster: Snapshot, result: Result, budgets: Budgets, today: dict[str, Obj]) -> Iterator[Finding]:
    for names, held in result.held.items():
        pods = list(held.values())
        blocking = budgets.of(pods[0])
        if holding(blocking, pods[0]):
            finding = explained(_effect(pods), blocking, pods, budgets.pods[names[0]])
            if not names[1:] and _is_rolling_out(cluster, blocking[0], budgets.pods[names[0]]):
                summary = f"PodDisruptionBudget {names[0]} allows 0 disruptions until its new pods are Ready"
                finding = replace(finding, severity=Severity.INFO, summary=summary, fix=None)
            yield replace(finding, severity=Severity.WARNING) if operator_making_room(blocking[0]) else finding
            continue
        # It allows a disruption today, and would run out of them.
        covered = dict.fromkeys(about([pod]) for pod in budgets.pods[names[0]])
        why = [f"{ref}: {result.unplaced[ref][1]}" for ref in covered if ref in result.unplaced]
        is_certain = any(node_of(today[name]) == node_of(pod) for name, pod in held.items())
        yield replace(
            _effect(pods),
            severity=Severity.ERROR if is_certain else Severity.WARNING,
            subject=names[0],
            summary=f"PodDisruptionBudget {names[0]} would hold {naming(pods)}, as the pods evicted before could not "
            f"start again, so {_effect(pods).summary}",
            evidence=tuple(why[:3]),
            fix="Give those pods another node to run on first.",
            about=Ref.of("PodDisruptionBudget", blocking[0]),
        )


def _is_rolling_out(cluster: Snapshot, budget: Obj, covered: list[Obj]) -> bool:
    """Whether the budget is short only of pods that were created minutes ago."""
    created = [dig(pod, "metadata", "creationTimestamp") for pod in covered if not holds(pod, "Ready")]
    would_allow = dig(budget, "status", "expectedPods", default=0) > dig(budget, "status", "desiredHealthy", default=0)
    return bool(would_allow and created and all(at and not is_older(cluster, at, SLOW_DRAIN) for at in created))


def _held_by_finalizers(cluster: Snapshot, deleted: list[Obj]) -> Iterator[Finding]:
    alike: dict[tuple[str, ...], list[Obj]] = {}
    for pod in deleted:
        finalizers = tuple(dig(pod, "metadata", "finalizers", default=[]))
        if finalizers and is_older(cluster, pod["metadata"]["deletionTimestamp"], SLOW_DRAIN):
            alike.setdefault(finalizers, []).append(pod)
    return (terminating(_effect(pods), pods, cluster.now) for pods in alike.values())


def _going_down(pods: list[Obj], budgets: Budgets, drained: set[str]) -> dict[Ref, list[Obj]]:
    """The applications whose Ready pods are all on one node, with no budget to keep one of them running."""
    ready: dict[Ref, list[Obj]] = {}
    for pod in pods:
        if (
            holds(pod, "Ready")
            and is_evictable(pod)
            and not is_deleting(pod)
            and not is_platform(pod["metadata"]["namespace"])
        ):
            ready.setdefault(about([pod]), []).append(pod)
    return {
        ref: its
        for ref, its in ready.items()
        if ref.kind in _SERVING and node_of(its[0]) in drained and len(set(map(node_of, its))) == 1
        if not (its[1:] and any(dig(one, "status", "desiredHealthy") for one in budgets.of(its[0])))
    }


def _stranded(workload: Ref, why: str) -> Finding:
    summary = f"Once evicted, a pod of {workload.kind} {workload} would fit nowhere, even when all nodes are back"
    fix = "It runs only because it was placed earlier. Correct its template or the nodes before the upgrade."
    return Finding(NOWHERE_TO_RUN, Severity.WARNING, str(workload), summary, (why,), fix, about=workload)


def _harmed(unplaced: dict[Ref, tuple[str, str]], lost: list[Obj], down: dict[Ref, list[Obj]]) -> Iterator[Finding]:
    def warning(finding: Finding, lines: list[str]) -> Finding:
        rest = [f"and {len(lines) - _MOST_LINES} more, which --json lists"] if lines[_MOST_LINES:] else []
        return replace(finding, evidence=(*lines[:_MOST_LINES], *rest))

    if unplaced:
        summary = f"Pods of {some(map(str, unplaced), 3)} would fit nowhere, and be Pending until a node is back"
        fix = "If they cannot wait for a reboot, add a node that takes them first."
        lines = [f"{ref.kind} {ref}, while {node} is out: {why}" for ref, (node, why) in unplaced.items()]
        yield warning(Finding(NOWHERE_TO_RUN, Severity.WARNING, "upgrade", summary, fix=fix), lines)
    if lost:
        summary = f"{count(len(lost), 'pod')} with no controller would be deleted for good by the upgrade"
        fix = "Save what is needed to create them again, or put them under a Deployment."
        lines = [f"{qualified_name(pod)} on {node_of(pod)}" for pod in lost]
        yield warning(Finding(POD_LOST, Severity.WARNING, "upgrade", summary, fix=fix), lines)
    if down:
        summary = f"{some(map(str, down), 3)} would be down during the upgrade, until a new pod has started"
        fix = "Where that matters and the application allows it, run a second replica on another node."
        lines = [
            f"{ref.kind} {ref}: {'all Ready pods are' if its[1:] else 'a single replica'} on {node_of(its[0])}"
            for ref, its in down.items()
        ]
        yield warning(Finding(GOES_DOWN, Severity.WARNING, "upgrade", summary, fix=fix), lines)
