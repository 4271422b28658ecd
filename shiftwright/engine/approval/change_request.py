"""The one page that goes to a change board with an export."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from shiftwright.engine.approval.plan_file import SavedPlan
from shiftwright.engine.approval.stages import Stage, at_once
from shiftwright.engine.changes.api import Create, Patch
from shiftwright.engine.changes.marks import Mark
from shiftwright.engine.journal.markdown import at_most, code, item, paragraph, text
from shiftwright.engine.plan import Plan, PlannedStep
from shiftwright.engine.workflow import Workflow
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Severity
from shiftwright.model.redaction import redact_finding, redact_text
from shiftwright.model.secret_values import HIDDEN, hide_values
from shiftwright.text import count, some

_MOST = 8
_SHARED_MAPS = ("metadata", "labels", "annotations", "data", "spec")


def change_request(
    workflow: Workflow[Any], plan: Plan, saved: SavedPlan, stages: list[Stage], places: list[str | None]
) -> str:
    where = f"cluster {plan.cluster.name} ({plan.cluster.server})" if plan.cluster else "the inventory's hosts"
    given = ", ".join(f"{name}={value}" for name, value in saved.inputs.items())
    purpose = f"{workflow.summary}. On {where}, by {workflow.id}{f' with {given}' if given else ''}."
    sections = {
        "Purpose": [paragraph(purpose), paragraph(f"Plan {saved.origin}.")],
        "Impact": list(_impact(plan, stages)),
        "Checks": list(_checks(plan)),
        "Steps": list(_steps(stages, places)),
        "Verification": [
            "This writes nothing, and ends with exit code 0 once each step shows and has taken effect:",
            code(_command(saved, "--verify", "--against", "."), "sh"),
        ],
        "Rollback": list(_rollback(stages)),
    }
    blocks = [f"## {name}\n\n" + "\n".join(lines) for name, lines in sections.items()]
    return hide_values("\n\n".join([f"# Change request: {text(plan.title)}", *blocks])) + "\n"


def _command(saved: SavedPlan, *more: str) -> str:
    settings = [*(f"{key}={value}" for key, value in saved.inputs.items()), *(f"{k}=..." for k in saved.secret_inputs)]
    is_shipped = saved.runbook and Path(saved.runbook).parent.name == "runbooks"
    name = saved.workflow if is_shipped or not saved.runbook else saved.runbook
    return shlex.join(["shiftwright", "run", name, *(word for one in settings for word in ("--set", one)), *more])


def _writing(stages: list[Stage]) -> list[PlannedStep]:
    return [planned for stage in stages for planned in stage.steps if planned.writes]


def _impact(plan: Plan, stages: list[Stage]) -> Iterator[str]:
    objects = {address: one for stage in stages for address, one in stage.objects.items()}
    changes = [planned.step.do for planned in _writing(stages) if planned.step.do]
    for verb, names in {
        "Creates": [address for address, one in objects.items() if not one.patch],
        "Changes": [address for address, one in objects.items() if one.patch],
        "Interrupts": [change.disrupts for change in changes if change.disrupts],
        "Removes": [at for p in _writing(stages) if p.step.do for at in p.step.do.targets(p.before).values()],
    }.items():
        yield from [item(some(dict.fromkeys(names), 4), verb)] if names else ()
    patches = (planned.step for planned in _writing(stages) if isinstance(planned.step.do, Patch))
    notes = dict.fromkeys(step.note for step in patches)
    yield from at_most([item(redact_text(note)) for note in notes if note], 3)


def _checks(plan: Plan) -> Iterator[str]:
    passed = [check.title for check in plan.checks if check.severity is Severity.INFO]
    yield item(f"{len(passed)} of {count(len(plan.checks), 'check')} passed when the plan was made.")
    found = [redact_finding(finding) for finding in plan.findings if finding.severity is not Severity.INFO]
    found.sort(key=lambda finding: finding.id not in plan.accepted)
    yield from at_most([item(f"{f.summary} ({f.id})", f.severity.capitalize()) for f in found], _MOST, "in plan.json")
    yield "- Neither kubectl nor a sync repeats them. `shiftwright apply plan.json --plan` does, and finds drift."


def _steps(stages: list[Stage], places: list[str | None]) -> Iterator[str]:
    if len(stages) > 1:
        yield "In this order, each only after the one before has taken effect."
        if len(first := at_once(stages)) > 1:
            yield f"`kubectl apply -k .` makes steps 1 to {len(first)} at once, with no wait between them."
        elif first:
            yield "`kubectl apply -k .` makes only step 1."
        yield ""
    for number, (stage, place) in enumerate(zip(stages, places, strict=True), 1):
        first_step = stage.steps[0]
        titles = some([planned.step.title for planned in stage.steps if planned.writes or planned is first_step], 4)
        how = f"`kubectl apply -k {place}`" if place else f"**By hand**, as {text(stage.by_hand or '')}"
        yield f"{number}. {how}:\n{paragraph(titles + '.', '   ')}"
        if stage.by_hand:
            yield from _by_hand(first_step)
        if goals := dict.fromkeys(condition.goal for planned in stage.steps for condition in planned.step.until):
            yield paragraph(f"Wait until {'; '.join(goals)}.", "   ")
        elif steady := max(planned.step.steady for planned in stage.steps):
            yield f"   Wait {steady:g} seconds."
    if any(one.patch for stage in stages for one in stage.objects.values()):
        yield "\nA manifest of an existing object is only a part of it. Never prune it, nor apply it server-side."
        yield "With Flux, or if Git holds that object already, make the change of `patches/` in its whole manifest."


def _by_hand(planned: PlannedStep) -> Iterator[str]:
    if planned.step.note:
        yield paragraph(redact_text(planned.step.note), "   ")
    if planned.step.do and planned.step.do.private:
        yield "   Its diff is in plan.json."
    if (command := planned.preview.command) and not command.startswith("#"):
        yield "\n".join(f"   {line}" for line in code(command, "sh").splitlines())
        yield from ["   Put the hidden values in first."] if HIDDEN in command else ()


def _rollback(stages: list[Stage]) -> Iterator[str]:
    yield "`shiftwright undo` knows only its own runs. Taking a file out of Git restores no field. Last step first:\n"
    lines = []
    for planned in reversed(_writing(stages)):
        change = planned.step.do
        if isinstance(change, Patch | Mark) and planned.before is not None:
            back = _back(change.fields, planned.before)
            command = Patch(patch=Address.parse(change.subject), merge=back).preview({}).command or ""
            is_short = len(command) < 180 and "`" not in command and HIDDEN not in command
            lines.append(
                f"- `{command}`"
                if is_short
                else item(f"Give {change.subject} the values that plan.json has as before.")
            )
        elif isinstance(change, Create):
            lines.append(item(f"Delete {change.subject}, with all that has come to depend on it."))
        elif planned.undo_kind == "impossible":
            lines.append(item(planned.step.title, "Cannot be undone"))
        elif planned.undo_kind == "possible":
            lines.append(item(planned.step.title, "Take back by hand"))
    yield from at_most(lines, 2 * _MOST, "in plan.json")


def _back(fields: Obj, before: Obj) -> Obj:
    """The patch that gives each of the fields its earlier value. A map that others write to never goes as a whole."""
    return {
        key: _back(value, before.get(key) or {})
        if isinstance(value, dict) and (isinstance(before.get(key), dict) or key in _SHARED_MAPS)
        else before.get(key)
        for key, value in fields.items()
    }
