"""Finding ids that several modules make."""

from shiftwright.model.finding import declare

CSR_MISMATCH = declare(
    "csr-mismatch", "A node request that fails a check, or is for another host. It stays pending, and the run goes on."
)
CSR_PENDING = declare(
    "csr-pending", "The host sent another request after the approval, or has a Machine whose approver left the request."
)
DISRUPTION_BUDGET = declare("disruption-budget", "Yes.")
LAST_API_SERVER = declare("last-api-server", "Yes.")
MACHINE_INVALID = declare("machine-invalid", "TODO")
MANAGED_ELSEWHERE = declare("managed-elsewhere", "No.")
NO_DRAIN = declare("no-drain", "Yes.")
NODE_NOT_READY = declare("node-not-ready", "Goes over SSH, as the procedure does when the kubelet is down.")
NOT_APPLICABLE = declare("not-applicable", "`openshift=3` on OpenShift 4 or MicroShift.")
NOT_CHECKED = declare("not-checked", "A check could not be made, or an earlier write could not be read again.")
PLAYBOOK_FAILED = declare("playbook-failed", "TODO")
POD_NOT_READY = declare("pod-not-ready", "A pod has a node and is not Ready. `diagnose` waits 10 minutes.")
REGISTRY_OUTAGE = declare("registry-outage", "TODO")
REGISTRY_SINGLE_WRITER = declare(
    "registry-single-writer",
    "A ReadWriteOnce claim (on OpenShift 3, a block device) without one replica and `Recreate`.",
)
ROUTER_LOAD_BALANCER = declare(
    "router-load-balancer",
    "An outside balancer or DNS has to list the new nodes first. A warning when the installer's virtual address "
    "follows the router.",
)
UNSCHEDULABLE = declare(
    "unschedulable", "The scheduler refuses a pod for a reason that no rule here finds; its own words are given."
)
UPGRADE_IN_PROGRESS = declare("upgrade-in-progress", "TODO")
CERTIFICATE_EXPIRED = declare("certificate-expired", "A certificate on a host or in a TLS Secret has expired.")
CERTIFICATE_EXPIRING = declare(
    "certificate-expiring",
    "A certificate on a host or in a TLS Secret ends within 30 days, or its automatic renewal is overdue.",
)
