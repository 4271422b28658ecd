"""A workflow that takes nodes out: its inputs' choices, where it applies, and the checks that all four have."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Annotated

from shiftwright.diagnosis.machines.hosted import LIST_NODE_POOLS, layout, nodes_come_from_elsewhere
from shiftwright.diagnosis.machines.providers import provider_of
from shiftwright.diagnosis.machines.sets import MACHINES, SETS, node_name, provider_spec, ready_of, replicas_of, set_of
from shiftwright.diagnosis.topology import Topology
from shiftwright.engine.inputs import Option, Pick, Takes
from shiftwright.engine.step import Step
from shiftwright.engine.workflow import Check, G, Reached, Workflow
from shiftwright.model.finding import Finding
from shiftwright.model.objects import holds, name_of
from shiftwright.model.platform import Flavour
from shiftwright.model.snapshot import Snapshot
from shiftwright.workflows.add_node.inputs import Name
from shiftwright.workflows.shared.nodes import checks, steps
from shiftwright.workflows.shared.nodes.removal import Removal, is_control_plane_node

_CHECKS = (
    checks.enough_stay,
    checks.machines_follow,
    checks.no_volume_is_lost,
    checks.routes_stay_up,
    checks.hooks_are_heeded,
    checks.nothing_interferes,
)


def workers(cluster: Snapshot, answers: Mapping[str, str]) -> Iterator[Option]:
    """The nodes outside the control plane, NotReady ones first."""
    sets = {node_name(machine): set_of(machine) or "no MachineSet" for machine in cluster.all(MACHINES)}
    for node in sorted(cluster.all("nodes"), key=lambda node: holds(node, "Ready")):
        if not is_control_plane_node(cluster, node):
            state = "Ready" if holds(node, "Ready") else "NotReady"
            yield Option(name_of(node), f"{state}, {sets.get(name_of(node), 'no Machine')}")


def _sets(cluster: Snapshot, answers: Mapping[str, str]) -> Iterator[Option]:
    for one in cluster.all(SETS):
        facts = provider_of(provider_spec(one)).size_of(provider_spec(one)), f"{ready_of(one)}/{replicas_of(one)} ready"
        yield Option(name_of(one), ", ".join(filter(None, facts)))


SetName = Annotated[Name, Pick(_sets), Takes("MachineSet")]


def has_own_nodes(cluster: Snapshot) -> str | None:
    if (reason := nodes_come_from_elsewhere(cluster)) and layout(cluster) is Topology.HOSTED:
        return f"{reason}. Change one there: {LIST_NODE_POOLS}"
    return reason


def has_machinesets(cluster: Snapshot) -> str | None:
    if cluster.platform.flavour in (Flavour.OPENSHIFT3, Flavour.KUBERNETES):
        return f"This needs the MachineSets of OpenShift 4, and this is {cluster.platform}. See remove-node"
    return has_own_nodes(cluster)


def removing(
    workflow_id: str,
    title: str,
    inputs: type[G],
    removal_of: Callable[[G, Snapshot], Removal],
    plan: Callable[[G, Snapshot], Iterable[Step]] | None = None,
    own_checks: Sequence[Check[G]] = (),
    why_not_applicable: Callable[[Snapshot], str | None] = has_machinesets,
) -> Workflow[G]:
    return Workflow(
        workflow_id,
        title,
        inputs,
        plan or (lambda given, cluster: steps.take_out(removal_of(given, cluster))),
        checks=[*own_checks, *(of_removal(check, removal_of) for check in _CHECKS)],
        why_not_applicable=why_not_applicable,
        needs_api=True,
        undo=steps.undo,
        undo_checks=[_successor_can_go],
    )


def of_removal(check: Callable[[Removal], Iterable[Finding]], removal_of: Callable[[G, Snapshot], Removal]) -> Check[G]:
    def checked(given: G, cluster: Snapshot) -> Iterable[Finding]:
        return check(removal_of(given, cluster))

    checked.__doc__ = check.__doc__
    return checked


def _successor_can_go(given: object, cluster: Snapshot, reached: Sequence[Reached]) -> Iterator[Finding]:
    """A new node that is removed again holds no volume and no router"""
    if removal := steps.surplus(cluster, reached):
        yield from checks.no_volume_is_lost(removal)
        yield from checks.routes_stay_up(removal)
