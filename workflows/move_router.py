"""`move-router`"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from shiftwright.diagnosis.ids import ROUTER_LOAD_BALANCER
from shiftwright.diagnosis.placement.capacity import Demand
from shiftwright.diagnosis.placement.health import cluster_operator
from shiftwright.diagnosis.placement.router import CONTROLLER, DEPLOYMENT, only_router_stops, traffic_follows
from shiftwright.diagnosis.placement.targets import Targets
from shiftwright.diagnosis.placement.workload import Workload
from shiftwright.diagnosis.scheduling.ports import host_ports
from shiftwright.engine.workflow import Reached
from shiftwright.model.finding import Finding, Severity
from shiftwright.model.objects import dig
from shiftwright.model.platform import Flavour
from shiftwright.model.snapshot import Snapshot
from shiftwright.workflows.shared.moves.checks import MoveContext, returning
from shiftwright.workflows.shared.moves.deployment_config import deployment_config_move, rolls_out_by_itself
from shiftwright.workflows.shared.moves.inputs import MoveInputs
from shiftwright.workflows.shared.moves.move import Move, Placement, patching
from shiftwright.workflows.shared.moves.workflow import move_workflow


class MoveRouter(MoveInputs):
    """Move the default router to infra nodes."""


def moves(cluster: Snapshot, targets: Targets) -> list[Move]:
    if cluster.platform.flavour is Flavour.OPENSHIFT3:
        return [deployment_config_move(cluster, targets, "router", "openshift_hosted_router_selector")]
    controller, router = cluster.one(CONTROLLER), Workload.at(cluster, DEPLOYMENT)
    replicas = dig(controller, "spec", "replicas", default=router.replicas if router.obj else 2)
    # The operator writes the spread anew for each template.
    demand = replace(Demand.of(router, apart=True).with_spec(topologySpreadConstraints=None), replicas=replicas)
    parts = [Placement(controller, ("spec", "nodePlacement"), targets, [demand], match_labels=True)]
    move = Move(
        f"Move the router to the nodes with {targets}",
        partial(patching, CONTROLLER, parts),
        parts,
        reporters=[cluster_operator("ingress")],
        dependents=[cluster_operator("console"), cluster_operator("authentication")],
    )
    return [move]


def stays_reachable(context: MoveContext) -> Iterator[Finding]:
    """Routes, the console and login stay reachable."""
    yield from rolls_out_by_itself(context)
    if context.changes:
        yield from only_router_stops(context.workloads[0])
        yield from traffic_follows(
            context.cluster, context.cluster.get(CONTROLLER) or {}, context.workloads[0], context.targets
        )


def stays_reachable_after_undo(given: MoveInputs, cluster: Snapshot, reached: Sequence[Reached]) -> Iterator[Finding]:
    """Routes, the console and login stay reachable."""
    for router, _ in returning(cluster, reached):
        yield from only_router_stops(router)
        if router.pod_spec.get("hostNetwork") or host_ports(router.template):
            summary = "The router uses HostNetwork: any outside load balancer has to list the nodes that it returns to"
            yield Finding(ROUTER_LOAD_BALANCER, Severity.WARNING, str(router.address), summary)


WORKFLOW = move_workflow(
    "move-router",
    "Move the router",
    MoveRouter,
    moves,
    checks=[stays_reachable],
    undo_checks=[stays_reachable_after_undo],
    then="move-monitoring",
)
