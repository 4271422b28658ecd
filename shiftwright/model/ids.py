"""Finding ids that several modules make."""

from shiftwright.model.finding import declare

BASTION_FILE = declare("bastion-file", "The folder cannot be written.")
HOST_UNREADABLE = declare("host-unreadable", "TODO")
NO_HOSTS = declare("no-hosts", "Neither an inventory nor a Node names one.")
NO_INVENTORY = declare("no-inventory", "TODO")
NOT_COLLECTED = declare("not-collected", "TODO")
NOT_FOUND = declare("not-found", "No master, etcd, data folder or backup script. Waivable for `etcdctl`.")
NOT_SERVED = declare(
    "not-served", "A `delete` or `gone` names a resource that the cluster lacks, as when it is misspelt. Waivable."
)
SSH_NOT_ALLOWED = declare(
    "ssh-not-allowed", "The host is known only as a Node. It is `info` where the API could tell instead."
)
