"""The plans that were exported from this state folder, so that `--verify` knows what to wait for after the sync."""

import json
from collections.abc import Iterator
from pathlib import Path

from shiftwright.cluster import state_files
from shiftwright.cluster.atomic_write import write_state_file
from shiftwright.diagnosis.ids import NOT_CHECKED
from shiftwright.engine.approval.plan_file import SavedPlan, plan_in
from shiftwright.engine.guards import digest
from shiftwright.model.finding import BadInput, Finding, Severity
from shiftwright.text import quote

PLAN_FILE = "plan.json"


def remember(saved: SavedPlan, folder: Path) -> Iterator[Finding]:
    path = _path(saved)
    try:
        state_files.make_private(path.parent)
        write_state_file(path, saved.as_bytes())
    except OSError as error:
        summary = f"Cannot write {path}: {error.strerror}. So --verify will not find this export by itself"
        yield Finding(NOT_CHECKED, Severity.WARNING, str(path), summary, fix=f"Give it --against {quote(folder)}")


def last_export(like: SavedPlan) -> SavedPlan | None:
    """The latest export of the same workflow and inputs on the same cluster."""
    try:
        with state_files.open_to_read(path := _path(like)) as file:
            return plan_in(file, path)
    except FileNotFoundError:
        return None
    except OSError as error:
        fix = "Name the export's folder with --against."
        raise BadInput(str(path), f"Cannot read {path}: {error.strerror}", fix) from error


def _path(saved: SavedPlan) -> Path:
    cluster = saved.cluster and (saved.cluster.uid or saved.cluster.server)
    key = digest(json.dumps([cluster, saved.workflow, saved.inputs], sort_keys=True))
    return state_files.state_folder() / "exports" / f"{key}.json"
