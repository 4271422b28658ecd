"""Which rules apply, in the order of their causes: hosts, machines, nodes, pods, operators."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass

from shiftwright.diagnosis.hosts import SshToNodes
from shiftwright.diagnosis.infra_nodes import applications_on_infra_nodes
from shiftwright.diagnosis.triage.certificates import secret_leads
from shiftwright.diagnosis.triage.containers import container_leads
from shiftwright.diagnosis.triage.daemonsets import daemonset_leads
from shiftwright.diagnosis.triage.failed_creates import refusal_leads, refusals_in
from shiftwright.diagnosis.triage.hosts import host_leads, inventory_leads, reachable_hosts
from shiftwright.diagnosis.triage.linking import Lead, Linked, linked
from shiftwright.diagnosis.triage.machines import machine_leads, other_requests
from shiftwright.diagnosis.triage.namespaces import pods_in
from shiftwright.diagnosis.triage.nodes import node_leads, stranded_pods
from shiftwright.diagnosis.triage.operators import operator_leads, pool_leads, version_leads
from shiftwright.diagnosis.triage.pending import pending_leads
from shiftwright.inventory.model import TheInventory
from shiftwright.model.address import Address
from shiftwright.model.finding import Problem, Severity
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.model.sources import TlsCertificates
from shiftwright.text import count

Rule = Callable[..., Iterable[Lead]]

_OF_THE_CLUSTER: tuple[Rule, ...] = (machine_leads, node_leads, other_requests)
_OF_A_NAMESPACE: tuple[Rule, ...] = (
    pending_leads,
    daemonset_leads,
    refusal_leads,
    container_leads,
    stranded_pods,
    secret_leads,
)
_OF_OPERATORS: tuple[Rule, ...] = (pool_leads, operator_leads, version_leads)


@dataclass(frozen=True)
class Triage:
    findings: tuple[Linked, ...]  # the top ones
    examined: tuple[str, ...] = ()  # as in "12 nodes"
    skipped: tuple[str, ...] = ()  # what nobody asked for or few may read, each with the reason


def triage(cluster: Snapshot, namespace: str | None = None) -> Triage:
    """With a namespace, the pods, DaemonSets and Secrets of others are left out."""
    inventory = cluster.attempt(cluster.read, TheInventory())
    has_inventory = inventory is not None and not isinstance(inventory, Unread)
    has_ssh = has_inventory or cluster.attempt(cluster.read, SshToNodes()) is True
    leads = _run(cluster, [host_leads] * has_ssh)
    leads += _run(cluster, _OF_THE_CLUSTER) + _run(cluster, _OF_A_NAMESPACE, namespace)
    leads += _run(cluster, [*_OF_OPERATORS, _subscriptions, *[inventory_leads] * has_inventory])
    if namespace:
        leads += _run(cluster, [_namespace_exists], namespace)
    skipped = [] if has_ssh else ["the hosts (name an inventory with -i, or allow --ssh-nodes)"]
    if has_inventory and any(lead.finding.id == "no-kubeconfig" for lead in leads):
        leads = [lead for lead in leads if lead.finding.id != "no-kubeconfig"]
        skipped.append("the API (there is no kubeconfig)")
    else:
        if isinstance(cluster.attempt(cluster.read, TlsCertificates(namespace)), Unread):
            skipped.append("certificates in Secrets (they could not be read)")
        if refusals_in(cluster, namespace).gaps:
            skipped.append("workloads whose pods are refused (not all events could be read)")
    return Triage(tuple(linked(leads)), tuple(_examined(cluster, namespace, has_ssh)), (*skipped, *cluster.left_out))


def _run(cluster: Snapshot, rules: Iterable[Rule], *arguments: Hashable) -> list[Lead]:
    return [lead for rule in rules for lead in cluster.once(_leads_of, rule, *arguments)]


def _leads_of(cluster: Snapshot, rule: Rule, *arguments: Hashable) -> list[Lead]:
    leads: list[Lead] = []
    try:
        leads.extend(rule(cluster, *arguments))
    except Problem as problem:
        leads.append(Lead(problem.finding))
    return leads


def _subscriptions(cluster: Snapshot) -> Iterator[Lead]:
    return (Lead(finding) for finding in applications_on_infra_nodes(cluster) if finding.severity is not Severity.INFO)


def _namespace_exists(cluster: Snapshot, namespace: str) -> Iterable[Lead]:
    """A misspelt namespace has no faults."""
    if not pods_in(cluster, namespace).objects:
        cluster.one(Address("namespaces", name=namespace))
    return ()


def _examined(cluster: Snapshot, namespace: str | None, has_ssh: bool) -> Iterator[str]:
    if not isinstance(nodes := cluster.attempt(cluster.all, "nodes"), Unread):
        yield count(len(nodes), "node")
    if (pods := pods_in(cluster, namespace)).objects or not pods.gaps:
        yield count(len(pods.objects), "pod") + (f" in {namespace}" if namespace else "")
    if has_ssh and not isinstance(hosts := cluster.attempt(reachable_hosts, cluster), Unread):
        yield count(len(hosts), "host")
