"""The one way to take nodes out: cordon, drain, and only then destroy. Up to that last step, undo keeps the node."""

from collections.abc import Iterator, Sequence

from shiftwright.diagnosis.drain.capacity import placements
from shiftwright.diagnosis.machines.sets import (
    DELETE_FIRST,
    MACHINES,
    machines_address,
    members,
    replicas_of,
    set_address,
)
from shiftwright.engine.changes.api import Patch
from shiftwright.engine.changes.eviction import Evict
from shiftwright.engine.changes.marks import Mark
from shiftwright.engine.changes.removal import AddMachine, DeleteDrained, EmptyNode, ScaleDown
from shiftwright.engine.condition import Condition
from shiftwright.engine.conditions.drains import Drained, PodsReplaced, replica_owner
from shiftwright.engine.conditions.machines import MachinesGone, MachinesReady
from shiftwright.engine.conditions.objects import Gone
from shiftwright.engine.inputs import Inputs
from shiftwright.engine.step import Step
from shiftwright.engine.workflow import Reached
from shiftwright.model.address import Address, Obj
from shiftwright.model.objects import holds, is_deleting, name_of
from shiftwright.model.snapshot import Snapshot
from shiftwright.model.sources import SlimPods
from shiftwright.text import some
from shiftwright.workflows.shared.nodes.host import inventory_steps, kubelet_steps
from shiftwright.workflows.shared.nodes.removal import Removal

CATCH_UP_SECONDS = 2  # for a controller to see a mark, or to create the successor of an evicted pod
AN_HOUR = 3600  # a router's grace period, and as long as the cluster's own alerts give a Machine
_DESTROYED = "This destroys the instance and the data on its disks; a bare-metal host is deprovisioned."


def take_out(removal: Removal) -> Iterator[Step]:
    """The steps of a removal. With successors, each is Ready before its predecessor is touched."""
    awaited = _awaited_controllers(removal)
    if not (removal.machineset and removal.replaces):
        yield from _drain(removal, removal.nodes, awaited)
        if removal.machineset:
            yield from _scale_down(removal, removal.machineset, removal.machines)
        else:
            yield from _delete(removal)
        return
    name, replicas = name_of(removal.machineset), replicas_of(removal.machineset)
    earlier = tuple(map(_uid, members(removal.machineset, removal.cluster.all(MACHINES))))
    for number, machine in enumerate(removal.machines, 1):
        yield Step(
            title=f"Scale {name} from {replicas} to {replicas + 1}, for a successor to {name_of(machine)}",
            do=AddMachine(add_machine=number, patch=set_address(name), merge=_replicas(replicas + 1)),
            until=(MachinesReady(machines_ready=name, count=number, besides=earlier),),
            note=f"Until {name_of(machine)} is destroyed, undo removes the new Machine and keeps the old one.",
            timeout=AN_HOUR,
            watch=machines_address(name),
        )
        yield from _drain(removal, removal.nodes_of([machine]), awaited)
        yield from _scale_down(removal, removal.machineset, [machine])


def undo(given: Inputs, cluster: Snapshot, reached: Sequence[Reached]) -> Iterator[Step]:
    """The inverses, except that a successor whose predecessor still exists is taken out like any other node."""
    for one in reversed(reached):
        if isinstance(one.step.do, AddMachine) and one.inverse and (removal := surplus(cluster, reached)):
            yield from take_out(removal)
        else:
            yield from one.inverse


def surplus(cluster: Snapshot, reached: Sequence[Reached]) -> Removal | None:
    """The removal of the last successor, if the run did not get to scale down again, and that Machine exists."""
    added = [one for one in reached if isinstance(one.step.do, AddMachine)]
    if not (added and added[-1].inverse and isinstance(awaited := added[-1].step.until[0], MachinesReady)):
        return None
    known = {*awaited.besides, *(uid for one in added[:-1] for uid in next(iter(one.seen), None) or ())}
    machineset = cluster.one(set_address(awaited.machines_ready))
    new = [machine for machine in members(machineset, cluster.all(MACHINES)) if _uid(machine) not in known]
    return Removal(cluster, machineset, (new[-1],), is_undo=True) if new else None


def _drain(removal: Removal, nodes: Sequence[Obj], awaited: tuple[str, ...]) -> Iterator[Step]:
    # All are cordoned first, so that no pod moves to a node that is about to go.
    for name in map(name_of, nodes):
        cordon = Patch(patch=Address("nodes", name=name), merge={"spec": {"unschedulable": True}})
        yield Step(title=f"Cordon {name}", do=cordon)
    for node in nodes:
        name, until = name_of(node), list[Condition]()
        note = "Undo moves no pod back."
        if holds(node, "Ready"):
            until = [Drained(drained=name), *([PodsReplaced(pods_replaced=awaited)] if awaited else [])]
        else:
            note = f"{name} is NotReady, so the run does not wait for its pods to end. {note}"
        flags, release = Evict.of(removal.cluster, name).flags, removal.cluster.platform.kubernetes_release
        if not until and release and release >= (1, 18):
            flags += ("--skip-wait-for-delete-timeout=1",)
        yield Step(
            title=f"Drain {name}",
            do=EmptyNode(empty_node=removal.leaving((), nodes), evict=name, flags=flags),
            until=tuple(until),
            note=note,
            steady=CATCH_UP_SECONDS if until and awaited else 0,
            timeout=AN_HOUR,
            watch=Address("pods", fields=f"spec.nodeName={name}"),
        )


def _scale_down(removal: Removal, machineset: Obj, machines: Sequence[Obj]) -> Iterator[Step]:
    name, nodes = name_of(machineset), removal.nodes_of(machines)
    before = replicas_of(machineset) + removal.replaces
    after = 0 if removal.empties else before - len(machines)
    for machine in machines if after else ():
        yield Step(
            title=f"Mark {name_of(machine)} as the Machine to remove",
            do=Mark(mark=Address.of(MACHINES.resource, machine), annotations=dict.fromkeys(DELETE_FIRST, "true")),
            steady=CATCH_UP_SECONDS,
        )
    if before == after:
        return
    regrows = not (removal.replaces or removal.is_undo)
    staying = [_uid(one) for one in members(machineset, removal.cluster.all(MACHINES)) if one not in machines]
    regrown = MachinesReady(machines_ready=name, count=len(machines), besides=tuple(staying))
    way_back = "Undo only scales up again, with new, empty nodes." if regrows else "Undo cannot bring it back."
    removes = f", which removes {some(map(name_of, machines), 3)}" if machines else ""
    yield Step(
        title=f"Scale {name} from {before} to {after}{removes}",
        do=ScaleDown(scale_down=removal.leaving(machines, nodes), patch=set_address(name), merge=_replicas(after)),
        until=_gone(machines, nodes),
        note=f"{_DESTROYED} {way_back}" if machines else None,
        timeout=AN_HOUR,
        watch=machines_address(name),
        undo=Patch(patch=set_address(name), merge=_replicas(before)) if regrows else None,
        undo_until=(regrown,) if regrows and machines else (),
    )


def _delete(removal: Removal) -> Iterator[Step]:
    (node,), machines = removal.nodes, removal.machines
    if machines:
        address, note = Address.of(MACHINES.resource, machines[0]), f"{_DESTROYED} Undo cannot bring it back."
    else:
        address = Address.of("nodes", node)
        note = "The host stays as it is. Its kubelet can register again, without labels and taints set by hand."
        yield from kubelet_steps(removal.cluster, node)
    yield Step(
        title=f"Delete {'Machine' if machines else 'Node'} {address.name}",
        do=DeleteDrained(delete_drained=removal.leaving(machines, [node]), delete=address),
        until=_gone(machines, [node]),
        note=note,
        timeout=AN_HOUR if machines else 300,
    )
    yield from inventory_steps(removal.cluster, node)


def _awaited_controllers(removal: Removal) -> tuple[str, ...]:
    """The controllers whose pods have to be Ready again after a drain: those that are well, and whose pods fit."""
    placed = placements(removal.with_successors, removal.names)
    owners = {replica_owner(pod) for pod, _ in placed} - {replica_owner(pod) for pod, to in placed if to.unplaced}
    pods = removal.cluster.read(SlimPods()) if owners else ()
    unwell = {replica_owner(pod) for pod in pods if not (holds(pod, "Ready") or is_deleting(pod))}
    return tuple(sorted(filter(None, owners - unwell)))


def _gone(machines: Sequence[Obj], nodes: Sequence[Obj]) -> tuple[Condition, ...]:
    of_machines = [MachinesGone(machines_gone={_uid(one): name_of(one) for one in machines})] if machines else []
    return (*of_machines, *(Gone(gone=Address.of("nodes", node), uid=_uid(node)) for node in nodes))


def _replicas(number: int) -> Obj:
    return {"spec": {"replicas": number}}


def _uid(obj: Obj) -> str:
    return str(obj["metadata"].get("uid", ""))
