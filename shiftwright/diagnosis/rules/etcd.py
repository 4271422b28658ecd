"""etcd's members, space and disks. Its logs are read only when something already points at it."""

from collections.abc import Iterator
from datetime import timedelta

from shiftwright.diagnosis import logs
from shiftwright.diagnosis.etcd.members import member_findings
from shiftwright.diagnosis.etcd.status import NO_SPACE, EtcdStatus, no_space
from shiftwright.diagnosis.etcd.warnings import log_findings, logs_no_space
from shiftwright.diagnosis.namespaces import not_ready_nodes, pods_in, readable
from shiftwright.diagnosis.operator_failures import Failure, failures
from shiftwright.diagnosis.operator_links import ETCD_ERROR
from shiftwright.diagnosis.quorum import OPERATOR
from shiftwright.diagnosis.scheduling import node_of
from shiftwright.diagnosis.static_pods import NAMESPACES, static_pods
from shiftwright.diagnosis.triage import needs
from shiftwright.diagnosis.triage.rule import Layer, not_examined, rule
from shiftwright.model import resources
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding
from shiftwright.model.needs import read
from shiftwright.model.objects import dig, moment, name_of
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.model.sources import EtcdInfo, FiringAlerts

_CLIENTS = (
    "etcd",
    "kube-apiserver",
    "kube-controller-manager",
    "kube-scheduler",
    "openshift-apiserver",
    "authentication",
)
_RECENT = timedelta(hours=1)


@rule(
    Layer.CONTROL_PLANE,
    needs.OPERATORS,
    needs.VERSIONS,
    needs.NODES,
    needs.PODS,
    needs.LOGS,
    read(OPERATOR.resource, "spec.backendQuotaGiB", "status.conditions", names=["cluster"]),
    namespaced=True,
)
def etcd(cluster: Snapshot, namespace: str | None) -> Iterator[Finding]:
    platform = [pod for pod in pods_in(cluster, namespace).objects if pod["metadata"].get("namespace") in NAMESPACES]
    pods, failing = static_pods(platform, "etcd"), failures(cluster)
    info = cluster.attempt(cluster.read, EtcdInfo())
    status = EtcdStatus({} if isinstance(info, Unread) else info)
    reporters = [one for one in readable(cluster, resources.CLUSTER_OPERATORS) if name_of(one) == "etcd"]
    # The ClusterOperator repeats these conditions, so a live cluster is not asked for them.
    own = None if cluster.live else cluster.attempt(cluster.get, OPERATOR)
    reporters += [own] if isinstance(own, dict) else []
    found = [*status.findings(dig(own, "spec", "backendQuotaGiB")), *member_findings(cluster, reporters, pods, status)]
    lines: dict[str, list[str]] = {}
    if pods and (found or _is_suspect(cluster, failing, platform)):
        lost = not_ready_nodes(cluster) if cluster.live else set()
        asked = [pod for pod in pods[: logs.MOST_LOGS] if node_of(pod) not in lost]
        lines = {node_of(pod): logs.container_log(cluster, pod, "etcd") for pod in asked}
        if not any(lines.values()):
            yield not_examined("etcd's logs (they could not be read)")
        if isinstance(info, Unread):
            yield not_examined("etcd's size and alarms (only a must-gather holds them)")
    refused = [f"ClusterOperator {one.name}" for one in failing if "database space exceeded" in one.text]
    refused += [f"The log of etcd on {node}" for node, its in lines.items() if logs_no_space(its, cluster.now)]
    if refused and not any(one.id == NO_SPACE for one in found):
        yield no_space(f"{refused[0]} says that the database space is exceeded")
    yield from found
    yield from log_findings(lines, cluster.now)


def _is_suspect(cluster: Snapshot, failing: list[Failure], pods: list[Obj]) -> bool:
    """Whether one of its clients fails, a container of the control plane has lately crashed, or an etcd alert fires."""
    if any(one.name in _CLIENTS or ETCD_ERROR.search(one.text) for one in failing):
        return True
    statuses = (status for pod in pods for status in dig(pod, "status", "containerStatuses", default=[]))
    ends = (
        dig(status, "lastState", "terminated", default={}) for status in statuses if status.get("restartCount", 0) > 2
    )
    if any(
        end.get("exitCode") and (at := moment(end.get("finishedAt"))) and cluster.now - at < _RECENT for end in ends
    ):
        return True
    alerts = cluster.attempt(cluster.read, FiringAlerts())
    names = () if isinstance(alerts, Unread) else (dig(alert, "labels", "alertname", default="") for alert in alerts)
    return any(name.startswith("etcd") for name in names)
