"""The objects that one object depends on, each with its state: from a Route to its Services, pods, PVCs and nodes."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from shiftwright.diagnosis.extensions.firing import PLATFORM_ALERTS, has_watchdog
from shiftwright.diagnosis.namespaces import not_ready_nodes
from shiftwright.diagnosis.operators import OperatorState, operator_state
from shiftwright.diagnosis.pods.workloads import about
from shiftwright.diagnosis.scheduling import is_finished, node_of
from shiftwright.diagnosis.traffic.backends import admitting_routers, backends_of
from shiftwright.diagnosis.traffic.index import selector_of, traffic_in
from shiftwright.model import resources
from shiftwright.model.address import Address, Obj
from shiftwright.model.alerts import unread_alerts
from shiftwright.model.finding import Ref
from shiftwright.model.objects import dig, holds, is_deleting, name_of
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.model.sources import FiringAlerts, SlimPods
from shiftwright.text import count, some

RESOURCES = {
    "Route": resources.ROUTES,
    "Service": "services",
    "Deployment": resources.DEPLOYMENTS,
    "StatefulSet": resources.STATEFUL_SETS,
    "Pod": "pods",
    "PersistentVolumeClaim": "persistentvolumeclaims",
    "Node": "nodes",
    "ClusterOperator": resources.CLUSTER_OPERATORS,
}
_STATUSES = ("initContainerStatuses", "containerStatuses")
_MOST_PODS = 3  # of one workload, the unhealthy ones first


@dataclass(frozen=True)
class Link:
    ref: Ref
    state: str
    is_healthy: bool
    needs: list["Link"] = field(default_factory=list)
    also: tuple[Ref, ...] = ()  # under which findings may name it

    def walk(self, depth: int = 0) -> Iterator[tuple[int, "Link"]]:
        yield depth, self
        for link in self.needs:
            yield from link.walk(depth + 1)


def chain_from(cluster: Snapshot, ref: Ref) -> Link:
    """Raises `Missing` if the object does not exist, and `Unread` for a link that cannot be read."""
    if ref.kind == "Alert":
        alerts = cluster.read(FiringAlerts())
        firing = [one for one in alerts if dig(one, "labels", "alertname") == ref.name]
        if cluster.live and not firing and not has_watchdog(alerts):
            raise Unread(unread_alerts(f"It may be among {PLATFORM_ALERTS}, which are missing").finding)
        return Link(ref, f"fires for {count(len(firing), 'instance')}" if firing else "is not firing", not firing)
    if ref.kind == "Pod" and (pods := [pod for pod in _pods(cluster, ref) if name_of(pod) == ref.name]):
        return _pod(cluster, pods[0], also=(about(pods),))
    cluster.one(_address(ref))
    return _link(cluster, ref)


def _address(ref: Ref) -> Address:
    return Address(RESOURCES[ref.kind], ref.namespace, ref.name)


def _pods(cluster: Snapshot, near: Ref) -> list[Obj]:
    return cluster.read(SlimPods(near.namespace))


def _link(cluster: Snapshot, ref: Ref) -> Link:
    if (obj := cluster.get(_address(ref))) is None:
        return Link(ref, "does not exist", False)
    match ref.kind:
        case "Route":
            routers = admitting_routers(obj)
            services = [_link(cluster, Ref("Service", one.service, ref.namespace)) for one in backends_of("Route", obj)]
            state = f"is admitted by the router {some(routers)}" if routers else "is admitted by no router"
            return Link(ref, state, bool(routers), services)
        case "Service":
            return _service(cluster, ref, obj)
        case "Deployment" | "StatefulSet":
            pods = [pod for pod in _pods(cluster, ref) if about([pod]) == ref and not is_finished(pod)]
            return _workload(cluster, ref, pods, dig(obj, "spec", "replicas", default=1))
        case "Pod":
            return _pod(cluster, obj, also=(about([obj]),))
        case "PersistentVolumeClaim":
            phase = "Terminating" if is_deleting(obj) else dig(obj, "status", "phase", default="Pending")
            volume, kind = dig(obj, "spec", "volumeName"), dig(obj, "spec", "storageClassName")
            details = [*([f"volume {volume}"] if volume else []), *([f"StorageClass {kind}"] if kind else [])]
            return Link(ref, ", ".join([f"is {phase}", *details]), phase == "Bound")
        case "Node":
            cordon = ", cordoned" if dig(obj, "spec", "unschedulable") else ""
            return Link(ref, f"is {'Ready' if holds(obj, 'Ready') else 'NotReady'}{cordon}", holds(obj, "Ready"))
    health = operator_state(obj)
    return Link(ref, f"is {health.name.lower()}", health is OperatorState.HEALTHY)


def _service(cluster: Snapshot, ref: Ref, service: Obj) -> Link:
    if not (selector := selector_of(service)):
        return Link(ref, "has no selector, so its endpoints were not examined", True)
    _pods(cluster, ref)  # the index passes over pods that cannot be read
    traffic = traffic_in(cluster, ref.namespace)
    pods, ready = traffic.pods_of(service), traffic.ready_pods_of(service)
    workloads: dict[Ref, list[Obj]] = {}
    for pod in pods:
        workloads.setdefault(about([pod]), []).append(pod)
    needs = [
        _pod(cluster, its[0]) if one.kind == "Pod" else _workload(cluster, one, its, len(its))
        for one, its in workloads.items()
    ]
    labels = ",".join(f"{key}={value}" for key, value in selector.items())
    return Link(ref, f"selects {count(len(pods), 'pod')} by {labels}, {len(ready)} ready", bool(ready), needs)


def _workload(cluster: Snapshot, ref: Ref, pods: list[Obj], wanted: int) -> Link:
    lost = not_ready_nodes(cluster)
    is_ready = {name_of(pod): holds(pod, "Ready") and node_of(pod) not in lost for pod in pods}
    shown = sorted(pods, key=lambda pod: is_ready[name_of(pod)])[:_MOST_PODS]
    ready = sum(is_ready.values())
    return Link(ref, f"has {ready} of {count(wanted, 'pod')} ready", ready >= wanted, [_pod(cluster, p) for p in shown])


def _pod(cluster: Snapshot, pod: Obj, also: tuple[Ref, ...] = ()) -> Link:
    ref, phase = Ref.of("Pod", pod), dig(pod, "status", "phase", default="Pending")
    statuses = (one for key in _STATUSES for one in dig(pod, "status", key, default=[]))
    reason = next(filter(None, (dig(one, "state", "waiting", "reason") for one in statuses)), None)
    state = "Terminating" if is_deleting(pod) else reason or ("Ready" if holds(pod, "Ready") else f"{phase}, not Ready")
    pvcs = (dig(one, "persistentVolumeClaim", "claimName") for one in dig(pod, "spec", "volumes", default=[]))
    refs = [Ref("PersistentVolumeClaim", name, ref.namespace) for name in pvcs if name]
    refs += [Ref("Node", node_of(pod))] if node_of(pod) else []
    # A tenant may read neither nodes nor PVCs, and still wants to know about the pod.
    needs = [link for one in refs if isinstance(link := cluster.attempt(_link, cluster, one), Link)]
    is_done = phase == "Succeeded"
    return Link(ref, "has completed" if is_done else f"is {state}", is_done or state == "Ready", needs, also)
