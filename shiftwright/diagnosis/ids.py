"""Finding ids that several modules make."""

from shiftwright.model.finding import declare

CSR_MISMATCH = declare(
    "csr-mismatch",
    "A node's CSR fails a check, or is for another hostname or address than expected. It stays pending.",
)
CSR_PENDING = declare("csr-pending", "A CSR is waiting for approval.")
DISRUPTION_BUDGET = declare(
    "disruption-budget",
    "A PodDisruptionBudget allows no eviction of a pod that a drain has to move, or several cover the same pod.",
)
HOST_NAME = declare("host-name", "A new host calls itself `localhost`, or by another node's name.")
LAST_API_SERVER = declare("last-api-server", "A change would stop the last API server that works.")
MACHINE_INVALID = declare(
    "machine-invalid",
    "The controller ignores a Machine: it has no cluster label or no providerSpec, or has the event `FailedValidate`.",
)
MANAGED_ELSEWHERE = declare(
    "managed-elsewhere", "Something else manages what would be changed, such as an operator, GitOps or Pacemaker."
)
NO_DRAIN = declare("no-drain", "A change would stop or delete a node's pods without a drain.")
NODE_EXISTS = declare("node-exists", "A Node with the new host's name already exists.")
NODE_NOT_READY = declare("node-not-ready", "A node's `Ready` condition is not true.")
NOT_APPLICABLE = declare("not-applicable", "A workflow, a step or an input does not apply to this cluster.")
NOT_CHECKED = declare("not-checked", "A check could not be made, or an earlier write could not be read again.")
PLAYBOOK_FAILED = declare(
    "playbook-failed", "An Ansible playbook failed. The finding names the task, the host and any known cause."
)
POD_NOT_READY = declare("pod-not-ready", "A pod has a node and is not Ready. `diagnose` waits 10 minutes.")
REGISTRY_OUTAGE = declare(
    "registry-outage", "The registry's old pod stops before the new one starts. Pushes and pulls fail in between."
)
REGISTRY_SINGLE_WRITER = declare(
    "registry-single-writer",
    "The registry has a ReadWriteOnce PVC (on OpenShift 3, a block device), without one replica and `Recreate`.",
)
ROUTER_LOAD_BALANCER = declare(
    "router-load-balancer",
    "An external load balancer or DNS has to list the router's new nodes first. A warning when the installer's "
    "virtual address follows the router.",
)
UNSCHEDULABLE = declare(
    "unschedulable", "The scheduler finds no node for a pod, and no rule explains why. Its own message is shown."
)
UPGRADE_IN_PROGRESS = declare(
    "upgrade-in-progress", "The ClusterVersion is Progressing, or its latest update is still `Partial`."
)
CERTIFICATE_EXPIRED = declare(
    "certificate-expired",
    "A certificate on a host, in a Route or in a TLS Secret has expired. In a Secret it is a warning, unless an "
    "Ingress, a Route, a router or the API server serves it.",
)
CERTIFICATE_EXPIRING = declare(
    "certificate-expiring",
    "A certificate on a host, in a Route or in a TLS Secret expires within 30 days, or its renewal is overdue.",
)
SERVICE_MISSING = declare("service-missing", "A Route, an Ingress or a caller names a Service that does not exist.")
NETWORK_POLICY = declare(
    "network-policy",
    "NetworkPolicies keep the router or a caller from a Service's pods, or a pod from DNS. A warning if only a "
    "ready caller's settings show that it calls.",
)
CERTIFICATE_MISMATCH = declare(
    "certificate-mismatch",
    "A certificate that a Route, an Ingress, a router or the API server serves is not valid for the host's name.",
)
CERTIFICATE_MISSING = declare(
    "certificate-missing", "An Ingress, a Route or an IngressController names a TLS Secret that does not exist."
)
CONTAINER_START = declare(
    "container-start", "The kubelet cannot create or start a container, as for a missing Secret, key or command."
)
CRASH_LOOP = declare(
    "crash-loop", "A container keeps exiting. The finding gives its memory limit, its probe or its log's deciding line."
)
IMAGE_PULL = declare("image-pull", "An image cannot be pulled. One finding for each image, or unreachable registry.")
POD_STUCK = declare(
    "pod-stuck",
    "A pod has a node and does not start. An error after 2 minutes when a volume or the pod network is known to be "
    "the cause, and otherwise a warning after 10.",
)
POD_TERMINATING = declare("pod-terminating", "A pod is still there 10 minutes after its grace period.")
POOL_DEGRADED = declare("pool-degraded", "A MachineConfigPool is degraded, so its nodes get no new configuration.")
POOL_PAUSED = declare("pool-paused", "A paused MachineConfigPool holds back an upgrade or a new configuration.")
