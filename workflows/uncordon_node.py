"""uncordon-node: let a cordoned node take pods again."""

from collections.abc import Iterator, Mapping
from typing import Annotated

from pydantic import Field

from shiftwright.diagnosis.ids import MANAGED_ELSEWHERE, NODE_NOT_READY
from shiftwright.diagnosis.node_states import is_cordoned, update_state
from shiftwright.engine.changes.api import Patch
from shiftwright.engine.conditions.objects import Shows
from shiftwright.engine.inputs import Inputs, Option, Pick, Takes
from shiftwright.engine.step import Step
from shiftwright.engine.workflow import Workflow
from shiftwright.model.address import Address
from shiftwright.model.finding import Finding, Severity
from shiftwright.model.objects import holds, name_of
from shiftwright.model.snapshot import Snapshot


def cordoned_nodes(cluster: Snapshot, answers: Mapping[str, str]) -> Iterator[Option]:
    return (Option(name_of(node)) for node in cluster.all("nodes") if is_cordoned(node))


class UncordonNode(Inputs):
    """Let a cordoned node take pods again."""

    node: Annotated[str, Pick(cordoned_nodes), Takes("Node")] = Field(description="The node to uncordon")


def node_is_fit(given: UncordonNode, cluster: Snapshot) -> Iterator[Finding]:
    """The node is Ready, and is not being updated."""
    node = cluster.one(Address("nodes", name=given.node))
    if (state := update_state(node)) not in ("", "Done"):
        summary = f"The machine-config operator has not finished with {given.node} ({state}), and may reboot it"
        fix = "Let the update finish, or correct what holds it. Pods that start there now would be stopped again."
        yield Finding(MANAGED_ELSEWHERE, Severity.ERROR, given.node, summary, fix=fix, waivable=True)
    if not holds(node, "Ready"):
        summary = f"Node {given.node} is NotReady, so it takes no pods even when it is uncordoned"
        yield Finding(NODE_NOT_READY, Severity.WARNING, given.node, summary)


def plan(given: UncordonNode, cluster: Snapshot) -> Iterator[Step]:
    node, schedulable = Address("nodes", name=given.node), {"spec": {"unschedulable": None}}
    yield Step(
        title=f"Uncordon {given.node}",
        do=Patch(patch=node, merge=schedulable),
        until=(Shows(shows=node, fields=schedulable),),
        note="Undo cordons it again, and leaves the pods that have started there.",
    )


WORKFLOW = Workflow(
    "uncordon-node", "Uncordon a node", UncordonNode, plan, checks=[node_is_fit], in_menu=False, needs_api=True
)
