"""Routes that send plain HTTP to a port that speaks TLS, or TLS to a port that does not."""

from collections.abc import Iterator
from itertools import islice

from shiftwright.diagnosis.edits import last_edit
from shiftwright.diagnosis.logs import MOST_LOGS
from shiftwright.diagnosis.namespaces import is_platform
from shiftwright.diagnosis.traffic import TRAFFIC, Traffic, backends_of, port_on, traffic_in
from shiftwright.diagnosis.traffic.index import entrances_in, namespace_of
from shiftwright.diagnosis.traffic.ports import declared_ports
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.needs import read, watch
from shiftwright.model.objects import dig, name_of
from shiftwright.model.resources import ROUTES
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import quote

ROUTE_TERMINATION = declare(
    "route-termination",
    "A Route's TLS termination does not suit its pods: their readiness probe passes on the same port with the other "
    "of HTTP and HTTPS.",
)


@rule(
    Layer.SERVICES,
    *TRAFFIC,
    watch(ROUTES, "spec.tls.termination"),
    read("pods", "spec.containers.readinessProbe.httpGet.{port,scheme}", verbs=["get"]),
    namespaced=True,
    optional="Routes",
)
def route_termination(cluster: Snapshot, namespace: str | None) -> Iterator[Finding]:
    for route, pod, number in islice(_doubts(cluster, traffic_in(cluster, namespace), namespace), MOST_LOGS):
        names = {one.get("name") for one in declared_ports(pod) if one.get("containerPort") == number}
        containers = dig(cluster.attempt(cluster.get, Address.of("pods", pod)), "spec", "containers", default=[])
        probes = (dig(container, "readinessProbe", "httpGet") for container in containers)
        schemes = {probe.get("scheme") or "HTTP" for probe in probes if probe and probe.get("port") in {number, *names}}
        if schemes == {"HTTP" if _sends_tls(route) else "HTTPS"}:
            yield _finding(cluster, route, pod, number)


def _sends_tls(route: Obj) -> bool:
    return dig(route, "spec", "tls", "termination") in ("reencrypt", "passthrough")


def _doubts(cluster: Snapshot, traffic: Traffic, namespace: str | None) -> Iterator[tuple[Obj, Obj, int]]:
    """The Routes whose only port is named or numbered as for the other protocol, each with a pod and its port."""
    for kind, route in entrances_in(cluster, namespace):
        for backend in backends_of(kind, route)[:1] if kind == "Route" and not is_platform(namespace_of(route)) else ():
            service = traffic.service(backend.namespace, backend.service) or {}
            ports, pods = (traffic.ports_for(backend, service), traffic.ready_pods_of(service)) if service else ([], [])
            if len(ports) == 1 and pods and (number := port_on(pods[0], ports[0])):
                seems_tls = "https" in (ports[0].get("name") or "") or str(number).endswith("443")
                if seems_tls != _sends_tls(route):
                    yield route, pods[0], number


def _finding(cluster: Snapshot, route: Obj, pod: Obj, number: int) -> Finding:
    ref, termination = Ref.of("Route", route), dig(route, "spec", "tls", "termination", default="no")
    sends, speaks = ("TLS", "plain HTTP") if _sends_tls(route) else ("plain HTTP", "HTTPS")
    summary = (
        f"Route {ref} has {termination} TLS termination, so it sends {sends} to port {number}, which speaks {speaks}"
    )
    evidence = (
        f"Pod {name_of(pod)} passes its readiness probe there with {speaks}",
        *last_edit(cluster, "Route", route),
    )
    choice = (
        "edge, which leaves the way from the router unencrypted" if _sends_tls(route) else "reencrypt or passthrough"
    )
    fix = f"Set spec.tls.termination to {choice}: oc edit route {quote(ref.name)} -n {quote(ref.namespace)}"
    return Finding(ROUTE_TERMINATION, Severity.ERROR, str(ref), summary, evidence, fix, about=ref)
