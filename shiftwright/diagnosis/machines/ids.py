"""Finding ids that several modules make."""

from shiftwright.model.finding import declare

MACHINE_NO_NODE = declare(
    "machine-no-node", "A Machine's CSR was answered and no Node registered, or its Node is not linked or is gone."
)
MACHINE_STARTING = declare("machine-starting", "A Machine is still being created or is booting, within the usual time.")
ZONE_UNKNOWN = declare("zone-unknown", "A Machine or MachineSet names a zone that does not exist in its region.")
