"""`move-monitoring`"""

from collections.abc import Iterator, Sequence
from functools import partial

from shiftwright.diagnosis.placement import monitoring
from shiftwright.diagnosis.placement.capacity import Demand
from shiftwright.diagnosis.placement.health import cluster_operator
from shiftwright.diagnosis.placement.monitoring import CONFIG, KEY, NAMESPACE, SECTIONS
from shiftwright.diagnosis.placement.monitoring_keys import refused_settings
from shiftwright.diagnosis.placement.targets import Targets
from shiftwright.diagnosis.placement.workload import Workload, workloads_in
from shiftwright.diagnosis.placement.yaml_edit import Uneditable, with_settings
from shiftwright.engine.changes.api import Create, Patch
from shiftwright.engine.workflow import Reached, guards_data
from shiftwright.model import resources
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding
from shiftwright.model.objects import dig
from shiftwright.model.resources import DEPLOYMENTS, STATEFUL_SETS
from shiftwright.model.snapshot import Snapshot
from shiftwright.workflows.shared.moves.checks import MoveContext, returning
from shiftwright.workflows.shared.moves.inputs import MoveInputs
from shiftwright.workflows.shared.moves.move import Move, Placement
from shiftwright.workflows.shared.moves.workflow import move_workflow


class MoveMonitoring(MoveInputs):
    """Move Prometheus, Alertmanager and the rest of monitoring to infra nodes."""


def moves(cluster: Snapshot, targets: Targets) -> list[Move]:
    cluster.want(CONFIG)
    workloads, release = (
        workloads_in(cluster, NAMESPACE, STATEFUL_SETS, DEPLOYMENTS),
        cluster.platform.openshift_release,
    )
    if not any(workload.name in section.workloads for workload in workloads for section in SECTIONS):
        workloads = [Workload(Address(STATEFUL_SETS, NAMESPACE, "prometheus-k8s"), {})]
    settings, parts = _settings(cluster), []
    for section in SECTIONS:
        running = [workload for workload in workloads if workload.name in section.workloads]
        if section.belongs(release, running):
            is_paired = section.paired and release is not None and release >= (4, 10)
            demands = [_demand(cluster, workload, is_paired) for workload in running]
            parts.append(Placement(settings, (section.key,), targets, demands))
    title = f"Move monitoring to the nodes with {targets}"
    return [Move(title, partial(_edit, cluster, parts), parts, [cluster_operator("monitoring")])]


def _demand(cluster: Snapshot, workload: Workload, is_paired: bool) -> Demand:
    if workload.obj:
        return Demand.of(workload, apart=is_paired and workload.replicas == 2)
    # The operator has yet to make it, and will make a pair unless the cluster has a single node.
    topology = dig(cluster.get(f"{resources.INFRASTRUCTURES}/cluster"), "status", "infrastructureTopology")
    return Demand(workload, {}, 1 if topology == "SingleReplica" else 2, is_paired)


def _text(cluster: Snapshot) -> str:
    return str(dig(cluster.get(CONFIG), "data", KEY, default=""))


def _settings(cluster: Snapshot) -> Obj:
    try:
        return monitoring.settings_in(_text(cluster))
    except Uneditable:
        return {}  # `_edit` refuses it; until then, the checks have their say about the workloads


def _edit(cluster: Snapshot, parts: Sequence[Placement]) -> Create | Patch:
    try:
        monitoring.settings_in(_text(cluster))
        data = {KEY: with_settings(_text(cluster), {part.path[0]: part.settings for part in parts})}
    except Uneditable as reason:
        raise monitoring.refusal(reason) from reason
    if cluster.get(CONFIG):
        return Patch(patch=CONFIG, merge={"data": data})
    metadata = {"name": CONFIG.name, "namespace": NAMESPACE}
    return Create(create=CONFIG, manifest={"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})


def config_is_accepted(context: MoveContext) -> Iterator[Finding]:
    """The operator will take config.yaml."""
    settings = _settings(context.cluster)
    moved = {part.path[0]: (settings.get(part.path[0]) or {}) | part.settings for part in context.parts}
    return refused_settings(settings | moved, context.cluster.platform.openshift_release)


@guards_data
def history_survives(context: MoveContext) -> Iterator[Finding]:
    """Metrics and silences are on volumes."""
    for part in context.parts:
        if part.changes and not dig(part.config, *part.path, "volumeClaimTemplate"):
            for workload in part.workloads:
                yield from monitoring.history_without_volume(workload)


@guards_data
def history_survives_undo(given: MoveInputs, cluster: Snapshot, reached: Sequence[Reached]) -> Iterator[Finding]:
    """Metrics and silences are on volumes."""
    for workload, _ in returning(cluster, reached):
        yield from monitoring.history_without_volume(workload)


WORKFLOW = move_workflow(
    "move-monitoring",
    "Move monitoring",
    MoveMonitoring,
    moves,
    checks=[config_is_accepted, history_survives],
    undo_checks=[history_survives_undo],
    not_on_3=(
        "OpenShift 3 places monitoring by inventory variables and playbooks, not by cluster-monitoring-config. "
        "move-registry and move-router do apply here"
    ),
    then="move-logging",
)
