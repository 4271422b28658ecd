"""What is exported, in the order in which it can be applied."""

from dataclasses import dataclass

from shiftwright.model import resources


@dataclass(frozen=True)
class Kind:
    resource: str
    kind: str
    version: str | None = None  # the one that every release from 3.9 on serves; None where there is no such one
    held: str | None = None  # why it is not applied with the rest

    @property
    def plural(self) -> str:
        return self.resource.partition(".")[0]


_RUNS_AT_ONCE = "they would start at once, before their data is there"
NAMESPACE = Kind("namespaces", "Namespace", "v1")
ROLES = Kind("roles.rbac.authorization.k8s.io", "Role", "rbac.authorization.k8s.io/v1")
BINDINGS = Kind("rolebindings.rbac.authorization.k8s.io", "RoleBinding", "rbac.authorization.k8s.io/v1")
SLICES = Kind("endpointslices.discovery.k8s.io", "EndpointSlice")
KINDS = (
    NAMESPACE,
    Kind("secrets", "Secret", "v1"),
    Kind("configmaps", "ConfigMap", "v1"),
    Kind("serviceaccounts", "ServiceAccount", "v1"),
    ROLES,
    BINDINGS,
    Kind("networkpolicies.networking.k8s.io", "NetworkPolicy", "networking.k8s.io/v1"),
    Kind("egressnetworkpolicies.network.openshift.io", "EgressNetworkPolicy", "network.openshift.io/v1"),
    Kind("persistentvolumeclaims", "PersistentVolumeClaim", "v1"),
    Kind("imagestreams.image.openshift.io", "ImageStream", "image.openshift.io/v1"),
    Kind("templates.template.openshift.io", "Template", "template.openshift.io/v1"),
    Kind("services", "Service", "v1"),
    Kind("endpoints", "Endpoints", "v1"),
    SLICES,
    Kind(resources.DEPLOYMENT_CONFIGS, "DeploymentConfig", "apps.openshift.io/v1"),
    Kind(resources.DEPLOYMENTS, "Deployment", "apps/v1"),
    Kind(resources.STATEFUL_SETS, "StatefulSet", "apps/v1"),
    Kind(resources.DAEMONSETS, "DaemonSet", "apps/v1"),
    Kind(resources.REPLICA_SETS, "ReplicaSet", "apps/v1"),
    Kind("replicationcontrollers", "ReplicationController", "v1"),
    Kind(resources.CRON_JOBS, "CronJob"),
    Kind("horizontalpodautoscalers.autoscaling", "HorizontalPodAutoscaler"),
    Kind(resources.DISRUPTION_BUDGETS, "PodDisruptionBudget"),
    Kind("buildconfigs.build.openshift.io", "BuildConfig", "build.openshift.io/v1"),
    Kind("routes.route.openshift.io", "Route", "route.openshift.io/v1"),
    Kind("ingresses.networking.k8s.io", "Ingress"),
    # Last, because a new quota refuses everything until its controller has counted.
    Kind("limitranges", "LimitRange", "v1"),
    Kind("resourcequotas", "ResourceQuota", "v1"),
    Kind(resources.JOBS, "Job", "batch/v1", _RUNS_AT_ONCE),
    Kind("pods", "Pod", "v1", _RUNS_AT_ONCE),
)
