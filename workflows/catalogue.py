"""The workflows and runbooks, in the order in which they are offered."""

from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from importlib import import_module
from importlib.resources import files
from pathlib import Path
from typing import Any

from shiftwright.cluster.settings_file import config_folder
from shiftwright.engine.workflow import Workflow
from shiftwright.model.finding import BadInput, Finding, Severity
from shiftwright.text import quote
from shiftwright.workflows.ids import RUNBOOK_INVALID

# The id names the file: `add-node` is add_node.py.
IDS = (
    "diagnose-daemonset",
    "repair-units",
    "restart-services",
    "add-node",
    "remove-node",
    "replace-node",
    "resize-machineset",
    "retire-machineset",
    "infra-machineset",
    "move-registry",
    "move-router",
    "move-monitoring",
    "move-logging",
    "add-master",
    "edit-master-config",
    "backup-control-plane",
    "export-projects",
    "unpause-pool",
    "allow-disruption",
    "uncordon-node",
    "fix-service",
    "relax-webhook",
    "rollback-deployment",
)
_SUFFIXES = (".yaml", ".yml")


@dataclass(frozen=True)
class Catalogue:
    workflows: list[Workflow[Any]]
    broken: list[Finding]  # one for each runbook that is left out


def built_in(workflow_id: str) -> Workflow[Any]:
    if workflow_id not in IDS:
        raise _unknown(workflow_id, list(IDS))
    workflow: Workflow[Any] = import_module(f"shiftwright.workflows.{workflow_id.replace('-', '_')}").WORKFLOW
    return workflow


def find(name: str) -> Workflow[Any]:
    """A workflow by its id, or a runbook by its id or path."""
    if name in IDS:
        return built_in(name)
    if name.lower().endswith(_SUFFIXES) or "/" in name:
        return read_runbook(Path(name))
    runbooks = _runbooks()
    if found := next((runbook for runbook in runbooks.workflows if runbook.id == name), None):
        return found
    raise _unknown(name, [*IDS, *(runbook.id for runbook in runbooks.workflows)], runbooks.broken)


def read_runbook(path: Path) -> Workflow[Any]:
    from shiftwright.workflows.runbooks.loading import load_runbook

    return load_runbook(path, built_in, IDS, cache(_files_by_id))


def read_catalogue() -> Catalogue:
    runbooks = _runbooks()
    return Catalogue([*map(built_in, IDS), *runbooks.workflows], runbooks.broken)


def runbook_folder() -> Path:
    return config_folder() / "runbooks"


def _runbooks() -> Catalogue:
    """The shipped runbooks and the team's. A team's runbook takes the place of a shipped one with the same id."""
    found: dict[str, Workflow[Any]] = {}
    broken = []
    for paths in _folders():
        here: dict[str, Workflow[Any]] = {}
        for path in paths:
            try:
                runbook = read_runbook(path)
                if (first := here.setdefault(runbook.id, runbook)) is not runbook:
                    raise BadInput(str(path), f"Its id {runbook.id} is taken by {first.runbook}")
            except BadInput as bad:
                summary = f"This runbook is left out. {bad.finding.summary}"
                fix = f"shiftwright workflows --check {quote(path)}"
                broken.append(Finding(RUNBOOK_INVALID, Severity.WARNING, bad.finding.subject, summary, fix=fix))
        found |= here
    return Catalogue(list(found.values()), broken)


def _folders() -> list[list[Path]]:
    """The files of the shipped runbooks, and those of the team's."""
    folders = Path(str(files("shiftwright.assets"))) / "runbooks", runbook_folder()
    return [sorted(path for path in folder.glob("[!.]*") if path.suffix.lower() in _SUFFIXES) for folder in folders]


def _files_by_id() -> dict[str, Path]:
    """For a runbook that names another. Only the ids are read, as that one may name the first."""
    from shiftwright.workflows.runbooks.source import read_source

    found = {}
    for path in (path for paths in _folders() for path in reversed(paths)):
        with suppress(BadInput):
            if isinstance(data := read_source(path).data, dict) and isinstance(data.get("id"), str):
                found[data["id"]] = path
    return found


def _unknown(name: str, known: list[str], broken: list[Finding] | None = None) -> BadInput:
    near = get_close_matches(name, known, 1)
    fix = f"Did you mean {near[0]}?" if near else "List them with: shiftwright workflows"
    return BadInput(name, f"There is no workflow {name}", fix, (f"{f.subject}: {f.summary}" for f in broken or ()))
