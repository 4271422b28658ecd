"""The one list of panes, read by the home screen, the monitor and `--pane`.

`--help` imports this module, so it imports nothing of ours. The pane's files import no Textual.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from shiftwright.screens.panes.kind import PaneKind

NAMES = ("findings", "operators", "pools", "alerts", "nodes", "machines", "units", "pods", "events")
"""From the top of the monitor down. Each names a module of this package, which defines `PANE`."""


def pane_kinds() -> "dict[str, PaneKind]":
    return {name: import_module(f"{__name__}.{name}").PANE for name in NAMES}
