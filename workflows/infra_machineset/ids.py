"""Finding ids that several modules make."""

from shiftwright.model.finding import declare

INSTANCE_TYPE = declare(
    "instance-type", "The instance type is not valid for the provider (an error), or no MachineSet uses it (a warning)."
)
