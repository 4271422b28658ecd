"""A Machine that is being deleted, and what holds up the drain of its node.

The drain controller of machine-api-operator never saves `Drained=False`. A failed attempt leaves only the Normal
event `DrainRequeued`, which does not name the PodDisruptionBudget. So the budgets themselves are read.
"""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from shiftwright.diagnosis.drain.obstacles import budgets_in_the_way, evictable_pods
from shiftwright.diagnosis.ids import DISRUPTION_BUDGET
from shiftwright.diagnosis.machines.advice import on_machine
from shiftwright.diagnosis.machines.index import MachineIndex, began
from shiftwright.diagnosis.machines.sets import is_control_plane, node_name
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.objects import (
    annotations_of,
    condition,
    dig,
    holds,
    is_deleting,
    moment,
    name_of,
    qualified_name,
)
from shiftwright.model.resources import DISRUPTION_BUDGETS
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.text import quote, some

MACHINE_DELETING = declare(
    "machine-deleting",
    "A Machine is being deleted. A PodDisruptionBudget, a pod that does not stop or a lifecycle hook may block that.",
)

_USUAL_TIME = timedelta(minutes=15)
SKIPS_DRAIN = "machine.openshift.io/exclude-node-draining"


def deletion(index: MachineIndex, machine: Obj) -> Finding:
    """What the deletion waits for. `info` means that it is on its way."""
    name = name_of(machine)
    held = [
        e for kind in ("Drainable", "Drained", "Terminable") if (e := condition(machine, kind)).get("status") == "False"
    ]
    since = moment(dig(machine, "metadata", "deletionTimestamp")) or began(machine)
    severity = Severity.ERROR if index.is_past(since, _USUAL_TIME) else Severity.WARNING
    hooks = [
        f"The {stage} hook {hook.get('name')} belongs to {hook.get('owner')}."
        for stage, listed in dig(machine, "spec", "lifecycleHooks", default={}).items()
        for hook in listed or []
    ]
    said = [f"{entry.get('reason')}: {entry.get('message', '')}".removesuffix(": ") for entry in held]
    said += [*hooks, *index.event_messages(machine, "FailedDelete")]
    fix = _about_hooks(machine) if hooks else on_machine("describe", machine)
    notes: list[str] = []
    if _is_draining(machine):
        node, attempts = node_name(machine), index.event_messages(machine, "DrainRequeued")[:1]
        cause = index.cluster.attempt(_drain, index.cluster, machine, severity)
        if isinstance(cause, Finding) and not (said and cause.severity is Severity.INFO):
            return replace(cause, evidence=(*cause.evidence, *attempts, *said))
        if isinstance(cause, Unread):
            notes = [f"It is not known whether a PodDisruptionBudget blocks the drain: {cause.finding.summary}"]
        # Any pod that takes over 20 seconds to stop has the drain requeued.
        if isinstance(cause, Unread) or severity is Severity.ERROR:
            said += attempts
        if not hooks:
            pods = f"oc get pods -A --field-selector spec.nodeName={quote(node)}"
            fix = f"See which pods are left, and their PodDisruptionBudgets: {pods}; oc get poddisruptionbudgets -A"
    if not said and severity is not Severity.ERROR:
        return Finding(MACHINE_DELETING, Severity.INFO, name, f"{name} is being drained and deleted", tuple(notes))
    summary = f"The deletion of {name} is blocked. {said[0] if said else 'The cause is unknown'}"
    return Finding(MACHINE_DELETING, severity, name, summary, (*said[1:], *notes, *index.unread_events()), fix)


def budgets_ahead(cluster: Snapshot, machines: list[Obj]) -> Iterator[Finding]:
    """A warning for each PodDisruptionBudget that would hold the drain of these Machines."""
    for machine in filter(_is_drained_first, machines):
        node = node_name(machine)
        found = cluster.attempt(_budgets, cluster, node)
        if isinstance(found, Unread):
            summary = f"It is not known whether a PodDisruptionBudget would block the drain: {found.finding.summary}"
            yield Finding(DISRUPTION_BUDGET, Severity.WARNING, DISRUPTION_BUDGETS, summary)
            continue
        for finding in found:
            effect = f"Until it allows an eviction, {name_of(machine)} stays in Deleting. That cannot be cancelled."
            yield replace(finding, severity=Severity.WARNING, evidence=(*finding.evidence, effect), waivable=False)


def _is_drained_first(machine: Obj) -> bool:
    return bool(node_name(machine)) and SKIPS_DRAIN not in annotations_of(machine)


def _is_draining(machine: Obj) -> bool:
    waits_for_hook = dig(machine, "spec", "lifecycleHooks", "preDrain")
    return _is_drained_first(machine) and not waits_for_hook and not holds(machine, "Drained")


def _drain(cluster: Snapshot, machine: Obj, severity: Severity) -> Finding | None:
    name, node = name_of(machine), node_name(machine)
    if found := _budgets(cluster, node):
        temporary = {
            Ref.of("PodDisruptionBudget", budget)
            for budget in cluster.all(DISRUPTION_BUDGETS)
            if not _never_allows(budget)
        }
        first, *others = sorted(found, key=lambda finding: finding.about in temporary)
        evidence = (*first.evidence, *(other.summary for other in others))
        severity = severity if first.about in temporary else Severity.ERROR
        summary = f"The deletion of {name} is blocked. {first.summary}"
        return Finding(MACHINE_DELETING, severity, name, summary, evidence, first.fix)
    pods = evictable_pods(cluster, node)
    # A pod's deletionTimestamp is the end of its grace period, which for a router lasts an hour.
    ends = [moment(dig(pod, "metadata", "deletionTimestamp")) for pod in pods]
    if ends and all(end and end > cluster.now for end in ends):
        summary = f"{name} is being drained, and waits for the grace period of {some(map(qualified_name, pods))}"
        return Finding(MACHINE_DELETING, Severity.INFO, name, summary)
    return None


def _budgets(cluster: Snapshot, node: str) -> list[Finding]:
    cluster.want(DISRUPTION_BUDGETS)
    pods = [pod for pod in evictable_pods(cluster, node) if not is_deleting(pod)]
    return list(budgets_in_the_way(cluster, node, pods)) if pods else []


def _never_allows(budget: Obj) -> bool:
    """Whether it asks for every pod that there is to be. While a pod is replaced, fewer are healthy than expected."""
    healthy, wanted, expected = (
        dig(budget, "status", key, default=0) for key in ("currentHealthy", "desiredHealthy", "expectedPods")
    )
    return bool(0 < expected <= min(healthy, wanted))


def _about_hooks(machine: Obj) -> str:
    if is_control_plane(machine):
        return (
            "Do not remove the hook: the etcd operator does that once a new control-plane Machine has taken over "
            "the member. See how far it is: oc describe clusteroperator etcd"
        )
    return "Only its owner should remove a lifecycle hook: see what that is waiting for."
