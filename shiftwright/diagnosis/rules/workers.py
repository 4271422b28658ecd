"""A cluster in which no node takes ordinary pods."""

from collections.abc import Iterator
from dataclasses import replace

from shiftwright.diagnosis import links
from shiftwright.diagnosis.namespaces import pods_in, readable
from shiftwright.diagnosis.node_states import is_cordoned, registered, update_state
from shiftwright.diagnosis.operator_failures import INSTALLATION, failures
from shiftwright.diagnosis.operator_messages import shortened, statements
from shiftwright.diagnosis.quorum import hosts_member
from shiftwright.diagnosis.triage import needs
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Impact, Remedy, Severity, declare
from shiftwright.model.objects import condition, dig, holds, labels_of, name_of
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import some

NO_WORKERS = declare("no-workers", "Every node is a control-plane node that takes no ordinary pods.")
WORKERS_CORDONED = declare("workers-cordoned", "Every Ready node that takes ordinary pods is cordoned.")


@rule(Layer.NODES, needs.NODES, needs.PODS, needs.OPERATORS, namespaced=True)
def workers(cluster: Snapshot, namespace: str | None) -> Iterator[Finding]:
    nodes = readable(cluster, "nodes")
    if not any(hosts_member(node) or "node-role.kubernetes.io/worker" in labels_of(node) for node in nodes):
        return
    general = [node for node in nodes if not _is_dedicated(node)]
    ready = [node for node in general if holds(node, "Ready")]
    if not general and all(map(hosts_member, nodes)):
        finding = _none_joined(cluster, nodes)
    elif ready and all(map(is_cordoned, ready)):
        finding = _all_cordoned(ready)
    else:
        return
    pods = pods_in(cluster, namespace).objects
    is_felt = finding.evidence or any(condition(pod, "PodScheduled").get("status") == "False" for pod in pods)
    yield replace(finding, severity=Severity.ERROR if is_felt else Severity.WARNING, breaks=(links.NO_WORKERS,))


def _is_dedicated(node: Obj) -> bool:
    """Whether a taint keeps ordinary pods off it. Those that mirror a cordon or a condition do not count."""
    taints = (taint for taint in dig(node, "spec", "taints", default=[]) if taint.get("effect") != "PreferNoSchedule")
    return any(not str(taint.get("key")).startswith("node.kubernetes.io/") for taint in taints)


def _none_joined(cluster: Snapshot, masters: list[Obj]) -> Finding:
    said = (
        f"ClusterOperator {failure.name} says: {shortened(one)}"
        for failure in failures(cluster)
        for one in statements(failure.operator, failure.kinds)
        if "minimum worker replica count" in one
    )
    is_new = all((made := registered(node)) and cluster.now - made < INSTALLATION for node in masters)
    return Finding(
        NO_WORKERS,
        Severity.ERROR,
        "worker",
        "The cluster has no worker node, and its masters are tainted against ordinary pods",
        tuple(said),
        "The cluster has no worker node. See why none has joined: shiftwright diagnose machines",
        impact=Impact.ROUTES,
        caused_by=(links.NEW_WORKERS, *([links.UPGRADE] if is_new else [])),
    )


def _all_cordoned(nodes: list[Obj]) -> Finding:
    names = [name_of(node) for node in nodes]
    by_hand = [name_of(node) for node in nodes if update_state(node) in ("", "Done")]
    finding = Finding(
        WORKERS_CORDONED,
        Severity.ERROR,
        "worker",
        f"Every Ready worker is cordoned ({some(names)}), so no new pod can be scheduled",
    )
    if by_hand:
        return finding.offering("Uncordon each on which nobody is working", Remedy.of("uncordon-node", node=by_hand[0]))
    fix = "The machine-config operator cordoned them for an update, and uncordons each when it is done."
    return replace(finding, fix=fix, caused_by=(*map(links.node_config, names), *map(links.planned_reboot, names)))
