"""Routes that the routers reject or leave out, and certificates in Routes."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from shiftwright.diagnosis import links
from shiftwright.diagnosis.edits import last_edit
from shiftwright.diagnosis.ids import CERTIFICATE_EXPIRED, CERTIFICATE_EXPIRING, CERTIFICATE_MISMATCH
from shiftwright.diagnosis.namespaces import objects_in
from shiftwright.diagnosis.traffic.backends import admissions, admitting_routers, hosts_of
from shiftwright.diagnosis.traffic.index import ENTRANCES, is_new, namespace_of
from shiftwright.diagnosis.traffic.routers import CONTROLLERS, controllers_of, exclusion
from shiftwright.diagnosis.traffic.tls import certificate_in
from shiftwright.diagnosis.triage import needs
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, FindingId, Ref, Severity, declare
from shiftwright.model.objects import controller_of, dig, is_deleting, moment, name_of, qualified_name
from shiftwright.model.resources import ROUTES
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import count, quote, some

ROUTE_REJECTED = declare(
    "route-rejected", "Every router that has seen a Route rejects it, as for a claimed host or an invalid certificate."
)
ROUTE_NOT_ADMITTED = declare(
    "route-not-admitted",
    "No router has admitted a Route, or not the one for its host's domain. An error if every IngressController's "
    "selectors leave it out.",
)

_NOTICE = timedelta(days=30)
_PADDING = re.compile(
    r'Invalid value: "[^"]*": |invalid route configuration:?|error verifying certificate: |^\s*- ', re.M
)


@rule(Layer.SERVICES, *ENTRANCES, CONTROLLERS, needs.NAMESPACES, namespaced=True, optional="Routes")
def routes(cluster: Snapshot, namespace: str | None) -> Iterator[Finding]:
    listed = objects_in(cluster, ROUTES, namespace)
    yield from listed.gaps
    settled = [route for route in listed.objects if not is_deleting(route) and not is_new(cluster, route)]
    holders: dict[str, list[Obj]] = {}
    for route in filter(admitting_routers, listed.objects):
        holders.setdefault(dig(route, "spec", "host", default=""), []).append(route)
    controllers = controllers_of(cluster) if settled else []
    alike: dict[object, list[Finding]] = {}
    for route in settled:
        refusals = [said for _, said in admissions(route) if said.get("status") == "False"]
        if refusals and not admitting_routers(route):
            yield _rejected(cluster, route, refusals[0], holders.get(dig(route, "spec", "host"), []))
            continue
        for finding in (*_left_out(cluster, route, controllers), *_of_certificate(cluster, route)):
            alike.setdefault((finding.id, finding.summary.removeprefix(f"Route {finding.subject}")), []).append(finding)
    for first, *others in alike.values():
        also = (f"The same for {count(len(others), 'other Route')}: {some(one.subject for one in others)}",)
        refs = tuple(one.about for one in (first, *others) if one.about and one.severity is Severity.ERROR)
        yield replace(first, evidence=(*first.evidence, *(also if others else ())), breaks=refs)


def _finding(
    cluster: Snapshot, id: FindingId, severity: Severity, route: Obj, what: str, fix: str, *evidence: str
) -> Finding:
    subject, evidence = qualified_name(route), (*evidence, *last_edit(cluster, "Route", route))
    return Finding(id, severity, subject, f"Route {subject} {what}", evidence, fix, about=Ref.of("Route", route))


def _edit(route: Obj) -> str:
    owner = controller_of(route) or {}
    kind, name = ("ingress", owner.get("name")) if owner.get("kind") == "Ingress" else ("route", name_of(route))
    return f"oc edit {kind} {quote(name)} -n {quote(namespace_of(route))}"


def _rejected(cluster: Snapshot, route: Obj, said: Obj, holders: list[Obj]) -> Finding:
    reason, message = said.get("reason") or "no reason", " ".join(_PADDING.sub("", said.get("message") or "").split())
    what, fix, host = (
        f"is rejected ({reason}): {message[:240]}",
        f"Correct it: {_edit(route)}",
        dig(route, "spec", "host"),
    )
    if reason == "HostAlreadyClaimed":
        path = dig(route, "spec", "path")
        holder = min(holders, key=lambda one: dig(one, "spec", "path") != path, default=None)
        held = f"Route {qualified_name(holder)}" if holder else "an older Route"
        what = f"is rejected: its host {host} is already claimed by {held}"
        fix = f"Give it another host. Or change {held}, if that should stop serving this one: {_edit(holder or route)}"
        if not holder:
            fix = f"Give it another host, or find the older Route: oc get routes -A | grep -F {quote(host)}"
    elif "does not match public key" in message:
        what = "is rejected: its private key does not match its certificate"
        fix = f"Put in the key with which the certificate was requested: {_edit(route)}"
    elif "unknown authority" in message:
        what = "is rejected: its caCertificate does not sign its certificate"
        fix = f"Put the issuer's whole chain into spec.tls.caCertificate: {_edit(route)}"
    elif "has expired" in message:
        what = "is rejected: its certificate has expired, or is not yet valid"
        fix = f"Put in a new certificate and its key: {_edit(route)}"
    finding = _finding(
        cluster, ROUTE_REJECTED, Severity.ERROR, route, what, fix, f"The router says {reason}: {message[:400]}"
    )
    secret = dig(route, "spec", "tls", "externalCertificate", "name")
    causes = (Ref("Secret", secret, namespace_of(route)),) if secret and reason.startswith("ExternalCert") else ()
    return replace(finding, since=moment(said.get("lastTransitionTime")), caused_by=causes)


def _left_out(cluster: Snapshot, route: Obj, controllers: list[Obj]) -> Iterator[Finding]:
    admitting, host = admitting_routers(route), dig(route, "spec", "host", default="")
    domains = {
        name_of(one): domain for one in controllers if host.endswith(f".{(domain := dig(one, 'status', 'domain'))}")
    }
    serving = max(domains, key=lambda name: len(domains[name]), default=None)  # where wildcard DNS sends the host
    if admitting and serving in (None, *admitting):
        return
    takes = {name_of(one): exclusion(cluster, one, route) for one in controllers}
    lines = [f"IngressController {name} takes only {what}" for name, what in takes.items() if what]
    fix = "Label the Route or its namespace for the router that should serve it. That opens it to the router's clients."
    if not admitting and takes and all(takes.values()):
        name = serving or next(iter(takes))
        what = f"is admitted by no router: IngressController {name} takes only {takes[name]}"
        yield _finding(cluster, ROUTE_NOT_ADMITTED, Severity.ERROR, route, what, fix, *lines)
    elif serving and takes[serving]:
        what = f"has a host in {domains[serving]}, whose IngressController {serving} takes only {takes[serving]}"
        fix += " Or give it a host in the domain of a router that takes it."
        yield _finding(
            cluster, ROUTE_NOT_ADMITTED, Severity.WARNING, route, what, fix, f"Admitted by: {some(admitting) or 'none'}"
        )
    elif not admitting:
        fix = "See whether a router runs, and whether its route and namespace selectors take this Route."
        finding = _finding(
            cluster, ROUTE_NOT_ADMITTED, Severity.WARNING, route, "has been admitted by no router", fix, *lines
        )
        yield replace(finding, caused_by=(links.ROUTER,))


def _of_certificate(cluster: Snapshot, route: Obj) -> Iterator[Finding]:
    if not (certificate := certificate_in(str(dig(route, "spec", "tls", "certificate", default="")))):
        return
    ends, owner = certificate.ends, controller_of(route) or {}
    fix = f"Have it issued again by {certificate.issuer or 'its issuer'}, and put it in with its key: {_edit(route)}"
    said = f"{certificate.subject} ends {ends:%Y-%m-%d %H:%M} UTC"
    # The Secret of an Ingress is copied into its Routes.
    causes = (Ref("Ingress", owner.get("name", ""), namespace_of(route)),) if owner.get("kind") == "Ingress" else ()
    if ends <= cluster.now:
        what = f"serves a certificate that expired on {ends:%Y-%m-%d}"
        finding = _finding(cluster, CERTIFICATE_EXPIRED, Severity.ERROR, route, what, fix, said)
        yield replace(finding, since=ends, caused_by=causes)
    elif hosts := certificate.lacks(hosts_of("Route", route)):
        names = some(certificate.names, 3) or "no name"
        what = f"serves a certificate for {names}, which is not valid for its host {hosts[0]}"
        fix = f"Put in a certificate that names {hosts[0]}, with its key: {_edit(route)}"
        yield replace(_finding(cluster, CERTIFICATE_MISMATCH, Severity.ERROR, route, what, fix), caused_by=causes)
    elif ends - cluster.now < min(_NOTICE, certificate.life / 4) and not causes:
        what = f"serves a certificate that expires on {ends:%Y-%m-%d}"
        yield _finding(cluster, CERTIFICATE_EXPIRING, Severity.WARNING, route, what, fix, said)
