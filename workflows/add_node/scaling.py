"""Adding Machines to a MachineSet, and taking exactly those away again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from shiftwright.diagnosis.machines.controllers import AUTOSCALERS, autoscalers_of, controller_health, prerequisites
from shiftwright.diagnosis.machines.differences import firewall_gap
from shiftwright.diagnosis.machines.index import MachineIndex
from shiftwright.diagnosis.machines.scale_down import is_marked, why_first
from shiftwright.diagnosis.machines.sets import (
    DELETE_FIRST,
    MACHINES,
    SETS,
    machines_address,
    members,
    phase_of,
    provider_spec,
    ready_of,
    replicas_of,
    set_address,
)
from shiftwright.diagnosis.machines.states import why_no_ready_node
from shiftwright.diagnosis.machines.webhook import refused
from shiftwright.diagnosis.machines.zones import zone_of, zones_around
from shiftwright.engine.changes.api import Delete, Patch
from shiftwright.engine.changes.marks import Mark
from shiftwright.engine.conditions.machines import MachinesGone, MachinesReady
from shiftwright.engine.ids import WRONG_MACHINE
from shiftwright.engine.step import Step
from shiftwright.engine.workflow import Reached
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Problem, Ref, Severity, declare
from shiftwright.model.ids import NOT_FOUND
from shiftwright.model.objects import annotations_of, dig, is_deleting, name_of
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import count, some
from shiftwright.workflows.add_node.inputs import AddNode
from shiftwright.workflows.ids import SOURCE_UNPROVEN

AUTOSCALED = declare("autoscaled", "The MachineSet is autoscaled, so a change of its size might be taken back.")

_AUTOSCALED = "machine.openshift.io/cluster-api-autoscaler-node-group-max-size"
_AN_HOUR = 3600  # as long as the cluster's own alerts give a Machine


def problems(given: AddNode, cluster: Snapshot) -> Iterator[Finding]:
    machineset, index = _machineset(given, cluster), MachineIndex(cluster, few=True)
    name, spec = name_of(machineset), provider_spec(machineset)
    yield from controller_health(cluster)
    if unknown := zones_around(cluster, spec).unknown(zone_of(cluster, spec), name):
        yield unknown
    yield from refused(cluster, machineset, "Correct that in the set, or scale another.")
    if not ready_of(machineset):
        gap = firewall_gap(index, machineset)
        summary = f"{name} has no ready Machine, so nothing proves that its settings work"
        yield Finding(
            SOURCE_UNPROVEN,
            Severity.WARNING,
            name,
            summary,
            gap.evidence if gap else (),
            about=Ref.of("MachineSet", machineset),
        )
    for machine in members(machineset, index.machines):
        if phase_of(machine) == "Failed" and (cause := why_no_ready_node(index, machine)):
            summary = f"The new Machine may fail as this one did. {cause.summary}"
            yield replace(cause, severity=Severity.WARNING, summary=summary, evidence=(), waivable=False)
    yield from prerequisites(cluster, machineset, given.count)


def conflicts(given: AddNode, cluster: Snapshot) -> Iterator[Finding]:
    machineset = _machineset(given, cluster)
    name, wanted = name_of(machineset), replicas_of(machineset) + given.count
    autoscalers = autoscalers_of(cluster, name)
    for autoscaler in autoscalers:
        if limits := _raised_limits(autoscaler, wanted):
            summary = f"The MachineAutoscaler {name_of(autoscaler)} would remove an idle node, so its limits are raised"
            evidence = tuple(f"{key}: {dig(autoscaler, 'spec', key)} becomes {wanted}" for key in limits)
            yield Finding(AUTOSCALED, Severity.WARNING, name, summary, evidence, about=Ref.of("MachineSet", machineset))
    if not autoscalers and _AUTOSCALED in annotations_of(machineset):
        summary = f"{name} is marked for the autoscaler, which may remove an idle node, but has no MachineAutoscaler"
        fix = "Raise the set's annotation machine.openshift.io/cluster-api-autoscaler-node-group-min-size."
        yield Finding(AUTOSCALED, Severity.WARNING, name, summary, fix=fix, about=Ref.of("MachineSet", machineset))


def steps(given: AddNode, cluster: Snapshot) -> Iterator[Step]:
    cluster.want(MACHINES, AUTOSCALERS)
    machineset = _machineset(given, cluster)
    name, wanted = name_of(machineset), replicas_of(machineset) + given.count
    autoscalers = cluster.attempt(autoscalers_of, cluster, name)
    for autoscaler in autoscalers if isinstance(autoscalers, list) else ():
        if limits := _raised_limits(autoscaler, wanted):
            yield Step(
                title=f"Have the autoscaler keep at least {count(wanted, 'Machine')}",
                do=Patch(patch=Address.of(AUTOSCALERS.resource, autoscaler), merge={"spec": limits}),
            )
    earlier = tuple(machine["metadata"]["uid"] for machine in members(machineset, cluster.all(MACHINES)))
    yield Step(
        title=f"Scale {name} from {replicas_of(machineset)} to {wanted}",
        do=Patch(patch=set_address(name), merge={"spec": {"replicas": wanted}}),
        until=(MachinesReady(machines_ready=name, count=given.count, besides=earlier),),
        timeout=_AN_HOUR,
        watch=machines_address(name),
    )


@dataclass(frozen=True)
class ScaleDown:
    """A scale-down that takes the added Machines."""

    machineset: Obj
    replicas: int
    going: list[Obj]
    staying: list[Obj]

    def steps(self) -> Iterator[Step]:
        name = name_of(self.machineset)
        addresses = [Address.of(MACHINES.resource, machine) for machine in self.going]
        for address in addresses:
            yield Step(
                title=f"Mark {address.name} as the Machine to remove",
                do=Mark(mark=address, annotations=dict.fromkeys(DELETE_FIRST, "true")),
                steady=2,  # the controller's cache has to show the mark before it sees the smaller count
            )
        if self.replicas != replicas_of(self.machineset):
            yield Step(
                title=f"Scale {name} from {replicas_of(self.machineset)} to {self.replicas}",
                do=Patch(patch=set_address(name), merge={"spec": {"replicas": self.replicas}}),
            )
        if len(self.staying) < self.replicas:  # the set is short, so its controller will remove nothing
            yield from (Step(title=f"Delete {address.name}", do=Delete(delete=address)) for address in addresses)
        if self.going:
            gone = MachinesGone(machines_gone={machine["metadata"]["uid"]: name_of(machine) for machine in self.going})
            title = "Wait until the node is drained and gone"
            yield Step(title=title, until=(gone,), timeout=_AN_HOUR, watch=machines_address(name))

    def others_at_risk(self, cluster: Snapshot) -> Iterator[Finding]:
        """Findings for other Machines that the scale-down might remove."""
        name = name_of(self.machineset)
        if len(self.staying) > self.replicas:
            summary = f"At {self.replicas} replicas, {name} would also lose a Machine that this run did not add"
            fix = f"Mark one that may be drained and destroyed with {DELETE_FIRST[0]}=true, and scale by hand."
            yield Finding(
                WRONG_MACHINE,
                Severity.ERROR,
                name,
                summary,
                fix=fix,
                waivable=True,
                about=Ref.of("MachineSet", self.machineset),
            )
        for machine in self.staying if self.going else ():
            if why := why_first(cluster, self.machineset, machine):
                summary = f"{name_of(machine)} {why}, so the controller may remove it instead of the added Machine"
                evidence = ("If it does, the added Machine stays in its place, and the undo ends there.",)
                fix = "Find out who marked it, and why." if is_marked(machine) else "See: shiftwright diagnose machines"
                yield Finding(
                    WRONG_MACHINE,
                    Severity.ERROR,
                    name_of(machine),
                    summary,
                    evidence,
                    fix,
                    waivable=True,
                    about=Ref.of("Machine", machine),
                )


def scale_down(cluster: Snapshot, reached: Sequence[Reached]) -> ScaleDown | None:
    """The scale-down that undoes a run. None when the run did not scale the set, or the set is back at its old size."""
    scaled = next((one for one in reached if is_scaling(one) and one.inverse), None)
    if scaled is None:
        return None
    (awaited,) = scaled.step.until
    assert isinstance(awaited, MachinesReady)
    cluster.want(MACHINES)
    machineset = cluster.one(set_address(awaited.machines_ready))
    machines, seen = members(machineset, cluster.all(MACHINES)), next(iter(scaled.seen), None) or ()
    newer = [machine for machine in machines if machine["metadata"]["uid"] not in awaited.besides]
    going = [machine for machine in newer if machine["metadata"]["uid"] in seen][-awaited.count :]
    if replicas_of(machineset) != dig(scaled.after, "spec", "replicas") and seen:
        # Others have scaled it since. Their Machines stay.
        replicas = max(0, replicas_of(machineset) - len(going))
    else:
        # The run may have ended before it saw its Machines, or one has been replaced.
        replicas = max(0, replicas_of(machineset) - awaited.count)
        surplus = min(awaited.count, len(machines) - replicas) - len(going)
        going += [machine for machine in newer if machine not in going][: max(0, surplus)]
    return ScaleDown(machineset, replicas, going, [machine for machine in machines if machine not in going])


def is_scaling(one: Reached) -> bool:
    return any(isinstance(condition, MachinesReady) for condition in one.step.until)


def _machineset(given: AddNode, cluster: Snapshot) -> Obj:
    sets = [machineset for machineset in cluster.all(SETS) if not is_deleting(machineset)]
    if named := next((machineset for machineset in sets if name_of(machineset) == given.machineset), None):
        return named
    fix = f"The sets are: {some(map(name_of, sets))}" if sets else "This cluster has none. Add a host with host="
    summary = f"There is no MachineSet {given.machineset}"
    raise Problem(Finding(NOT_FOUND, Severity.ERROR, str(given.machineset), summary, fix=fix))


def _raised_limits(autoscaler: Obj, wanted: int) -> dict[str, int]:
    return {key: wanted for key in ("minReplicas", "maxReplicas") if dig(autoscaler, "spec", key, default=0) < wanted}
