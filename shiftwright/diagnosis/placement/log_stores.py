"""Logging: which workloads its resources make, and what Elasticsearch needs."""

from collections.abc import Iterator, Sequence

from shiftwright.diagnosis.placement.ids import TOO_FEW_NODES
from shiftwright.diagnosis.placement.targets import Targets
from shiftwright.diagnosis.placement.workload import Workload
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Ref, Remedy, Severity, declare
from shiftwright.model.objects import dig, labels_of, name_of, qualified_name
from shiftwright.text import count

LOGGING_EPHEMERAL_STORAGE = declare(
    "logging-ephemeral-storage",
    "Elasticsearch has no persistent storage. It blocks when there are no replica shards either.",
)

FORWARDERS = "clusterlogforwarders.observability.openshift.io"

# The key under spec.template, and how the name of its workload ends.
LOKI_PARTS = {
    "compactor": "compactor",
    "distributor": "distributor",
    "gateway": "gateway",
    "indexGateway": "index-gateway",
    "ingester": "ingester",
    "querier": "querier",
    "queryFrontend": "query-frontend",
    "ruler": "ruler",
}


def stores_logs(stack: Obj) -> bool:
    """Whether a LokiStack holds logs. Network observability keeps its flows in one too."""
    mode = dig(stack, "spec", "tenants", "mode")
    return mode != "openshift-network" and "openshift-logging" in (mode, stack["metadata"]["namespace"])


def elasticsearch_members(workloads: Sequence[Workload]) -> list[Workload]:
    """Elasticsearch's Deployments: one for each member, such as elasticsearch-cdm-x7k2-1."""
    return [
        workload
        for workload in workloads
        if labels_of(workload.obj).get("component") == "elasticsearch"
        or (workload.name.partition("-")[0] == "elasticsearch" and "operator" not in workload.name)
    ]


def collectors_of(owner: Obj, daemonsets: Sequence[Workload], *names: str) -> list[Workload]:
    def is_owned(daemonset: Workload) -> bool:
        references = dig(daemonset.obj, "metadata", "ownerReferences", default=[])
        return any((one.get("kind"), one.get("name")) == (owner.get("kind"), name_of(owner)) for one in references)

    return [daemonset for daemonset in daemonsets if daemonset.name in (name_of(owner), *names) or is_owned(daemonset)]


def elasticsearch_spreads(logging: Obj, members: Sequence[Workload], targets: Targets) -> Iterator[Finding]:
    """Check that Elasticsearch has enough nodes. Its anti-affinity is only preferred, so members would share one."""
    wanted = _member_count(logging, members)
    if 0 < len(targets.usable) < min(wanted, 3):
        summary = (
            f"Elasticsearch has {wanted} members and needs {min(wanted, 3)} nodes to survive the loss of one; "
            f"the label {targets} is on only {count(len(targets.usable), 'usable node')}"
        )
        finding = Finding(
            TOO_FEW_NODES,
            Severity.ERROR,
            qualified_name(logging),
            summary,
            waivable=True,
            about=Ref.of("ClusterLogging", logging),
        )
        yield finding.offering("Add nodes with that label", Remedy.of("add-node"))


def elasticsearch_keeps_logs(logging: Obj, members: Sequence[Workload]) -> Iterator[Finding]:
    settings = dig(logging, "spec", "logStore", "elasticsearch", default={})
    volumes = [v for m in members for v in m.pod_spec.get("volumes") or [] if v.get("name") == "elasticsearch-storage"]
    is_ephemeral = any(volume.get("emptyDir") is not None for volume in volumes)
    if not is_ephemeral and (volumes or settings.get("storage")):
        return
    has_copies = _member_count(logging, members) > 1 and settings.get("redundancyPolicy") != "ZeroRedundancy"
    outcome = "only the copies on other members keep the logs" if has_copies else "the stored logs are lost"
    summary = f"Elasticsearch has no persistent storage: each new pod starts empty, and {outcome}"
    fix = "Export the logs that you need, or set spec.logStore.elasticsearch.storage first."
    severity = Severity.ERROR if is_ephemeral and not has_copies else Severity.WARNING
    yield Finding(
        LOGGING_EPHEMERAL_STORAGE,
        severity,
        qualified_name(logging),
        summary,
        fix=fix,
        waivable=True,
        about=Ref.of("ClusterLogging", logging),
    )


def _member_count(logging: Obj, members: Sequence[Workload]) -> int:
    stated = dig(logging, "spec", "logStore", "elasticsearch", "nodeCount")
    return int(stated or sum(member.replicas for member in members))
