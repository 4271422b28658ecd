"""Services that have endpoints, on pods that are probably not the ones meant."""

from collections.abc import Iterator
from dataclasses import replace

from shiftwright.diagnosis.namespaces import is_platform
from shiftwright.diagnosis.pods.workloads import by_workload, listed
from shiftwright.diagnosis.traffic.calls import CALLS
from shiftwright.diagnosis.traffic.index import Traffic, is_new, namespace_of, selector_of, traffic_in
from shiftwright.diagnosis.traffic.near_miss import labels_text
from shiftwright.diagnosis.traffic.ports import is_declared, main_ports, port_on, ports_of
from shiftwright.diagnosis.traffic.use import Use, uses_in
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Ref, Remedy, Severity, declare
from shiftwright.model.objects import dig, name_of, qualified_name
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import some

SERVICE_WRONG_PODS = declare(
    "service-wrong-pods",
    "A Service also selects a workload that lacks its port, or selects another workload than the one with its name, "
    "which no Service selects. A warning, unless a caller's log shows failures.",
)


@rule(Layer.SERVICES, *CALLS, namespaced=True, optional="Services")
def wrong_pods(cluster: Snapshot, namespace: str | None) -> Iterator[Finding]:
    traffic = traffic_in(cluster, namespace)
    for use in uses_in(cluster, traffic, namespace):
        service = use.service
        if is_platform(namespace_of(service)) or dig(service, "spec", "clusterIP") == "None":
            continue
        selected = {ref: pods[-1] for ref, pods in by_workload(traffic.ready_pods_of(service)).items()}
        if selected and (doubt := _too_many(use, selected) or _another(cluster, traffic, use, selected)):
            severity = Severity.ERROR if use.failed_calls else Severity.WARNING
            what = f"selects {labels_text(selector_of(service))}, {doubt}"
            finding = use.finding(cluster, SERVICE_WRONG_PODS, severity, what, listed(traffic.ready_pods_of(service)))
            finding = finding if use.failed_calls else replace(finding, breaks=())
            remedy = Remedy.of("fix-service", "selector", service=qualified_name(service))
            yield finding.offering("If that is not meant, correct the pods' labels, or the selector", remedy)


def _too_many(use: Use, selected: dict[Ref, Obj]) -> str | None:
    """A pod gets no requests for a named port that it lacks, so only numbers count."""
    ports = ports_of(use.service)
    fitting = [ref for ref, pod in selected.items() if any(is_declared(pod, port) for port in ports)]
    others = [ref for ref, pod in selected.items() if ref not in fitting and main_ports(pod)]
    numbers = [str(number) for port in ports if others and (number := port_on(selected[others[0]], port))]
    if not fitting or not numbers:
        return None
    return f"which also matches the pods of {others[0].kind} {others[0].name}. They do not declare port {some(numbers)}"


def _another(cluster: Snapshot, traffic: Traffic, use: Use, selected: dict[Ref, Obj]) -> str | None:
    home, name, other = namespace_of(use.service), name_of(use.service), next(iter(selected))
    # A workload such as web-green is a version of web.
    if any(name in ref.name for ref in selected):
        return None
    for own in (Ref(kind, name, home) for kind in ("Deployment", "DeploymentConfig", "StatefulSet")):
        pods = traffic.workloads[home].get(own)
        if pods and main_ports(pods[0]) and not traffic.services_of(own) and not is_new(cluster, pods[0]):
            return f"which matches the pods of {other.kind} {other.name}. No Service selects those of {own.kind} {name}"
    return None
