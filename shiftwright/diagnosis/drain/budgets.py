"""Why a PodDisruptionBudget allows no eviction, and what would make it allow one."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from shiftwright.diagnosis import links
from shiftwright.diagnosis.drain.obstacles import budget_advice, covers, refuses
from shiftwright.diagnosis.namespaces import is_platform
from shiftwright.diagnosis.pods.workloads import about, naming
from shiftwright.diagnosis.scheduling import is_finished, node_of
from shiftwright.diagnosis.scheduling.volumes import claim_names
from shiftwright.model import resources
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Ref, Remedy
from shiftwright.model.objects import condition, dig, holds, is_deleting, labels_of, name_of, qualified_name
from shiftwright.text import quote, some

SCALABLE = {
    "Deployment": resources.DEPLOYMENTS,
    "DeploymentConfig": resources.DEPLOYMENT_CONFIGS,
    "StatefulSet": resources.STATEFUL_SETS,
}
# Their operators move the pod or open the budget when a node is cordoned: KubeVirt, CloudNativePG, Rook, ECK.
_MAKE_ROOM = ("VirtualMachineInstance", "Cluster", "CephCluster", "Elasticsearch")


class Budgets:
    """The budgets of each pod, and the pods of each budget."""

    def __init__(self, budgets: Iterable[Obj], pods: Iterable[Obj]) -> None:
        self._by_label: dict[tuple[str, tuple[str, str] | None], list[Obj]] = {}
        for budget in budgets:
            label = min(dig(budget, "spec", "selector", "matchLabels", default={}).items(), default=None)
            self._by_label.setdefault((budget["metadata"]["namespace"], label), []).append(budget)
        self.pods: dict[str, list[Obj]] = {}  # by the budget's NAMESPACE/NAME
        for pod in pods:
            for budget in () if is_finished(pod) or is_deleting(pod) else self.of(pod):
                self.pods.setdefault(qualified_name(budget), []).append(pod)

    def of(self, pod: Obj) -> list[Obj]:
        keys = ((pod["metadata"]["namespace"], label) for label in (None, *labels_of(pod).items()))
        return [budget for key in keys for budget in self._by_label.get(key, ()) if covers(budget, pod)]


def holding(budgets: list[Obj], pod: Obj) -> list[Obj]:
    """Those of the pod's budgets for which its eviction is refused. With several, it always is."""
    if dig(pod, "status", "phase") == "Pending" or is_finished(pod) or is_deleting(pod):
        return []
    return budgets if budgets[1:] or (budgets and refuses(budgets[0], pod)) else []


def is_protected(budget: Obj) -> bool:
    """Whether it is not the administrator's to change: it is the platform's, an operator's, or guards etcd."""
    guards = re.search(r"(^|-)(etcd|guard|quorum)(-|$)", name_of(budget))
    return bool(is_platform(budget["metadata"]["namespace"]) or guards or dig(budget, "metadata", "ownerReferences"))


def operator_making_room(budget: Obj) -> str | None:
    owners = dig(budget, "metadata", "ownerReferences", default=[])
    return next((f"{one['kind']} {one.get('name')}" for one in owners if one.get("kind") in _MAKE_ROOM), None)


def replica_helps(budget: Obj) -> bool:
    """Whether one more Ready pod would allow a disruption. Mirrors the disruption controller, which rounds up."""
    spec, status = budget.get("spec") or {}, budget.get("status") or {}
    healthy, expected = status.get("currentHealthy", 0) + 1, status.get("expectedPods", 0) + 1

    def pods(given: int | str) -> int:
        return -(-int(given.rstrip("%")) * expected // 100) if isinstance(given, str) else given

    wanted = expected - pods(spec["maxUnavailable"]) if "maxUnavailable" in spec else pods(spec.get("minAvailable", 0))
    return bool(healthy == expected and healthy > wanted)


def explained(finding: Finding, budgets: Sequence[Obj], held: Sequence[Obj], covered: Sequence[Obj]) -> Finding:
    """The finding, whose summary gives the effect, with the cause before that, and with the advice and the links.

    `held` are the pods that the budgets keep on their nodes, and `covered` all pods of the first budget.
    """
    budget, name = budgets[0], qualified_name(budgets[0])
    finding = replace(finding, subject=name, about=Ref.of("PodDisruptionBudget", budget))
    if budgets[1:]:
        cause = f"PodDisruptionBudgets {' and '.join(map(qualified_name, budgets))} cover the same pods"
        evidence = (f"A pod under more than one is never evicted. Held: {naming(held)}", *finding.evidence)
        fix = "Ask their owner to make the selectors disjoint, or to remove the one that is left over."
        return replace(finding, summary=f"{cause}, so {finding.summary}", evidence=evidence, fix=fix)
    spec, status = budget.get("spec") or {}, budget.get("status") or {}
    rule = next(
        (f"{key} is {spec[key]}" for key in ("minAvailable", "maxUnavailable") if key in spec), "it sets no limit"
    )
    healthy, expected = status.get("currentHealthy", 0), status.get("expectedPods", 0)
    cause = f"PodDisruptionBudget {name} allows 0 disruptions of {naming(held)} ({rule}, {healthy} of {expected} Ready)"
    evidence = (f"Held: {some(map(qualified_name, held))}", *finding.evidence)
    finding = replace(finding, summary=f"{cause}, so {finding.summary}", evidence=evidence, fix=budget_advice(budget))
    if (allowed := condition(budget, "DisruptionAllowed")).get("reason") == "SyncFailed":
        fix = "Its controller cannot count the pods. Use a whole number in minAvailable, or correct the selector."
        return replace(finding, evidence=(*evidence, f"SyncFailed: {allowed.get('message')}"), fix=fix)
    if owner := operator_making_room(budget):
        fix = f"The operator of {owner} makes room when it can do so safely. Look at its status, and leave the budget."
        return replace(finding, fix=fix)
    if unready := [pod for pod in covered if not holds(pod, "Ready")]:
        return _with_unready(finding, budget, held, unready)
    if healthy < expected:  # some pods were never created
        return replace(finding, may_follow=(about(held),))
    if is_protected(budget):
        return finding
    is_stateless = about(held).kind in ("Deployment", "DeploymentConfig") and not any(map(claim_names, covered))
    if is_stateless and all(about([pod]) == about(held) for pod in covered) and replica_helps(budget):
        finding = replace(finding, fix="All its pods are Ready, so waiting will not help.")
        return finding.offering("Run one more replica", Remedy.of("allow-disruption", budget=name))
    risky = Remedy.of("allow-disruption", budget=name, how="relax").command
    return replace(finding, fix=f"{finding.fix}\nOnly if its owner accepts one pod fewer for a while: {risky}")


def _with_unready(finding: Finding, budget: Obj, held: Sequence[Obj], unready: Sequence[Obj]) -> Finding:
    where = some((f"{name_of(pod)} ({node_of(pod) or 'no node'})" for pod in unready), 4)
    finding = replace(finding, evidence=(*finding.evidence, f"Not Ready: {where}"))
    causes = (*(links.node_ready(node_of(pod)) for pod in unready), *dict.fromkeys(about([pod]) for pod in unready))
    if is_protected(budget) or any(holds(pod, "Ready") for pod in held):
        status = budget.get("status") or {}
        would_allow = status.get("expectedPods", 0) > status.get("desiredHealthy", 0)
        return replace(finding, caused_by=causes) if would_allow else replace(finding, may_follow=causes)
    patch = (
        f"oc patch pdb {quote(name_of(budget))} -n {quote(budget['metadata']['namespace'])} --type=merge "
        """-p '{"spec":{"unhealthyPodEvictionPolicy":"AlwaysAllow"}}'"""
    )
    fix = f"The held pods are not Ready. Repair them, or from OpenShift 4.14 let such pods be evicted: {patch}"
    return replace(finding, fix=fix, may_follow=causes)
