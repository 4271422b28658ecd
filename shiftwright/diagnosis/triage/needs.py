"""What the libraries under `diagnosis/` read, for the rules that call them."""

from shiftwright.model import resources
from shiftwright.model.needs import read, watch

NODES = watch(
    "nodes",
    "spec",
    "status.{addresses,allocatable,capacity,nodeInfo}",
    "status.conditions.{type,status,reason,message,lastTransitionTime}",
)
PODS = watch("pods")
OPERATORS = watch(resources.CLUSTER_OPERATORS, "status.{conditions,relatedObjects,versions}")
VERSIONS = watch(resources.CLUSTER_VERSIONS, "spec", "status")
CSRS = watch(resources.CSRS, "metadata.resourceVersion", "spec", "status")
INFRASTRUCTURE = read(resources.INFRASTRUCTURES, "spec", "status", names=["cluster"])
SCHEDULER = read("schedulers.config.openshift.io", "spec", names=["cluster"])
NAMESPACES = read("namespaces", "status")
WHOLE_PODS = read("pods", "spec", "status")
LOGS = read("pods/log", verbs=["get"])

SCHEDULING = (
    NODES,
    PODS,
    NAMESPACES,
    read("persistentvolumeclaims", "spec", "status"),
    read("persistentvolumes", "spec", "status"),
    read("storageclasses.storage.k8s.io", "provisioner", "volumeBindingMode", "allowedTopologies"),
)
ADMISSION = (
    NAMESPACES,
    read("serviceaccounts"),
    read("limitranges", "spec", verbs=["list"]),
    read("resourcequotas", "spec", "status", verbs=["list"]),
    read("priorityclasses.scheduling.k8s.io", "value", "globalDefault"),
    read("runtimeclasses.node.k8s.io", "scheduling", "overhead"),
    SCHEDULER,
    read("securitycontextconstraints.security.openshift.io", "*", verbs=["list"]),
    *(read(f"{kind}.rbac.authorization.k8s.io", "rules", verbs=["list"]) for kind in ("roles", "clusterroles")),
    *(
        read(f"{kind}.rbac.authorization.k8s.io", "subjects", "roleRef", verbs=["list"])
        for kind in ("rolebindings", "clusterrolebindings")
    ),
)
