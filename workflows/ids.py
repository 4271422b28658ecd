"""Finding ids that several modules make."""

from shiftwright.model.finding import declare

INPUT_UNFIT = declare(
    "input-unfit",
    "An input does not apply to this release, such as `labels` on 3.10 and 3.11, or `node_group` on any other.",
)
MANAGEMENT_STATE = declare(
    "management-state", "The component's managementState is `Removed` or `Unmanaged`, so it cannot be moved."
)
RUNBOOK_INVALID = declare("runbook-invalid", "A runbook has a mistake. The subject is its file and line.")
SOURCE_UNPROVEN = declare(
    "source-unproven",
    "The MachineSet to clone or scale has no ready Machine, so nothing proves that its settings work.",
)
WORKLOAD_MISSING = declare(
    "workload-missing",
    "A workload to move does not exist or has 0 replicas. A collector with no DaemonSet and no log store blocks, "
    "waivably.",
)
