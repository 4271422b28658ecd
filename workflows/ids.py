"""Finding ids that several modules make."""

from shiftwright.model.finding import declare

INPUT_UNFIT = declare("input-unfit", "`labels` from 3.10 on, or `node_group` before.")
MANAGEMENT_STATE = declare("management-state", "`Removed` or `Unmanaged`.")
RUNBOOK_INVALID = declare("runbook-invalid", "A mistake in the file, with its line.")
SOURCE_UNPROVEN = declare("source-unproven", "The source has no ready machine.")
WORKLOAD_MISSING = declare("workload-missing", "TODO")
