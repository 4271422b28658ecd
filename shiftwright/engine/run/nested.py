"""Planning a workflow that is a step of a run, when it is reached, and holding it to what was reviewed."""

import re
from dataclasses import replace
from functools import partial

from shiftwright.diagnosis.ids import NOT_APPLICABLE
from shiftwright.engine.changes.api import Delete
from shiftwright.engine.changes.diffs import text_diff
from shiftwright.engine.changes.run_workflow import RunWorkflow
from shiftwright.engine.changes.targets import to_be_made
from shiftwright.engine.guards import asking, is_waived
from shiftwright.engine.ids import DRIFT
from shiftwright.engine.journal.file import Journal
from shiftwright.engine.plan import Plan, PlannedStep
from shiftwright.engine.planner import PlanOptions, make_plan, waived
from shiftwright.engine.run.step_runner import StepRunner
from shiftwright.engine.run.undo import plan_undo
from shiftwright.engine.workflow import Find
from shiftwright.model.finding import Finding, Problem, Severity
from shiftwright.model.redaction import redact_finding
from shiftwright.model.snapshot import Snapshot

# A plan may hold the time at which it was made, in an annotation or a folder's name.
_TIME = re.compile(r"\d{4}-?\d\d-?\d\d[T_-]?\d\d[:-]?\d\d[:-]?\d\d")


async def approved_plan(outer: StepRunner, change: RunWorkflow, find: Find) -> Plan | None:
    """Plan the nested workflow, and get approval for what is new.

    None when there is nothing to do. What the run's own plan did not show needs an answer, even with `--yes`.
    """
    plan = await _plan(outer, change, find)
    if plan and plan.blocked:
        errors = [finding for finding in plan.findings if finding.severity is Severity.ERROR]
        if change.optional and (not_applicable := [finding for finding in errors if finding.id == NOT_APPLICABLE]):
            outer.report(
                f"{change.subject} does not apply here", [replace(f, severity=Severity.INFO) for f in not_applicable]
            )
            return None
        outer.report(f"{change.subject} is blocked", [f for f in plan.findings if f.severity != Severity.INFO])
        if (plan := waived(plan, frozenset(finding.id for finding in errors))).blocked:
            raise Problem(replace(plan.findings[0], severity=Severity.ERROR))
        if unseen := [finding for finding in map(redact_finding, errors) if not is_waived(finding, outer.run_state)]:
            await outer.waive(unseen)
    if plan is None or not plan.steps:
        outer.report(f"{change.subject} has nothing to change")
        return None
    if unseen := await outer.reader.evaluate(partial(_unreviewed_targets, outer, change, plan)):
        await outer.waive(unseen)
    await _agree_to_differences(outer, change, plan)
    return plan


async def _plan(outer: StepRunner, change: RunWorkflow, find: Find) -> Plan | None:
    workflow, plan_options = find(change.run_workflow), PlanOptions(holding_lock=True)
    if not change.undo:
        return await make_plan(outer.session, workflow, workflow.inputs.from_text(change.inputs), plan_options)
    done = Journal(outer.run_state.approved.undoes or "").part(change.part)
    return await plan_undo(outer.session, done, find, plan_options) if done.exists else None


def _unreviewed_targets(outer: StepRunner, change: RunWorkflow, plan: Plan, cluster: Snapshot) -> list[Finding]:
    """Findings for the objects to remove that the reviewed plan did not show.

    A diff names an object, so it reads the same for a later one of that name, or one that holds more by now.
    """
    # An earlier release kept no targets. And a workflow with no outlook is asked about as a whole.
    if change.removes is None or not change.outlook:
        return []
    reviewed = outer.reviewed()
    findings: list[Finding] = []
    for planned in plan.steps:
        if not (planned.writes and (step := planned.step.do)):
            continue
        targets = step.targets(planned.before)
        known = reviewed | {"": ""} if to_be_made(targets) else reviewed  # what the workflow creates has no UID yet
        findings += step.unplanned(planned.before, known, cluster) if targets else ()
        if isinstance(step, Delete) and step.content and step.content not in change.contents:
            summary = f"{step.subject} has changed since the plan (its content is now {step.content[:8]})"
            fix = "Find out who changed it, and why."
            findings.append(Finding(DRIFT, Severity.ERROR, step.subject, summary, fix=fix, waivable=True))
        cluster = step.simulate(cluster)
    return [finding for finding in map(redact_finding, findings) if not is_waived(finding, outer.run_state)]


async def _agree_to_differences(outer: StepRunner, change: RunWorkflow, plan: Plan) -> None:
    approved = outer.run_state.approved
    shown = {finding.id for finding in (*approved.findings, *outer.run_state.waived)}
    news = [f for f in plan.findings if f.severity is not Severity.INFO and f.id not in shown]
    lines = [f"{finding.severity}: {finding.summary}" for finding in news]
    if differing := [planned for planned in plan.steps if planned.writes and not _was_reviewed(planned, change)]:
        real = "\n".join(planned.shown for planned in plan.steps)
        difference = text_diff("the plan", _TIME.sub("TIME", change.outlook or ""), _TIME.sub("TIME", real))
        titles = [f"- {planned.step.title}" for planned in differing]
        lines = [f"{plan.title} differs from the plan that was approved, in:", *titles, *lines, difference]
    elif approved.unattended or not news:
        return
    else:
        lines.insert(0, f"{plan.title} has warnings that the plan did not show.")
    await outer.session.answers.decide(asking(outer.step, "\n".join([*lines, "Apply this?"]), "yes"))


def _was_reviewed(planned: PlannedStep, change: RunWorkflow) -> bool:
    """Whether the reviewed plan had this step's diff; or, for a step with no diff, its title."""
    if not planned.preview.diff and planned.step.title in change.titles:
        return True
    return _whole_lines(planned.shown) in _whole_lines(change.outlook or "")


def _whole_lines(text: str) -> str:
    return "\n" + _TIME.sub("", text).strip("\n") + "\n"
