"""`move-registry`"""

from collections.abc import Iterator, Sequence
from functools import partial

from shiftwright.diagnosis.ids import NOT_APPLICABLE
from shiftwright.diagnosis.placement.health import cluster_operator
from shiftwright.diagnosis.placement.registry import CONFIG, ephemeral_storage, registry_demand, single_writer_storage
from shiftwright.diagnosis.placement.targets import Targets
from shiftwright.engine.workflow import Reached, guards_data
from shiftwright.model.finding import Finding, Ref, Remedy, Severity
from shiftwright.model.objects import dig
from shiftwright.model.platform import Flavour
from shiftwright.model.snapshot import Snapshot
from shiftwright.workflows.ids import MANAGEMENT_STATE
from shiftwright.workflows.shared.moves.checks import MoveContext, returning, unmanaged
from shiftwright.workflows.shared.moves.deployment_config import (
    deployment_config_move,
    disk_can_follow,
    rolls_out_by_itself,
)
from shiftwright.workflows.shared.moves.inputs import MoveInputs
from shiftwright.workflows.shared.moves.move import Move, Placement, patching
from shiftwright.workflows.shared.moves.workflow import move_workflow


class MoveRegistry(MoveInputs):
    """Move the image registry to infra nodes."""


def moves(cluster: Snapshot, targets: Targets) -> list[Move]:
    if cluster.platform.flavour is Flavour.OPENSHIFT3:
        return [deployment_config_move(cluster, targets, "docker-registry", "openshift_hosted_registry_selector")]
    config = cluster.get(CONFIG)
    if config is None or dig(config, "spec", "managementState") == "Removed":
        return []
    parts = [Placement(config, ("spec",), targets, [registry_demand(cluster, config)])]
    title = f"Move the registry to the nodes with {targets}"
    return [Move(title, partial(patching, CONFIG, parts), parts, [cluster_operator("image-registry")])]


def is_managed(context: MoveContext) -> Iterator[Finding]:
    """There is a registry, and it will follow its configuration."""
    config, router = context.cluster.get(CONFIG), Remedy.of("move-router")
    if context.moves:
        yield from unmanaged(CONFIG, config or {})
        yield from rolls_out_by_itself(context)
    elif config is None:
        summary = f"This cluster has no image registry to move: {CONFIG} does not exist"
        yield Finding(NOT_APPLICABLE, Severity.ERROR, str(CONFIG), summary).offering("Go on with the router", router)
    else:
        summary = "The registry has managementState Removed, so it has no pods to move"
        fix = "To have a registry, give it storage and set it to Managed."
        removed = Finding(
            MANAGEMENT_STATE, Severity.ERROR, str(CONFIG), summary, fix=fix, about=Ref.of("Config", config)
        )
        yield removed.offering("Otherwise go on with the router", router)


@guards_data
def images_survive(context: MoveContext) -> Iterator[Finding]:
    """The images are on storage that follows the pods."""
    if context.changes:
        config = context.cluster.get(CONFIG) or {}
        yield from ephemeral_storage(config, context.workloads[0])
        yield from single_writer_storage(context.cluster, config)
        yield from disk_can_follow(context)


@guards_data
def images_survive_undo(given: MoveInputs, cluster: Snapshot, reached: Sequence[Reached]) -> Iterator[Finding]:
    """The images are on storage that follows the pods."""
    for workload, _ in returning(cluster, reached):
        yield from ephemeral_storage(cluster.get(CONFIG) or {}, workload)


WORKFLOW = move_workflow(
    "move-registry",
    "Move the image registry",
    MoveRegistry,
    moves,
    checks=[is_managed, images_survive],
    undo_checks=[images_survive_undo],
    then="move-router",
)
