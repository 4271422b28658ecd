"""From a line of the unit pane to the workflow that repairs it."""

from shiftwright.screens.shell import OpenWorkflow
from shiftwright.screens.units.listing import Line


def repair_of(line: Line) -> OpenWorkflow:
    """Open repair-units for the line. A healthy, enabled unit is left out, so the host's failed ones are found."""
    answers = {"host": line.host.name}
    if line.about.endswith(".service") and (line.unhealthy or line.to_enable):
        answers["units"] = line.about
    if line.to_enable:
        answers["enable"] = "true"
    return OpenWorkflow("repair-units", answers)
