"""`shiftwright stop`"""

import sys
import time
from argparse import Namespace
from typing import Any

from shiftwright.cluster.gate import Gate, LocalRequest
from shiftwright.cluster.options import Options
from shiftwright.commands.outcome import Outcome, say
from shiftwright.engine.journal.history import find_run
from shiftwright.engine.journal.run_state import read_run

EMPTY: dict[str, Any] = {"run": None, "status": None}
_WAIT_SECONDS = 30  # seconds


def main(call: Namespace, options: Options) -> Outcome:
    journal = find_run(call.run)
    was_running = journal.is_running
    if was_running:
        Gate(options.read_only).permit(LocalRequest("change", f"stopping run {journal.run}"))
        journal.ask_to_stop()
        say(f"Asked run {journal.run} to halt. Waiting up to {_WAIT_SECONDS} s for its next safe point.", sys.stderr)
        deadline = time.monotonic() + _WAIT_SECONDS
        while journal.is_running and time.monotonic() < deadline:
            time.sleep(0.1)
    status = read_run(journal).status
    if status == "running":
        text = (
            f"Run {journal.run} has not halted yet: it is in the middle of a change, or its process is suspended.\n"
            "It halts at its next safe point. Watch: shiftwright runs"
        )
    else:
        text = f"Run {journal.run} {'has halted' if was_running else 'was not running'}. Its status is: {status}."
        if status != "done":
            text += f"\nTo go on: shiftwright resume {journal.run}\nTo take it back: shiftwright undo {journal.run}"
    return Outcome(data={"run": journal.run, "status": status}, before=text)
