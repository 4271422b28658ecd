"""The runs in the state folder."""

from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from shiftwright.cluster.state_files import is_there, names_in, state_folder
from shiftwright.engine.ids import UNDONE
from shiftwright.engine.journal.file import Journal
from shiftwright.engine.journal.run_state import RunState, read_run
from shiftwright.model.finding import BadInput, Finding, Problem, Severity, declare

JOURNAL_UNREADABLE = declare("journal-unreadable", "A run's journal is damaged or cannot be read.")


@dataclass(frozen=True)
class History:
    runs: list[RunState]  # newest first
    unreadable: list[Finding]

    def undo_of(self, run: str) -> RunState | None:
        """The latest run that set about taking this one back."""
        return next(iter(self.undos_of(run)), None)

    def undos_of(self, run: str) -> list[RunState]:
        return [later for later in self.runs if later.approved.undoes == run and later.has_started]

    def finished_undo_of(self, run: str) -> RunState | None:
        return next((later for later in self.undos_of(run) if later.status == "done"), None)

    def note_on(self, state: RunState) -> str:
        """How a run relates to others, or where it stands."""
        if later := self.undo_of(state.run):
            return f"undone by {later.run}" if later.status == "done" else f"undo {later.run} is {later.status}"
        notes = [f"undoes {state.approved.undoes}"] if state.approved.undoes else []
        if state.status != "done" and state.current:
            notes.append(f"at: {state.current.planned.title}")
        if state.status == "done" and (errors := [f.id for f in state.findings if f.severity is Severity.ERROR]):
            notes.append(f"errors remain: {', '.join(dict.fromkeys(errors))}")
        return "; ".join(notes)


def already_undone(run: str, undo: RunState) -> Finding:
    summary = f"Run {run} was already taken back, by run {undo.run}"
    fix = "To take back a later run of the same workflow, undo that one: `shiftwright runs` lists them."
    return Finding(UNDONE, Severity.ERROR, run, summary, fix=fix)


def read_history() -> History:
    """Read every run. One damaged journal does not hide the others."""
    runs, unreadable = [], []
    try:
        names = _names()
    except BadInput as bad:
        return History([], [Finding(JOURNAL_UNREADABLE, Severity.WARNING, "runs", bad.finding.summary)])
    for name in names:
        try:
            runs.append(read_run(Journal(name)))
        except Problem as problem:
            unreadable.append(Finding(JOURNAL_UNREADABLE, Severity.WARNING, name, problem.finding.summary))
    return History(sorted(runs, key=lambda state: state.approved.at, reverse=True), unreadable)


def find_run(run: str) -> Journal:
    if run in (names := _names()):
        return Journal(run)
    near = get_close_matches(run, names, 1, cutoff=0.8) or [name for name in names if run and run in name][:1]
    fix = f"Did you mean {near[0]}?" if near else "List the runs with: shiftwright runs"
    raise BadInput(run, f"There is no run {run} in {state_folder()}", fix)


def _names() -> list[str]:
    folder = state_folder() / "runs"
    try:
        return [name for name in names_in(folder) if _is_run(folder / name)]
    except OSError as error:
        raise BadInput(str(folder), f"Cannot read {folder}: {error.strerror}") from error


def _is_run(folder: Path) -> bool:
    try:
        return is_there(folder / "journal.jsonl")
    except OSError:
        return True  # reading it will say what is wrong
