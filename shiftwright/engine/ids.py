"""Finding ids that several modules make."""

from shiftwright.model.finding import declare

BACKUP_DAMAGED = declare("backup-damaged", "TODO")
DRIFT = declare("drift", "The set has been scaled since. With `--accept drift`, it shrinks by just the added Machines.")
HEALTH_UNKNOWN = declare("health-unknown", "TODO")
NAME_TAKEN = declare("name-taken", "A set or a file of that name exists, with other content.")
NO_ADDRESSES = declare(
    "no-addresses",
    "Without `addresses`, the run approves no serving request that names an IP address. If nobody else has after "
    "5 minutes, it fails.",
)
STILL_RUNNING = declare("still-running", "TODO")
STOPPED = declare("stopped", "TODO")
TIMEOUT = declare("timeout", "Seconds to wait for them. Default: 300, and more for `drain` and `reboot`.")
UNDONE = declare("undone", "TODO")
WRONG_MACHINE = declare(
    "wrong-machine",
    "The controller might take another Machine: one that has failed or is marked too. If it does, the undo fails "
    "at once, and the added Machine stays.",
)
