"""What is checked before nodes are taken out. Budgets and each pod's new place are among the guards of the drain."""

from collections.abc import Iterator
from dataclasses import replace

from shiftwright.diagnosis.drain.capacity import NOWHERE_TO_RUN, pods_fit_without_nodes
from shiftwright.diagnosis.losses import DELETES_DATA
from shiftwright.diagnosis.machines.controllers import NO_FREE_HOST, autoscalers_of, controller_health
from shiftwright.diagnosis.machines.deleting import SKIPS_DRAIN
from shiftwright.diagnosis.machines.sets import NAMESPACE, replicas_of
from shiftwright.diagnosis.node_states import is_updating
from shiftwright.diagnosis.placement.router import traffic_leaves
from shiftwright.diagnosis.scheduling.node_labels import missed_terms
from shiftwright.diagnosis.scheduling.volumes import claim_names
from shiftwright.engine.changes.removal import READY_NODES, ready_nodes
from shiftwright.engine.workflow import guards_data
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.objects import annotations_of, dig, holds, labels_of, name_of
from shiftwright.model.selectors import selects
from shiftwright.text import count, some
from shiftwright.workflows.add_node import scaling
from shiftwright.workflows.add_node.inputs import AddNode
from shiftwright.workflows.shared.nodes.removal import Removal

LIFECYCLE_HOOK = declare(
    "lifecycle-hook",
    "A Machine to remove has a lifecycle hook, or is exempt from drains. Where the run's own drain would come "
    "before a hook's owner has acted, it blocks, waivably.",
)
NODE_CONTENDED = declare(
    "node-contended", "A MachineHealthCheck or the machine-config operator may act on the node during the run."
)

_HEALTH_CHECKS = Address("machinehealthchecks.machine.openshift.io", NAMESPACE)


def enough_stay(removal: Removal) -> Iterator[Finding]:
    """Enough nodes stay Ready"""
    if not removal.nodes:
        return
    where, now = removal.among or "The cluster", len(ready_nodes(removal.cluster, removal.among))
    summary = f"{where} has {count(now, 'Ready node')}, and this run leaves it at least {removal.keeps} at all times"
    yield Finding(READY_NODES, Severity.INFO, removal.among or "cluster", summary)
    if removal.nodes[1:]:  # each drain is planned as if it were the only one
        found = pods_fit_without_nodes(removal.with_successors, removal.names)
        yield from (one for one in found if one.id == NOWHERE_TO_RUN)


def machines_follow(removal: Removal) -> Iterator[Finding]:
    """No fault of the Machine API is in the way"""
    if removal.machineset and removal.replaces and removal.machines:
        for found in scaling.problems(AddNode(machineset=name_of(removal.machineset)), removal.cluster):
            yield replace(found, severity=Severity.ERROR, waivable=True) if found.id == NO_FREE_HOST else found
    elif removal.machines:
        yield from controller_health(removal.cluster)


@guards_data
def no_volume_is_lost(removal: Removal) -> Iterator[Finding]:
    """No PersistentVolume has its data on the node"""
    cluster = removal.cluster
    mounted = {(pod["metadata"]["namespace"], claim) for pod in removal.pods for claim in claim_names(pod)}
    staying = [node for node in cluster.all("nodes") if name_of(node) not in removal.names]
    for volume in cluster.all("persistentvolumes") if removal.nodes else ():
        claim = dig(volume, "spec", "claimRef", "namespace"), dig(volume, "spec", "claimRef", "name")
        if required := dig(volume, "spec", "nodeAffinity", "required"):
            is_lost = _is_on_a_node(required) and _reach(required, removal.nodes) and not _reach(required, staying)
        else:
            is_lost = "hostPath" in volume["spec"] and claim in mounted
        if is_lost and claim[1]:
            summary = f"The data of PVC {'/'.join(claim)} is on the node, in PersistentVolume {name_of(volume)}"
            fix = "Copy it off first. Its pod cannot start elsewhere with that data."
            about = Ref("PersistentVolume", name_of(volume))
            yield Finding(DELETES_DATA, Severity.ERROR, name_of(volume), summary, (), fix, True, about=about)


def routes_stay_up(removal: Removal) -> Iterator[Finding]:
    """No outside load balancer depends on the node"""
    return traffic_leaves(removal.cluster, removal.pods)


def hooks_are_heeded(removal: Removal) -> Iterator[Finding]:
    """No lifecycle hook is passed over"""
    for machine in removal.machines:
        name, about, hooks = name_of(machine), Ref.of("Machine", machine), dig(machine, "spec", "lifecycleHooks")
        if before := _named(dig(hooks, "preDrain")):
            summary = f"{name} has the preDrain hook {before}, and this run drains the node before its owner acts"
            fix = "Ask the owner whether the node may be drained. The deletion then still waits for the hook."
            yield Finding(LIFECYCLE_HOOK, Severity.ERROR, name, summary, fix=fix, waivable=True, about=about)
        if after := _named(dig(hooks, "preTerminate")):
            summary = f"The deletion of {name} waits until the preTerminate hook {after} is removed by its owner"
            yield Finding(LIFECYCLE_HOOK, Severity.WARNING, name, summary, about=about)
        if SKIPS_DRAIN in annotations_of(machine):
            summary = f"{name} has the annotation {SKIPS_DRAIN}, but this run drains its node all the same"
            yield Finding(LIFECYCLE_HOOK, Severity.WARNING, name, summary, about=about)


def nothing_interferes(removal: Removal) -> Iterator[Finding]:
    """No autoscaler or other controller works against the run"""
    cluster, machineset = removal.cluster, removal.machineset
    if updating := [name_of(node) for node in removal.nodes if is_updating(node)]:
        summary = f"The machine-config operator is updating {some(updating)}, and may reboot or uncordon it"
        yield Finding(NODE_CONTENDED, Severity.WARNING, updating[0], summary, about=Ref("Node", updating[0]))
    if machineset is None or removal.empties or not removal.machines:
        return
    for autoscaler in autoscalers_of(cluster, name_of(machineset)):
        least, most = (dig(autoscaler, "spec", key, default=0) for key in ("minReplicas", "maxReplicas"))
        effect = "remove the idle new node, which stops the run" if removal.replaces else "add a node again"
        summary = f"The MachineAutoscaler {name_of(autoscaler)} ({least} to {most} replicas) may {effect}"
        fix = "If the set is to stay smaller, lower its limits."
        if removal.replaces:
            fix = f"To rule that out, raise its minReplicas to {replicas_of(machineset) + 1} for the run."
        yield Finding(scaling.AUTOSCALED, Severity.WARNING, name_of(machineset), summary, fix=fix)
    down = [one for one in removal.machines if not any(holds(node, "Ready") for node in removal.nodes_of([one]))]
    for check in cluster.all(_HEALTH_CHECKS) if down else ():
        covered = [name_of(one) for one in down if selects(dig(check, "spec", "selector", default={}), labels_of(one))]
        if covered and "cluster.x-k8s.io/paused" not in annotations_of(check):
            summary = f"The MachineHealthCheck {name_of(check)} may replace {some(covered)} by itself"
            evidence = ("If it does so during the run, the run stops before it removes another Machine.",)
            yield Finding(NODE_CONTENDED, Severity.WARNING, covered[0], summary, evidence)


def _is_on_a_node(required: Obj) -> bool:
    """Whether a volume's affinity names something smaller than a zone. A cloud's disk outlives the nodes there."""
    terms = required.get("nodeSelectorTerms") or []
    keys = (one["key"] for term in terms for part in term.values() for one in part or [])
    return any("zone" not in key and "region" not in key for key in keys)


def _reach(required: Obj, nodes: list[Obj]) -> bool:
    return any(not missed_terms(required, node) for node in nodes)


def _named(hooks: list[Obj] | None) -> str:
    return some(f"{hook.get('name')} (of {hook.get('owner')})" for hook in hooks or [])
