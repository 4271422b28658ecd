"""retire-machineset: drain every node of a MachineSet, scale it to 0, and delete it."""

from collections.abc import Iterator
from dataclasses import replace

from pydantic import Field

from shiftwright.diagnosis.machines.controllers import AUTOSCALERS, autoscalers_of
from shiftwright.diagnosis.machines.sets import MACHINES, SETS, members
from shiftwright.engine.changes.api import Create, Delete
from shiftwright.engine.changes.authorship import content_of
from shiftwright.engine.changes.merge_patch import merged
from shiftwright.engine.conditions.objects import Gone
from shiftwright.engine.inputs import Inputs
from shiftwright.engine.step import Step
from shiftwright.model.address import Address, Obj
from shiftwright.model.objects import name_of
from shiftwright.model.snapshot import Snapshot
from shiftwright.workflows.shared.nodes.removal import Removal, machineset_named, removal_of_machines
from shiftwright.workflows.shared.nodes.steps import take_out
from shiftwright.workflows.shared.nodes.workflow import SetName, removing


class RetireMachineSet(Inputs):
    """Drain and remove every node of a MachineSet, and delete it."""

    machineset: SetName = Field(description="The MachineSet to retire. Its instances are destroyed")


def removal(given: RetireMachineSet, cluster: Snapshot) -> Removal:
    machineset = machineset_named(cluster, given.machineset)
    machines = members(machineset, cluster.all(MACHINES))
    return replace(removal_of_machines(cluster, machineset, machines, replaces=False), empties=True)


def plan(given: RetireMachineSet, cluster: Snapshot) -> Iterator[Step]:
    retired = removal(given, cluster)
    for autoscaler in autoscalers_of(cluster, given.machineset):  # first, or it would make up for the drained nodes
        yield _delete(AUTOSCALERS, autoscaler)
    yield from take_out(retired)
    yield _delete(SETS, merged(retired.machineset, {"spec": {"replicas": 0}}))


def _delete(collection: Address, obj: Obj) -> Step:
    """The step that deletes the object, if it is then as given. A set that was scaled up again stays."""
    address = Address.of(collection.resource, obj)
    metadata = {key: obj["metadata"].get(key) for key in ("name", "namespace", "labels", "annotations")}
    manifest = {key: obj[key] for key in ("apiVersion", "kind", "spec")} | merged({}, {"metadata": metadata})
    return Step(
        title=f"Delete {obj['kind']} {name_of(obj)}",
        do=Delete(delete=address, content=content_of(obj)),
        until=(Gone(gone=address),),
        note="Undo creates it again, with the same settings.",
        undo=Create(create=address, manifest=manifest),
    )


WORKFLOW = removing("retire-machineset", "Retire a MachineSet", RetireMachineSet, removal, plan)
