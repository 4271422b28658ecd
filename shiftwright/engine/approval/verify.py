"""Watching a change that someone else applies take effect. Nothing here writes."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

from pydantic import ValidationError

from shiftwright.cluster.reader import Reader
from shiftwright.cluster.session import Session
from shiftwright.diagnosis.ids import NOT_APPLICABLE, NOT_CHECKED
from shiftwright.engine.approval.comparing import require_its_cluster
from shiftwright.engine.approval.exported_plans import last_export
from shiftwright.engine.approval.plan_file import SavedPlan, SavedStep
from shiftwright.engine.approval.saving import saved_form
from shiftwright.engine.approval.sightings import Awaited, Sighting, sightings
from shiftwright.engine.changes.run_workflow import RunWorkflow, flattened
from shiftwright.engine.ids import TIMEOUT
from shiftwright.engine.inputs import Inputs
from shiftwright.engine.plan import Plan, PlannedStep
from shiftwright.engine.planner import PlanOptions, make_plan
from shiftwright.engine.step import Step
from shiftwright.engine.workflow import Workflow
from shiftwright.model.finding import BadInput, Finding, Severity, by_urgency
from shiftwright.model.secret_values import HIDDEN
from shiftwright.model.snapshot import findings_of
from shiftwright.text import span

_MAX_PAUSE = 2.0
_LOOKS_PER_PLAN = 5


@dataclass(frozen=True)
class Verification:
    status: str  # as that of a run: done, failed or blocked
    steps: Sequence[Sighting]
    findings: Sequence[Finding]

    @property
    def verdict(self) -> str:
        severities = {finding.severity for finding in self.findings}
        if self.status == "blocked":
            return "Nothing could be verified, as no plan can be made. If it was exported, name that with --against."
        if self.status == "failed":
            is_waiting = any(one.state == "waiting" for one in self.steps)
            return "The change is not verified." if is_waiting else "What can be read is as planned, but not all can."
        if Severity.ERROR in severities:
            return "The change has taken effect, but the errors above remain."
        return "The change is done and verified." if self.steps else "The workflow finds nothing left to change."


async def verify(
    session: Session,
    workflow: Workflow[Any],
    given: Inputs,
    against: SavedPlan | None,
    timeout: float | None,
    on_change: Callable[[str, Sequence[Sighting]], None],
) -> Verification:
    """Wait until each write shows and each condition holds, all at one time.

    Once a change is there, its workflow may plan nothing, or the same again. So an earlier plan comes first.
    """
    reader, planning = Reader(session), partial(make_plan, session, workflow, given, PlanOptions(applying=False))
    plan = await planning()
    today = await saved_form(session, plan)
    if saved := against or last_export(today):
        if (saved.workflow, saved.inputs) != (today.workflow, today.inputs):
            settings = "".join(f" --set {name}={value}" for name, value in saved.inputs.items())
            raise BadInput("--against", f"That plan is for: {saved.workflow}{settings}", "Give the same here.")
        await reader.evaluate(partial(require_its_cluster, saved, session))
    elif plan.blocked and not (plan.whole and plan.steps):
        return Verification("blocked", (), plan.findings)
    basis = f"plan {saved.origin}" if saved else "today's plan, as no export of it is known"
    limit = timeout or max((step.timeout for step in (saved or today).steps), default=0)
    seen, is_met = await _watch(reader, saved or today, plan, planning, limit, partial(on_change, basis))
    findings = [finding for one in seen for finding in one.findings]
    if not is_met:
        waits = tuple(f"{one.title}: {one.text}" for one in seen if one.state == "waiting")
        fix = "See whether the change was applied, and verify again."
        fix += "" if saved else " If it was exported elsewhere, name that folder with --against."
        summary = f"The change has not taken effect within {span(limit)}"
        findings.append(Finding(TIMEOUT, Severity.ERROR, workflow.id, summary, waits, fix))
        return Verification("failed", seen, by_urgency(findings))
    findings += await reader.evaluate(lambda now: [f for one in workflow.closing for f in findings_of(one, given, now)])
    unseen = [one for one in seen if one.state == "unknown"]
    findings += [Finding(NOT_CHECKED, Severity.UNKNOWN, one.title, f"'{one.title}': {one.text}") for one in unseen]
    return Verification("failed" if unseen else "done", seen, by_urgency(findings))


async def _watch(
    reader: Reader,
    saved: SavedPlan,
    plan: Plan,
    planning: Callable[[], Awaitable[Plan]],
    limit: float,
    on_change: Callable[[Sequence[Sighting]], None],
) -> tuple[list[Sighting], bool]:
    steady = max((step.steady for step in saved.steps), default=0)
    deadline, met_since, pause = time.monotonic() + limit, None, 0.2
    last: list[Sighting] | None = None
    for number in count(1):
        seen = await reader.evaluate(partial(sightings, list(_awaited(saved, plan)), saved.saved_at))
        if seen != last:
            on_change(last := seen)
        if any(one.state == "waiting" for one in seen):
            met_since = None
            if time.monotonic() > deadline or any(one.has_failed for one in seen):
                return seen, False
            if number % _LOOKS_PER_PLAN == 0 and any(planned.parts for planned in plan.steps):
                plan = await planning()
        elif time.monotonic() - (met_since := met_since or time.monotonic()) >= steady:
            break
        await asyncio.sleep(pause)
        pause = min(pause * 1.5, _MAX_PAUSE)
    return seen, True


def _awaited(saved: SavedPlan, plan: Plan) -> Iterator[Awaited]:
    """The saved steps. What the file leaves out, a hidden value or a file's content, comes from today's plan."""
    today: dict[str, list[PlannedStep]] = defaultdict(list)  # a loop may give several steps one title
    for one in flattened(plan.steps):
        today[one.step.title].append(one)
    passed_over = {f.subject for f in plan.findings if f.id == NOT_APPLICABLE and f.severity is Severity.INFO}
    for stored in saved.steps:
        step, is_private = step_in(stored), stored.change is None and stored.writes
        planned = today[stored.title].pop(0) if today[stored.title] else None
        if isinstance(step.do, RunWorkflow) and step.do.run_workflow in passed_over:
            continue
        # A workflow within a runbook was planned on nodes that did not exist yet, under made-up names.
        is_outdated = planned and planned.step.do and not planned.writes and any(one.parts for one in plan.steps)
        if planned and (is_outdated or HIDDEN in str(stored.until)):
            step = step.model_copy(update={"until": planned.step.until})
        before = stored.before if stored.before is not None else stored.removes or None
        if (stored.hidden or is_private) and planned and not isinstance(planned.step.do, RunWorkflow):
            yield Awaited(step.model_copy(update={"do": planned.step.do}), before, stored.baselines)
        else:
            yield Awaited(step, before, stored.baselines, bool(stored.hidden), is_lost=is_private and not plan.whole)


def step_in(stored: SavedStep) -> Step:
    parts = {"do": stored.change, "until": stored.until, "steady": stored.steady, "timeout": stored.timeout}
    try:
        return Step.model_validate({"title": stored.title} | parts)
    except ValidationError as error:
        summary = f"The saved step '{stored.title}' is not one that this shiftwright knows"
        raise BadInput(stored.title, summary, "Use the shiftwright that saved it, or a newer one.") from error
