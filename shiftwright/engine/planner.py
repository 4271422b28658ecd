"""From a workflow and its inputs to a plan. Nothing here writes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from shiftwright.cluster.gate import Refused
from shiftwright.cluster.reader import Reader
from shiftwright.cluster.session import Session
from shiftwright.diagnosis.address import Access
from shiftwright.diagnosis.finding import Finding, Problem, Severity, by_urgency
from shiftwright.diagnosis.managed import reserved_changes
from shiftwright.diagnosis.redaction import HIDDEN
from shiftwright.diagnosis.snapshot import Snapshot, Unread, findings_of
from shiftwright.engine.change import Change, Preview
from shiftwright.engine.identity import identify
from shiftwright.engine.inputs import Inputs
from shiftwright.engine.lock import lock_address, lock_is_free
from shiftwright.engine.plan import Checked, Plan, PlannedStep, stays_on_bastion
from shiftwright.engine.step import Step
from shiftwright.engine.value import Json
from shiftwright.engine.workflow import Workflow, first_line
from shiftwright.text import count


@dataclass(frozen=True)
class Terms:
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


async def make_plan(session: Session, workflow: Workflow[Any], given: Inputs, terms: Terms) -> Plan:
    def rule(cluster: Snapshot) -> Plan:
        checks = [(first_line(check), partial(check, given, cluster)) for check in workflow.checks]
        inputs = given.model_dump(mode="json", exclude_unset=True, by_alias=True)
        steps = partial(workflow.plan, given, cluster)
        draft = Draft(workflow.id, workflow.title, inputs, checks, steps, runbook=workflow.runbook)
        if isinstance(reason := cluster.attempt(workflow.unfit, cluster), str):
            unfit = Finding("not-applicable", Severity.ERROR, workflow.id, reason)
            draft = replace(draft, checks=[("The workflow applies to this cluster", lambda: [unfit])], steps=tuple)
        return complete(draft, cluster, session, terms)

    return await Reader(session).evaluate(rule)


def complete(draft: Draft, cluster: Snapshot, session: Session, terms: Terms) -> Plan:
    """Preview the steps, and add the checks that follow from them."""
    checks = [Checked(title, tuple(findings_of(check))) for title, check in draft.checks]
    steps: list[PlannedStep] = []
    concerns: list[Finding] = []
    whole = True
    try:
        _preview(draft.steps(), cluster, steps, concerns)
    except Problem as problem:
        steps, whole = [], False
        checks.append(Checked("The steps can be worked out", (problem.finding,)))
    if writing := [planned for planned in steps if planned.writes]:
        needed = list(dict.fromkeys(need for planned in writing if planned.step.do for need in planned.step.do.needs()))
        concerns += reserved_changes(cluster, needed)
        checks.append(Checked("Nothing else owns or depends on what is changed", tuple(concerns)))
        checks.append(Checked("You have the rights", tuple(_permissions(needed, cluster))))
        if terms.applying and session.gate.read_only:
            checks.append(Checked("Changes are allowed", (Refused(f"the changes of {draft.workflow}").finding,)))
        elif session.target and not terms.holding_lock and not stays_on_bastion(steps):
            held = lock_is_free(cluster, lock_address(session.options), heir_of=draft.undoes)
            in_the_way = held if terms.applying else (replace(f, severity=Severity.WARNING) for f in held)
            checks.append(Checked("No other run is at work", tuple(in_the_way)))
    return Plan(
        draft.workflow,
        draft.title,
        _without_secrets(draft.inputs, steps) if draft.runbook else draft.inputs,
        identify(session, cluster),
        tuple(Checked(c.title, tuple(_waive(f, terms) for f in by_urgency(c.findings))) for c in checks),
        tuple(steps),
        whole,
        terms.accept,
        draft.undoes,
        draft.runbook,
    )


def outlook(steps: Iterable[Step], cluster: Snapshot) -> str:
    """What these steps would change, as things stand."""
    planned: list[PlannedStep] = []
    _preview(steps, cluster, planned, [])
    return "\n".join(shown for one in planned if (shown := one.preview.diff or one.preview.command))


def _without_secrets(inputs: dict[str, Any], steps: Sequence[PlannedStep]) -> dict[str, Any]:
    """A runbook's input may have any name, so it is a secret by where it goes."""
    changes = [change for planned in steps for change in (planned.step.do, planned.step.undo) if change]
    return {
        name: HIDDEN if isinstance(value, str) and any(change.conceals(value) for change in changes) else value
        for name, value in inputs.items()
    }


def _preview(steps: Iterable[Step], cluster: Snapshot, planned: list[PlannedStep], concerns: list[Finding]) -> None:
    for step in list(steps):
        if step.do is None:
            planned.append(PlannedStep(step, None, Preview(), writes=False))
            continue
        before = step.do.read(cluster)
        if step.do.is_in_place(before):
            planned.append(PlannedStep(step, before, Preview(), writes=False))
            continue
        planned.append(PlannedStep(step, before, preview_of(step, step.do, before), writes=True))
        concerns += findings_of(step.do.checks, before, cluster)
        cluster = step.do.simulate(cluster)


def preview_of(step: Step, change: Change, before: Json) -> Preview:
    preview = change.preview(before)
    return preview.model_copy(update={"undo": "possible"}) if step.undo else preview


def _permissions(needed: Sequence[Access], cluster: Snapshot) -> Iterator[Finding]:
    answers = {access: cluster.attempt(cluster.read, access) for access in needed}
    for access, allowed in answers.items():
        if isinstance(allowed, Unread):
            yield allowed.finding
        elif not allowed:
            fix = "Log in as a user who may, or ask a cluster administrator for this right."
            yield Finding("permission", Severity.ERROR, str(access.address), f"You may not {access}", fix=fix)
    if needed and all(allowed is True for allowed in answers.values()):
        summary = f"The API server grants the {count(len(needed), 'right')} needed"
        yield Finding("permission", Severity.INFO, "you", summary, tuple(map(str, needed)))


def _is_waived(finding: Finding, terms: Terms) -> bool:
    return finding.severity is Severity.ERROR and finding.waivable and finding.id in terms.accept


def _waive(finding: Finding, terms: Terms) -> Finding:
    if _is_waived(finding, terms):
        return replace(finding, severity=Severity.WARNING, summary=f"Waived: {finding.summary}")
    if finding.severity is Severity.ERROR and finding.id in terms.accept:
        return replace(finding, evidence=(*finding.evidence, "This cannot be waived."))
    return finding
