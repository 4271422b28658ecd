"""The workloads of pods, and how a finding names many pods at once."""

from collections.abc import Iterable, Sequence
from datetime import timedelta

from shiftwright.diagnosis import links
from shiftwright.model.address import Obj
from shiftwright.model.finding import Ref
from shiftwright.model.objects import controller_of, labels_of, moment, name_of, qualified_name
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import count, quote, some

_SERVING = ("ReplicaSet", "ReplicationController", "StatefulSet", "DaemonSet", "Node")  # a Node owns its static pods


def workload_of(pod: Obj) -> tuple[str, str]:
    """The kind and `NAMESPACE/NAME` of what an operator would edit."""
    owner, labels = controller_of(pod), labels_of(pod)
    if owner is None or owner.get("kind") == "Node":
        return "Pod", qualified_name(pod)
    kind, name = str(owner.get("kind")), str(owner.get("name"))
    if kind == "ReplicaSet" and name.endswith(suffix := f"-{labels.get('pod-template-hash')}"):
        kind, name = "Deployment", name.removesuffix(suffix)
    elif kind == "ReplicationController" and "deploymentconfig" in labels:
        kind, name = "DeploymentConfig", labels["deploymentconfig"]
    return kind, f"{pod['metadata'].get('namespace')}/{name}"


def subject_of(pods: Sequence[Obj]) -> str:
    return workload_of(pods[0])[1]


def naming(pods: Sequence[Obj]) -> str:
    """The pods in words: `Pod shop/cart`, `3 pods of Deployment shop/web`, or `9 pods of shop/web, shop/cart`."""
    workloads = list(dict.fromkeys(map(workload_of, pods)))
    names = some((name for _, name in workloads), 3)
    if all(kind == "Pod" for kind, _ in workloads):
        return f"Pod {names}" if len(pods) == 1 else f"{len(pods)} pods ({names})"
    return f"{count(len(pods), 'pod')} of " + (" ".join(workloads[0]) if len(workloads) == 1 else names)


def verb(pods: Sequence[Obj], one: str, many: str) -> str:
    return f"{naming(pods)} {one if len(pods) == 1 else many}"


def listed(pods: Sequence[Obj]) -> str:
    return f"Pods: {some(map(qualified_name, pods))}"


def addressed(pod: Obj) -> str:
    """`NAME -n NAMESPACE`, quoted for a command."""
    return f"{quote(name_of(pod))} -n {quote(pod['metadata'].get('namespace'))}"


def about(pods: Sequence[Obj]) -> Ref:
    """The workload of the first pod."""
    kind, name = workload_of(pods[0])
    return Ref(kind, name.partition("/")[2], pods[0]["metadata"].get("namespace"))


def by_workload(pods: Iterable[Obj]) -> dict[Ref, list[Obj]]:
    """For the pods of one namespace."""
    groups: dict[tuple[str, str], list[Obj]] = {}
    for pod in pods:
        groups.setdefault(workload_of(pod), []).append(pod)
    return {about(its): its for its in groups.values()}


def broken_with(pods: Iterable[Obj]) -> tuple[Ref, ...]:
    """What a finding on these pods shows to be broken: each of their workloads, and pods of their namespaces."""
    refs: dict[Ref, None] = {}
    for pod in pods:
        namespace, owner = pod["metadata"].get("namespace", ""), controller_of(pod)
        refs |= dict.fromkeys((about([pod]), links.pods_of(namespace)))
        if owner and owner.get("kind") in _SERVING:
            refs[links.managed_pods_of(namespace)] = None
    return tuple(refs)


def is_older(cluster: Snapshot, stamp: str | None, age: timedelta) -> bool:
    return (since := moment(stamp)) is not None and cluster.now - since > age
