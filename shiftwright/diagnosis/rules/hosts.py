"""The hosts' findings, and what each means for the API and for the host's Node."""

from collections.abc import Iterator
from dataclasses import replace

from shiftwright.diagnosis import links
from shiftwright.diagnosis.hosts import may_use_ssh, node_of_host, ssh_hosts
from shiftwright.diagnosis.triage import needs
from shiftwright.diagnosis.triage.rule import Layer, not_examined, rule
from shiftwright.diagnosis.units.fault import Fault
from shiftwright.diagnosis.units.survey import CONTROLLERS_ACTIVE, Survey, findings_in, survey
from shiftwright.model.finding import Finding, Severity
from shiftwright.model.needs import read
from shiftwright.model.objects import name_of
from shiftwright.model.snapshot import Snapshot

_ON_THE_NODE = {
    links.host_kubelet: links.kubelet,
    links.host_dependency: links.node_dependency,
    links.host_disk: links.node_disk,
}


@rule(
    Layer.HOSTS,
    needs.NODES,
    read("configmaps", names=["openshift-master-controllers", "kube-controller-manager"]),
)
def hosts(cluster: Snapshot) -> Iterator[Finding]:
    if not may_use_ssh(cluster):
        yield not_examined("the hosts (name an inventory with -i, or allow --ssh-nodes)")
        return
    seen = survey(cluster, ssh_hosts(cluster))
    seen = replace(seen, faults=tuple(map(_with_repair, seen.faults)))
    for finding in findings_in(cluster, seen):
        if finding.id != CONTROLLERS_ACTIVE:
            yield _linked_to_node(cluster, finding, seen)


def _with_repair(fault: Fault) -> Fault:
    """Offer repair-units also for a unit that has to be fixed by hand first."""
    return (
        fault
        if fault.finding.remedy or fault.finding.severity is not Severity.ERROR
        else fault.offering("Then start it")
    )


def _linked_to_node(cluster: Snapshot, finding: Finding, seen: Survey) -> Finding:
    """Repeat a finding's links to its host under the name of the host's Node, which only the API knows."""
    host = next((ref.name for ref in (*finding.breaks, finding.about) if ref and ref.kind == "Host"), None)
    if host is None or not isinstance(node := cluster.attempt(node_of_host, cluster, host), dict):
        return finding
    name = name_of(node)
    if host in seen.silent:
        return replace(finding, may_follow=(links.node_ready(name),))
    on_node = [link(name) for on_host, link in _ON_THE_NODE.items() if on_host(host) in finding.breaks]
    if finding.severity is Severity.ERROR:
        on_node.append(links.node_host(name))
    return replace(finding, breaks=(*finding.breaks, *on_node))
