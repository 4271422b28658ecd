"""Whether a step of a loop is left out, because its item is no longer what the plan showed."""

from collections.abc import Sequence
from dataclasses import dataclass

from shiftwright.engine.changes.api import Delete
from shiftwright.engine.changes.eviction import Evict
from shiftwright.engine.changes.run_workflow import RunWorkflow
from shiftwright.engine.conditions.objects import Gone
from shiftwright.engine.item import Item
from shiftwright.engine.journal.run_state import StepState
from shiftwright.engine.step import Step
from shiftwright.model.finding import Finding, Severity, declare
from shiftwright.model.snapshot import Snapshot

ITEM_LEFT_OUT = declare(
    "item-left-out", "An item of a `for_each` is gone, replaced or no longer selected, so its steps were left out."
)


@dataclass(frozen=True)
class LeftOut:
    finding: Finding
    needs_consent: bool = False  # some of the item's changes are made, and the rest may be what completes them


def left_out(steps: Sequence[Step], states: Sequence[StepState], cluster: Snapshot) -> LeftOut | None:
    """Why the last of these steps is not carried out. None if it is."""
    for item in steps[-1].items:
        own = [(step, state) for step, state in zip(steps, states, strict=False) if item in step.items]
        said = (
            finding for _, state in own if state.is_verified and state.observed for finding in state.observed.findings
        )
        if earlier := next((f for f in said if (f.id, f.subject) == (ITEM_LEFT_OUT, str(item.address))), None):
            return LeftOut(earlier)
        if not any(state.intent for _, state in own):
            if not item.is_among(item.of.objects(cluster)) and not _awaits_end(steps[-1], item):
                return LeftOut(_finding(item, f"{_fate(item, cluster)}, so its steps were left out"))
        elif not any(may_remove(step, item) for step, _ in own) and item.is_gone(cluster):
            how = f"{_fate(item, cluster)}, so its steps from '{steps[-1].title}' on were left out"
            return LeftOut(_finding(item, how), needs_consent=True)
    return None


def _fate(item: Item, cluster: Snapshot) -> str:
    if not item.is_gone(cluster):
        return f"is being deleted, or is no longer among {item.of}"
    return "is another object than the plan showed" if cluster.get(item.address) else "is gone"


def _finding(item: Item, how: str) -> Finding:
    return Finding(ITEM_LEFT_OUT, Severity.WARNING, str(item.address), f"{item.address} {how}")


def _awaits_end(step: Step, item: Item) -> bool:
    return step.do is None and any(isinstance(one, Gone) and one.gone == item.address for one in step.until)


def may_remove(step: Step, item: Item) -> bool:
    """Whether the end of the item may be the step's own work."""
    match step.do:
        case Delete(delete=address) if address.collection == item.address.collection:
            return address.name in (None, item.address.name)
        case Evict() if item.address.resource == "pods":
            return True
        case RunWorkflow(removes=removes) if str(item.address) in (removes or {}).values():
            return True
    return any(isinstance(one, Gone) and one.gone == item.address for one in step.until)
