"""The kinds that findings name, with their resources and the short names that `oc` takes for them."""

from dataclasses import dataclass
from functools import lru_cache

from shiftwright.model import resources
from shiftwright.model.address import Address
from shiftwright.model.finding import Ref


@dataclass(frozen=True)
class Kind:
    name: str  # as in an object's `kind`
    resource: str
    short: tuple[str, ...] = ()
    namespaced: bool = True
    home: str | None = None  # the one namespace in which its objects take effect

    @property
    def plural(self) -> str:
        """As in `NetworkPolicies`."""
        plural, stem = Address(self.resource).plural, self.name[:-1]
        return stem + plural[len(stem) :] if plural.startswith(stem.lower()) else plural

    @property
    def with_group(self) -> str:
        """As in `Service.serving.knative.dev`, for a name that several groups use."""
        return f"{self.name}.{Address(self.resource).group}".rstrip(".")

    def is_called(self, word: str) -> bool:
        names = (self.name, self.with_group, self.resource, Address(self.resource).plural, *self.short)
        return word.lower() in map(str.lower, names)

    def ref(self, name: str, namespace: str | None) -> Ref:
        return Ref(self.name, name, (namespace or self.home) if self.namespaced else None)

    def address(self, ref: Ref) -> Address:
        return Address(self.resource, self.ref(ref.name, ref.namespace).namespace, ref.name)


def _global(name: str, resource: str, *short: str) -> Kind:
    return Kind(name, resource, short, namespaced=False)


KINDS = (
    Kind("Pod", "pods", ("po",)),
    Kind("Service", "services", ("svc",)),
    Kind("Endpoints", "endpoints", ("ep",)),
    Kind("Event", "events", ("ev",)),
    Kind("ConfigMap", "configmaps", ("cm",)),
    Kind("Secret", "secrets"),
    Kind("ServiceAccount", "serviceaccounts", ("sa",)),
    Kind("PersistentVolumeClaim", "persistentvolumeclaims", ("pvc",)),
    Kind("ResourceQuota", "resourcequotas", ("quota",)),
    Kind("LimitRange", "limitranges", ("limits",)),
    Kind("ReplicationController", "replicationcontrollers", ("rc",)),
    Kind("Deployment", resources.DEPLOYMENTS, ("deploy",)),
    Kind("DaemonSet", resources.DAEMONSETS, ("ds",)),
    Kind("StatefulSet", resources.STATEFUL_SETS, ("sts",)),
    Kind("ReplicaSet", resources.REPLICA_SETS, ("rs",)),
    Kind("DeploymentConfig", resources.DEPLOYMENT_CONFIGS, ("dc",)),
    Kind("Job", resources.JOBS),
    Kind("CronJob", resources.CRON_JOBS, ("cj",)),
    Kind("HorizontalPodAutoscaler", "horizontalpodautoscalers.autoscaling", ("hpa",)),
    Kind("PodDisruptionBudget", resources.DISRUPTION_BUDGETS, ("pdb",)),
    Kind("Route", resources.ROUTES),
    Kind("Ingress", resources.INGRESSES, ("ing",)),
    Kind("NetworkPolicy", resources.NETWORK_POLICIES, ("netpol",)),
    Kind("IngressController", resources.INGRESS_CONTROLLERS, home="openshift-ingress-operator"),
    Kind("Machine", resources.MACHINES, home=resources.MACHINE_API_NAMESPACE),
    Kind("MachineSet", resources.MACHINE_SETS, home=resources.MACHINE_API_NAMESPACE),
    Kind("Subscription", "subscriptions.operators.coreos.com", ("sub", "subs")),
    Kind("InstallPlan", "installplans.operators.coreos.com", ("ip",)),
    Kind("ClusterServiceVersion", "clusterserviceversions.operators.coreos.com", ("csv", "csvs")),
    Kind("CatalogSource", "catalogsources.operators.coreos.com", ("catsrc",)),
    _global("Node", "nodes", "no"),
    _global("Namespace", "namespaces", "ns"),
    _global("PersistentVolume", "persistentvolumes", "pv"),
    _global("StorageClass", "storageclasses.storage.k8s.io", "sc"),
    _global("CertificateSigningRequest", resources.CSRS, "csr"),
    _global("MutatingWebhookConfiguration", resources.MUTATING_WEBHOOKS),
    _global("ValidatingWebhookConfiguration", resources.VALIDATING_WEBHOOKS),
    _global("APIService", resources.API_SERVICES),
    _global("ClusterOperator", resources.CLUSTER_OPERATORS, "co"),
    _global("ClusterVersion", resources.CLUSTER_VERSIONS),
    _global("MachineConfigPool", resources.POOLS, "mcp"),
    _global("MachineConfig", "machineconfigs.machineconfiguration.openshift.io", "mc"),
    _global("SecurityContextConstraints", "securitycontextconstraints.security.openshift.io", "scc"),
    _global("OAuth", "oauths.config.openshift.io"),
    _global("APIServer", "apiservers.config.openshift.io"),
    _global("Etcd", "etcds.operator.openshift.io"),
    _global("KubeControllerManager", "kubecontrollermanagers.operator.openshift.io"),
)


@lru_cache(256)
def kind_called(word: str) -> Kind | None:
    """The kind with this name, plural or short name. A cluster may serve others."""
    return next((kind for kind in KINDS if kind.is_called(word)), None)
