"""Finding ids that several layers make."""

from shiftwright.model.finding import declare

BASTION_FILE = declare("bastion-file", "A file or folder on the bastion cannot be read or written.")
HOST_UNREADABLE = declare("host-unreadable", "A command on a host failed, or its output was not understood.")
NO_HOSTS = declare("no-hosts", "Neither an inventory nor a Node names a host.")
NO_INVENTORY = declare("no-inventory", "No inventory was named.")
NOT_COLLECTED = declare("not-collected", "The saved objects lack something that a rule needs.")
NOT_EXAMINED = declare("not-examined", "An area that was left out, with the reason. It changes no exit code.")
NOT_FOUND = declare("not-found", "An object, host, file or program that has to exist does not.")
NOT_SERVED = declare("not-served", "The cluster has no such API. In a runbook, the resource may be misspelt.")
OPERATOR_SILENT = declare("operator-silent", "A ClusterOperator's `Available` condition is missing or `Unknown`.")
SSH_NOT_ALLOWED = declare(
    "ssh-not-allowed",
    "A host is known only as a Node, and SSH to nodes is off. It is `info` where the API could tell instead.",
)

API_UNREACHABLE = declare("api-unreachable", "The API server gave no usable answer: no connection, a timeout, or 5xx.")
BAD_CERTIFICATE = declare("bad-certificate", "The API server's certificate was not accepted.")
FORBIDDEN = declare("forbidden", "The user lacks a permission. The finding names which.")
LOGIN_EXPIRED = declare("login-expired", "The API server refuses the login, or no login could be had.")
NO_KUBECONFIG = declare("no-kubeconfig", "No kubeconfig names a cluster.")
