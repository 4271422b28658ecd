"""The workflows, in the order in which they are offered. The id names the file: `add-node` is add_node.py."""

from difflib import get_close_matches
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from shiftwright.diagnosis.finding import BadInput
from shiftwright.engine.workflow import Workflow

IDS = (
    "diagnose-daemonset",
    "repair-units",
    "restart-services",
    "add-node",
    "infra-machineset",
    "move-registry",
    "move-router",
    "move-monitoring",
    "move-logging",
)


def find(workflow_id: str) -> Workflow[Any]:
    if workflow_id not in IDS:
        near = get_close_matches(workflow_id, IDS, 1)
        fix = f"Did you mean {near[0]}?" if near else "List them with: shiftwright workflows"
        raise BadInput(workflow_id, f"There is no workflow {workflow_id}", fix)
    workflow: Workflow[Any] = import_module(f"shiftwright.workflows.{workflow_id.replace('-', '_')}").WORKFLOW
    return workflow


def everything() -> list[Workflow[Any]]:
    return [find(one) for one in IDS if find_spec(f"shiftwright.workflows.{one.replace('-', '_')}")]
