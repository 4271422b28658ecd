"""`shiftwright workflows`"""

from argparse import Namespace
from typing import Any

from shiftwright.cluster.options import Options
from shiftwright.commands.outcome import Outcome
from shiftwright.engine.workflow import Workflow
from shiftwright.workflows import catalogue

EMPTY: dict[str, Any] = {"workflows": []}


def main(call: Namespace, options: Options) -> Outcome:
    workflows = catalogue.everything()
    return Outcome(
        data={"workflows": [_as_json(workflow) for workflow in workflows]},
        before="\n\n".join(map(_as_text, workflows)),
        after="Run one with: shiftwright run WORKFLOW --set KEY=VALUE --plan",
    )


def _as_json(workflow: Workflow[Any]) -> dict[str, Any]:
    inputs = [
        {"name": field.name, "description": field.description, "required": field.required, "default": field.default}
        for field in workflow.inputs.form()
    ]
    return {"id": workflow.id, "summary": workflow.summary, "inputs": inputs}


def _as_text(workflow: Workflow[Any]) -> str:
    lines = [f"{workflow.id}: {workflow.summary}"]
    for field in workflow.inputs.form():
        setting = f"{field.name}={field.default}"
        lines.append(f"    {setting:<16} {field.description}{' (required)' if field.required else ''}")
    return "\n".join(lines)
