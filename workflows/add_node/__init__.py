"""add-node: by scaling a MachineSet, by approving a host, or on OpenShift 3 by its playbook."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from shiftwright.diagnosis.drain.capacity import pods_fit_without_machines
from shiftwright.diagnosis.ids import NOT_APPLICABLE
from shiftwright.diagnosis.machines.deleting import budgets_ahead
from shiftwright.diagnosis.machines.hosted import LIST_NODE_POOLS, layout, nodes_come_from_elsewhere
from shiftwright.diagnosis.topology import Topology
from shiftwright.engine.step import Step
from shiftwright.engine.workflow import Reached, Workflow, guards_data
from shiftwright.model.finding import Finding, Problem, Severity
from shiftwright.model.platform import Flavour
from shiftwright.model.snapshot import Snapshot
from shiftwright.workflows.add_node import approving, installing, scaling
from shiftwright.workflows.add_node.inputs import AddNode
from shiftwright.workflows.ids import INPUT_UNFIT
from shiftwright.workflows.shared.scaleup import undoing
from shiftwright.workflows.shared.scaleup.scale_up import flavour_of


class Method(Protocol):
    def problems(self, given: AddNode, cluster: Snapshot) -> Iterator[Finding]: ...
    def conflicts(self, given: AddNode, cluster: Snapshot) -> Iterator[Finding]: ...
    def steps(self, given: AddNode, cluster: Snapshot) -> Iterator[Step]: ...


def method(given: AddNode, cluster: Snapshot) -> Method:
    if flavour_of(cluster) is not Flavour.OPENSHIFT3:
        return scaling if given.machineset else approving
    if given.machineset:
        summary, fix = "OpenShift 3 has no MachineSets", "Give host= instead."
        raise Problem(Finding(NOT_APPLICABLE, Severity.ERROR, given.machineset, summary, fix=fix))
    return installing


def why_not_applicable(cluster: Snapshot) -> str | None:
    if flavour_of(cluster) is Flavour.OPENSHIFT3:
        return None
    if reason := nodes_come_from_elsewhere(cluster):
        is_hosted = layout(cluster) is Topology.HOSTED
        return f"{reason}. Scale one there: {LIST_NODE_POOLS}" if is_hosted else f"{reason}, so no node can join it"
    if flavour_of(cluster) is not Flavour.KUBERNETES:
        return None
    return f"Adding a node needs OpenShift 4, or OpenShift 3 and its inventory, and this is {cluster.platform}"


def node_can_join(given: AddNode, cluster: Snapshot) -> Iterator[Finding]:
    """The new node can be made, and can join"""
    if given.node_group and flavour_of(cluster) is Flavour.OPENSHIFT4:
        summary, fix = "OpenShift 4 has no node groups", "Give labels= instead."
        yield Finding(INPUT_UNFIT, Severity.ERROR, "node_group", summary, fix=fix)
    yield from method(given, cluster).problems(given, cluster)


def nothing_interferes(given: AddNode, cluster: Snapshot) -> Iterator[Finding]:
    """Nothing else would remove it, or join with it"""
    return method(given, cluster).conflicts(given, cluster)


def plan(given: AddNode, cluster: Snapshot) -> Iterator[Step]:
    return method(given, cluster).steps(given, cluster)


def undo(given: AddNode, cluster: Snapshot, reached: Sequence[Reached]) -> Iterator[Step]:
    """The steps that undo a run.

    An autoscaler's limits go back first, or it would make up for the Machine that is removed.
    """
    if restoring := list(undoing.restore(given, cluster, reached)):
        yield from restoring
        return
    yield from (step for one in reversed(reached) if not scaling.is_scaling(one) for step in one.inverse)
    if scale_down := scaling.scale_down(cluster, reached):
        yield from scale_down.steps()


def only_the_added_go(given: AddNode, cluster: Snapshot, reached: Sequence[Reached]) -> Iterator[Finding]:
    """No Machine is removed that the run did not add"""
    if scale_down := scaling.scale_down(cluster, reached):
        yield from scale_down.others_at_risk(cluster)


@guards_data
def pods_can_leave(given: AddNode, cluster: Snapshot, reached: Sequence[Reached]) -> Iterator[Finding]:
    """What runs on a node that is removed has somewhere else to run"""
    if scale_down := scaling.scale_down(cluster, reached):
        yield from pods_fit_without_machines(cluster, scale_down.going)


def drain_can_end(given: AddNode, cluster: Snapshot, reached: Sequence[Reached]) -> Iterator[Finding]:
    """No PodDisruptionBudget holds the drain"""
    if scale_down := scaling.scale_down(cluster, reached):
        yield from budgets_ahead(cluster, scale_down.going)


WORKFLOW = Workflow(
    "add-node",
    "Add a node",
    AddNode,
    plan,
    checks=[node_can_join, nothing_interferes],
    why_not_applicable=why_not_applicable,
    undo=undo,
    undo_checks=[only_the_added_go, pods_can_leave, drain_can_end, undoing.left_behind],
)
