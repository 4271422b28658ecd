"""What operators and log stores say about themselves, and whether the cluster is busy with something bigger."""

from collections.abc import Iterator
from dataclasses import dataclass

from shiftwright.diagnosis.address import Address, Obj
from shiftwright.diagnosis.finding import Finding, Severity
from shiftwright.diagnosis.objects import condition, dig, holds, name_of
from shiftwright.diagnosis.snapshot import Snapshot

LOKISTACKS = "lokistacks.loki.grafana.com"
CLUSTER_LOGGINGS = "clusterloggings.logging.openshift.io"
_POOLS = "machineconfigpools.machineconfiguration.openshift.io"


@dataclass(frozen=True)
class Health:
    healthy: bool | None  # None when it reports nothing
    text: str


def cluster_operator(name: str) -> Address:
    return Address("clusteroperators.config.openshift.io", name=name)


def reporter_name(address: Address) -> str:
    kinds = {LOKISTACKS: f"LokiStack {address.name}", CLUSTER_LOGGINGS: "Elasticsearch"}
    return kinds.get(address.resource, f"ClusterOperator {address.name}")


def health_of(cluster: Snapshot, address: Address) -> Health:
    """Of a ClusterOperator, a LokiStack, or the Elasticsearch of a ClusterLogging."""
    name, obj = reporter_name(address), cluster.get(address)
    if obj is None:
        return Health(None, f"{name} does not exist")
    if address.resource == LOKISTACKS:
        return _by_conditions(name, obj, "Ready", ("Degraded", "Failed", "Pending"))
    if address.resource == CLUSTER_LOGGINGS:
        return _elasticsearch(cluster, obj)
    return _by_conditions(name, obj, "Available", ("Degraded", "Progressing"))


def work_in_progress(cluster: Snapshot) -> Iterator[Finding]:
    cluster.want(_POOLS)
    version = cluster.get("clusterversions.config.openshift.io/version") or {}
    history = dig(version, "status", "history", default=[])
    if holds(version, "Progressing") or (history and history[0].get("state") == "Partial"):
        summary = "A cluster upgrade is in progress, which restarts operators and drains nodes"
        evidence = tuple(filter(None, [condition(version, "Progressing").get("message")]))
        fix = "Wait for it to end: oc adm upgrade"
        yield Finding("upgrade-in-progress", Severity.ERROR, "clusterversion", summary, evidence, fix, waivable=True)
    for pool in cluster.all(_POOLS):
        if holds(pool, "Updating"):
            summary = f"MachineConfigPool {name_of(pool)} is updating, which drains and reboots its nodes in turn"
            fix = "Wait for it to end: oc get machineconfigpools"
            yield Finding("pool-updating", Severity.ERROR, name_of(pool), summary, fix=fix, waivable=True)


def _by_conditions(name: str, obj: Obj, good: str, bad: tuple[str, ...]) -> Health:
    if not dig(obj, "status", "conditions"):
        return Health(None, f"{name} reports no status")
    fault = next((kind for kind in bad if holds(obj, kind)), None)
    if fault is None and holds(obj, good):
        return Health(True, f"{name} is {good}")
    message = " ".join(condition(obj, fault or good).get("message", "").split())[:300]
    return Health(False, f"{name} is {fault or f'not {good}'}" + (f": {message}" if message else ""))


def _elasticsearch(cluster: Snapshot, logging: Obj) -> Health:
    own = cluster.get(
        Address("elasticsearches.logging.openshift.io", logging["metadata"]["namespace"], "elasticsearch")
    )
    # ClusterLogging holds a copy, which may be older.
    for status in [
        dig(own, "status", default={}),
        *dig(logging, "status", "logStore", "elasticsearchStatus", default=[]),
    ]:
        if colour := dig(status, "cluster", "status") or status.get("clusterHealth"):
            return Health(colour == "green", f"Elasticsearch's health is {colour}")
    return Health(None, "Elasticsearch reports no health")
