"""Sources besides API objects and probes. `cluster/sources.py` says how each is fetched and saved."""

from dataclasses import dataclass

from shiftwright.model.address import Address, Obj, Source

LOG_LINES = 200  # that are read of a log

_CONTAINERS = ("containers", "initContainers")
_STATUSES = ("containerStatuses", "initContainerStatuses")
POD_FIELDS = (
    "metadata.{name,namespace,labels,ownerReferences,creationTimestamp,deletionTimestamp}",
    "spec.{nodeName,schedulerName,resources,overhead,affinity.podAntiAffinity,volumes.persistentVolumeClaim}",
    *(f"spec.{key}.{{name,image,resources,ports,restartPolicy}}" for key in _CONTAINERS),
    "status.{phase,reason,message}",
    "status.conditions.{type,status,reason,message,lastTransitionTime}",
    *(f"status.{key}.{{name,ready,started,restartCount}}" for key in _STATUSES),
    *(
        f"status.{key}.{state}.{rest}"
        for key in _STATUSES
        for state in ("state", "lastState")
        for rest in ("waiting", "running.{}", "terminated.{reason,exitCode,signal,finishedAt}")
    ),
)
"""What `SlimPods` keeps of every pod. A rule adds to it with `watch("pods", FIELD)`."""

UNBOUND_POD_FIELDS = (
    "spec.{affinity,nodeSelector,tolerations,topologySpreadConstraints,schedulingGates,hostNetwork,runtimeClassName}",
)
"""What it also keeps until the pod has a node."""


@dataclass(frozen=True)
class SlimPods(Source[list[Obj]]):
    """Every pod, with only the fields above. What went well has no time: a `True` condition, an exit with 0.

    Replicas share their equal parts. Where whole pods are at hand, they answer for it.
    """

    namespace: str | None = None

    @property
    def address(self) -> Address:
        return Address("pods", self.namespace)

    def __str__(self) -> str:
        return str(self.address)


@dataclass(frozen=True)
class VisibleNamespaces(Source[list[str]]):
    """Where to look when a list across the cluster cannot be had."""

    def __str__(self) -> str:
        return "the namespaces"


@dataclass(frozen=True)
class TlsCertificates(Source[list[Obj]]):
    """The Secrets of type kubernetes.io/tls, with no data but `tls.crt`."""

    namespace: str | None = None

    @property
    def address(self) -> Address:
        return Address("secrets", self.namespace, fields="type=kubernetes.io/tls")

    def __str__(self) -> str:
        return "the certificates in Secrets"


@dataclass(frozen=True)
class NodeLog(Source[list[str]]):
    """The last lines of a unit's journal, through the API server."""

    node: str
    unit: str

    def __str__(self) -> str:
        return f"the log of {self.unit} on Node {self.node}"


@dataclass(frozen=True)
class ContainerLog(Source[list[str]]):
    """The last lines of a container's log, or of that of its previous run, without the kubelet's time stamps."""

    namespace: str
    pod: str
    container: str
    previous: bool = False

    def __str__(self) -> str:
        return f"the log of container {self.container} of pod {self.namespace}/{self.pod}"


@dataclass(frozen=True)
class FiringAlerts(Source[list[Obj]]):
    """The alerts that fire, each as Prometheus gives it: `labels`, `annotations` and `activeAt`."""

    def __str__(self) -> str:
        return "the firing alerts"


@dataclass(frozen=True)
class EtcdInfo(Source[Obj]):
    """What etcdctl printed for a must-gather, by file: member_list, endpoint_status, endpoint_health, alarm_list."""

    def __str__(self) -> str:
        return "etcd's own status"
