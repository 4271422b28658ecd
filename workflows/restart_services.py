"""`restart-services`"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Annotated

from pydantic import Field

from shiftwright.diagnosis.hosts import node_of_host
from shiftwright.diagnosis.ids import NO_DRAIN, NOT_APPLICABLE
from shiftwright.diagnosis.units.coming_back import blockers
from shiftwright.diagnosis.units.discovery import HostUnits
from shiftwright.diagnosis.units.fault import RepairKind
from shiftwright.diagnosis.units.leader import active_controllers
from shiftwright.diagnosis.units.redundancy import can_be_spared, healthy_peers, stopped_with
from shiftwright.diagnosis.units.roles import CONTROL_PLANE, UnitRole, unit_role
from shiftwright.engine.changes.api import Patch
from shiftwright.engine.condition import Condition
from shiftwright.engine.conditions.nodes import NodeReady
from shiftwright.engine.conditions.units import UnitUp
from shiftwright.engine.inputs import Inputs, Takes
from shiftwright.engine.step import Step
from shiftwright.engine.workflow import Reached, Workflow
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Ref, Severity
from shiftwright.model.objects import holds, name_of
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.probes.systemd import Unit
from shiftwright.workflows.shared.units.inputs import HostNames, UnitNames, pick_units
from shiftwright.workflows.shared.units.scope import Scope, is_found, left_to_pacemaker, not_examined, scope_of
from shiftwright.workflows.shared.units.steps import drain_steps, restart_step, uncordon_steps


class RestartServices(Inputs):
    """Restart services one host at a time, and wait for each to be healthy."""

    host: HostNames = Field(min_length=1, description="Hosts, or groups of the inventory")
    units: Annotated[UnitNames, pick_units(lambda seen: chain(*map(_own, seen.host_units.values()))), Takes("Unit")] = (
        Field((), description="Units to restart (default: the master's and the node's)")
    )


@dataclass(frozen=True)
class HostRestart:
    """One host's part of the plan."""

    host_units: HostUnits
    units: Sequence[Unit]

    @property
    def host(self) -> str:
        return self.host_units.host.name

    @property
    def going_down(self) -> list[Unit]:
        along = (other for unit in self.units for other in (unit, *stopped_with(self.host_units, unit)))
        return list({unit.name: unit for unit in along}.values())

    @property
    def stops_pods(self) -> bool:
        beneath = any(unit_role(unit.name) in (UnitRole.RUNTIME, UnitRole.OPENVSWITCH) for unit in self.units)
        return beneath and bool(self.host_units.with_role(UnitRole.NODE))


def _restarts(given: RestartServices, cluster: Snapshot) -> tuple[Scope, list[HostRestart]]:
    """The hosts and their units, in the order of the restart.

    Hosts that run only etcd come first. The active controllers come last of the masters, so they move once.
    """
    scope = scope_of(cluster, given.host, given.units)
    restarts = [
        HostRestart(host_units, units)
        for host_units in scope.answering
        if (units := [*filter(scope.names, host_units.units.values())] if given.units else _own(host_units))
    ]
    masters = [restart.host for restart in restarts if restart.host_units.with_role(*CONTROL_PLANE)]
    active = active_controllers(cluster, masters) if len(masters) > 1 else None

    def rank(restart: HostRestart) -> int:
        return (
            1 + (restart.host == active)
            if restart.host in masters
            else 0
            if restart.host_units.with_role(UnitRole.ETCD)
            else 3
        )

    return scope, sorted(restarts, key=rank)


def _own(host_units: HostUnits) -> list[Unit]:
    return sorted(host_units.with_role(*CONTROL_PLANE, UnitRole.NODE), key=lambda unit: unit_role(unit.name))


def hosts_answer(given: RestartServices, cluster: Snapshot) -> Iterator[Finding]:
    """The hosts answer, and have these units."""
    scope, restarts = _restarts(given, cluster)
    yield from is_found(scope)
    if scope.answering and not restarts and not given.units:
        summary = "These hosts run no master and no node. etcd and the rest restart only when named"
        yield Finding(NOT_APPLICABLE, Severity.ERROR, "units", summary, fix="Name them, as in: --set units=etcd")


def will_come_back(given: RestartServices, cluster: Snapshot) -> Iterator[Finding]:
    """Nothing is known that would keep a unit from starting again."""
    scope, restarts = _restarts(given, cluster)
    yield from not_examined(scope)
    faults = {(fault.host, fault.unit.name): fault for fault in scope.seen.faults}
    restarted = {(restart.host, unit.name) for restart in restarts for unit in restart.units}
    for restart in restarts:
        for unit in restart.going_down:
            yield from left_to_pacemaker(restart.host_units, unit)
            if fault := faults.get((restart.host, unit.name)):
                needs_more = fault.repair_kind not in (RepairKind.START, RepairKind.FOLLOWS)
                is_stuck = needs_more or not restarted.issuperset(fault.causes)
                yield replace(fault.finding, severity=Severity.ERROR if is_stuck else Severity.WARNING, waivable=True)
            else:
                yield from blockers(cluster, restart.host_units, [unit])


def control_plane_stays_up(given: RestartServices, cluster: Snapshot) -> Iterator[Finding]:
    """etcd keeps its quorum, and an API server stays up."""
    scope, restarts = _restarts(given, cluster)
    yield from not_examined(scope)
    for restart in restarts:
        for unit in restart.going_down:
            yield from can_be_spared(cluster, scope.seen, restart.host, unit)


def can_be_drained(given: RestartServices, cluster: Snapshot) -> Iterator[Finding]:
    """Pods can be moved before what they run on restarts."""
    scope, restarts = _restarts(given, cluster)
    yield from not_examined(scope)
    for restart in (restart for restart in restarts if restart.stops_pods):
        node = cluster.attempt(node_of_host, cluster, restart.host)
        if not isinstance(node, dict):
            why = node.finding.summary if isinstance(node, Unread) else "No Node has its name or address."
            summary = (
                f"{restart.host} cannot be cordoned and drained, so the restart would cut its pods off where they run"
            )
            fix = "Give a kubeconfig that reaches this cluster."
            yield Finding(
                NO_DRAIN,
                Severity.ERROR,
                restart.host,
                summary,
                (why,),
                fix,
                waivable=True,
                about=Ref("Host", restart.host),
            )


def plan(given: RestartServices, cluster: Snapshot) -> Iterator[Step]:
    scope, restarts = _restarts(given, cluster)
    for restart in restarts:
        found = cluster.attempt(node_of_host, cluster, restart.host)
        node = found if isinstance(found, dict) else None
        if node and restart.stops_pods:
            yield from drain_steps(cluster, node)
        # The checks saw the other hosts when the plan was made, which may be long ago by now.
        peers = [pair for unit in restart.going_down for pair in healthy_peers(cluster, scope.seen, restart.host, unit)]
        if peers:
            until = tuple(UnitUp(unit_up=unit.name, host=host, seconds=0) for host, unit in peers)
            yield Step(title=f"See that the others can carry on without {restart.host}", until=until)
        for unit in restart.units:
            yield restart_step(restart.host, unit.name, *_conditions_after(restart, unit, node))
        if node and restart.stops_pods:
            yield from uncordon_steps(node)


def _conditions_after(restart: HostRestart, unit: Unit, node: Obj | None) -> Iterator[Condition]:
    along = stopped_with(restart.host_units, unit)
    yield from (UnitUp(unit_up=other.name, host=restart.host) for other in along)
    if node and holds(node, "Ready") and any(unit_role(one.name) is UnitRole.NODE for one in (unit, *along)):
        yield NodeReady(node_ready=name_of(node))


def all_are_up(given: RestartServices, cluster: Snapshot) -> Iterator[Finding]:
    """None of the units is down at the end."""
    scope, restarts = _restarts(given, cluster)
    restarted = {(restart.host, unit.name) for restart in restarts for unit in restart.units}
    yield from (fault.finding for fault in scope.seen.faults if (fault.host, fault.unit.name) in restarted)
    yield from (why for host, why in scope.seen.silent.items() if scope.has(host))


def uncordon(given: RestartServices, cluster: Snapshot, reached: Sequence[Reached]) -> Iterator[Step]:
    """Undo a cordon that the run did not get to lift. Nothing else can be taken back."""
    last = {one.step.do.subject: one for one in reached if isinstance(one.step.do, Patch) and one.inverse}
    for one in last.values():
        if isinstance(one.step.do, Patch) and one.step.do.merge["spec"]["unschedulable"]:
            yield from one.inverse


WORKFLOW = Workflow(
    "restart-services",
    "Restart services",
    RestartServices,
    plan,
    checks=[hosts_answer, will_come_back, control_plane_stays_up, can_be_drained],
    closing=[all_are_up],
    undo=uncordon,
)
