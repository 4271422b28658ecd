"""The causes that keep a pod off a node or from being created. Each is also a finding id."""

from shiftwright.model.finding import declare

NODE_SELECTOR = declare("node-selector", "A node does not match the pod's `nodeSelector` or `nodeName`.")
NODE_AFFINITY = declare("node-affinity", "A node does not match the pod's required node affinity.")
TAINT = declare("taint", "A node has a taint that the pod does not tolerate, or is cordoned.")
NAMESPACE_NODE_SELECTOR = declare(
    "namespace-node-selector",
    "The namespace's annotation `openshift.io/node-selector` or `scheduler.alpha.kubernetes.io/node-selector` "
    "excludes a node, conflicts with the pod's own selector, or is invalid.",
)
CLUSTER_NODE_SELECTOR = declare(
    "cluster-node-selector",
    "OpenShift's default node selector excludes a node, or conflicts with the pod's own. It applies in namespaces "
    "without the annotation `openshift.io/node-selector`.",
)
NAMESPACE_TOLERATIONS = declare(
    "namespace-tolerations",
    "The pod has a toleration that the namespace's whitelist lacks, or the namespace's tolerations are invalid.",
)
RESOURCES = declare("resources", "The pod requests more than a node has free, or the node is at its pod limit.")
HOST_PORT = declare("host-port", "Another pod on the node uses a host port that the pod needs.")
POD_AFFINITY = declare(
    "pod-affinity", "The pod's required pod affinity or anti-affinity, or another pod's anti-affinity, excludes a node."
)
TOPOLOGY_SPREAD = declare("topology-spread", "A topology spread constraint with `DoNotSchedule` excludes a node.")
VOLUME = declare(
    "volume",
    "A PVC is missing, unbound, being deleted, or ReadWriteOncePod and in use; or its volume is for other nodes or "
    "another zone.",
)
QUOTA = declare("quota", "A ResourceQuota refuses the pod: it would be exceeded, or needs amounts that the pod omits.")
LIMIT_RANGE = declare("limit-range", "A LimitRange refuses the pod, or adds a default request that does not fit.")
SERVICE_ACCOUNT = declare("service-account", "The pod's service account does not exist.")
POD_SECURITY = declare("pod-security", "The pod violates the Pod Security level that its namespace enforces.")
SCC = declare("scc", "No SCC that the pod's service account may use admits the pod, or the namespace has no UID range.")
PRIORITY_CLASS = declare("priority-class", "The pod's PriorityClass does not exist, or has another priority.")
RUNTIME_CLASS = declare(
    "runtime-class", "The pod's RuntimeClass does not exist, or its node selector or overhead excludes a node."
)
ADMISSION_REFUSED = declare(
    "admission-refused",
    "The API server refused the pod for a reason that only the `FailedCreate` event shows, such as a webhook or a "
    "policy.",
)
SCHEDULING_GATE = declare("scheduling-gate", "The pod has a scheduling gate that nothing has removed.")
SCHEDULER_MISSING = declare("scheduler-missing", "There is no sign that the pod's scheduler is running.")
CONTROLLER_STALE = declare(
    "controller-stale",
    "The DaemonSet controller has not created a pod that nothing stops, or has not seen the latest spec.",
)
UNEXPLAINED = declare("unexplained", "A DaemonSet lacks a pod, or an object is unhealthy, and no rule explains it.")

CAUSES = (
    NODE_SELECTOR, NODE_AFFINITY, TAINT, NAMESPACE_NODE_SELECTOR, CLUSTER_NODE_SELECTOR, NAMESPACE_TOLERATIONS,
    RESOURCES, HOST_PORT, POD_AFFINITY, TOPOLOGY_SPREAD, VOLUME, QUOTA, LIMIT_RANGE, SERVICE_ACCOUNT, POD_SECURITY,
    SCC, PRIORITY_CLASS, RUNTIME_CLASS, ADMISSION_REFUSED, SCHEDULING_GATE, SCHEDULER_MISSING, CONTROLLER_STALE,
    UNEXPLAINED,
)  # fmt: skip
