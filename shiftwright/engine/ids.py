"""Finding ids that several modules make."""

from shiftwright.model.finding import declare

BACKUP_DAMAGED = declare(
    "backup-damaged", "A file of a backup is missing, damaged or differs from the one on the host."
)
DRIFT = declare(
    "drift",
    "Something that a step changes or relies on has changed since the plan was made, or since the run wrote it.",
)
HEALTH_UNKNOWN = declare("health-unknown", "A ClusterOperator or a log store does not report its health.")
NAME_TAKEN = declare(
    "name-taken", "An object, file or folder that is to be created exists already, with other content."
)
NO_ADDRESSES = declare(
    "no-addresses",
    "add-node was given no `addresses`, so it approves no serving CSR that names an IP address. If nobody else has "
    "after 5 minutes, the run fails.",
)
STILL_RUNNING = declare("still-running", "A run, or the playbook that it started, is still running.")
STOPPED = declare("stopped", "The operator stopped the run, or chose not to resume it.")
TIMEOUT = declare("timeout", "A step's effect was not seen in time, or a playbook printed nothing for too long.")
UNDONE = declare("undone", "The run has been undone already, so it can be neither resumed nor undone.")
WRONG_MACHINE = declare(
    "wrong-machine",
    "Scaling down might remove another Machine than the intended one, or has done so. Beforehand it blocks, waivably.",
)
DATA_AT_RISK = declare(
    "data-at-risk", "A guard, or a check against loss of data, could not be made. It blocks, waivably."
)
CHANGE_NOT_KEPT = declare("change-not-kept", "A write was accepted, but is gone when read again.")
