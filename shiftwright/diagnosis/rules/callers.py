"""Pods that call a Service that does not exist, or a port that it does not have."""

from collections.abc import Iterator
from itertools import islice

from shiftwright.diagnosis import links
from shiftwright.diagnosis.ids import SERVICE_MISSING
from shiftwright.diagnosis.pods.workloads import about, listed
from shiftwright.diagnosis.traffic.calls import CALLS, Call, calls_in
from shiftwright.diagnosis.traffic.index import Traffic, is_missing, is_new, is_serving, traffic_in
from shiftwright.diagnosis.traffic.near_miss import is_alike
from shiftwright.diagnosis.traffic.ports import port_text, ports_of
from shiftwright.diagnosis.traffic.use import callers_of
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.objects import dig, labels_of, qualified_name
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import quote, some

CALLER_PORT = declare(
    "caller-port",
    "A pod calls a port that the Service does not have. A warning if only a ready caller's settings show it.",
)


@rule(Layer.SERVICES, *CALLS, namespaced=True, optional="Services")
def callers(cluster: Snapshot, namespace: str | None) -> Iterator[Finding]:
    traffic = traffic_in(cluster, namespace)
    by_service: dict[tuple[str, str], list[Call]] = {}
    for call in calls_in(cluster, namespace):
        if call.service:
            by_service.setdefault(call.service, []).append(call)
    for (home, name), calls in by_service.items():
        if service := traffic.service(home, name):
            yield from _wrong_port(service, calls)
        elif (named := [call for call in calls if call.is_unresolved or not call.has_failed]) and is_missing(
            cluster, home, name
        ):
            yield from _missing(cluster, traffic, Ref("Service", name, home), named)


def _missing(cluster: Snapshot, traffic: Traffic, service: Ref, calls: list[Call]) -> Iterator[Finding]:
    """A setting alone is no fault, as it may be for an optional part. Something has to show what it was meant for."""
    home, name, first = service.namespace or "", service.name, calls[0]
    users, has_failed = some(dict.fromkeys(call.caller for call in calls), 3), any(call.has_failed for call in calls)
    left = [
        (workload, pods)
        for workload, pods in traffic.workloads.get(home, {}).items()
        if name in (workload.name, labels_of(pods[0]).get("app")) and not traffic.services_of(workload)
        if not all(is_new(cluster, pod) for pod in pods)
    ]
    near = [one for one in islice(traffic.services.get(home, {}), 200) if is_alike(name, one)]
    near += [f"{name}.{other}" for other, services in traffic.services.items() if name in services]
    if not (has_failed or left or near):
        return
    summary, evidence = (
        f"Service {service} does not exist, and is called by {users}",
        [call.evidence for call in calls[:4]],
    )
    fix, subject = (
        "Create the Service and its workload, or correct the name in the caller's settings.",
        about([first.pod]),
    )
    if left:
        (workload, pods), subject = left[0], service
        summary += f". The pods of {workload.kind} {workload.name} are still there"
        evidence.append(listed(pods))
        command = f"oc expose {quote(f'{workload.kind.lower()}/{workload.name}')} -n {quote(home)} --name={quote(name)}"
        fix = "Create the Service again from its manifest."
        if workload.kind in ("Deployment", "DeploymentConfig"):
            fix += f" Without one, this prints a draft: {command} --dry-run=client -o yaml"
    elif near:
        summary += f". There is a Service {near[0]}"
        fix = f"If {near[0]} is meant, put that name in the settings of {first.caller}."
    is_error = (has_failed and bool(left or near)) or (not is_serving(first.pod) and (has_failed or bool(left or near)))
    own = links.service(home, name)
    yield Finding(
        SERVICE_MISSING,
        Severity.ERROR if is_error else Severity.WARNING,
        str(subject),
        summary,
        tuple(evidence),
        fix,
        about=service,
        breaks=(own, *callers_of(calls)),
        caused_by=(own,),  # a Route's finding on the same Service
    )


def _wrong_port(service: Obj, calls: list[Call]) -> Iterator[Finding]:
    if dig(service, "spec", "type") == "ExternalName" or dig(service, "spec", "clusterIP") == "None":
        return
    ports = ports_of(service)
    wrong = [
        call
        for call in calls
        if call.port and not call.is_unresolved and call.port not in (one.get("port") for one in ports)
    ]
    if wrong:
        first, subject = wrong[0], qualified_name(service)
        summary = (
            f"{first.caller} calls port {first.port} of Service {subject}, which has only {some(map(port_text, ports))}"
        )
        is_error = any(call.has_failed or not is_serving(call.pod) for call in wrong)
        yield Finding(
            CALLER_PORT,
            Severity.ERROR if is_error else Severity.WARNING,
            subject,
            summary,
            tuple(call.evidence for call in wrong[:4]),
            "Correct the port in the caller's settings. If the Service's port was changed, put that back instead.",
            about=about([first.pod]),
            breaks=callers_of(wrong),
        )
