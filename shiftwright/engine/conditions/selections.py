"""Naming what a loop did not go through."""

from shiftwright.engine.condition import Condition, Observation, Written
from shiftwright.engine.item import Selection
from shiftwright.model.finding import Finding, Severity, declare
from shiftwright.model.objects import name_of
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import some

ITEM_NOT_PLANNED = declare(
    "item-not-planned", "An object matches a `for_each`, but the plan did not show it, so the loop did not touch it."
)


class LaterItemsNamed(Condition):
    """Holds once the selection can be read, and warns of each object in it that the plan did not show."""

    later_items_of: Selection
    planned: dict[str, str | None]  # UIDs by name. None for an object that the run itself makes, or makes again

    @property
    def goal(self) -> str:
        return f"anything new among {self.later_items_of} is named; it is not touched"

    def observe(self, cluster: Snapshot, written: Written) -> Observation:
        later = [
            name_of(obj)
            for obj in self.later_items_of.objects(cluster)
            if self.planned.get(name_of(obj), "") not in (None, obj["metadata"].get("uid"))
        ]
        if not later:
            return Observation(True, f"nothing is new among {self.later_items_of}")
        summary = f"New since the plan, and not touched by the loop: {some(later)}"
        fix = "If the steps are needed there too, make a new plan. It holds the other items again."
        evidence = (f"All {len(later)}: {', '.join(later)}",) if some(later) != ", ".join(later) else ()
        warning = Finding(ITEM_NOT_PLANNED, Severity.WARNING, str(self.later_items_of), summary, evidence, fix)
        return Observation(True, f"new, and not touched: {some(later)}", (warning,))
