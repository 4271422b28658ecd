"""The hosts' findings, and what each means for the API and for the host's Node."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from shiftwright.diagnosis import links
from shiftwright.diagnosis.hosts import may_use_ssh, node_of_host, ssh_hosts
from shiftwright.diagnosis.triage import needs
from shiftwright.diagnosis.triage.rule import Layer, not_examined, rule
from shiftwright.diagnosis.units.fault import naming, repair_command
from shiftwright.diagnosis.units.parts import SERVES_API, UnitRole, unit_role
from shiftwright.diagnosis.units.survey import findings_in, survey
from shiftwright.model.finding import Finding, Ref, Severity
from shiftwright.model.needs import read
from shiftwright.model.objects import name_of
from shiftwright.model.snapshot import Snapshot

_UNDER_A_NODE = {UnitRole.NODE: links.kubelet} | dict.fromkeys(
    (UnitRole.RUNTIME, UnitRole.OPENVSWITCH, UnitRole.NODE_SETUP), links.node_dependency
)


@rule(
    Layer.HOSTS,
    needs.NODES,
    read("configmaps", names=["openshift-master-controllers", "kube-controller-manager"]),
)
def hosts(cluster: Snapshot) -> Iterator[Finding]:
    if not may_use_ssh(cluster):
        yield not_examined("the hosts (name an inventory with -i, or allow --ssh-nodes)")
        return
    seen = survey(cluster, hosts := ssh_hosts(cluster))
    roles = {host.name: host.roles for host in hosts}
    units = {naming(host, unit): (host, unit.name) for host, h in seen.host_units.items() for unit in h.units.values()}
    causes = {naming(fault.host, fault.unit): fault.causes for fault in seen.faults}
    for finding in findings_in(cluster, seen):
        host, unit = units.get(finding.subject, (finding.subject, ""))
        if finding.id == "controllers-active":
            continue
        if host not in roles:
            yield finding
        elif host in seen.silent:
            yield replace(finding, caused_by=_of_its_node(cluster, host, links.node_ready))
        elif unit:
            blames = [links.unit(*cause) for cause in causes.get(finding.subject, ())]
            blames += [ref for ref in (links.host_disk(host), links.host_certificate(host)) if ref.part in finding.id]
            yield replace(
                _with_repair(finding, host), breaks=_unit_marks(cluster, finding, host, unit), caused_by=tuple(blames)
            )
        else:
            yield replace(finding, breaks=_host_marks(cluster, finding, "master" in roles[host]))


def _with_repair(finding: Finding, host: str) -> Finding:
    if finding.severity is not Severity.ERROR or "shiftwright run " in (finding.fix or ""):
        return finding
    return replace(finding, fix=f"{finding.fix or ''}\nThen start it: {repair_command(host)}".lstrip())


def _unit_marks(cluster: Snapshot, finding: Finding, host: str, unit: str) -> tuple[Ref, ...]:
    if finding.severity is not Severity.ERROR and finding.id not in ("unit-dependency-down", "unit-not-ready"):
        return ()
    marks: list[Ref] = [links.unit(host, unit)]
    if (part := unit_role(unit)) in (*SERVES_API, UnitRole.ETCD) or unit == "haproxy.service":
        marks.append(links.API_SERVER)
    return (*marks, *(_of_its_node(cluster, host, _UNDER_A_NODE[part]) if part in _UNDER_A_NODE else ()))


def _host_marks(cluster: Snapshot, finding: Finding, is_master: bool) -> tuple[Ref, ...]:
    host, marks = finding.subject, list[Ref]()
    if finding.id.startswith("disk-"):
        marks += [links.host_disk(host), *_of_its_node(cluster, host, links.node_disk)]
    if finding.severity is Severity.ERROR:
        marks += _of_its_node(cluster, host, links.node_dependency)
        if finding.id == "certificate-expired":
            marks += [links.host_certificate(host), *([links.API_SERVER] if is_master else [])]
    return tuple(marks)


def _of_its_node(cluster: Snapshot, host: str, ref: Callable[[str], Ref]) -> tuple[Ref, ...]:
    node = cluster.attempt(node_of_host, cluster, host)
    return (ref(name_of(node)),) if isinstance(node, dict) else ()
