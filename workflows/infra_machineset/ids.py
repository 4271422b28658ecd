"""Finding ids that several modules make."""

from shiftwright.model.finding import declare

INSTANCE_TYPE = declare("instance-type", "The provider has no size written so; no set uses this one.")
