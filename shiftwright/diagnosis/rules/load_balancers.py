"""Services of type LoadBalancer that get no address."""

from collections.abc import Iterator
from datetime import timedelta

from shiftwright.diagnosis import links
from shiftwright.diagnosis.edits import EDITS, last_edit
from shiftwright.diagnosis.namespaces import objects_in
from shiftwright.diagnosis.traffic.index import is_new, namespace_of
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Impact, Ref, Severity, declare
from shiftwright.model.needs import read, watch
from shiftwright.model.objects import created_at, dig, is_deleting, name_of, qualified_name
from shiftwright.model.snapshot import Snapshot, Unread

LOAD_BALANCER_PENDING = declare(
    "load-balancer-pending",
    "A Service of type LoadBalancer has no address after 10 minutes. An error if its controller reports a failure.",
)

_PROVISIONING = timedelta(minutes=10)
# The first two are the cloud controller manager's, and the third MetalLB's.
_FAILURES = ("SyncLoadBalancerFailed", "CreatingLoadBalancerFailed", "AllocationFailed")
_WRAPPING = ("Error syncing load balancer: ", "failed to ensure load balancer: ")


@rule(
    Layer.SERVICES,
    watch("services", "spec.{type,externalIPs,loadBalancerClass}", "status.loadBalancer", EDITS),
    read("events", "involvedObject", "reason", "message", "lastTimestamp", verbs=["list"]),
    namespaced=True,
    optional="Services",
)
def load_balancers(cluster: Snapshot, namespace: str | None) -> Iterator[Finding]:
    for service in objects_in(cluster, "services", namespace).objects:
        has_address = dig(service, "status", "loadBalancer", "ingress") or dig(service, "spec", "externalIPs")
        is_waiting = dig(service, "spec", "type") == "LoadBalancer" and not has_address and not is_deleting(service)
        if is_waiting and not is_new(cluster, service, _PROVISIONING):
            yield _finding(cluster, service)


def _failure(cluster: Snapshot, service: Obj) -> str:
    events = cluster.attempt(
        cluster.all, Address("events", namespace_of(service), fields="involvedObject.kind=Service")
    )
    own = (one for one in ([] if isinstance(events, Unread) else events) if one.get("reason") in _FAILURES)
    own = (one for one in own if dig(one, "involvedObject", "name") == name_of(service))
    message = str(max(own, key=lambda one: one.get("lastTimestamp") or "", default={}).get("message") or "")
    for words in _WRAPPING:
        message = message.removeprefix(words)
    return " ".join(message.split())


def _finding(cluster: Snapshot, service: Obj) -> Finding:
    subject, failure = qualified_name(service), _failure(cluster, service)
    summary, evidence = (
        f"Service {subject} is of type LoadBalancer, and has no address",
        last_edit(cluster, "Service", service),
    )
    if failure:
        summary, fix = f"{summary}: {failure[:200]}", "Correct that at the provider, or in MetalLB's address pools."
        evidence += (f"Its controller says: {failure[:600]}",) if failure[200:] else ()
    else:
        wanted = dig(service, "spec", "loadBalancerClass")
        evidence += (
            f"No failure of a controller{f' for the class {wanted}' if wanted else ''} was found in its events",
        )
        fix = "Only a cloud or an add-on such as MetalLB gives an address. Without one, use a Route or a NodePort."
    is_routers = namespace_of(service) == "openshift-ingress"
    return Finding(
        LOAD_BALANCER_PENDING,
        Severity.ERROR if failure else Severity.WARNING,
        subject,
        summary,
        evidence,
        fix,
        about=Ref.of("Service", service),
        since=created_at(service),
        impact=Impact.ROUTES if is_routers else None,
        breaks=(links.load_balancer(namespace_of(service), name_of(service)),),
    )
