"""Services that reach no ready pod."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from shiftwright.diagnosis import links
from shiftwright.diagnosis.edits import edited_at
from shiftwright.diagnosis.namespaces import is_platform
from shiftwright.diagnosis.pods.failures import waits_for
from shiftwright.diagnosis.pods.workloads import about, listed, naming
from shiftwright.diagnosis.scheduling import node_of
from shiftwright.diagnosis.traffic.calls import CALLS
from shiftwright.diagnosis.traffic.index import Traffic, is_new, namespace_of, selector_of, traffic_in
from shiftwright.diagnosis.traffic.near_miss import labels_text, near_miss
from shiftwright.diagnosis.traffic.use import Use, uses_in
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.model import resources
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Ref, Remedy, Severity, declare
from shiftwright.model.needs import read
from shiftwright.model.objects import annotations_of, dig, is_deleting, name_of, qualified_name, since
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.text import quote

SERVICE_SELECTOR = declare(
    "service-selector",
    "A Service's selector matches no pod and no workload's template, or it has neither a selector nor endpoints. An "
    "error if a Route, an Ingress, a load balancer or a failing caller uses it.",
)
SERVICE_NOT_READY = declare(
    "service-not-ready",
    "None of a Service's pods is ready. It is set beneath the pods' finding. Information if nothing is known to use "
    "the Service, or while its pods start.",
)
SERVICE_SCALED_DOWN = declare(
    "service-scaled-down",
    "A Service is in use, and its workload is scaled to 0. A warning, unless a caller's log shows that it fails.",
)

_WORKLOADS = {
    "Deployment": resources.DEPLOYMENTS,
    "StatefulSet": resources.STATEFUL_SETS,
    "DeploymentConfig": resources.DEPLOYMENT_CONFIGS,
    "DaemonSet": resources.DAEMONSETS,
}
_STARTING = timedelta(minutes=10)


@rule(
    Layer.SERVICES,
    *CALLS,
    *(read(resource, "spec.{replicas,template.metadata.labels}", verbs=["list"]) for resource in _WORKLOADS.values()),
    read("endpoints", "subsets.addresses.ip", verbs=["get"]),
    read(resources.ENDPOINT_SLICES, "endpoints.addresses", verbs=["list"]),
    namespaced=True,
    optional="Services",
)
def services(cluster: Snapshot, namespace: str | None) -> Iterator[Finding]:
    traffic = traffic_in(cluster, namespace)
    yield from traffic.gaps
    for use in uses_in(cluster, traffic, namespace):
        service = use.service
        is_idled = any(key.startswith("idling.alpha.openshift.io/") for key in annotations_of(service))
        if traffic.ready_pods_of(service) or is_deleting(service) or is_idled:
            continue
        if pods := traffic.pods_of(service):
            yield _not_ready(cluster, traffic, use, pods)
        elif not is_new(cluster, service) and traffic.has_all_pods(cluster, namespace_of(service)):
            yield from _without_pods(cluster, traffic, use) if selector_of(service) else _without_selector(cluster, use)


def _not_ready(cluster: Snapshot, traffic: Traffic, use: Use, pods: list[Obj]) -> Finding:
    def has_failed(pod: Obj) -> bool:
        statuses = dig(pod, "status", "containerStatuses", default=[])
        began = since(pod, "Ready") or since(pod, "PodScheduled")
        is_overdue = began is not None and cluster.now - began > _STARTING
        is_stopped = bool(waits_for(statuses)) or node_of(pod) in traffic.lost
        return not is_deleting(pod) and (is_overdue or is_stopped)

    severity = Severity.ERROR if use.is_needed and any(map(has_failed, pods)) else Severity.INFO
    finding = use.finding(cluster, SERVICE_NOT_READY, severity, "has no ready pod", f"It selects {naming(pods)}")
    workloads, nodes = dict.fromkeys(about([pod]) for pod in pods), dict.fromkeys(filter(None, map(node_of, pods)))
    causes = (*workloads, *map(links.node_ready, nodes), *map(links.planned_reboot, nodes))
    began = max(filter(None, (since(pod, "Ready") for pod in pods)), default=None)
    # A pod that calls its own Service fails for its own reasons.
    breaks = tuple(ref for ref in finding.breaks if ref not in map(links.cause_of, workloads))
    return replace(finding, since=began, caused_by=causes, breaks=breaks)


def _without_selector(cluster: Snapshot, use: Use) -> Iterator[Finding]:
    if not use.is_needed or dig(use.service, "spec", "type") == "ExternalName":
        return
    labels = f"kubernetes.io/service-name={name_of(use.service)}"
    with suppress(Unread):
        subsets = dig(cluster.get(Address.of("endpoints", use.service)), "subsets", default=[])
        slices = Address(resources.ENDPOINT_SLICES, namespace_of(use.service), labels=labels)
        if not any(one.get("addresses") for one in subsets) and not any(
            one.get("endpoints") for one in cluster.all(slices)
        ):
            finding = use.finding(cluster, SERVICE_SELECTOR, Severity.ERROR, "has no selector and no endpoints")
            fix = "If its servers are outside the cluster, restore its EndpointSlice."
            remedy = Remedy.of("fix-service", "selector", service=qualified_name(use.service))
            yield replace(finding, fix=fix).offering("If they are pods, select them", remedy)


def _templates(cluster: Snapshot, namespace: str) -> list[tuple[str, Obj]] | None:
    """The namespace's workloads, each with its kind. None if not even the Deployments can be read."""
    lists = {kind: cluster.attempt(cluster.all, Address(resource, namespace)) for kind, resource in _WORKLOADS.items()}
    found = [(kind, obj) for kind, objects in lists.items() if not isinstance(objects, Unread) for obj in objects]
    return None if isinstance(lists["Deployment"], Unread) else found


def _without_pods(cluster: Snapshot, traffic: Traffic, use: Use) -> Iterator[Finding]:
    home, selector = namespace_of(use.service), selector_of(use.service)
    templates = _templates(cluster, home)
    own = {}
    for kind, obj in templates or ():
        labels = dig(obj, "spec", "template", "metadata", "labels", default={})
        if (
            selector.items()
            <= (labels | ({"deploymentconfig": name_of(obj)} if kind == "DeploymentConfig" else {})).items()
        ):
            own[Ref.of(kind, obj)] = dig(obj, "spec", "replicas", default=1)
    if wanting := [ref for ref, replicas in own.items() if replicas]:
        what = f"has no pod: {wanting[0].kind} {wanting[0].name} has created none that it selects"
        finding = use.finding(cluster, SERVICE_NOT_READY, Severity.WARNING if use.is_needed else Severity.INFO, what)
        yield replace(finding, caused_by=(*wanting, links.CONTROLLER_MANAGER))
    elif own and use.is_needed:
        workload, severity = next(iter(own)), Severity.ERROR if use.failed_calls else Severity.WARNING
        finding = use.finding(
            cluster,
            SERVICE_SCALED_DOWN,
            severity,
            f"has no pod: {workload.kind} {workload.name} is scaled to 0 replicas",
        )
        command = f"oc scale {quote(f'{workload.kind.lower()}/{workload.name}')} -n {quote(home)} --replicas=1"
        yield replace(finding, fix=f"Find out who stopped it, and why. If it should run: {command}")
    elif not own:
        yield from _wrong_selector(cluster, traffic, use, is_sure=templates is not None)


def _wrong_selector(cluster: Snapshot, traffic: Traffic, use: Use, *, is_sure: bool) -> Iterator[Finding]:
    service, near = use.service, near_miss(traffic, use.service)
    is_meant = near is not None and (near.is_likely or bool(use.calls)) and not is_platform(namespace_of(service))
    if not use.is_needed and not is_meant:
        return
    what = f"selects {labels_text(selector_of(service))}, which no pod has"
    evidence = () if is_sure else ("The Deployments could not be read, so one may be scaled to 0",)
    severity = Severity.ERROR if use.is_needed and (is_sure or is_meant) else Severity.WARNING
    if near is None or not near.differences:
        fix = "No pod of the namespace has similar labels. Deploy the workload again, or correct the selector."
        yield replace(use.finding(cluster, SERVICE_SELECTOR, severity, what, *evidence), fix=fix)
        return
    what += f". The pods of {near.workload.kind} {near.workload.name} have {' and '.join(near.differences)}"
    finding = use.finding(cluster, SERVICE_SELECTOR, severity, what, listed(near.pods), *evidence)
    finding = replace(finding, since=edited_at(cluster, service, *near.pods))
    remedy = Remedy.of("fix-service", "selector", service=qualified_name(service))
    if near.is_likely and near.is_only:
        remedy = Remedy.of("fix-service", service=qualified_name(service), selector=labels_text(near.selector))
    yield finding.offering("If those pods should get its requests, correct the selector", remedy)
