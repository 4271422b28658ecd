"""What belongs to an object: the objects that it names, those that it owns, and its pods."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from shiftwright.diagnosis.hosts import all_hosts, has_inventory, node_of_host
from shiftwright.diagnosis.pods.workloads import about
from shiftwright.diagnosis.traffic.backends import backends_of
from shiftwright.diagnosis.upgrade.members import members, noted
from shiftwright.model import resources
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Ref
from shiftwright.model.kinds import kind_called
from shiftwright.model.objects import annotations_of, controller_of, dig, name_of
from shiftwright.model.selectors import selector_text
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.model.sources import SlimPods
from shiftwright.screens.objects.states import state_of
from shiftwright.screens.widgets.plain import BAD, QUIET, UNSURE

_BY_SELECTOR = ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job", "PodDisruptionBudget")
_BY_LABELS = ("Service", "DeploymentConfig", "ReplicationController")
_ROUTER_LABEL = "ingresscontroller.operator.openshift.io/deployment-ingresscontroller"
_OWNS = {"CronJob": "Job", "MachineSet": "Machine"}
_ALERT_LABELS = (
    "pod",
    "deployment",
    "statefulset",
    "daemonset",
    "persistentvolumeclaim",
    "poddisruptionbudget",
    "node",
)


@dataclass(frozen=True)
class Link:
    ref: Ref
    state: str = ""
    tone: str = ""
    note: str = ""
    place: tuple[int, ...] = ()


def pods_of(ref: Ref, obj: Obj) -> list[Address]:
    """Where the object's pods are."""
    selector = dig(obj, "spec", "podSelector" if ref.kind == "NetworkPolicy" else "selector")
    if ref.kind in (*_BY_SELECTOR, "NetworkPolicy") and selector is not None:
        return [Address("pods", ref.namespace, labels=selector_text(selector) or None)]
    if ref.kind in _BY_LABELS and selector:
        return [Address("pods", ref.namespace, labels=selector_text({"matchLabels": selector}))]
    match ref.kind:
        case "Node":
            return [Address("pods", fields=f"spec.nodeName={ref.name}")]
        case "Namespace":
            return [Address("pods", ref.name)]
        case "IngressController":
            return [Address("pods", "openshift-ingress", labels=f"{_ROUTER_LABEL}={ref.name}")]
        case "ClusterVersion":
            return [Address("pods", "openshift-cluster-version")]
        case "ClusterOperator":
            related = dig(obj, "status", "relatedObjects", default=[])
            names = (one.get("name") for one in related if one.get("resource") == "namespaces")
            return [Address("pods", name) for name in dict.fromkeys(names) if name]
    return []


def links_of(cluster: Snapshot, ref: Ref, obj: Obj) -> list[Link]:
    """The related objects other than those of `pods_of`, each with its state."""
    links = [_link(cluster, one, note) for one, note in dict(named_by(ref, obj)).items()]
    try:
        return [*links, *_found_by_listing(cluster, ref)]
    except Unread as unread:
        return [*links, Link(Ref("", "(others)"), "unknown", UNSURE, unread.finding.summary)]


def named_by(ref: Ref, obj: Obj) -> Iterator[tuple[Ref, str]]:
    """The objects that this one names, each with what it is to it."""
    if ref.kind == "Pod" and (workload := about([obj])).kind in ("Deployment", "DeploymentConfig"):
        yield workload, "owner"
    elif owner := controller_of(obj):
        group = str(owner.get("apiVersion")).rpartition("/")[0].removeprefix("extensions")
        yield _ref(f"{owner.get('kind')}.{group}".rstrip("."), owner.get("name"), ref.namespace), "owner"
    for kind, name, namespace, note in _mentions(ref, obj):
        if kind and name:
            yield _ref(kind, name, namespace or ref.namespace), note


def _mentions(ref: Ref, obj: Obj) -> Iterator[tuple[str | None, str | None, str | None, str]]:
    spec = obj.get("spec")
    match ref.kind:
        case "Pod":
            yield "Node", dig(spec, "nodeName"), None, "its node"
            for volume in dig(spec, "volumes", default=[]):
                yield "PersistentVolumeClaim", dig(volume, "persistentVolumeClaim", "claimName"), None, "volume"
        case "Route" | "Ingress":
            yield from (("Service", one.service, None, "backend") for one in backends_of(ref.kind, obj))
        case "PersistentVolumeClaim" | "PersistentVolume":
            yield "PersistentVolume", dig(spec, "volumeName"), None, "bound to"
            yield "PersistentVolumeClaim", dig(spec, "claimRef", "name"), dig(spec, "claimRef", "namespace"), "bound to"
            yield "StorageClass", dig(spec, "storageClassName"), None, ""
        case "HorizontalPodAutoscaler":
            yield dig(spec, "scaleTargetRef", "kind"), dig(spec, "scaleTargetRef", "name"), None, "target"
        case "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration" | "APIService":
            for client in (spec, *(hook.get("clientConfig") for hook in obj.get("webhooks") or ())):
                yield "Service", dig(client, "service", "name"), dig(client, "service", "namespace"), "backend"
        case "Node":
            pool = re.fullmatch(r"rendered-(.+)-\w+", noted(obj, "desiredConfig"))
            yield "MachineConfigPool", pool[1] if pool else None, None, "its pool"
            namespace, _, name = annotations_of(obj).get("machine.openshift.io/machine", "").partition("/")
            yield "Machine", name, namespace, "its Machine"
        case "Machine":
            yield "Node", dig(obj, "status", "nodeRef", "name"), None, "its node"
        case "Subscription":
            yield "ClusterServiceVersion", dig(obj, "status", "currentCSV"), None, ""
            yield "InstallPlan", dig(obj, "status", "installPlanRef", "name"), None, ""
            yield "CatalogSource", dig(spec, "source"), dig(spec, "sourceNamespace"), ""
        case "ClusterServiceVersion":
            for one in dig(spec, "install", "spec", "deployments", default=[]):
                yield "Deployment", one.get("name"), None, "the operator"
        case "Alert":
            for labels in (one.get("labels") or {} for one in obj["firing"][:20]):
                yield from ((key, labels.get(key), labels.get("namespace"), "in its labels") for key in _ALERT_LABELS)


def _found_by_listing(cluster: Snapshot, ref: Ref) -> Iterator[Link]:
    if ref.kind == "MachineConfigPool":
        cluster.want("nodes", resources.POOLS)
        cluster.all("nodes"), cluster.all(resources.POOLS)  # `members` would take an unread list for an empty one
        for node in members(cluster).get(ref.name, ()):
            is_current = noted(node, "currentConfig") == noted(node, "desiredConfig")
            note = f"config {noted(node, 'state') or 'unknown'}{'' if is_current else ', updating'}"
            yield Link(Ref.of("Node", node), *state_of("Node", node), note)
    elif ref.kind == "Host":
        if isinstance(its := cluster.attempt(node_of_host, cluster, ref.name), dict):  # there may be no API at all
            yield Link(Ref.of("Node", its), *state_of("Node", its), "its node")
    elif ref.kind == "PersistentVolumeClaim":
        for pod in cluster.read(SlimPods(ref.namespace)):
            volumes = dig(pod, "spec", "volumes", default=[])
            if any(dig(volume, "persistentVolumeClaim", "claimName") == ref.name for volume in volumes):
                yield Link(Ref.of("Pod", pod), *state_of("Pod", pod), "uses it")
    elif kind := kind_called(_OWNS.get(ref.kind, "")):
        for one in cluster.all(Address(kind.resource, ref.namespace)):
            if dig(controller_of(one), "name") == ref.name:
                yield Link(kind.ref(name_of(one), ref.namespace), *state_of(kind.name, one))


def _ref(word: object, name: object, namespace: str | None) -> Ref:
    kind = kind_called(str(word))
    return kind.ref(str(name), namespace) if kind else Ref(str(word), str(name), namespace)


def _link(cluster: Snapshot, ref: Ref, note: str) -> Link:
    if (kind := kind_called(ref.kind)) is None:
        return Link(ref, "", QUIET, note)
    obj = cluster.attempt(cluster.get, kind.address(ref))
    if isinstance(obj, Unread):
        return Link(ref, "unknown", UNSURE, obj.finding.summary)
    return Link(ref, *(state_of(ref.kind, obj) if obj else ("does not exist", BAD)), note)


def host_of_node(cluster: Snapshot, node: str) -> str:
    """The name that the inventory has for a Node's host; without one, the Node's own."""
    try:
        hosts = [host.name for host in all_hosts(cluster)] if has_inventory(cluster) else []
        return next((host for host in hosts if (its := node_of_host(cluster, host)) and name_of(its) == node), node)
    except Unread:
        return node
