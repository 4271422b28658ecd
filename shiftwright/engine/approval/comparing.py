"""Planning a saved plan again, and holding the new plan to the saved one."""

from collections.abc import Iterator
from dataclasses import replace
from difflib import unified_diff
from functools import partial
from typing import Any

from shiftwright.cluster.reader import Reader
from shiftwright.cluster.session import Session
from shiftwright.engine.approval.plan_file import SavedPlan, SavedStep, canonical
from shiftwright.engine.approval.saving import saved_finding, saved_form, without_times
from shiftwright.engine.changes.api import Patch
from shiftwright.engine.changes.diffs import as_yaml
from shiftwright.engine.changes.marks import Mark
from shiftwright.engine.changes.run_workflow import flattened
from shiftwright.engine.changes.targets import to_be_made
from shiftwright.engine.identity import WRONG_CLUSTER, require_same
from shiftwright.engine.ids import DRIFT
from shiftwright.engine.inputs import Inputs
from shiftwright.engine.plan import Checked, Plan, PlannedStep
from shiftwright.engine.planner import PlanOptions, make_plan, waived
from shiftwright.engine.workflow import Workflow
from shiftwright.model.finding import Finding, Problem, Severity, declare
from shiftwright.model.snapshot import Snapshot, findings_of
from shiftwright.text import count

SAVED_PLAN = declare(
    "saved-plan",
    "The steps are those of the saved plan. As a warning, the checks now find something that its approver did not see.",
)

_MOST_LINES = 80
_NEW_PLAN = "Find out who changed it, or whether the plan was applied already. Then save a new plan for approval."


def require_its_cluster(saved: SavedPlan, session: Session, cluster: Snapshot) -> None:
    """Raise unless this is the plan's cluster. Where the plan has its UID, the address alone will not do."""
    try:
        if saved.cluster and saved.cluster.uid and session.target:
            cluster.get("namespaces/kube-system")
        require_same(saved.cluster, session, cluster)
    except Problem as problem:
        found = problem.finding
        if found.id != WRONG_CLUSTER:
            summary = f"Nothing confirms that this is the plan's cluster. {found.summary}"
            raise Problem(replace(found, summary=summary)) from None
        evidence = tuple(line.replace("The run's", "The plan's") for line in found.evidence)
        is_rebuilt = saved.cluster and session.target and saved.cluster.server == session.target.server
        # The address is the file's text, so no advice sends a password there.
        fix = "Name the --kubeconfig and --context that you have for that cluster."
        fix = "Another cluster answers at that address now. Save a new plan for it." if is_rebuilt else fix
        summary = found.summary.replace("This run", "This plan")
        raise Problem(replace(found, summary=summary, evidence=evidence, fix=fix)) from None


async def plan_again(
    session: Session, saved: SavedPlan, workflow: Workflow[Any], given: Inputs, plan_options: PlanOptions
) -> Plan:
    """Today's plan. It is blocked, and not waivably, unless its steps are the saved ones."""
    reader = Reader(session)
    await reader.evaluate(partial(require_its_cluster, saved, session))
    plan = await make_plan(session, workflow, given, plan_options)
    now = await saved_form(session, plan)
    differences = await reader.evaluate(partial(_differences, saved, now, plan)) if plan.whole else []
    # A run takes each finding of an accepted id in its plan as waived, so one new finding voids the whole waiver.
    unseen = [finding for finding in now.findings if finding not in saved.findings]
    covered = frozenset(saved.accepted) & {f.id for f in now.findings} - {f.id for f in unseen}
    found = differences or _verdict(saved, plan, [f for f in plan.findings if saved_finding(f) in unseen])
    plan = waived(plan, covered)
    checks = (*([Checked("The plan is the saved one", tuple(found))] if found else []), *plan.checks)
    return replace(plan, checks=checks, accepted=covered | plan_options.accept, saved_as=saved.origin)


def _verdict(saved: SavedPlan, plan: Plan, unseen: list[Finding]) -> list[Finding]:
    if not plan.whole:  # what could not be read is no drift
        is_known = any(finding.severity is Severity.ERROR for finding in plan.findings)
        return [_drift(saved.workflow, "The saved steps can no longer be worked out")] if is_known else []
    inputs = tuple(f"{name}={value}" for name, value in saved.inputs.items())
    found = [Finding(SAVED_PLAN, Severity.INFO, saved.workflow, f"The steps are those of plan {saved.origin}", inputs)]
    if unseen:
        summary = f"The plan's approver did not see {count(len(unseen), 'finding')}"
        evidence = tuple(f"[{finding.id}] {finding.summary}" for finding in unseen)
        found.insert(0, Finding(SAVED_PLAN, Severity.WARNING, saved.workflow, summary, evidence))
    return found


def _differences(saved: SavedPlan, now: SavedPlan, plan: Plan, cluster: Snapshot) -> list[Finding]:
    steps = list(flattened(plan.steps))
    findings, pairs = [], list(zip(saved.steps, now.steps, steps, strict=False))
    if len(saved.steps) != len(now.steps):
        then, found = ([step.title for step in one.steps] for one in (saved, now))
        summary = f"The saved plan has {count(len(then), 'step')}, and today's has {len(found) or 'none'}"
        findings.append(_drift(saved.workflow, summary, _diff(then, found)))
        titled = {step.title: step for step in saved.steps if then.count(step.title) == found.count(step.title) == 1}
        pairs = [
            (titled[new.title], new, one) for new, one in zip(now.steps, steps, strict=True) if new.title in titled
        ]
    for old, new, planned in pairs:
        subject = planned.step.do.subject if planned.step.do else old.title
        if (then := _compared(old, planned)) != (found := _compared(new, planned)):
            is_done = old.writes and not new.writes
            summary = f"'{old.title}' {'has nothing left to change' if is_done else 'is no longer as it was saved'}"
            findings.append(_drift(subject, summary, _diff(then, found)))
        elif isinstance(planned.step.do, Patch | Mark) and _timeless(old.diff) != _timeless(new.diff):
            summary = f"The diff of '{old.title}' in the file is not that of its change"
            findings.append(_drift(subject, summary, _diff(list(old.diff), list(new.diff))))
        elif old.hidden != new.hidden:
            summary = f"'{old.title}' is no longer as it was saved: a hidden value differs, or the object is a new one"
            findings.append(_drift(subject, summary))
    return findings or list(_new_targets(saved, steps, cluster))


def _compared(step: SavedStep, planned: PlannedStep) -> list[str]:
    """What has to be the same, as lines. The objects that a step removes are compared by the change's own rule."""
    change = planned.step.do
    removes = bool(step.removes or (change and change.targets(planned.before)))
    parts = {
        "title": step.title,
        "instructions": step.instructions,
        "writes": None if removes else step.writes,
        "change": step.change,
        "diff": "\n".join(step.diff) if step.change is None else None,
        "done when": list(step.done_when),
    }
    wanted = "".join(_section(name, part) for name, part in parts.items())
    return (without_times(wanted) + _section("the object has", step.before)).splitlines()


def _section(name: str, part: object) -> str:
    return "" if part in (None, "", []) else as_yaml({name: canonical(part)})


def _timeless(diff: tuple[str, ...]) -> str:
    return without_times("\n".join(diff))


def _new_targets(saved: SavedPlan, steps: list[PlannedStep], cluster: Snapshot) -> Iterator[Finding]:
    reviewed = {uid: address for step in saved.steps for uid, address in step.removes.items()}
    for planned in steps:
        if planned.writes and (change := planned.step.do):
            if targets := change.targets(planned.before):
                known = reviewed | {"": ""} if to_be_made(targets) else reviewed  # it has no UID yet
                for finding in findings_of(change.unplanned, planned.before, known, cluster):
                    yield _drift(finding.subject, finding.summary)
            cluster = change.simulate(cluster)


def _diff(then: list[str], now: list[str]) -> tuple[str, ...]:
    lines = list(unified_diff(then, now, "as saved", "today", lineterm="", n=8))
    more = [f"and {count(len(lines) - _MOST_LINES, 'more line')}"] if len(lines) > _MOST_LINES else []
    return (*lines[:_MOST_LINES], *more)


def _drift(subject: str, summary: str, evidence: tuple[str, ...] = ()) -> Finding:
    return Finding(DRIFT, Severity.ERROR, subject, summary, evidence, _NEW_PLAN)
