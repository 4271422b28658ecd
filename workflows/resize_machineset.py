"""resize-machineset: another instance type for a MachineSet, and for its Machines one at a time."""

from collections.abc import Iterator, Mapping
from typing import Annotated

from pydantic import Field

from shiftwright.diagnosis.machines.providers import provider_of
from shiftwright.diagnosis.machines.scale_down import why_first
from shiftwright.diagnosis.machines.sets import MACHINES, SETS, members, node_name, provider_spec, set_address
from shiftwright.engine.changes.api import Patch
from shiftwright.engine.changes.removal import ready_nodes
from shiftwright.engine.inputs import Inputs, Option, Pick
from shiftwright.engine.step import Step
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Problem, Remedy, Severity
from shiftwright.model.objects import name_of
from shiftwright.model.snapshot import Snapshot
from shiftwright.workflows.infra_machineset.ids import INSTANCE_TYPE
from shiftwright.workflows.shared.nodes.removal import Removal, machineset_named, removal_of_machines
from shiftwright.workflows.shared.nodes.steps import take_out
from shiftwright.workflows.shared.nodes.workflow import SetName, removing


def _size(obj: Obj) -> str:
    return provider_of(provider_spec(obj)).size_of(provider_spec(obj))


def _sizes(cluster: Snapshot, answers: Mapping[str, str]) -> Iterator[Option]:
    users = {_size(one): name_of(one) for one in reversed(cluster.all(SETS))}
    return (Option(size, f"as in {name}") for size, name in sorted(users.items()) if size)


class ResizeMachineSet(Inputs):
    """Roll a MachineSet to another instance type, one node at a time."""

    machineset: SetName = Field(description="The MachineSet to resize")
    instance_type: Annotated[str, Pick(_sizes, free=True)] = Field(
        pattern=r"^\w[\w. -]*$", description="The new type. On vSphere and Nutanix, CPUs x GiB: 8x32"
    )


def _new_template(given: ResizeMachineSet, cluster: Snapshot) -> Patch | None:
    """The patch of the set's template. None when it has that type already."""
    spec = provider_spec(machineset_named(cluster, given.machineset))
    provider = provider_of(spec)
    if (resized := provider.resized(spec, given.instance_type)) is None:
        summary = f"{given.instance_type} is not a size: {provider.name} has no named instance types"
        fix = f"Write it as CPUs x GiB. The set has {provider.size_of(spec)}" if provider.custom_size else None
        raise Problem(Finding(INSTANCE_TYPE, Severity.ERROR, "instance_type", summary, fix=fix))
    changed = {key: value for key, value in resized.items() if spec.get(key) != value}
    merge = {"spec": {"template": {"spec": {"providerSpec": {"value": changed}}}}}
    return Patch(patch=set_address(given.machineset), merge=merge) if changed else None


def removal(given: ResizeMachineSet, cluster: Snapshot) -> Removal:
    """The Machines of another type. One that a scale-down would take anyway goes first, and then those not Ready."""
    cluster = patch.simulate(cluster) if (patch := _new_template(given, cluster)) else cluster
    machineset, ready = machineset_named(cluster, given.machineset), ready_nodes(cluster)
    old = [machine for machine in members(machineset, cluster.all(MACHINES)) if _size(machine) != _size(machineset)]
    old.sort(key=lambda machine: (not why_first(cluster, machineset, machine), node_name(machine) in ready))
    return removal_of_machines(cluster, machineset, old, replaces=True)


def type_is_proven(given: ResizeMachineSet, cluster: Snapshot) -> Iterator[Finding]:
    """The instance type is known to work"""
    size = given.instance_type
    if not removal(given, cluster).machines:
        summary = f"{given.machineset} has no Machine of another type than {size}"
        yield Finding(INSTANCE_TYPE, Severity.INFO, size, summary)
    if not any(node_name(machine) and _size(machine) == size for machine in cluster.all(MACHINES)):
        summary = f"No node is {size}, so nothing proves that the zone offers it, or that the pods fit on it"
        evidence = ("The plan takes it to be as large as the old type. Each drain checks again, with the real node.",)
        fix = "Check its spelling, and that its processor is of the kind that the boot image is for."
        yield Finding(INSTANCE_TYPE, Severity.WARNING, size, summary, evidence, fix)


def plan(given: ResizeMachineSet, cluster: Snapshot) -> Iterator[Step]:
    if patch := _new_template(given, cluster):
        was = _size(machineset_named(cluster, given.machineset))
        back = Remedy.of("resize-machineset", machineset=given.machineset, instance_type=was).command
        note = f"Undo restores the template, but no Machine that has been replaced. For those: {back}"
        yield Step(title=f"Have {given.machineset} make {given.instance_type} instead of {was}", do=patch, note=note)
    yield from take_out(removal(given, cluster))


WORKFLOW = removing("resize-machineset", "Resize a MachineSet", ResizeMachineSet, removal, plan, [type_is_proven])
