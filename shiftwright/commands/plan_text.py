"""A plan, for the command line."""

from collections.abc import Iterator
from textwrap import indent
from typing import Any

from shiftwright.commands.outcome import finding_text
from shiftwright.engine.change import Preview
from shiftwright.engine.effects import effects, without_undo
from shiftwright.engine.lock import LOCKED, NO_LOCK
from shiftwright.engine.plan import Checked, Plan, PlannedStep
from shiftwright.model.finding import Severity
from shiftwright.model.secret_values import HIDDEN
from shiftwright.model.verdicts import CHECK_WORDS, UNDO_WORDS
from shiftwright.text import some


def plan_text(plan: Plan) -> str:
    where = f"cluster {plan.cluster.name} ({plan.cluster.server})" if plan.cluster else "the inventory's hosts"
    lines = [f"{plan.title}, on {where}", "", "Checks"]
    for check in plan.checks:
        lines += _check_lines(check)
    if plan.steps:
        lost = without_undo(plan.steps)
        summary = effects(plan.steps) | ({"No undo": some(lost, 3)} if lost else {})
        lines += ["", "Plan", *(f"  {verb:<10}{what}" for verb, what in summary.items()), *([""] if summary else [])]
    for number, planned in enumerate(plan.steps, 1):
        lines += [f"  {number}. {planned.step.title}", indent(_step_text(planned), " " * 5)]
    return "\n".join(lines)


def blocked_text(plan: Plan) -> str:
    errors = [finding for finding in plan.findings if finding.severity is Severity.ERROR]
    if not errors:
        return "No plan could be made, as something needed could not be read. Nothing was changed."
    text = f"Blocked by: {', '.join(dict.fromkeys(finding.id for finding in errors))}. Nothing was changed."
    if all(finding.waivable for finding in errors):
        flags = {LOCKED: "--take-over", NO_LOCK: "--no-lock"}
        waivers = dict.fromkeys(flags.get(finding.id, f"--accept {finding.id}") for finding in errors)
        text += f"\nIf you take the risk, add: {' '.join(waivers)}"
    return text


def step_json(title: str, status: str, preview: Preview) -> dict[str, Any]:
    return {
        "title": title,
        "status": status,
        "command": preview.command,
        "diff": preview.diff,
        "object": preview.object,
    }


def _check_lines(check: Checked) -> Iterator[str]:
    """A title says what should hold, so a check that failed is headed by what it found instead."""
    if check.severity is Severity.INFO:
        yield f"  {CHECK_WORDS[check.severity]:<8}{check.title}"
    for finding in check.findings:
        text = indent(finding_text(finding), " " * 10)
        if finding.severity is not Severity.INFO:
            text = f"  {CHECK_WORDS[finding.severity]:<8}{text.lstrip().partition(' ')[2]}"
        yield text


def _step_text(planned: PlannedStep) -> str:
    step, preview = planned.step, planned.preview
    parts = [
        step.note,
        "Nothing to change, as things stand." if step.do and not planned.writes else None,
        planned.beside_command,
        preview.command and f"$ {preview.command}",
        "Secrets are hidden in it, so it cannot be pasted as it is." if HIDDEN in (preview.command or "") else None,
        *(f"Done when {condition.goal}." for condition in step.until),
        UNDO_WORDS[planned.undo_kind],
    ]
    return "\n".join(filter(None, parts))
