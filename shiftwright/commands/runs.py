"""`shiftwright runs`"""

from argparse import Namespace
from typing import Any

from shiftwright.cluster.options import Options
from shiftwright.commands.outcome import Outcome, table
from shiftwright.engine.journal.history import History, read_history
from shiftwright.engine.journal.run_state import RunState

EMPTY: dict[str, Any] = {"runs": []}


def main(call: Namespace, options: Options) -> Outcome:
    history = read_history()
    listed = [
        {"run": state.run, "workflow": state.approved.workflow, "status": state.status, "undoes": state.approved.undoes}
        for state in history.runs
    ]
    header = ("RUN", "WORKFLOW", "STATUS", "CLUSTER", "BY", "NOTE")
    text = table(header, (_row(state, history) for state in history.runs)) if listed else "There are no runs yet."
    return Outcome(history.unreadable, {"runs": listed}, before=text)


def _row(state: RunState, history: History) -> tuple[str, ...]:
    approved = state.approved
    cluster = approved.cluster.name if approved.cluster else "-"
    return state.run, approved.workflow, state.status, cluster, approved.operator, history.note_on(state)
