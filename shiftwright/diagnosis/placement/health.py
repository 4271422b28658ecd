"""What operators and log stores say about themselves, and whether the cluster is busy with something bigger."""

from collections.abc import Iterator
from dataclasses import dataclass

from shiftwright.diagnosis.ids import UPGRADE_IN_PROGRESS
from shiftwright.diagnosis.operators import is_upgrading, unsettled_conditions
from shiftwright.model import resources
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.objects import condition, dig, holds, name_of
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import count, quote

OPERATOR_UNSETTLED = declare(
    "operator-unsettled",
    "The registry's operator is Progressing or Degraded only because of `node-ca` or the image pruner.",
)
POOL_UPDATING = declare(
    "pool-updating",
    "A MachineConfigPool is updating, which drains and reboots its nodes in turn. As `info`, it has none to update.",
)

LOKISTACKS = "lokistacks.loki.grafana.com"
CLUSTER_LOGGINGS = "clusterloggings.logging.openshift.io"
# The registry's operator also reports on these, which run apart from the registry and which no move touches.
_BESIDE_THE_REGISTRY = ("NodeCADaemon", "ImagePruner")


@dataclass(frozen=True)
class ReportedHealth:
    healthy: bool | None  # None when it reports nothing
    text: str
    unrelated: tuple[Finding, ...] = ()  # what else it reports, which is not about the pods that move


def cluster_operator(name: str) -> Address:
    return Address(resources.CLUSTER_OPERATORS, name=name)


def reporter_name(address: Address) -> str:
    kinds = {LOKISTACKS: f"LokiStack {address.name}", CLUSTER_LOGGINGS: "Elasticsearch"}
    return kinds.get(address.resource, f"ClusterOperator {address.name}")


def reported_health(cluster: Snapshot, address: Address) -> ReportedHealth:
    """The health of a ClusterOperator, a LokiStack, or the Elasticsearch of a ClusterLogging."""
    name, obj = reporter_name(address), cluster.get(address)
    if obj is None:
        return ReportedHealth(None, f"{name} does not exist")
    if address.resource == LOKISTACKS:
        return _by_conditions(
            name, obj, "Ready", [kind for kind in ("Degraded", "Failed", "Pending") if holds(obj, kind)]
        )
    if address.resource == CLUSTER_LOGGINGS:
        return _elasticsearch(cluster, obj)
    return _by_conditions(name, obj, "Available", unsettled_conditions(obj))


def work_in_progress(cluster: Snapshot) -> Iterator[Finding]:
    cluster.want(resources.POOLS)
    version = cluster.get(f"{resources.CLUSTER_VERSIONS}/version") or {}
    if is_upgrading(version):
        summary = "A cluster upgrade is in progress, which restarts operators and drains nodes"
        evidence = tuple(filter(None, [condition(version, "Progressing").get("message")]))
        fix = "Wait for it to end: oc adm upgrade"
        yield Finding(
            UPGRADE_IN_PROGRESS,
            Severity.ERROR,
            "clusterversion",
            summary,
            evidence,
            fix,
            waivable=True,
            about=Ref("ClusterVersion", "version"),
        )
    for pool in (one for one in cluster.all(resources.POOLS) if holds(one, "Updating")):
        name, status = name_of(pool), pool["status"]
        if not _is_rolling_out(pool):
            summary = f"MachineConfigPool {name} says Updating only because a node is cordoned or unhealthy"
            yield Finding(POOL_UPDATING, Severity.INFO, name, summary, about=Ref("MachineConfigPool", name))
            continue
        summary = f"MachineConfigPool {name} is updating, which drains and reboots its nodes in turn"
        done, total = status.get("updatedMachineCount", 0), status.get("machineCount")
        evidence = (f"{done} of {count(total, 'node')} updated",) if total else ()
        command = f"oc describe machineconfigpool {quote(name)}"
        fix = f"Wait for it to end. A cordoned or NotReady node blocks it: {command}"
        if holds(pool, "Degraded"):
            fix = f"It is Degraded, and will not end by itself. See why: oc describe machineconfigpool {quote(name)}"
        yield Finding(
            POOL_UPDATING,
            Severity.ERROR,
            name,
            summary,
            evidence,
            fix,
            waivable=True,
            about=Ref("MachineConfigPool", name),
        )


def _is_rolling_out(pool: Obj) -> bool:
    """Whether a MachineConfigPool that says Updating has nodes to update.

    It also says so while a node is merely cordoned, NotReady or short of disk (calculateStatus in the
    machine-config-operator), and until that ends status.configuration keeps its old name.
    """
    status = pool["status"]
    total = status.get("machineCount", 0)
    is_retargeted = dig(pool, "spec", "configuration", "name") != dig(status, "configuration", "name")
    is_counted = status.get("observedGeneration", 0) >= dig(pool, "metadata", "generation", default=1)
    has_node_out = status.get("readyMachineCount", 0) < total or status.get("unavailableMachineCount")
    return status.get("updatedMachineCount", 0) < total or (is_retargeted and not is_counted) or not has_node_out


def _by_conditions(name: str, obj: Obj, good: str, faults: list[str]) -> ReportedHealth:
    if not dig(obj, "status", "conditions"):
        return ReportedHealth(None, f"{name} reports no status")
    fault = next((kind for kind in faults if not _is_unrelated(condition(obj, kind))), None)
    if fault is None and holds(obj, good):
        summaries = {kind: f"{name} is {kind}, but not because of the registry's pods" for kind in faults}
        unrelated = [
            Finding(OPERATOR_UNSETTLED, Severity.WARNING, name_of(obj), summary, (_message(obj, kind),))
            for kind, summary in summaries.items()
        ]
        return ReportedHealth(True, f"{name} is {good}", tuple(unrelated))
    message = _message(obj, fault or good)
    return ReportedHealth(False, f"{name} is {fault or f'not {good}'}" + (f": {message}" if message else ""))


def _is_unrelated(reported: Obj) -> bool:
    """Whether a condition is not about the registry's pods. Its reason joins those of several parts with `::`."""
    reasons = set(reported.get("reason", "").split("::")) - {"Ready"}
    return bool(reasons) and all(reason.startswith(_BESIDE_THE_REGISTRY) for reason in reasons)


def _message(obj: Obj, kind: str) -> str:
    return " ".join(condition(obj, kind).get("message", "").split())[:300]


def _elasticsearch(cluster: Snapshot, logging: Obj) -> ReportedHealth:
    own = cluster.get(
        Address("elasticsearches.logging.openshift.io", logging["metadata"]["namespace"], "elasticsearch")
    )
    # ClusterLogging holds a copy, which may be older.
    for status in [
        dig(own, "status", default={}),
        *dig(logging, "status", "logStore", "elasticsearchStatus", default=[]),
    ]:
        if colour := dig(status, "cluster", "status") or status.get("clusterHealth"):
            return ReportedHealth(colour == "green", f"Elasticsearch's health is {colour}")
    return ReportedHealth(None, "Elasticsearch reports no health")
