"""`shiftwright monitor`: live panes, or one line for tmux. Both are read-only, whatever the options say."""

from argparse import Namespace
from dataclasses import replace
from functools import partial

from shiftwright.cluster.options import Options
from shiftwright.commands.interpreter import making_what_lasts
from shiftwright.commands.outcome import Outcome


def main(call: Namespace, options: Options) -> Outcome:
    options = replace(options, read_only=True)
    if call.status_line:
        from shiftwright.commands.status_line import print_and_exit

        print_and_exit(call, options)
    with making_what_lasts():
        from shiftwright.commands import app
        from shiftwright.screens.monitor.page import Monitor
    return app.main(call, options, first=partial(Monitor, call.pane, rings=call.bell))
