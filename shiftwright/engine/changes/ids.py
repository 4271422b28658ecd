"""Finding ids that several modules make."""

from shiftwright.model.finding import declare

COMMAND_FAILED = declare("command-failed", "A command on a host ended with an error.")
