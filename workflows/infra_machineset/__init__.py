"""infra-machineset: clone the worker set of each zone, and follow the Machines to Ready infra nodes."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from shiftwright.diagnosis.drain.capacity import pods_fit_without_machines
from shiftwright.diagnosis.infra_nodes import infra_label
from shiftwright.diagnosis.machines.deleting import budgets_ahead
from shiftwright.diagnosis.machines.hosted import layout, nodes_come_from_elsewhere
from shiftwright.diagnosis.machines.sets import (
    INFRA,
    MACHINES,
    SET_LABEL,
    SETS,
    machines_address,
    node_name,
    replicas_of,
    set_address,
)
from shiftwright.diagnosis.placement.targets import labels_text
from shiftwright.diagnosis.topology import Topology
from shiftwright.engine.changes.api import Create, Delete
from shiftwright.engine.changes.bastion import SaveManifest
from shiftwright.engine.changes.clone import Clone
from shiftwright.engine.conditions.machines import MachinesGone, MachinesReady
from shiftwright.engine.step import Step
from shiftwright.engine.workflow import Reached, Workflow, guards_data
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Severity, declare
from shiftwright.model.objects import labels_of, name_of
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import some
from shiftwright.workflows.infra_machineset import checks
from shiftwright.workflows.infra_machineset.inputs import InfraMachineSet
from shiftwright.workflows.infra_machineset.manifests import POOL, POOL_MANIFEST, as_written
from shiftwright.workflows.infra_machineset.workers import can_be_cloned
from shiftwright.workflows.infra_machineset.zone_plans import ZonePlan, zone_plans

POOL_IN_USE = declare(
    "pool-in-use", "The MachineConfigPool that an undo would delete holds other nodes too. It blocks, waivably."
)

_AN_HOUR = 3600  # as long as the cluster's own alerts give a Machine


def why_not_applicable(cluster: Snapshot) -> str | None:
    shape = layout(cluster)
    if reason := nodes_come_from_elsewhere(cluster):
        pool = f"Create a NodePool there, with {INFRA} in its nodeLabels and taints"
        return f"{reason}. {pool}" if shape is Topology.HOSTED else reason
    sets = cluster.all(SETS) if cluster.serves(SETS.resource) else []
    if any(map(can_be_cloned, sets)):
        return None
    lack = f"This cluster has no {'worker MachineSet to clone' if sets else 'MachineSets'}"
    labelling = f"oc label node NAME {labels_text(infra_label(cluster.platform))}"
    if shape in (Topology.SINGLE_NODE, Topology.COMPACT, Topology.ARBITER, Topology.TWO_NODE):
        return f"{lack}, and {shape}. Add a host with add-node, and make that an infra node: {labelling}"
    adding = "Add a host with add-node, or make" if cluster.platform.is_openshift else "Make"
    return f"{lack}. {adding} an existing node an infra node: {labelling}"


def plan(given: InfraMachineSet, cluster: Snapshot) -> Iterator[Step]:
    plans = zone_plans(given, cluster)
    if given.save_to:
        yield from _saving(plans, Path(os.path.expanduser(given.save_to)).absolute(), given.pool)  # noqa: PTH111
        return
    makes_pool = given.pool and cluster.get(POOL) is None
    if makes_pool:
        yield Step(title="Create the MachineConfigPool infra", do=Create(create=POOL, manifest=POOL_MANIFEST))
    for zone_plan in plans:
        if zone_plan.manifest and not zone_plan.existing:
            name = name_of(zone_plan.manifest)
            yield Step(
                title=f"Create {name}" + (f" in zone {zone_plan.zone}" if zone_plan.zone else ""),
                note=f"A clone of {name_of(zone_plan.source)}.",
                do=Clone(clone=as_written(zone_plan.source), create=set_address(name), manifest=zone_plan.manifest),
            )
    sets = filter(None, (zone_plan.existing or zone_plan.manifest for zone_plan in plans))
    ready = tuple(
        MachinesReady(machines_ready=name_of(one), count=replicas_of(one), pool="infra" if makes_pool else None)
        for one in sets
        if replicas_of(one)
    )
    if ready:
        yield Step(title="Wait for the infra nodes", until=ready, timeout=_AN_HOUR, watch=MACHINES)


def _saving(plans: list[ZonePlan], folder: Path, pool: bool) -> Iterator[Step]:
    if pool:
        path = folder / "machineconfigpool-infra.yaml"
        yield Step(title=f"Save {path.name}", do=SaveManifest(save_manifest=path, manifest=POOL_MANIFEST))
    for zone_plan in plans:
        if zone_plan.manifest:
            path = folder / f"{name_of(zone_plan.manifest)}.yaml"
            yield Step(
                title=f"Save {path.name}",
                note=f"A clone of {name_of(zone_plan.source)}. It is not applied.",
                do=SaveManifest(save_manifest=path, manifest=zone_plan.manifest, like=as_written(zone_plan.source)),
            )


def undo(given: InfraMachineSet, cluster: Snapshot, reached: Sequence[Reached]) -> Iterator[Step]:
    """Delete the sets, then their Machines, and only then the pool that those nodes are in."""
    yield from (step for one in reversed(reached) if isinstance(one.step.do, Clone) for step in one.inverse)
    if machines := _machines_made(cluster, reached):
        # The garbage collector would get to them too, but this names them in the plan and proves their end.
        for name in dict.fromkeys(labels_of(machine)[SET_LABEL] for machine in machines):
            yield Step(title=f"Delete the Machines of {name}", do=Delete(delete=machines_address(name)))
        gone = MachinesGone(machines_gone={machine["metadata"]["uid"]: name_of(machine) for machine in machines})
        yield Step(title="Wait until the nodes are drained and gone", until=(gone,), timeout=_AN_HOUR, watch=MACHINES)
    yield from (step for one in reversed(reached) if not isinstance(one.step.do, Clone) for step in one.inverse)


@guards_data
def pods_can_leave(given: InfraMachineSet, cluster: Snapshot, reached: Sequence[Reached]) -> Iterator[Finding]:
    """What runs on the infra nodes has somewhere else to run"""
    return pods_fit_without_machines(cluster, _machines_made(cluster, reached))


def drain_can_end(given: InfraMachineSet, cluster: Snapshot, reached: Sequence[Reached]) -> Iterator[Finding]:
    """No PodDisruptionBudget holds the drain"""
    return budgets_ahead(cluster, _machines_made(cluster, reached))


def pool_is_empty(given: InfraMachineSet, cluster: Snapshot, reached: Sequence[Reached]) -> Iterator[Finding]:
    """No other node depends on a pool that is deleted"""
    if any(isinstance(step.do, Delete) and step.do.delete == POOL for one in reached for step in one.inverse):
        going = set(map(node_name, _machines_made(cluster, reached)))
        if staying := [name_of(n) for n in cluster.all("nodes") if INFRA in labels_of(n) and name_of(n) not in going]:
            summary = f"The infra pool also holds {some(staying)}, which would be left with a config that is gone"
            fix = (
                "See what runs on them. They leave the pool only without the infra label: "
                "they may then reboot, and pods that select that label can no longer start there."
            )
            yield Finding(POOL_IN_USE, Severity.ERROR, str(POOL), summary, fix=fix, waivable=True)


def _machines_made(cluster: Snapshot, reached: Sequence[Reached]) -> list[Obj]:
    names = [name_of(one.step.do.manifest) for one in reached if isinstance(one.step.do, Clone) and one.inverse]
    addresses = list(map(machines_address, names))
    cluster.want(*addresses)
    return [machine for address in addresses for machine in cluster.all(address)]


WORKFLOW = Workflow(
    "infra-machineset",
    "Create infra MachineSets",
    InfraMachineSet,
    plan,
    checks=[
        checks.zones_exist,
        checks.sources_work,
        checks.names_are_free,
        checks.enough_nodes,
        checks.machine_api_works,
        checks.daemons_follow,
        checks.pool_is_possible,
    ],
    why_not_applicable=why_not_applicable,
    needs_api=True,
    undo=undo,
    undo_checks=[pods_can_leave, drain_can_end, pool_is_empty],
    next="move-registry",
)
