"""Logging's resources as moves: LokiStack, ClusterLogging (5.x) and ClusterLogForwarder (6.x)."""

from collections.abc import Sequence
from functools import partial

from shiftwright.diagnosis.placement.capacity import Demand
from shiftwright.diagnosis.placement.health import CLUSTER_LOGGINGS, LOKISTACKS
from shiftwright.diagnosis.placement.log_stores import FORWARDERS, LOKI_PARTS, collectors_of, elasticsearch_members
from shiftwright.diagnosis.placement.targets import Targets
from shiftwright.diagnosis.placement.workload import Workload, workloads_in
from shiftwright.model.address import Address, Obj
from shiftwright.model.objects import dig, name_of
from shiftwright.model.resources import DAEMONSETS, DEPLOYMENTS, STATEFUL_SETS
from shiftwright.model.snapshot import Snapshot
from shiftwright.workflows.shared.moves.move import Move, Placement, patching

ELASTICSEARCH = ("spec", "logStore", "elasticsearch")


def loki_move(cluster: Snapshot, targets: Targets, stack: Obj) -> Move:
    address = Address.of(LOKISTACKS, stack)
    workloads = _beside(cluster, stack, STATEFUL_SETS, DEPLOYMENTS)
    if not any(workload.name == f"{address.name}-{end}" for workload in workloads for end in LOKI_PARTS.values()):
        workloads = [Workload(Address(STATEFUL_SETS, address.namespace, f"{address.name}-ingester"), {})]
    parts = [
        Placement(stack, ("spec", "template", key), targets, _demands(workloads, f"{address.name}-{end}"))
        for key, end in LOKI_PARTS.items()
    ]
    title = f"Move LokiStack {address.name} to the nodes with {targets}"
    return Move(title, partial(patching, address, parts), parts, [address])


def cluster_logging_move(cluster: Snapshot, targets: Targets, logging: Obj) -> Move:
    address, parts = Address.of(CLUSTER_LOGGINGS, logging), []
    workloads = _beside(cluster, logging, STATEFUL_SETS, DEPLOYMENTS)
    store, view = (dig(logging, "spec", key, default={}) for key in ("logStore", "visualization"))
    has_elasticsearch = _is_of_type(store, "elasticsearch")
    if has_elasticsearch:
        unmade = Workload(Address(DEPLOYMENTS, address.namespace, "elasticsearch"), {})
        members = elasticsearch_members(workloads) or [unmade]
        parts.append(Placement(logging, ELASTICSEARCH, targets, list(map(Demand.of, members))))
    if _is_of_type(view, "kibana"):
        parts.append(Placement(logging, ("spec", "visualization", "kibana"), targets, _demands(workloads, "kibana")))
    # From 5.9 the visualization has a placement of its own, which is the only one for the console's plugin.
    if view.keys() & {"nodeSelector", "tolerations"} or (view.get("type") == "ocp-console" and _places_views(cluster)):
        parts.append(Placement(logging, ("spec", "visualization"), targets, _demands(workloads, "logging-view-plugin")))
    elif not view and store.get("type") == "lokistack" and cluster.attempt(_places_views, cluster) is True:
        # The operator takes a missing visualization for the console's plugin.
        plugin = _demands(workloads, "logging-view-plugin")
        parts.append(Placement(logging, ("spec", "visualization"), targets, plugin, required={"type": "ocp-console"}))
    if (collection := dig(logging, "spec", "collection")) is not None:
        collectors = collectors_of(logging, _beside(cluster, logging, DAEMONSETS), "collector", "fluentd")
        for below in _collector_places(collection):
            path = ("spec", "collection", *below)
            parts.append(Placement(logging, path, targets, list(map(Demand.of, collectors)), pinned=False))
    title = f"Move ClusterLogging {address.name} to the nodes with {targets}"
    if not any(part.pinned for part in parts):
        title = f"Let the collectors of {address.name} run on the nodes with {targets}"
    return Move(title, partial(patching, address, parts), parts, [address] if has_elasticsearch else [])


def forwarder_move(cluster: Snapshot, targets: Targets, forwarder: Obj) -> Move:
    address = Address.of(FORWARDERS, forwarder)
    collectors = collectors_of(forwarder, _beside(cluster, forwarder, DAEMONSETS))
    parts = [Placement(forwarder, ("spec", "collector"), targets, list(map(Demand.of, collectors)), pinned=False)]
    title = f"Let the collectors of {name_of(forwarder)} run on the nodes with {targets}"
    return Move(title, partial(patching, address, parts), parts)


def _collector_places(collection: Obj) -> list[tuple[str, ...]]:
    """Where the operator reads the collector's tolerations, by its MigrateCollectionSpec.

    Those under `logs.fluentd` replace the others. With `type` set, 5.5 and 5.6 ignore them and 5.8 does not.
    """
    older = ("logs", "fluentd")
    if dig(collection, *older, "tolerations") is not None:
        return [(), older] if collection.get("type") else [older]
    return [older] if "logs" in collection and not collection.keys() & {"type", "tolerations"} else [()]


def _beside(cluster: Snapshot, owner: Obj, *resources: str) -> list[Workload]:
    return workloads_in(cluster, owner["metadata"]["namespace"], *resources)


def _demands(workloads: Sequence[Workload], name: str) -> list[Demand]:
    return [Demand.of(workload) for workload in workloads if workload.name == name]


def _is_of_type(section: Obj, kind: str) -> bool:
    return bool(section.get("type") == kind or (not section.get("type") and kind in section))


def _places_views(cluster: Snapshot) -> bool:
    definition = cluster.get(Address("customresourcedefinitions.apiextensions.k8s.io", name=CLUSTER_LOGGINGS))
    path = ("schema", "openAPIV3Schema", "properties", "spec", "properties", "visualization", "properties")
    return any(dig(version, *path, "nodeSelector") for version in dig(definition, "spec", "versions", default=[]))
