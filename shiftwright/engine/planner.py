"""From a workflow and its inputs to a plan. Nothing here writes."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from shiftwright.cluster.gate import Refused
from shiftwright.cluster.reader import Reader
from shiftwright.cluster.session import Session
from shiftwright.diagnosis.ids import NOT_APPLICABLE
from shiftwright.diagnosis.managed import reserved_changes
from shiftwright.engine.change import Change, Preview
from shiftwright.engine.guards import guard_findings
from shiftwright.engine.identity import identify
from shiftwright.engine.inputs import Inputs
from shiftwright.engine.journal.file import Journal
from shiftwright.engine.journal.secrecy import recall_secrets, secrets_in_steps, too_short
from shiftwright.engine.lock import lock_address, lock_is_free
from shiftwright.engine.plan import Checked, Plan, PlannedStep, as_waived, stays_on_bastion
from shiftwright.engine.step import Step
from shiftwright.engine.value import Json
from shiftwright.engine.workflow import Workflow, first_line
from shiftwright.model.address import Access
from shiftwright.model.finding import Finding, Problem, Severity, by_urgency, declare
from shiftwright.model.secret_values import HIDDEN, hide_values, keep_secret
from shiftwright.model.snapshot import Snapshot, Unread, findings_of
from shiftwright.text import count

PERMISSION = declare(
    "permission", "A permission that the plan needs is missing. As `info`, the API server grants all of them."
)


@dataclass(frozen=True)
class PlanOptions:
    """What the operator has said about a plan."""

    accept: frozenset[str] = frozenset()  # ids of blocking findings to waive
    applying: bool = True  # False for a plan that is only looked at: then the mode and the lock do not block
    holding_lock: bool = False  # True for a workflow that is a step of a run


@dataclass(frozen=True)
class Draft:
    """The checks and steps that are a workflow's own."""

    workflow: str
    title: str
    inputs: dict[str, Any]
    checks: Sequence[tuple[str, Callable[[], Iterable[Finding]]]]
    steps: Callable[[], Iterable[Step]]
    undoes: str | None = None
    runbook: str | None = None
    secrets: Mapping[str, str] = field(default_factory=dict, repr=False)  # the values of secret inputs, by name


async def make_plan(session: Session, workflow: Workflow[Any], given: Inputs, plan_options: PlanOptions) -> Plan:
    secrets = given.secret_values()

    def rule(cluster: Snapshot) -> Plan:
        checks = [(first_line(check), partial(check, given, cluster)) for check in workflow.checks_for(given, cluster)]
        inputs = given.model_dump(mode="json", exclude_unset=True, by_alias=True)
        steps = partial(workflow.plan, given, cluster)
        draft = Draft(workflow.id, workflow.title, inputs, checks, steps, runbook=workflow.runbook, secrets=secrets)
        if isinstance(reason := cluster.attempt(workflow.why_not_applicable, cluster), str):
            not_applicable = Finding(NOT_APPLICABLE, Severity.ERROR, workflow.id, reason)
            draft = replace(
                draft, checks=[("The workflow applies to this cluster", lambda: [not_applicable])], steps=tuple
            )
        return complete(draft, cluster, session, plan_options)

    plan = await Reader(session).evaluate(rule)
    # Where an input lands may depend on another input, and then only the steps show that it is a secret.
    if workflow.runbook and (found := secrets_in_steps(plan.inputs, plan.steps)):
        secrets |= found
        return await Reader(session).evaluate(rule)
    return plan


def complete(draft: Draft, cluster: Snapshot, session: Session, plan_options: PlanOptions) -> Plan:
    """Preview the steps, and add the checks that follow from them."""
    secrets = recall_secrets(Journal(draft.undoes)) if draft.undoes else tuple(draft.secrets.values())
    keep_secret(secrets)
    checks = [Checked(title, tuple(findings_of(check))) for title, check in draft.checks]
    steps: Sequence[PlannedStep] = ()
    whole = True
    try:
        steps, of_changes = preview_steps(draft.steps(), cluster)
        checks += _not_yet_said(of_changes, {finding for check in checks for finding in check.findings})
    except Problem as problem:
        whole = False
        checks = [check for check in checks if check.findings != (problem.finding,)]
        checks.append(Checked("The steps can be worked out", (problem.finding,)))
    if writing := [planned.step.do for planned in steps if planned.writes and planned.step.do]:
        needed = list(dict.fromkeys(need for change in writing for need in change.needs()))
        if reserved := tuple(reserved_changes(cluster, needed)):
            checks.append(Checked("The provider allows these changes", reserved))
        checks.append(Checked("You have the permissions", tuple(_permissions(needed, cluster))))
        if plan_options.applying and session.gate.read_only:
            checks.append(Checked("Changes are allowed", (Refused(f"the changes of {draft.workflow}").finding,)))
        elif session.target and not plan_options.holding_lock and not stays_on_bastion(steps):
            held = lock_is_free(cluster, lock_address(session.options), inherits_from=draft.undoes)
            in_the_way = held if plan_options.applying else (replace(f, severity=Severity.WARNING) for f in held)
            checks.append(Checked("No other run holds the lock", tuple(in_the_way)))
    if exposed := tuple(too_short(draft.secrets, steps)):
        checks.append(Checked("Secret inputs can be hidden", exposed))
    plan = Plan(
        draft.workflow,
        draft.title,
        {name: HIDDEN if draft.runbook and name in draft.secrets else value for name, value in draft.inputs.items()},
        identify(session, cluster),
        tuple(checks),
        tuple(steps),
        whole,
        plan_options.accept,
        draft.undoes,
        draft.runbook,
        secrets,
    )
    return waived(plan, plan_options.accept)


def waived(plan: Plan, ids: frozenset[str]) -> Plan:
    """The plan with its blocking findings of these ids waived, where they can be."""
    checks = (Checked(c.title, tuple(_waive(f, ids) for f in by_urgency(c.findings))) for c in plan.checks)
    return replace(plan, checks=tuple(checks), accepted=ids)


def preview_steps(steps: Iterable[Step], cluster: Snapshot) -> tuple[list[PlannedStep], list[Checked]]:
    """Each step on the cluster as those before it would leave it, and the checks that their changes carry."""
    planned: list[PlannedStep] = []
    found: dict[str, list[Finding]] = {}
    for step in map(_titled_safely, list(steps)):
        change = step.do
        before = change.read(cluster) if change else None
        if change is None or change.is_in_place(before):
            planned.append(PlannedStep(step, before, Preview(), writes=False))
            continue
        planned.append(PlannedStep(step, before, preview_of(step, change, before), writes=True))
        if type(change).checks is not Change.checks:
            found.setdefault(first_line(change.checks), []).extend(findings_of(change.checks, before, cluster))
        if change.is_guarded:
            found.setdefault(first_line(change.guards), []).extend(guard_findings(change, before, cluster))
        cluster = change.simulate(cluster)
    return planned, [Checked(title, tuple(findings)) for title, findings in found.items()]


def _titled_safely(step: Step) -> Step:
    return step.model_copy(update={"title": hide_values(step.title), "note": step.note and hide_values(step.note)})


def _not_yet_said(checks: Iterable[Checked], said: set[Finding]) -> Iterator[Checked]:
    """The checks without the findings that are reported already.

    A check whose findings the workflow's own checks have is left out, so that it cannot read as passed.
    """
    for check in checks:
        new = Checked(check.title, tuple(finding for finding in check.findings if finding not in said))
        if new.findings or not check.findings:
            yield new if new.severity is check.severity else check


def preview_of(step: Step, change: Change, before: Json) -> Preview:
    preview = change.preview(before)
    shown = {key: hide_values(text) for key, text in (("command", preview.command), ("diff", preview.diff)) if text}
    return preview.model_copy(update=shown | ({"undo": "possible"} if step.undo else {}))


def _permissions(needed: Sequence[Access], cluster: Snapshot) -> Iterator[Finding]:
    answers = {access: cluster.attempt(cluster.read, access) for access in needed}
    for access, allowed in answers.items():
        if isinstance(allowed, Unread):
            yield allowed.finding
        elif not allowed:
            fix = "Log in as a user who may, or ask a cluster administrator for this permission."
            yield Finding(PERMISSION, Severity.ERROR, str(access.address), f"You may not {access}", fix=fix)
    if needed and all(allowed is True for allowed in answers.values()):
        summary = f"The API server grants the {count(len(needed), 'permission')} needed"
        yield Finding(PERMISSION, Severity.INFO, "you", summary, tuple(map(str, needed)))


def _waive(finding: Finding, ids: frozenset[str]) -> Finding:
    if finding.severity is not Severity.ERROR or finding.id not in ids:
        return finding
    if finding.waivable:
        return as_waived(finding)
    return replace(finding, evidence=(*finding.evidence, "This cannot be waived."))
