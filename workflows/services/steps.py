"""The steps that restart a unit, and those that empty a node for it."""

from collections.abc import Iterator

from shiftwright.diagnosis.address import Address, Obj
from shiftwright.diagnosis.objects import dig, name_of
from shiftwright.diagnosis.units.parts import called
from shiftwright.engine.changes.api import Patch
from shiftwright.engine.changes.eviction import Evict
from shiftwright.engine.changes.units import RestartUnit
from shiftwright.engine.condition import Condition
from shiftwright.engine.conditions.drains import Drained
from shiftwright.engine.conditions.units import UnitUp
from shiftwright.engine.step import Step


def restart_step(host: str, unit: str, *then: Condition) -> Step:
    """`unit` is a unit's full name, or a static pod's. `then` is what else has to hold before the run goes on."""
    return Step(
        title=f"Restart {called(unit)} on {host}",
        do=RestartUnit(restart_unit=unit, host=host),
        until=(UnitUp(unit_up=unit, host=host), *then),
        note="Its state and log are first saved with the run.",
    )


def drain_steps(node: Obj) -> Iterator[Step]:
    name = name_of(node)
    pods = Address("pods", fields=f"spec.nodeName={name}")
    yield Step(title=f"Cordon {name}", do=_cordon(name, True))
    yield Step(title=f"Drain {name}", do=Evict(evict=name), until=(Drained(drained=name),), timeout=600, watch=pods)


def uncordon_steps(node: Obj) -> Iterator[Step]:
    """A node that was cordoned before the run stays so."""
    if not dig(node, "spec", "unschedulable"):
        yield Step(title=f"Uncordon {name_of(node)}", do=_cordon(name_of(node), None))


def _cordon(name: str, unschedulable: bool | None) -> Patch:
    return Patch(patch=Address("nodes", name=name), merge={"spec": {"unschedulable": unschedulable}})
