"""`shiftwright report`"""

from argparse import Namespace
from typing import Any

from shiftwright.cluster.options import Options
from shiftwright.commands.outcome import Outcome
from shiftwright.engine.journal.history import find_run
from shiftwright.engine.journal.report import report

EMPTY: dict[str, Any] = {"run": None, "report": None}


def main(call: Namespace, options: Options) -> Outcome:
    markdown = report(find_run(call.run))
    return Outcome(data={"run": call.run, "report": markdown}, before=markdown)
