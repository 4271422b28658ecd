"""Finding ids that several modules make."""

from shiftwright.model.finding import declare

COMMAND_FAILED = declare("command-failed", "TODO")
