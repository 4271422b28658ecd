"""`shiftwright workflows`"""

import json
from argparse import Namespace
from pathlib import Path
from typing import Any

from shiftwright.cluster.options import Options
from shiftwright.commands.outcome import Outcome
from shiftwright.engine.workflow import Workflow
from shiftwright.workflows import catalogue
from shiftwright.workflows.runbooks.model import Runbook
from shiftwright.workflows.runbooks.source import BadRunbook

EMPTY: dict[str, Any] = {"workflows": []}


def main(call: Namespace, options: Options) -> Outcome:
    if call.check:
        return _check(call.check)
    if call.schema:
        schema = {"$schema": "https://json-schema.org/draft/2020-12/schema"} | Runbook.model_json_schema()
        return Outcome(data={"schema": schema}, before=json.dumps(schema, indent=2))
    known = catalogue.read_catalogue()
    workflows = known.workflows
    return Outcome(
        known.broken,
        data={"workflows": [_as_json(workflow) for workflow in workflows]},
        before="\n\n".join(map(_as_text, workflows)),
        after="Run one with: shiftwright run WORKFLOW --set KEY=VALUE --plan",
    )


def _check(path: Path) -> Outcome:
    try:
        workflow = catalogue.read_runbook(path)
    except BadRunbook as bad:
        return Outcome(bad.mistakes, EMPTY)
    return Outcome(data={"workflows": [_as_json(workflow)]}, before=_as_text(workflow), after=f"{path} has no mistake.")


def _as_json(workflow: Workflow[Any]) -> dict[str, Any]:
    inputs = [
        {"name": field.name, "description": field.description, "required": field.required, "default": field.default}
        for field in workflow.inputs.form()
    ]
    return {"id": workflow.id, "summary": workflow.summary, "inputs": inputs}


def _as_text(workflow: Workflow[Any]) -> str:
    lines = [f"{workflow.id}: {workflow.summary}"]
    settings = {f"{field.name}={field.default}": field for field in workflow.inputs.form()}
    width = max([16, *map(len, settings)])
    for setting, field in settings.items():
        lines.append(f"    {setting:<{width}} {field.description}{' (required)' if field.required else ''}")
    return "\n".join(lines)
