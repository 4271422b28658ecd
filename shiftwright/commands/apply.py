"""`shiftwright apply`"""

import os
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from shiftwright.cluster.answers import Question
from shiftwright.cluster.options import Options
from shiftwright.cluster.session import Session
from shiftwright.commands import applying
from shiftwright.commands.outcome import Outcome
from shiftwright.commands.run import settings_in
from shiftwright.commands.terminal import has_terminal, prompt, terminal_answers
from shiftwright.engine.approval.comparing import plan_again
from shiftwright.engine.approval.plan_file import SavedPlan, read_plan
from shiftwright.engine.workflow import Workflow
from shiftwright.model.finding import BadInput
from shiftwright.workflows import catalogue

EMPTY = applying.EMPTY


async def main(call: Namespace, options: Options) -> Outcome:
    saved = read_plan(call.file)
    if call.reviewed is not None and call.reviewed != saved.digest:
        summary = f"{call.file} is not the plan that was approved: its digest is {saved.digest}"
        raise BadInput("--reviewed", summary, "Get the approved file, or have this one approved.")
    workflow = _workflow(saved, call.runbook)
    answers = saved.inputs | await _secrets(saved, settings_in(call.set))
    if faults := workflow.inputs.faults(answers):
        summary = f"The inputs in {call.file} do not fit {workflow.id} as it is now"
        evidence = (f"{name}: {fault}" for name, fault in faults.items())
        raise BadInput(str(call.file), summary, "Save a new plan.", evidence)
    given, plan_options = workflow.inputs.from_text(answers), applying.plan_options_of(call)
    options = replace(options, read_only=options.read_only or not plan_options.applying)
    async with Session(options, terminal_answers()) as session:
        plan = await plan_again(session, saved, workflow, given, plan_options)
        return await applying.review_and_apply(call, session, plan)


def _workflow(saved: SavedPlan, moved_to: Path | None) -> Workflow[Any]:
    if saved.runbook is None:
        if moved_to:
            raise BadInput("--runbook", f"This plan is for the built-in {saved.workflow}", "Leave out --runbook.")
        return catalogue.built_in(saved.workflow)
    if moved_to or os.path.isfile(saved.runbook):  # noqa: PTH113
        return catalogue.read_runbook(moved_to or Path(saved.runbook))
    for workflow in catalogue.read_catalogue().workflows:
        if workflow.runbook and workflow.id == saved.workflow:
            return workflow
    summary = f"This plan is for the runbook {saved.runbook}, which is not here"
    raise BadInput(saved.workflow, summary, "Name your copy of it with --runbook FILE.")


async def _secrets(saved: SavedPlan, settings: dict[str, str]) -> dict[str, str]:
    if others := sorted(settings.keys() - set(saved.secret_inputs)):
        summary = f"{others[0]} is not a secret input of this plan, and the other inputs are fixed"
        raise BadInput("--set", summary, "To change an input, save a new plan.")
    for name in saved.secret_inputs:
        if name not in settings and has_terminal():
            settings[name] = await prompt(Question(name, f"The secret input {name}:", secret=True)) or ""
        if not settings.get(name, "").strip():
            summary = f"A saved plan holds no secret, so the input {name} has to be given again"
            raise BadInput("--set", summary, f"Add --set {name}=VALUE, or apply it in a terminal, which asks for it.")
    return settings
