"""Which of etcd's members are down, and whether the rest are a quorum."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from shiftwright.diagnosis import links
from shiftwright.diagnosis.etcd.status import EtcdStatus
from shiftwright.diagnosis.namespaces import not_ready_nodes, readable
from shiftwright.diagnosis.node_states import is_updating
from shiftwright.diagnosis.operator_failures import is_installing
from shiftwright.diagnosis.pods.workloads import about
from shiftwright.diagnosis.quorum import hosts_member, quorum_of, reported_members
from shiftwright.diagnosis.scheduling import node_of
from shiftwright.diagnosis.static_pods import is_down
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Impact, Ref, Severity, declare
from shiftwright.model.objects import holds, name_of, since
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import count, some

MEMBER_DOWN = declare("etcd-member-down", "An etcd member is down, and the others are still a quorum.")
QUORUM_LOST = declare("etcd-quorum-lost", "Too few etcd members are healthy for a quorum.")

_RESTART, _ROLLOUT = timedelta(minutes=5), timedelta(minutes=30)


def member_findings(cluster: Snapshot, reporters: list[Obj], pods: list[Obj], status: EtcdStatus) -> Iterator[Finding]:
    """`reporters` are etcd's ClusterOperator and its Etcd object, as far as they were read."""
    reports = [report for one in reporters for report in reported_members(one)]
    lost = not_ready_nodes(cluster)  # the status of their pods is not current, and etcd runs on without a kubelet
    failing = {node_of(p): p for p in pods if node_of(p) not in lost and is_down(cluster, p, "etcd", _RESTART)}
    down = {name: why for *_, named in reports for name, why in named.items()}
    down = {name: f"The etcd container on {name} is not ready" for name in failing} | down
    down |= {name: why for name, why in status.unhealthy.items() if status.is_named(name) or not down}
    if not down:
        return
    # An archive may hold only the pods that fail, so those alone do not say how many members there are.
    masters = sum(map(hosts_member, nodes := readable(cluster, "nodes")))
    total = max([status.members, *(members for _, members, _ in reports)]) or (masters and max(masters, len(pods)))
    healthy, names = total - len(down), some(down)
    # A planned reboot explains one member, and must not turn a second one into information.
    updating = {name_of(node) for node in nodes if is_updating(node)} & down.keys()
    blamed = [name for name in down if len(down) == 1 or name not in updating]
    pods_down = [about([pod]) for pod in failing.values()]
    finding = Finding(
        MEMBER_DOWN,
        Severity.ERROR,
        "etcd",
        f"etcd {'member' if len(down) == 1 else 'members'} {names} {'is' if len(down) == 1 else 'are'} down",
        tuple(down.values()),
        "Do not reboot, drain or delete another control-plane node. Bring the member back. If its host or its data "
        "is lost, take a backup, and follow the procedure for replacing an unhealthy etcd member.",
        about=Ref("Etcd", "cluster", part="members"),
        since=min(filter(None, (since(pod, "Ready") for pod in failing.values())), default=None),
        breaks=() if updating else (links.operator_cause("etcd"), links.operator("etcd")),
        caused_by=(*map(links.node_ready, blamed), *map(links.node_dependency, blamed), *pods_down),
    )
    if total and healthy < quorum_of(total):
        summary = f"etcd has no quorum: it needs {quorum_of(total)} of {count(total, 'member')}. Down: {names}"
        fix = "Bring a member back: start its host, or correct what its log names. Remove no member and delete no "
        fix += "Machine. Restore from a backup only if none can come back, since that loses every later change."
        breaks = (links.ETCD, *finding.breaks)
        yield replace(finding, id=QUORUM_LOST, summary=summary, fix=fix, impact=Impact.CLUSTER, breaks=breaks)
        return
    if total:
        spare = "" if healthy > quorum_of(total) else ", and one more failure would lose the quorum"
        finding = replace(finding, summary=f"{finding.summary}: {healthy} of {total} are left{spare}")
    if len(down) == 1 and not failing:
        planned = [*map(links.planned_reboot, down), *([links.UPGRADE] if is_installing(cluster) else [])]
        finding = replace(finding, caused_by=(*finding.caused_by, *planned))
    if not failing and len(down) == 1 and any(_is_rolling_out(cluster, one) for one in reporters):
        evidence = (*finding.evidence, "The etcd operator is rolling out a revision, which restarts each member.")
        finding = replace(finding, severity=Severity.INFO, evidence=evidence, fix=None, breaks=())
    yield finding


def _is_rolling_out(cluster: Snapshot, operator: Obj) -> bool:
    began = since(operator, "Progressing")
    is_recent = began is not None and cluster.now - began < _ROLLOUT
    return holds(operator, "Progressing") and is_recent and not holds(operator, "Degraded")
