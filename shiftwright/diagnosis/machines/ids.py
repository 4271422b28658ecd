"""Finding ids that several modules make."""

from shiftwright.model.finding import declare

MACHINE_STARTING = declare("machine-starting", "TODO")
ZONE_UNKNOWN = declare("zone-unknown", "TODO")
