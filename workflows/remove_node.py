"""remove-node: take one node out of the cluster for good."""

from typing import Annotated

from pydantic import Field

from shiftwright.engine.inputs import Inputs, Pick, Takes
from shiftwright.model.snapshot import Snapshot
from shiftwright.workflows.add_node.inputs import Name
from shiftwright.workflows.shared.nodes.host import host_stays_out
from shiftwright.workflows.shared.nodes.removal import Removal, removal_of_node
from shiftwright.workflows.shared.nodes.workflow import has_own_nodes, of_removal, removing, workers


class RemoveNode(Inputs):
    """Drain a node, and take it out of the cluster for good."""

    node: Annotated[Name, Pick(workers), Takes("Node")] = Field(description="The node to remove, with its Machine")


def removal(given: RemoveNode, cluster: Snapshot) -> Removal:
    return removal_of_node(cluster, given.node)


WORKFLOW = removing(
    "remove-node",
    "Remove a node",
    RemoveNode,
    removal,
    own_checks=[of_removal(host_stays_out, removal)],
    why_not_applicable=has_own_nodes,
)
