"""Admission webhooks and aggregated APIs that have no back end."""

from collections.abc import Iterator
from datetime import timedelta

from shiftwright.diagnosis import links
from shiftwright.diagnosis.edits import EDITS, last_edit
from shiftwright.diagnosis.extensions import backends
from shiftwright.diagnosis.extensions.refusals import shortened
from shiftwright.diagnosis.extensions.webhooks import (
    INJECTORS,
    KINDS,
    WEBHOOK_DOWN,
    Fault,
    Webhook,
    fault_of,
    offering_to_relax,
    webhooks_in,
)
from shiftwright.diagnosis.namespaces import objects_in
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.model import resources
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Impact, Ref, Severity, declare
from shiftwright.model.needs import read, watch
from shiftwright.model.objects import condition, created_at, dig, name_of, since
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.model.sources import SlimPods
from shiftwright.text import quote, some

API_SERVICE_DOWN = declare("apiservice-down", "An aggregated API has not been Available for 2 minutes.")

_PASSING = timedelta(minutes=2)
_NEW = timedelta(minutes=5)
_WEBHOOK_FIELDS = ("webhooks.{name,failurePolicy,rules,clientConfig.service,clientConfig.caBundle}", EDITS)
_OPERATOR_IN = {
    "openshift-apiserver": "openshift-apiserver",
    "openshift-oauth-apiserver": "authentication",
    "openshift-operator-lifecycle-manager": "operator-lifecycle-manager-packageserver",
    "openshift-monitoring": "monitoring",
}
# The reasons of kube-aggregator's availability controller.
_REASONS = {
    "ServiceNotFound": "does not exist",
    "ServicePortError": "lacks the port that the APIService names",
    "EndpointsNotFound": "has no ready endpoints",
    "MissingEndpoints": "has no ready endpoints",
}


@rule(
    Layer.SERVICES,
    *(watch(one, *_WEBHOOK_FIELDS, *(f"metadata.annotations.{key}" for key in INJECTORS)) for one in KINDS),
    read("endpoints", "subsets.addresses.ip", verbs=["get"]),
    *backends.NEEDS,
    namespaced=True,
    optional="admission webhooks",
)
def webhooks(cluster: Snapshot, namespace: str | None) -> Iterator[Finding]:
    """Find webhooks that cannot be called. Those with one fault are one finding."""
    in_force: list[Webhook] = []
    for resource in KINDS:
        listed = objects_in(cluster, resource, None)
        yield from listed.gaps
        in_force += [one for one in webhooks_in(resource, listed.objects) if one.covers]
    in_force = [one for one in in_force if namespace in (None, one.service.get("namespace"))]
    lists = (Address("services", namespace), SlimPods(namespace)) if in_force else ()
    if [one for source in lists if isinstance(one := cluster.attempt(cluster.read, source), Unread) and one.pending]:
        return  # they will answer for each name
    alike: dict[Fault, list[Webhook]] = {}
    for webhook in in_force:
        if isinstance(fault := cluster.attempt(fault_of, cluster, namespace, webhook), Unread):
            yield fault.finding
        elif fault:
            alike.setdefault(fault, []).append(webhook)
    for fault, its in alike.items():
        yield _webhook_finding(cluster, fault, its)


def _webhook_finding(cluster: Snapshot, fault: Fault, alike: list[Webhook]) -> Finding:
    closed = [one for one in alike if one.fails_closed]
    first, covered = (closed or alike)[0], list(dict.fromkeys(name for one in closed or alike for name in one.covers))
    names = some(dict.fromkeys(one.name for one in closed or alike), 3)
    what = "everything" if "*" in covered else some(covered, 4)
    effect = f"Requests for {what} are refused" if closed else f"Requests for {what} pass unchecked"
    made = created_at(first.configuration)
    is_passing = (made and cluster.now - made < _NEW) or (fault.since and cluster.now - fault.since < _PASSING)
    severities = (Severity.ERROR, Severity.WARNING) if closed else (Severity.WARNING, Severity.INFO)
    evidence = [
        f"{one.ref.kind} {one.ref}: {one.name} has failurePolicy {'Fail' if one.fails_closed else 'Ignore'}"
        for one in alike[:6]
    ]
    finding = Finding(
        WEBHOOK_DOWN,
        severities[bool(is_passing)],
        first.ref.name,
        f"Admission webhook {names} cannot be called: {fault.what}. {effect}",
        (*evidence, *last_edit(cluster, first.ref.kind, first.configuration)),
        fault.fix,
        about=first.ref,
        since=fault.since,
        impact=Impact.CLUSTER if closed and {"*", "pods", "namespaces"} & {*covered} else None,
        breaks=tuple(links.webhook(one.name) for one in closed),
        caused_by=fault.caused_by,
    )
    if not closed or is_passing:
        return finding
    return offering_to_relax(finding, (one.name for one in closed), (one.ref.name for one in closed))


@rule(
    Layer.SETTINGS,
    watch(resources.API_SERVICES, "spec.service", "status.conditions"),
    *backends.NEEDS,
    namespaced=True,
    optional="APIServices",
)
def api_services(cluster: Snapshot, namespace: str | None) -> Iterator[Finding]:
    """Find APIServices that are not Available. Those of one Service are one finding."""
    alike: dict[tuple[str, str], list[Obj]] = {}
    for api in cluster.all(resources.API_SERVICES):
        service, began = dig(api, "spec", "service"), since(api, "Available")
        is_down = condition(api, "Available").get("status") == "False"
        is_passing = began and cluster.now - began < _PASSING
        if service and is_down and not is_passing and namespace in (None, service.get("namespace")):
            alike.setdefault((service.get("namespace", ""), service.get("name", "")), []).append(api)
    for (home, name), apis in alike.items():
        yield _api_finding(home, name, apis, backends.servers_of(cluster, namespace, home, name))


def _api_finding(namespace: str, name: str, apis: list[Obj], servers: backends.Servers) -> Finding:
    said, names = condition(apis[0], "Available"), [name_of(one) for one in apis]
    reason = said.get("reason", "")
    what = _REASONS.get(reason, "does not answer the API server") + (f" ({servers.state})" if servers.state else "")
    fix = f"Get a pod behind that Service to run and be Ready: shiftwright diagnose -n {quote(namespace)}"
    if reason == "ServiceNotFound":
        fix = "Restore the Service."
        if namespace not in _OPERATOR_IN:
            command = f"oc delete apiservice {' '.join(map(quote, names))}"
            fix += f" If its add-on is gone for good, remove its API too: {command}"
    elif reason == "ServicePortError":
        fix = "Make spec.service.port of the APIService and the Service's port agree."
    elif reason not in _REASONS:
        fix = (
            "Look at its pods' logs and certificate, and at any NetworkPolicy or firewall between them and the masters."
        )
    operator = (links.operator(_OPERATOR_IN[namespace]),) if namespace in _OPERATOR_IN else ()
    return Finding(
        API_SERVICE_DOWN,
        Severity.ERROR,
        names[0],
        f"APIService {some(names, 3)} is not Available: its Service {namespace}/{name} {what}",
        (shortened(f"{reason}: {said.get('message', '')}"), "Until it is, no namespace can finish being deleted"),
        fix,
        about=Ref("APIService", names[0]),
        since=since(apis[0], "Available"),
        impact=Impact.PLATFORM,
        breaks=tuple(links.api_group("/".join(reversed(one.split(".", 1)))) for one in names),
        caused_by=(*servers.refs, *operator),
    )
