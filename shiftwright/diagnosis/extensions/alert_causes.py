"""What certainly explains an alert of the core platform, by the labels that its rule gives it."""

import re
from collections.abc import Mapping

from shiftwright.diagnosis import links
from shiftwright.diagnosis.namespaces import pods_in
from shiftwright.diagnosis.pods.workloads import about
from shiftwright.diagnosis.scheduling import node_of
from shiftwright.model.address import Obj
from shiftwright.model.finding import Ref
from shiftwright.model.objects import qualified_name
from shiftwright.model.snapshot import Snapshot

# Alerts that repeat the state of one object: the start of their name, its kind, and the label that names it.
# The labels `pod` and `service` of any other alert are those of the exporter.
_OBJECTS = (
    ("KubePod(?!Disruption)|KubeContainerWaiting", "Pod", "pod"),
    ("KubeDeployment", "Deployment", "deployment"),
    ("KubeStatefulSet", "StatefulSet", "statefulset"),
    ("KubeDaemonSet", "DaemonSet", "daemonset"),
    ("KubeJob", "Job", "job_name"),
    ("KubeHpa", "HorizontalPodAutoscaler", "horizontalpodautoscaler"),
    ("PodDisruptionBudget", "PodDisruptionBudget", "poddisruptionbudget"),
    ("KubePersistentVolume(Inodes)?FillingUp", "PersistentVolumeClaim", "persistentvolumeclaim"),
    ("KubePersistentVolumeErrors", "PersistentVolume", "persistentvolume"),
    ("KubeNode(NotReady|Unreachable)|KubeletHealthState|NodeWithoutOVNKubeNodePodRunning", "Node", "node"),
    ("ClusterOperator(Down|Degraded)", "ClusterOperator", "name"),
    ("Machine(WithoutValidNode|WithNoRunningPhase|NotYetDeleted)", "Machine", "name"),
    ("MCCPoolAlert", "MachineConfigPool", "pool"),
    ("IngressController(Degraded|Unavailable)", "IngressController", "name"),
    ("KubeAggregatedAPI", "APIService", "name"),
    ("CsvAbnormal", "ClusterServiceVersion", "name"),
    ("OperatorHubSourceError", "CatalogSource", "name"),
    ("TargetDown", "Service", "service"),
)
_OUTSIDE_NAMESPACES = ("PersistentVolume", "Node", "ClusterOperator", "MachineConfigPool", "APIService")
_NAMESPACES = {
    "Machine": "openshift-machine-api",
    "IngressController": "openshift-ingress-operator",
    "CatalogSource": "openshift-marketplace",
}
_VERSION = Ref("ClusterVersion", "version")
# Alerts on one component, and what would show that it is down.
_COMPONENTS = (
    ("etcd(MembersDown|InsufficientMembers)", (links.ETCD, links.operator("etcd"))),
    ("etcd(NoLeader|High|GRPC|Database(Quota|High)|ExcessiveDatabase|MemberCommunication)", (links.ETCD,)),
    ("KubeAPIErrorBudgetBurn", (links.ETCD,)),
    ("KubeAPIDown", (links.API_SERVER, links.ETCD)),
    ("KubeControllerManagerDown", (links.CONTROLLER_MANAGER, links.operator("kube-controller-manager"))),
    ("KubeSchedulerDown", (links.operator("kube-scheduler"),)),
    ("ClusterVersionOperatorDown", (Ref("Deployment", "cluster-version-operator", "openshift-cluster-version"),)),
    ("ClusterReleaseNotAccepted", (_VERSION,)),
    ("HAProxyDown", (links.ROUTER, Ref("Deployment", "router-default", "openshift-ingress"))),
    ("ClusterMonitoringOperatorReconciliationErrors", (links.operator("monitoring"),)),
    ("SamplesDegraded", (links.operator("openshift-samples"),)),
    ("NTODegraded", (links.operator("node-tuning"),)),
    ("AlertmanagerClusterDown", (Ref("StatefulSet", "alertmanager-main", "openshift-monitoring"),)),
    ("NoRunningOvnControlPlane", (Ref("Deployment", "ovnkube-control-plane", "openshift-ovn-kubernetes"),)),
    ("NoRunningOvnMaster", (Ref("DaemonSet", "ovnkube-master", "openshift-ovn-kubernetes"),)),
)


def object_of(labels: Mapping[str, str]) -> Ref | None:
    """The object whose state the alert repeats."""
    for pattern, kind, label in _OBJECTS:
        if re.match(pattern, labels["alertname"]) and (name := labels.get(label)):
            namespace = _NAMESPACES.get(kind) or labels.get("exported_namespace") or labels.get("namespace")
            return Ref(kind, name, None if kind in _OUTSIDE_NAMESPACES else namespace)
    return None


def causes_of(cluster: Snapshot, scope: str | None, labels: Mapping[str, str]) -> tuple[Ref, ...]:
    """The nearest cause first. `scope` is the namespace of `-n`."""
    name, own = labels["alertname"], object_of(labels)
    node = labels.get("exported_node") or labels.get("node") or labels.get("instance", "")
    if own is None:
        if re.match("MC[CD](Drain|Pivot|Reboot)Err", name):
            return (links.node_config(node),)
        if name.startswith("NodeFilesystem") and labels.get("mountpoint") in ("/", "/sysroot", "/var"):
            return (links.node_disk(node),)
        if name == "KubeQuotaExceeded":
            return (links.namespace_setting(labels.get("namespace", ""), "quota"),)
        return next((refs for pattern, refs in _COMPONENTS if re.match(pattern, name)), ())
    if own.kind == "Node":
        return (links.node_ready(own.name), links.planned_reboot(own.name))
    if own.kind == "Pod" and (pod := cluster.once(_pods_by_name, scope).get(str(own))):
        return (about([pod]), links.node_ready(node_of(pod) or ""))
    if own.kind == "APIService":
        return (links.api_group("/".join(reversed(own.name.split(".", 1)))),)
    if own.kind == "ClusterOperator" and own.name == "version":
        return (_VERSION,)
    return (own,)


def _pods_by_name(cluster: Snapshot, scope: str | None) -> dict[str, Obj]:
    return {qualified_name(pod): pod for pod in pods_in(cluster, scope).objects}
