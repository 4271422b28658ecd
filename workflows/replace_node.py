"""replace-node: a new Machine from the same MachineSet, and then the old one goes."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from shiftwright.diagnosis.machines.providers import provider_of
from shiftwright.diagnosis.machines.sets import MACHINES, node_name, provider_spec, set_of
from shiftwright.engine.inputs import Inputs, Option, Pick, Takes
from shiftwright.model.finding import Finding, Remedy, Severity
from shiftwright.model.objects import name_of
from shiftwright.model.snapshot import Snapshot
from shiftwright.workflows.add_node.inputs import Name
from shiftwright.workflows.infra_machineset.ids import INSTANCE_TYPE
from shiftwright.workflows.shared.nodes.removal import Removal, refusal, removal_of_node
from shiftwright.workflows.shared.nodes.workflow import removing, workers


def _of_sets(cluster: Snapshot, answers: Mapping[str, str]) -> Iterator[Option]:
    nodes = {node_name(machine) for machine in cluster.all(MACHINES) if set_of(machine)}
    return (option for option in workers(cluster, answers) if option.value in nodes)


class ReplaceNode(Inputs):
    """Add a new node to the same MachineSet, and then remove the old one."""

    node: Annotated[Name, Pick(_of_sets), Takes("Node")] = Field(
        description="The node to replace. Its instance is destroyed"
    )


def removal(given: ReplaceNode, cluster: Snapshot) -> Removal:
    if (found := removal_of_node(cluster, given.node)).machineset is None:
        fix = f"Add a node with add-node, and then: {Remedy.of('remove-node', node=given.node).command}"
        raise refusal(given.node, f"{given.node} has no MachineSet that could make its successor", fix)
    return replace(found, replaces=True)


def successor_is_alike(given: ReplaceNode, cluster: Snapshot) -> Iterator[Finding]:
    """The new Machine has the size of the old one"""
    found = removal(given, cluster)
    old, new = (provider_spec(obj or {}) for obj in (found.machines[0], found.machineset))
    if (was := provider_of(old).size_of(old)) != (size := provider_of(new).size_of(new)):
        summary = f"{name_of(found.machines[0])} is {was}, but its MachineSet now makes {size}"
        yield Finding(INSTANCE_TYPE, Severity.WARNING, size, summary)


WORKFLOW = removing("replace-node", "Replace a node", ReplaceNode, removal, own_checks=[successor_is_alike])
