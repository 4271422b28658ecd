"""`move-logging`"""

from collections.abc import Iterator, Sequence

from shiftwright.diagnosis.ids import NOT_APPLICABLE
from shiftwright.diagnosis.placement import log_stores
from shiftwright.diagnosis.placement.health import CLUSTER_LOGGINGS, LOKISTACKS
from shiftwright.diagnosis.placement.log_stores import FORWARDERS
from shiftwright.diagnosis.placement.targets import Targets
from shiftwright.engine.workflow import Reached, guards_data
from shiftwright.model.address import Address
from shiftwright.model.finding import Finding, Severity, declare
from shiftwright.model.objects import name_of, qualified_name
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import some
from shiftwright.workflows.ids import WORKLOAD_MISSING
from shiftwright.workflows.shared.moves import logging_moves
from shiftwright.workflows.shared.moves.checks import MoveContext, returning, unmanaged
from shiftwright.workflows.shared.moves.inputs import MoveInputs
from shiftwright.workflows.shared.moves.logging_moves import ELASTICSEARCH
from shiftwright.workflows.shared.moves.move import Move
from shiftwright.workflows.shared.moves.workflow import move_workflow

LOGS_UNCOLLECTED = declare(
    "logs-uncollected", "The log collector's node selector does not match some of the target nodes."
)

_MOVES = {
    LOKISTACKS: logging_moves.loki_move,
    CLUSTER_LOGGINGS: logging_moves.cluster_logging_move,
    FORWARDERS: logging_moves.forwarder_move,
}


class MoveLogging(MoveInputs):
    """Move the log store to infra nodes, and let the collectors run there too."""


def _resources(cluster: Snapshot) -> list[Address]:
    cluster.want(*_MOVES)
    return [
        Address.of(resource, obj)
        for resource in _MOVES
        for obj in cluster.all(resource)
        if resource != LOKISTACKS or log_stores.stores_logs(obj)
    ]


def moves(cluster: Snapshot, targets: Targets) -> list[Move]:
    found = (_MOVES[address.resource](cluster, targets, cluster.one(address)) for address in _resources(cluster))
    return [move for move in found if move.parts]


def is_managed(context: MoveContext) -> Iterator[Finding]:
    """Logging is installed, and will follow its configuration."""
    for address in _resources(context.cluster):
        yield from unmanaged(address, context.cluster.one(address))
    if not context.moves:
        summary = "This cluster has no logging to move: no LokiStack, ClusterLogging or ClusterLogForwarder sets any up"
        yield Finding(NOT_APPLICABLE, Severity.ERROR, "logging", summary, fix="Nothing: this was the last move.")


@guards_data
def logs_survive(context: MoveContext) -> Iterator[Finding]:
    """The stored logs survive the move, and the loss of a node."""
    for part in context.parts:
        if part.path == ELASTICSEARCH and part.changes:
            yield from log_stores.elasticsearch_spreads(part.config, part.workloads, context.targets)
            yield from log_stores.elasticsearch_keeps_logs(part.config, part.workloads)


@guards_data
def logs_survive_undo(given: MoveInputs, cluster: Snapshot, reached: Sequence[Reached]) -> Iterator[Finding]:
    """The stored logs survive the undo."""
    members = log_stores.elasticsearch_members([workload for workload, _ in returning(cluster, reached)])
    for logging in cluster.all(Address(CLUSTER_LOGGINGS, members[0].namespace)) if members else ():
        yield from log_stores.elasticsearch_keeps_logs(logging, members)


def nodes_are_collected(context: MoveContext) -> Iterator[Finding]:
    """The collectors reach the target nodes."""
    for part in (part for part in context.parts if not part.pinned):
        if not part.workloads:
            summary = f"{qualified_name(part.config)} has no collector DaemonSet, so no collector can be verified"
            # With no store either, the run would have nothing at all to show for its change.
            severity = Severity.WARNING if context.workloads else Severity.ERROR
            fix = "Look at the status of that resource, and at the logging operator's pod."
            yield Finding(WORKLOAD_MISSING, severity, qualified_name(part.config), summary, fix=fix, waivable=True)
        for collector in part.workloads:
            reached = part.destination(context.cluster, collector).nodes
            if missed := [name_of(node) for node in context.targets.usable if name_of(node) not in reached]:
                summary = f"The node selector of {collector.name} leaves the logs of {some(missed)} uncollected"
                fix = f"If you want those logs, the nodeSelector in {qualified_name(part.config)} has to match them."
                yield Finding(LOGS_UNCOLLECTED, Severity.WARNING, str(collector.address), summary, fix=fix)


WORKFLOW = move_workflow(
    "move-logging",
    "Move logging",
    MoveLogging,
    moves,
    checks=[is_managed, logs_survive, nodes_are_collected],
    undo_checks=[logs_survive_undo],
    not_on_3=(
        "OpenShift 3 places logging by the inventory's openshift_logging_*_nodeselector variables and its playbook. "
        "move-registry and move-router do apply here"
    ),
)
