"""The hosts' findings, and what each means for the API and for the host's Node."""

from collections.abc import Iterator
from dataclasses import replace

from shiftwright.diagnosis.hosts import Host, fleet, inventory_fits_cluster, node_of_host
from shiftwright.diagnosis.triage.linking import Broken, Lead, Mark
from shiftwright.diagnosis.units.fault import naming, repair_command
from shiftwright.diagnosis.units.parts import SERVES_API, UnitRole, unit_role
from shiftwright.diagnosis.units.survey import findings_in, survey
from shiftwright.inventory.model import TheInventory
from shiftwright.model.finding import Finding, Severity
from shiftwright.model.objects import name_of
from shiftwright.model.snapshot import Snapshot, findings_of

_UNDER_A_NODE = {UnitRole.NODE: Broken.KUBELET} | dict.fromkeys(
    (UnitRole.RUNTIME, UnitRole.OPENVSWITCH, UnitRole.NODE_SETUP), Broken.FOOTING
)


def reachable_hosts(cluster: Snapshot) -> list[Host]:
    """Those that may be asked over SSH."""
    return [host for host in fleet(cluster) if host.ssh]


def host_leads(cluster: Snapshot) -> Iterator[Lead]:
    seen = survey(cluster, hosts := reachable_hosts(cluster))
    roles = {host.name: host.roles for host in hosts}
    units = {naming(host, unit): (host, unit.name) for host, h in seen.host_units.items() for unit in h.units.values()}
    causes = {naming(fault.host, fault.unit): fault.causes for fault in seen.faults}
    for finding in findings_in(cluster, seen):
        host, unit = units.get(finding.subject, (finding.subject, ""))
        if finding.id == "controllers-active":
            continue
        if host not in roles:
            yield Lead(finding)
        elif host in seen.silent:
            yield Lead(finding, blames=_of_its_node(cluster, host, Broken.NODE))
        elif unit:
            blames = [(Broken.UNIT, "/".join(cause)) for cause in causes.get(finding.subject, ())]
            blames += [(kind, host) for kind in (Broken.DISK, Broken.CERTIFICATE) if kind.name.lower() in finding.id]
            yield Lead(_with_repair(finding, host), _unit_marks(cluster, finding, host, unit), tuple(blames))
        else:
            yield Lead(finding, _host_marks(cluster, finding, "master" in roles[host]))


def inventory_leads(cluster: Snapshot) -> Iterator[Lead]:
    if inventory := cluster.read(TheInventory()):
        yield from (Lead(finding) for finding in inventory.findings if finding.severity is not Severity.INFO)
        for finding in findings_of(inventory_fits_cluster, cluster):
            yield Lead(replace(finding, severity=Severity.WARNING) if finding.severity is Severity.ERROR else finding)


def _with_repair(finding: Finding, host: str) -> Finding:
    if finding.severity is not Severity.ERROR or "shiftwright run " in (finding.fix or ""):
        return finding
    return replace(finding, fix=f"{finding.fix or ''}\nThen start it: {repair_command(host)}".lstrip())


def _unit_marks(cluster: Snapshot, finding: Finding, host: str, unit: str) -> tuple[Mark, ...]:
    if finding.severity is not Severity.ERROR and finding.id not in ("unit-dependency-down", "unit-not-ready"):
        return ()
    marks: list[Mark] = [(Broken.UNIT, f"{host}/{unit}")]
    if (part := unit_role(unit)) in (*SERVES_API, UnitRole.ETCD) or unit == "haproxy.service":
        marks.append((Broken.API, ""))
    return (*marks, *(_of_its_node(cluster, host, _UNDER_A_NODE[part]) if part in _UNDER_A_NODE else ()))


def _host_marks(cluster: Snapshot, finding: Finding, is_master: bool) -> tuple[Mark, ...]:
    host, marks = finding.subject, list[Mark]()
    if finding.id.startswith("disk-"):
        marks += [(Broken.DISK, host), *_of_its_node(cluster, host, Broken.NODE_DISK)]
    if finding.severity is Severity.ERROR:
        marks += _of_its_node(cluster, host, Broken.FOOTING)
        if finding.id == "certificate-expired":
            marks += [(Broken.CERTIFICATE, host), *([(Broken.API, "")] if is_master else [])]
    return tuple(marks)


def _of_its_node(cluster: Snapshot, host: str, kind: Broken) -> tuple[Mark, ...]:
    node = cluster.attempt(node_of_host, cluster, host)
    return ((kind, name_of(node)),) if isinstance(node, dict) else ()
