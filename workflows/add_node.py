"""add-node: by scaling a MachineSet, or by approving a host."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from shiftwright.diagnosis.finding import Finding
from shiftwright.diagnosis.machines.removal import stranded
from shiftwright.diagnosis.platform import Flavour
from shiftwright.diagnosis.snapshot import Snapshot
from shiftwright.engine.step import Step
from shiftwright.engine.workflow import Reached, Workflow, guards_data
from shiftwright.workflows.new_nodes import approving, scaling
from shiftwright.workflows.new_nodes.inputs import AddNode


class Route(Protocol):
    def problems(self, given: AddNode, cluster: Snapshot) -> Iterator[Finding]: ...
    def rivals(self, given: AddNode, cluster: Snapshot) -> Iterator[Finding]: ...
    def steps(self, given: AddNode, cluster: Snapshot) -> Iterator[Step]: ...


def route(given: AddNode) -> Route:
    return scaling if given.machineset else approving


def unfit(cluster: Snapshot) -> str | None:
    if cluster.platform.flavour is Flavour.OPENSHIFT4:
        return None
    return f"Adding a node needs OpenShift 4, and this is {cluster.platform}"


def node_can_join(given: AddNode, cluster: Snapshot) -> Iterator[Finding]:
    """The new node can be made, and can join"""
    return route(given).problems(given, cluster)


def nothing_interferes(given: AddNode, cluster: Snapshot) -> Iterator[Finding]:
    """Nothing else would remove it, or asks to join"""
    return route(given).rivals(given, cluster)


def plan(given: AddNode, cluster: Snapshot) -> Iterator[Step]:
    return route(given).steps(given, cluster)


def undo(given: AddNode, cluster: Snapshot, reached: Sequence[Reached]) -> Iterator[Step]:
    """An autoscaler's limits go back first, or it would make up for the Machine that is removed."""
    yield from (step for one in reversed(reached) if not scaling.is_scaling(one) for step in one.inverse)
    if retreat := scaling.retreat(cluster, reached):
        yield from retreat.steps()


def only_the_added_go(given: AddNode, cluster: Snapshot, reached: Sequence[Reached]) -> Iterator[Finding]:
    """No Machine is removed that the run did not add"""
    if retreat := scaling.retreat(cluster, reached):
        yield from retreat.bystanders()


@guards_data
def pods_can_leave(given: AddNode, cluster: Snapshot, reached: Sequence[Reached]) -> Iterator[Finding]:
    """What runs on a node that is removed has somewhere else to run"""
    if retreat := scaling.retreat(cluster, reached):
        yield from stranded(cluster, retreat.going)


WORKFLOW = Workflow(
    "add-node",
    "Add a node",
    AddNode,
    plan,
    checks=[node_can_join, nothing_interferes],
    unfit=unfit,
    undo=undo,
    undo_checks=[only_the_added_go, pods_can_leave],
)
