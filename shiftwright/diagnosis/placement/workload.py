"""A Deployment, StatefulSet, DaemonSet or DeploymentConfig, and its pods."""

from dataclasses import dataclass

from shiftwright.diagnosis.scheduling import is_finished
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Ref
from shiftwright.model.objects import controller_of, dig, name_of
from shiftwright.model.resources import DAEMONSETS, DEPLOYMENT_CONFIGS, DEPLOYMENTS, STATEFUL_SETS
from shiftwright.model.selectors import selector_text
from shiftwright.model.snapshot import Snapshot

_KINDS = {
    DEPLOYMENTS: "Deployment",
    STATEFUL_SETS: "StatefulSet",
    DAEMONSETS: "DaemonSet",
    DEPLOYMENT_CONFIGS: "DeploymentConfig",
}
_BRIEF_GRACE = 600  # seconds. Prometheus has this long to stop, and a router an hour


@dataclass(frozen=True)
class Workload:
    address: Address
    obj: Obj  # empty for one that its operator has yet to create

    @classmethod
    def at(cls, cluster: Snapshot, address: Address) -> "Workload":
        return cls(address, cluster.get(address) or {})

    @property
    def name(self) -> str:
        return str(self.address.name)

    @property
    def namespace(self) -> str:
        return str(self.address.namespace)

    @property
    def ref(self) -> Ref:
        return Ref(self.obj.get("kind") or _KINDS[self.address.resource], self.name, self.namespace)

    @property
    def is_daemonset(self) -> bool:
        return self.address.plural == "daemonsets"

    @property
    def template(self) -> Obj:
        return dict(dig(self.obj, "spec", "template", default={}))

    @property
    def pod_spec(self) -> Obj:
        return self.template.get("spec") or {}

    @property
    def replicas(self) -> int:
        return int(dig(self.obj, "spec", "replicas", default=1))

    @property
    def is_ready(self) -> bool:
        if self.is_daemonset:
            return 0 < self.status("desiredNumberScheduled") <= self.status("numberReady")
        return self.status("readyReplicas") >= max(self.replicas, self.status("replicas"))

    def status(self, field: str) -> int:
        return int(dig(self.obj, "status", field, default=0))

    def pods(self, cluster: Snapshot) -> list[Obj]:
        """Its pods that have not ended, of every revision."""
        if not (selector := dig(self.obj, "spec", "selector")):
            return []
        is_plain = self.address.resource == DEPLOYMENT_CONFIGS
        labels = selector_text({"matchLabels": selector} if is_plain else selector)
        selected = cluster.all(Address("pods", self.namespace, labels=labels))
        return [pod for pod in selected if self._owns(pod) and not is_finished(pod)]

    def _owns(self, pod: Obj) -> bool:
        if (owner := controller_of(pod)) is None:
            return True
        is_revision = owner.get("kind") in ("ReplicaSet", "ReplicationController")
        return bool(self.name == (owner["name"].rpartition("-")[0] if is_revision else owner["name"]))


def is_draining(pod: Obj) -> bool:
    """Whether the pod is terminating, and may take long over it."""
    return bool(dig(pod, "metadata", "deletionGracePeriodSeconds", default=0) > _BRIEF_GRACE)


def workloads_in(cluster: Snapshot, namespace: str, *resources: str) -> list[Workload]:
    cluster.want(*(Address(resource, namespace) for resource in resources))
    return [
        Workload(Address(resource, namespace, name_of(obj)), obj)
        for resource in resources
        for obj in cluster.all(Address(resource, namespace))
    ]
