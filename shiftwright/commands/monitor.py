"""`shiftwright monitor`: live panes, or one line for tmux. Both are read-only, whatever the options say."""

from argparse import Namespace
from dataclasses import replace
from typing import TYPE_CHECKING

from shiftwright.cluster.options import Options
from shiftwright.commands.outcome import Outcome

if TYPE_CHECKING:
    from shiftwright.screens.monitor.page import Monitor


def main(call: Namespace, options: Options) -> Outcome:
    options = replace(options, read_only=True)
    if call.status_line:
        from shiftwright.commands.status_line import print_and_exit

        print_and_exit(call, options)
    from shiftwright.commands import app

    def first() -> "Monitor":
        from shiftwright.screens.monitor.page import Monitor

        return Monitor(call.pane, rings=call.bell)

    return app.main(call, options, first=first)
