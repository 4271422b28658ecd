"""Routes and Ingresses that name a Service, a port or an IngressClass that does not exist."""

from collections.abc import Iterator
from contextlib import suppress
from difflib import get_close_matches

from shiftwright.diagnosis import links
from shiftwright.diagnosis.edits import last_edit
from shiftwright.diagnosis.ids import SERVICE_MISSING
from shiftwright.diagnosis.namespaces import objects_in
from shiftwright.diagnosis.traffic import TRAFFIC, Backend, Traffic, backends_of, ports_of, target_of, traffic_in
from shiftwright.diagnosis.traffic.index import entrances_in, is_missing, is_new, selector_of
from shiftwright.diagnosis.traffic.ports import port_text
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.needs import read, watch
from shiftwright.model.objects import dig, name_of, qualified_name
from shiftwright.model.resources import INGRESSES
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.text import quote, some

BACKEND_PORT = declare("backend-port", "A Route or an Ingress names a port that its Service does not have.")
INGRESS_CLASS = declare("ingress-class", "An Ingress has no address, and names an IngressClass that does not exist.")

_CLASSES = "ingressclasses.networking.k8s.io"


@rule(Layer.SERVICES, *TRAFFIC, namespaced=True, optional="Services")
def backends(cluster: Snapshot, namespace: str | None) -> Iterator[Finding]:
    traffic = traffic_in(cluster, namespace)
    missing: dict[tuple[str, str], list[tuple[Backend, Obj]]] = {}
    for kind, obj in entrances_in(cluster, namespace):
        for backend in () if is_new(cluster, obj) else backends_of(kind, obj):
            if service := traffic.service(backend.namespace, backend.service):
                if dig(service, "spec", "type") != "ExternalName" and not traffic.ports_for(backend, service):
                    yield _wrong_port(cluster, backend, obj, service)
            elif is_missing(cluster, backend.namespace, backend.service):
                missing.setdefault((backend.namespace, backend.service), []).append((backend, obj))
    for alike in missing.values():
        yield _missing(cluster, traffic, [backend for backend, _ in alike], alike[0][1])


def _edit(backend: Backend) -> str:
    return f"oc edit {backend.source.kind.lower()} {quote(backend.source.name)} -n {quote(backend.namespace)}"


def _missing(cluster: Snapshot, traffic: Traffic, alike: list[Backend], obj: Obj) -> Finding:
    first, users = alike[0], list(dict.fromkeys(map(str, alike)))
    services = traffic.services.get(first.namespace, {})
    summary = (
        f"{some(users, 3)} {'send' if users[1:] else 'sends'} requests to Service {first.service}, which does not exist"
    )
    evidence = [f"The Services of {first.namespace}: {some(services) or 'none'}"]
    fix = f"Create the Service again from its manifest, or name another: {_edit(first)}"
    if near := get_close_matches(first.service, list(services)[:200], 1):
        fix = f"If Service {near[0]} is meant, name it: {_edit(first)}\nOtherwise create the Service from its manifest."
    has_fallback = all(any(name in services for name in one.others) for one in alike)
    return Finding(
        SERVICE_MISSING,
        Severity.WARNING if has_fallback else Severity.ERROR,
        str(first.source),
        summary,
        (*evidence, *last_edit(cluster, first.source.kind, obj)),
        fix,
        about=first.source,
        breaks=(links.service(first.namespace, first.service), *(one.source for one in alike)),
    )


def _wrong_port(cluster: Snapshot, backend: Backend, obj: Obj, service: Obj) -> Finding:
    kind, ports = backend.source.kind, ports_of(service)
    has = some(map(port_text, ports)) or "no port"
    summary = f"{backend} names port {backend.port} of Service {backend.service}, which has only {has}"
    if kind == "Route" and str(backend.port).isdecimal() and selector_of(service):
        summary = (
            f"{backend} has the targetPort {backend.port}, but Service {backend.service} leads only to "
            f"{some(str(target_of(port)) for port in ports) or 'no port'} on its pods"
        )
    choices = (port.get("name") or (target_of(port) if kind == "Route" else port.get("port")) for port in ports)
    field = "spec.port.targetPort" if kind == "Route" else "the backend's port"
    fix = f"Set {field} to {' or '.join(map(str, choices)) or 'a port of the Service'}: {_edit(backend)}"
    evidence = (*last_edit(cluster, kind, obj), *last_edit(cluster, "Service", service))
    own = links.service(backend.namespace, backend.service)
    source = backend.source
    return Finding(BACKEND_PORT, Severity.ERROR, str(source), summary, evidence, fix, about=source, may_follow=(own,))


@rule(
    Layer.SERVICES,
    watch(INGRESSES, "spec.ingressClassName", "status.loadBalancer"),
    read(_CLASSES, verbs=["list"]),
    namespaced=True,
    optional="Ingresses",
)
def ingress_classes(cluster: Snapshot, namespace: str | None) -> Iterator[Finding]:
    ingresses = objects_in(cluster, INGRESSES, namespace)
    yield from ingresses.gaps
    for ingress in ingresses.objects:
        wanted, subject = dig(ingress, "spec", "ingressClassName"), qualified_name(ingress)
        if wanted and not dig(ingress, "status", "loadBalancer", "ingress") and not is_new(cluster, ingress):
            with suppress(Unread):
                if wanted not in (classes := list(map(name_of, cluster.all(_CLASSES)))):
                    summary = f"Ingress {subject} has no address: its IngressClass {wanted} does not exist"
                    evidence = (f"The IngressClasses: {some(classes) or 'none'}",)
                    fix = "Set spec.ingressClassName to a class that exists, or install the controller of this one."
                    about = Ref.of("Ingress", ingress)
                    yield Finding(INGRESS_CLASS, Severity.ERROR, subject, summary, evidence, fix, about=about)
