"""Whether etcd keeps its quorum without one member. A member counts only if etcd itself says that it is healthy."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from shiftwright.diagnosis.drain.obstacles import covers
from shiftwright.diagnosis.scheduling import node_of
from shiftwright.diagnosis.topology import Topology, is_arbiter, is_master, topology
from shiftwright.diagnosis.units.fault import repair_of, state_of, unit_on_host
from shiftwright.diagnosis.units.health import health_of
from shiftwright.diagnosis.units.roles import UnitRole
from shiftwright.diagnosis.units.survey import Survey
from shiftwright.model import resources
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Severity, declare
from shiftwright.model.objects import condition, dig, holds, name_of
from shiftwright.model.resources import DISRUPTION_BUDGETS
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.text import count

QUORUM = declare(
    "etcd-quorum",
    "Whether etcd keeps its quorum while one member is down. A member that cannot be asked counts as down.",
)

OPERATOR = Address("etcds.operator.openshift.io", name="cluster")
_CLUSTER_OPERATOR = Address(resources.CLUSTER_OPERATORS, name="etcd")
_GUARD_BUDGETS, _GUARD_PODS = Address(DISRUPTION_BUDGETS, "openshift-etcd"), Address("pods", "openshift-etcd")
# memberHealth.Status() in cluster-etcd-operator, pkg/etcdcli/health.go
_AVAILABLE = re.compile(r"(?:(\d+) of )?(\d+) members are available((?:, \S+ (?:is unhealthy|has not started))*)")
_NOT_AVAILABLE = re.compile(r", (\S+) (is unhealthy|has not started)")


@dataclass(frozen=True)
class OtherMembers:
    """etcd's members besides the one that would go down."""

    members: int  # that one included
    healthy: int
    reasons: tuple[str, ...]  # why the rest do not count
    fix: str | None = None
    is_known: bool = True
    has_fencing: bool = False  # with two nodes and fencing, Pacemaker lets the survivor go on alone
    to_repair: tuple[str, ...] = ()  # the hosts of unhealthy members, where repair-units applies


def quorum_of(members: int) -> int:
    return members // 2 + 1


def reported_members(operator: Obj) -> Iterator[tuple[int, int, dict[str, str]]]:
    """Each count in the etcd operator's conditions: the available members, all members, and why each other is not."""
    for available, total, named in _AVAILABLE.findall(_reports_of(operator)):
        down = {name: f"The etcd operator says that {name} {how}" for name, how in _NOT_AVAILABLE.findall(named)}
        yield int(available or total), int(total), down


def quorum_finding(others: OtherMembers, subject: str, action: str) -> Finding:
    """Whether the quorum survives. `action` begins the summary, as in `Restarting etcd on master1`."""
    needed, members = quorum_of(others.members), count(others.members, "member")
    if not others.is_known:
        summary = f"{action} may break etcd's quorum: the health of its members cannot be read"
    elif others.healthy >= needed:
        summary = f"{action} keeps etcd's quorum: {others.healthy} of {members} are healthy without it"
        return Finding(QUORUM, Severity.INFO, subject, summary, others.reasons)
    elif others.has_fencing and others.healthy:
        summary = f"{action} leaves one etcd member. The API is down until Pacemaker restarts it as a single member"
        return Finding(QUORUM, Severity.WARNING, subject, summary)
    else:
        summary = f"{action} breaks etcd's quorum: it needs {needed} of {members}, and {others.healthy} would be left"
    finding = Finding(QUORUM, Severity.ERROR, subject, summary, others.reasons, others.fix, waivable=True)
    return finding if others.fix else with_repair_first(finding, others.to_repair)


def with_repair_first(finding: Finding, hosts: Sequence[str]) -> Finding:
    """Add the advice for an outage of the API: to repair the other hosts first, if there are any."""
    if hosts:
        return finding.offering("First", repair_of(*hosts))
    return replace(finding, fix="Choose a time when the API may be down for a moment.")


def hosts_member(node: Obj) -> bool:
    """Whether OpenShift 4 runs a member on this node."""
    return is_master(node) or is_arbiter(node)


def others_by_operator(cluster: Snapshot, node: str) -> OtherMembers:
    """Count OpenShift 4's members: the lowest of what the operator, the guard pods and the Nodes say. Each can lag."""
    cluster.want("nodes", OPERATOR, _CLUSTER_OPERATOR, _GUARD_BUDGETS, _GUARD_PODS)
    nodes = [one for one in cluster.all("nodes") if hosts_member(one) and name_of(one) != node]
    reasons = {name_of(one): f"Node {name_of(one)} is not Ready" for one in nodes if not holds(one, "Ready")}
    members, counts, unread = len(nodes) + 1, [], []
    for address in (OPERATOR, _CLUSTER_OPERATOR):
        if isinstance(operator := cluster.attempt(cluster.get, address), Unread):
            unread.append(operator.finding.summary)
            continue
        for available, total, down in reported_members(operator or {}):
            members, reasons = max(members, total), reasons | down
            counts.append(available - (node not in down))
    reasons.pop(node, None)
    evidence = []
    if isinstance(guards := cluster.attempt(_ready_guards, cluster, node), Unread):
        unread.append(guards.finding.summary)
    elif guards is not None:
        counts.append(guards)
        if guards < members - 1:
            evidence.append(f"etcd's PodDisruptionBudget counts {count(guards, 'Ready guard pod')} on the other nodes")
    healthy = min([sum(name_of(one) not in reasons for one in nodes), *counts])
    fix = "Bring the other members back first. To see them: oc get pods -n openshift-etcd -o wide"
    if not counts:
        evidence += unread or ["Neither the etcd operator nor a PodDisruptionBudget in openshift-etcd reports on them"]
        fix = "Ask etcd itself before you waive this: etcdctl endpoint health --cluster"
    has_fencing = members == 2 and cluster.attempt(topology, cluster) is Topology.TWO_NODE
    return OtherMembers(members, healthy, (*reasons.values(), *evidence), fix, bool(counts), has_fencing)


def others_by_endpoints(cluster: Snapshot, seen: Survey, host: str) -> OtherMembers:
    """Count OpenShift 3's members whose health endpoints answer that they are healthy."""
    peers = [peer for peer in member_hosts(seen) if peer != host]
    reasons: Mapping[str, str] = {peer: why for peer in peers if (why := _why_not_healthy(cluster, seen, peer))}
    return OtherMembers(len(peers) + 1, len(peers) - len(reasons), tuple(reasons.values()), to_repair=tuple(reasons))


def member_hosts(seen: Survey) -> list[str]:
    """The hosts of etcd's members. With no [etcd] group, a master that does not answer may be one too."""
    if any("etcd" in host.roles for host in seen.hosts):
        return seen.etcd_hosts
    return [
        *seen.etcd_hosts,
        *(host.name for host in seen.hosts if "master" in host.roles and host.name in seen.silent),
    ]


def _reports_of(operator: Obj) -> str:
    """The messages of its conditions, unless its controller cannot reach etcd, and so has left old ones standing."""
    if holds(operator, "EtcdMembersControllerDegraded"):
        return ""
    kinds = ("EtcdMembersAvailable", "EtcdMembersDegraded", "Available", "Degraded")
    said = "\n".join(condition(operator, kind).get("message", "") for kind in kinds)
    return "" if "EtcdMembersControllerDegraded" in said else said


def _ready_guards(cluster: Snapshot, node: str) -> int | None:
    """How many Ready guard pods etcd's PodDisruptionBudget counts on other nodes. None where there is none."""
    for budget in cluster.all(_GUARD_BUDGETS):
        own = (pod for pod in cluster.all(_GUARD_PODS) if node_of(pod) == node and covers(budget, pod))
        is_counted = any(holds(pod, "Ready") and not dig(pod, "metadata", "deletionTimestamp") for pod in own)
        return max(0, int(dig(budget, "status", "currentHealthy", default=0)) - is_counted)
    return None


def _why_not_healthy(cluster: Snapshot, seen: Survey, host: str) -> str | None:
    if host in seen.silent:
        return seen.silent[host].summary
    for unit in seen.host_units[host].with_role(UnitRole.ETCD):
        if not unit.is_up:
            return f"{unit_on_host(host, unit)} {state_of(unit)}"
        faults = [fault.finding for fault in seen.faults if (fault.host, fault.unit.name) == (host, unit.name)]
        health = faults[0] if faults else health_of(cluster, host, unit)
        return None if health.severity is Severity.INFO else health.summary
    return f"{host} does not run etcd"
