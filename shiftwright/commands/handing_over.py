"""`run --save-plan`, `--export` and `--verify`: a change that someone else, or Git, applies."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from shiftwright.cluster.session import Session
from shiftwright.commands.applying import EMPTY
from shiftwright.commands.outcome import Outcome, say
from shiftwright.commands.plan_text import step_json
from shiftwright.engine.approval.export import REQUEST, export
from shiftwright.engine.approval.exported_plans import PLAN_FILE
from shiftwright.engine.approval.plan_file import read_plan
from shiftwright.engine.approval.saving import save_plan
from shiftwright.engine.approval.sightings import Sighting
from shiftwright.engine.approval.verify import verify
from shiftwright.engine.change import Preview
from shiftwright.engine.inputs import Inputs
from shiftwright.engine.plan import Plan
from shiftwright.engine.workflow import Workflow
from shiftwright.text import count, quote


async def handed_over(
    call: Namespace, session: Session, workflow: Workflow[Any], plan: Plan, shown: Outcome
) -> Outcome:
    if plan.blocked or not any(planned.writes for planned in plan.steps):
        why = shown.after if plan.blocked else "There is nothing to change."
        return replace(shown, after=f"{why}\nNo file was written.")
    data, findings, lines = dict(shown.data), list(shown.findings), ["Nothing was changed."]
    if call.save_plan:
        saved = await save_plan(session, plan, call.save_plan)
        data["digest"] = saved.digest
        lines.append(f"The plan is saved as {call.save_plan}. Put its digest into the approval: {saved.digest}")
        lines.append(f"To apply it: shiftwright apply {quote(call.save_plan)} --reviewed {saved.digest}")
    if call.export:
        data["files"], remarks = await export(session, workflow, plan, call.export)
        findings += remarks
        lines.append(f"{count(len(data['files']), 'file')} written. Start with {call.export / REQUEST}")
        lines.append("After the sync, run this again with --verify in place of --plan and --export.")
    return replace(shown, findings=findings, data=data, after="\n".join(lines))


async def verified(call: Namespace, session: Session, workflow: Workflow[Any], given: Inputs) -> Outcome:
    against = call.against and read_plan(call.against / PLAN_FILE if call.against.is_dir() else call.against)
    said: dict[int, str] = {}

    def progress(basis: str, seen: Sequence[Sighting]) -> None:
        if not said:
            say(f"Verifying against {basis}. Nothing is written.", sys.stderr)
        for number, one in enumerate(seen, 1):
            line = f"[{number}/{len(seen)}] {one.title}\n      {one.state}: {'; '.join(one.text.splitlines())}"
            if said.get(number) != line:
                say(line, sys.stderr)
                said[number] = line

    result = await verify(session, workflow, given, against, call.timeout, progress)
    steps = [step_json(one.title, "done" if one.state == "verified" else "failed", Preview()) for one in result.steps]
    outcome = Outcome(result.findings, EMPTY | {"status": result.status, "steps": steps})
    return replace(outcome, after=result.verdict, code=outcome.exit_code or int(result.status != "done"))
