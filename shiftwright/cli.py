"""The command line. A command's module, and the libraries behind it, are imported only when it is called."""

import sys
import warnings
from collections.abc import Sequence

from shiftwright.commands.grammar import Usage, parse


def main(arguments: Sequence[str] | None = None) -> int:
    if not sys.warnoptions:  # a library's warning is for its programmers, who can ask for it with PYTHONWARNINGS
        warnings.simplefilter("ignore")
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        call = parse(arguments)
    except Usage as wrong:
        from shiftwright.commands.dispatch import refuse

        return refuse(wrong, as_json="--json" in arguments)
    from shiftwright.commands.dispatch import dispatch

    return dispatch(call)
