"""What a condition saw before the change that it waits for. See `Condition.baseline`."""

from collections.abc import Sequence

from shiftwright.engine.changes.ask import Ask
from shiftwright.engine.condition import Condition
from shiftwright.engine.journal.records import Skipped
from shiftwright.engine.journal.run_state import StepState
from shiftwright.engine.step import Step
from shiftwright.engine.value import Json
from shiftwright.model.snapshot import Snapshot


def read_baselines(steps: Sequence[Step], cluster: Snapshot) -> dict[str, Json]:
    """The baselines of these steps' conditions, by their goals."""
    conditions = {one.goal: one for step in steps for one in step.until if one.has_baseline}
    return {goal: condition.baseline(cluster) for goal, condition in conditions.items()}


def baseline_of(condition: Condition, steps: Sequence[Step], states: Sequence[StepState]) -> Json:
    """The baseline for a condition of the last of these steps.

    It is that of the nearest write since the same condition last held. Where all changes since then were in place
    already, there is none. Where there were no changes, the wait is for someone else's, and begins with its step.
    """
    if not condition.has_baseline:
        return None
    *earlier, own = zip(steps, states, strict=False)
    since = [own]
    for step, state in reversed(earlier):
        if condition in step.until and state.outcome:
            break
        since.append((step, state))
    changes = [state for step, state in since if step.do and not isinstance(step.do, Ask) and state.outcome]
    if written := next((state.intent for state in changes if state.intent), None):
        return written.baselines.get(condition.goal)
    began = own[1].outcome if isinstance(own[1].outcome, Skipped) else own[1].intent
    return began.baselines.get(condition.goal) if began and not changes else None
