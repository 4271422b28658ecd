"""Services whose target port is not a port of their pods."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from shiftwright.diagnosis.edits import edited_at
from shiftwright.diagnosis.logs import MOST_LOGS, container_log
from shiftwright.diagnosis.namespaces import is_platform
from shiftwright.diagnosis.pods.workloads import about, listed
from shiftwright.diagnosis.traffic.calls import CALLS
from shiftwright.diagnosis.traffic.index import Traffic, is_new, namespace_of, traffic_in
from shiftwright.diagnosis.traffic.ports import (
    declared_ports,
    is_declared,
    main_ports,
    port_on,
    port_text,
    ports_of,
    protocol_of,
    target_of,
)
from shiftwright.diagnosis.traffic.use import Use, uses_in
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Remedy, Severity, declare
from shiftwright.model.needs import read
from shiftwright.model.objects import dig, qualified_name
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import some

SERVICE_TARGET_PORT = declare(
    "service-target-port",
    "A Service's targetPort is a name that no container has, or a number that none declares. A program may listen "
    "on an undeclared port, so a number is a warning until a log or a readiness probe shows more.",
)

_PROBES = [(probe, way) for probe in ("readinessProbe", "livenessProbe") for way in ("httpGet", "tcpSocket", "grpc")]
_LISTENS = re.compile(
    r"(?i)\b(?:listen\w*|serving|running|started)\b.{0,60}?"
    r"(?:[\w\] *]:|\bport(?:\(s\))?[ :=]+|\bon )(\d{2,5})\b(?![:.]\d)"
)


@rule(
    Layer.SERVICES,
    *CALLS,
    read(
        "pods",
        "spec.containers.name",
        *(f"spec.containers.{probe}.{way}.port" for probe, way in _PROBES),
        verbs=["get"],
    ),
    namespaced=True,
    optional="Services",
)
def target_ports(cluster: Snapshot, namespace: str | None) -> Iterator[Finding]:
    traffic = traffic_in(cluster, namespace)
    doubts = [
        doubt for use in uses_in(cluster, traffic, namespace) for doubt in islice(_doubts(cluster, traffic, use), 1)
    ]
    numbered = 0
    for use, port, pods, free in sorted(doubts, key=lambda doubt: not doubt[0].is_needed):
        if isinstance(target_of(port), str):
            is_whole = not any(port_on(pods[0], one) for one in ports_of(use.service))
            yield _finding(cluster, use, port, pods, free, is_certain=use.is_needed or is_whole)
            continue
        numbered += 1
        probed, heard = _listening(cluster, pods[0]) if numbered <= MOST_LOGS else ({}, {})
        if target_of(port) not in probed | heard:
            shown = [one for one in free if one.get("containerPort") in probed | heard]
            is_certain = bool(use.failed_calls) or (bool(shown) and (use.is_routed or bool(heard)))
            evidence = [(probed | heard)[one["containerPort"]] for one in shown]
            yield _finding(cluster, use, port, pods, shown or free, *evidence, is_certain=is_certain)


def _doubts(cluster: Snapshot, traffic: Traffic, use: Use) -> Iterator[tuple[Use, Obj, list[Obj], list[Obj]]]:
    """Each port that no ready pod declares, with its users, the pods, and their ports that no Service leads to."""
    service, pods = use.service, traffic.ready_pods_of(use.service)
    if not pods or is_new(cluster, service):
        return
    wrong = [port for port in ports_of(service) if not any(is_declared(pod, port) for pod in pods)]
    for port in wrong:
        # A Route with no port has the Service's other ports too.
        backends = [one for one in use.backends if all(used in wrong for used in traffic.ports_for(one, service))]
        backends = [one for one in backends if port in traffic.ports_for(one, service)]
        calls = [call for call in use.calls if not call.is_unresolved and (call.port or 80) == port.get("port")]
        own, is_whole = replace(use, backends=backends, calls=calls), len(wrong) == len(ports_of(service))
        if not (backends or own.failed_calls or (is_whole and not is_platform(namespace_of(service)))):
            continue
        taken = {port_on(pods[0], one) for one in ports_of(service)}
        free = [one for one in main_ports(pods[0]) if one.get("containerPort") not in taken]
        free = [one for one in free if protocol_of(one) == protocol_of(port)]
        is_headless = dig(service, "spec", "clusterIP") == "None" and not backends  # its callers choose the port
        if not is_headless and (free or isinstance(target_of(port), str)):
            yield own, port, pods, free


def _listening(cluster: Snapshot, pod: Obj) -> tuple[dict[object, str], dict[object, str]]:
    """The ports on which the pod passes a probe, and those on which its log says that it listens, with the evidence."""
    whole = cluster.attempt(cluster.get, Address.of("pods", pod))
    numbers = {one.get("name"): one.get("containerPort") for one in declared_ports(pod)}
    probed: dict[object, str] = {}
    for container in dig(whole, "spec", "containers", default=[]):
        for port in filter(None, (dig(container, probe, way, "port") for probe, way in _PROBES)):
            number = numbers.get(port, port)
            probed[number] = f"Container {container.get('name')} passes its probe on port {number}"
    serving: Obj = next((one for one in dig(pod, "spec", "containers", default=[]) if one.get("ports")), {})
    lines = container_log(cluster, pod, serving["name"]) if serving.get("name") else []
    heard = (found for line in lines if (found := _LISTENS.search(line[:300])))
    return probed, {int(found[1]): f"Its log says: {found.string.strip()}" for found in heard}


def _finding(
    cluster: Snapshot, use: Use, port: Obj, pods: list[Obj], free: list[Obj], *evidence: str, is_certain: bool
) -> Finding:
    workload, target = about(pods), target_of(port)
    declared = some(map(port_text, declared_ports(pods[0]))) or "no port"
    what = f"has the targetPort {target}, but the pods of {workload.kind} {workload.name} declare only {declared}"
    if not is_certain and isinstance(target, int):
        evidence += ("A program may listen on a port that it does not declare. Nothing shows whether this one does.",)
    severity = Severity.ERROR if is_certain else Severity.WARNING
    finding = use.finding(cluster, SERVICE_TARGET_PORT, severity, what, *evidence, listed(pods))
    finding = replace(finding, since=edited_at(cluster, use.service, *pods))
    given = {"service": qualified_name(use.service), "port": port.get("name") or port.get("port")}
    remedy = Remedy.of("fix-service", "target_port", **given)
    if len(free) == 1:
        remedy = Remedy.of("fix-service", **given, target_port=free[0].get("containerPort"))
    if is_certain:
        return finding.offering("Correct the target port", remedy)
    return replace(finding, breaks=()).offering("If requests to it are refused, correct the target port", remedy)
