"""Services, their pods, and the Routes and Ingresses that lead to them, indexed by namespace."""

from datetime import timedelta

from shiftwright.diagnosis.edits import EDITS
from shiftwright.diagnosis.namespaces import not_ready_nodes, objects_in, pods_in
from shiftwright.diagnosis.pods.workloads import by_workload
from shiftwright.diagnosis.scheduling import is_finished, node_of
from shiftwright.diagnosis.traffic.backends import Backend, backends_of
from shiftwright.diagnosis.traffic.ports import port_on, ports_of, target_of
from shiftwright.diagnosis.triage import needs
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Ref
from shiftwright.model.needs import watch
from shiftwright.model.objects import created_at, dig, holds, is_deleting, labels_of, name_of
from shiftwright.model.resources import INGRESSES, ROUTES
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.model.sources import SlimPods

ENTRANCES = (
    watch(
        ROUTES,
        "spec.{host,path,to,alternateBackends,port}",
        "spec.tls.{certificate,externalCertificate}",
        "status.ingress.{routerName,conditions}",
        EDITS,
    ),
    watch(INGRESSES, "spec", "status", EDITS),
)
TRAFFIC = (
    *ENTRANCES,
    needs.NODES,
    watch("pods", "spec.hostNetwork"),
    watch(
        "services",
        "spec.{type,selector,ports,clusterIP,externalIPs,loadBalancerClass,publishNotReadyAddresses}",
        "status.loadBalancer",
        EDITS,
    ),
)
"""What `traffic_in` reads."""

SETTLING = timedelta(minutes=2)  # objects that are applied together do not appear together


class Traffic:
    """What could be read. `gaps` says why there may be further Services or pods."""

    def __init__(self, cluster: Snapshot, namespace: str | None) -> None:
        services, pods = objects_in(cluster, "services", namespace), pods_in(cluster, namespace)
        self.gaps, self.lost = (*services.gaps, *pods.gaps), not_ready_nodes(cluster)
        self.services: dict[str, dict[str, Obj]] = {}
        self.workloads: dict[str, dict[Ref, list[Obj]]] = {}
        self._pods: dict[str, list[Obj]] = {}
        self._labelled: dict[tuple[str, str], dict[str | None, list[Obj]]] = {}
        self._firsts: dict[tuple[str, str], list[Obj]] = {}
        self._selected: dict[tuple[str, str], list[Obj]] = {}
        self._ready: dict[tuple[str, str], list[Obj]] = {}
        self._backends: dict[tuple[str, str], list[Backend]] = {}
        self._services_of: dict[Ref, list[Obj]] = {}
        for pod in pods.objects:
            if not is_finished(pod):
                self._pods.setdefault(namespace_of(pod), []).append(pod)
        for home, its in self._pods.items():
            self.workloads[home] = by_workload(its)
        for service in services.objects:
            self.services.setdefault(home := namespace_of(service), {})[name_of(service)] = service
            selected = self._selected[home, name_of(service)] = self.matching(home, selector_of(service))
            for workload in by_workload(selected):
                self._services_of.setdefault(workload, []).append(service)
        for kind, obj in entrances_in(cluster, namespace):
            for backend in backends_of(kind, obj):
                self._backends.setdefault((backend.namespace, backend.service), []).append(backend)

    def service(self, namespace: str, name: str) -> Obj | None:
        return self.services.get(namespace, {}).get(name)

    def matching(self, namespace: str, selector: dict[str, str]) -> list[Obj]:
        """The unfinished pods with all of those labels. An empty selector matches none, as a Service's does."""
        fewest = min((self._with_label(namespace, *label) for label in selector.items()), key=len, default=[])
        return [pod for pod in fewest if selector.items() <= labels_of(pod).items()]

    def labelled(self, key: str, value: str) -> list[Obj]:
        """The first pod with that label in each namespace."""
        if (key, value) not in self._firsts:
            self._firsts[key, value] = [its[0] for home in self._pods if (its := self._with_label(home, key, value))]
        return self._firsts[key, value]

    def _with_label(self, namespace: str, key: str, value: str) -> list[Obj]:
        if (namespace, key) not in self._labelled:
            by_value = self._labelled[namespace, key] = {}
            for pod in self._pods.get(namespace, ()):
                by_value.setdefault(labels_of(pod).get(key), []).append(pod)
        return self._labelled[namespace, key].get(value, [])

    def pods_of(self, service: Obj) -> list[Obj]:
        return self._selected.get((namespace_of(service), name_of(service)), [])

    def ready_pods_of(self, service: Obj) -> list[Obj]:
        """Those that get the Service's requests."""
        if dig(service, "spec", "publishNotReadyAddresses"):
            return list(filter(node_of, self.pods_of(service)))
        if (key := (namespace_of(service), name_of(service))) not in self._ready:
            serving = filter(is_serving, self.pods_of(service))
            self._ready[key] = [pod for pod in serving if node_of(pod) not in self.lost]
        return self._ready[key]

    def services_of(self, workload: Ref) -> list[Obj]:
        return self._services_of.get(workload, [])

    def backends_to(self, service: Obj) -> list[Backend]:
        return self._backends.get((namespace_of(service), name_of(service)), [])

    def ports_for(self, backend: Backend, service: Obj) -> list[Obj]:
        """The Service's ports that a backend uses. A Route's number means the target port; an Ingress's, the port."""
        ports, wanted = ports_of(service), backend.port
        if wanted is None:
            return ports
        if not str(wanted).isdecimal():
            return [port for port in ports if port.get("name") == wanted]
        if backend.source.kind == "Ingress":
            return [port for port in ports if port.get("port") == int(wanted)]

        def may_lead_there(port: Obj) -> bool:
            if not selector_of(service):  # its endpoints are written by hand, with any port
                return True
            if isinstance(target := target_of(port), int):
                return target == int(wanted)
            numbers = {port_on(pod, port) for pod in self.pods_of(service)} - {None}
            return not numbers or int(wanted) in numbers

        return list(filter(may_lead_there, ports))

    def has_all_pods(self, cluster: Snapshot, namespace: str) -> bool:
        return not self.gaps or not isinstance(cluster.attempt(cluster.read, SlimPods(namespace)), Unread)


def traffic_in(cluster: Snapshot, namespace: str | None) -> Traffic:
    return cluster.once(Traffic, namespace)


def entrances_in(cluster: Snapshot, namespace: str | None) -> list[tuple[str, Obj]]:
    """The Routes and Ingresses that could be read, each with its kind."""
    listed = {"Route": objects_in(cluster, ROUTES, namespace), "Ingress": objects_in(cluster, INGRESSES, namespace)}
    return [(kind, obj) for kind, its in listed.items() for obj in its.objects if not is_deleting(obj)]


def is_missing(cluster: Snapshot, namespace: str, service: str) -> bool:
    """Whether the Service is known not to exist."""
    return cluster.attempt(cluster.get, Address("services", namespace, service)) is None


def is_serving(pod: Obj) -> bool:
    return holds(pod, "Ready") and not is_deleting(pod)


def is_new(cluster: Snapshot, obj: Obj, age: timedelta = SETTLING) -> bool:
    made = created_at(obj)
    return made is not None and cluster.now - made < age


def namespace_of(obj: Obj) -> str:
    return str(obj["metadata"].get("namespace") or "")


def selector_of(service: Obj) -> dict[str, str]:
    return {} if dig(service, "spec", "type") == "ExternalName" else dig(service, "spec", "selector", default={})
