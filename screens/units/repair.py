"""From a line of the unit pane to the workflow that repairs it."""

from shiftwright.screens.shell import OpenWorkflow
from shiftwright.screens.units.listing import Line


def repair_of(line: Line) -> OpenWorkflow:
    """A unit that is well and enabled is left out, so that the workflow looks for the host's failed ones."""
    answers = {"host": line.host.name}
    if line.about.endswith(".service") and (line.unhealthy or line.to_enable):
        answers["units"] = line.about
    if line.to_enable:
        answers["enable"] = "true"
    return OpenWorkflow("repair-units", answers)
