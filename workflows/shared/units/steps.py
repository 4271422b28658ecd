"""The steps that start, restart and enable a unit, and those that empty a node for it."""

from collections.abc import Iterator

from shiftwright.diagnosis.topology import is_only_master
from shiftwright.diagnosis.units.fault import Fault
from shiftwright.diagnosis.units.roles import display_name
from shiftwright.engine.changes.api import Patch
from shiftwright.engine.changes.eviction import Evict
from shiftwright.engine.changes.hosts import Run
from shiftwright.engine.changes.units import RestartUnit
from shiftwright.engine.condition import Condition
from shiftwright.engine.conditions.drains import Drained
from shiftwright.engine.conditions.units import STAYS_UP_SECONDS, UnitEnabled, UnitUp
from shiftwright.engine.step import Step
from shiftwright.model.address import Address, Obj
from shiftwright.model.objects import dig, name_of
from shiftwright.model.snapshot import Snapshot


def restart_step(host: str, unit: str, *then: Condition, api_may_stop: bool = False, after_edit: bool = False) -> Step:
    """The step that restarts a unit.

    `unit` is a unit's full name, or a static pod's. `then` is what else has to hold before the run goes on.
    """
    return Step(
        title=f"Restart {display_name(unit)} on {host}",
        do=RestartUnit(restart_unit=unit, host=host, api_may_stop=api_may_stop, after_edit=after_edit),
        until=(UnitUp(unit_up=unit, host=host), *then),
        note="Its state and log are first saved with the run.",
    )


def start_step(fault: Fault) -> Step:
    """The step that starts a unit.

    A unit that starts with another, or by itself, is only watched. One that used to die late is watched longer.
    """
    host, name = fault.host, fault.unit.name
    return Step(
        title=f"Start {display_name(name)} on {host}",
        do=RestartUnit(restart_unit=name, host=host, unless_up=not fault.unit.is_up, after_edit=fault.unit.is_up),
        until=(UnitUp(unit_up=name, host=host, seconds=max(STAYS_UP_SECONDS, round(2 * fault.lifetime))),),
        note="Its state and log are first saved with the run.",
    )


def enable_step(host: str, unit: str) -> Step:
    return Step(
        title=f"Enable {unit} on {host}",
        do=Run(run=("systemctl", "enable", unit), host=host),
        until=(UnitEnabled(unit_enabled=unit, host=host),),
        undo=Run(run=("systemctl", "disable", unit), host=host),
    )


def drain_steps(cluster: Snapshot, node: Obj) -> Iterator[Step]:
    """Cordon and drain the node. Like the machine-config daemon, it does neither to a single control-plane node."""
    name = name_of(node)
    if is_only_master(cluster, node):
        note = (
            f"{name} is not cordoned or drained, and its pods keep running: it is the only control-plane node, "
            "so a drain would stop the OAuth server, and logins with it."
        )
        yield Step(title=f"Leave the pods on {name}", note=note)
        return
    pods = Address("pods", fields=f"spec.nodeName={name}")
    evict = Evict.of(cluster, name)
    yield Step(title=f"Cordon {name}", do=_cordon(name, True))
    yield Step(title=f"Drain {name}", do=evict, until=(Drained(drained=name),), timeout=600, watch=pods)


def uncordon_steps(node: Obj) -> Iterator[Step]:
    """The step that uncordons the node. A node that was cordoned before the run stays so."""
    if not dig(node, "spec", "unschedulable"):
        yield Step(title=f"Uncordon {name_of(node)}", do=_cordon(name_of(node), None))


def _cordon(name: str, unschedulable: bool | None) -> Patch:
    return Patch(patch=Address("nodes", name=name), merge={"spec": {"unschedulable": unschedulable}})
