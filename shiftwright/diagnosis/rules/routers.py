"""IngressControllers whose routers cannot all run, do not serve, or cannot be reached."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from shiftwright.diagnosis import links
from shiftwright.diagnosis.edits import last_edit
from shiftwright.diagnosis.ids import CERTIFICATE_MISSING
from shiftwright.diagnosis.namespaces import not_ready_nodes, pods_in
from shiftwright.diagnosis.pods.workloads import about, listed
from shiftwright.diagnosis.scheduling import is_finished, node_of
from shiftwright.diagnosis.traffic.index import is_new, is_serving
from shiftwright.diagnosis.traffic.peers import ROUTER_LABEL, ROUTERS
from shiftwright.diagnosis.traffic.router_nodes import shortage
from shiftwright.diagnosis.traffic.routers import ALL_CONTROLLERS, CONTROLLERS
from shiftwright.diagnosis.traffic.tls import default_secret
from shiftwright.diagnosis.triage import needs
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Impact, Ref, Severity, declare
from shiftwright.model.objects import condition, dig, holds, is_deleting, labels_of, name_of, since
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.model.sources import TlsCertificates
from shiftwright.text import quote

ROUTER_DOWN = declare("router-down", "No router of an IngressController is ready. It is set beneath the pods' finding.")
INGRESS_CONTROLLER = declare(
    "ingress-controller",
    "The ingress operator refuses an IngressController, or reports that its load balancer, DNS record or canary fails.",
)

_INSTALLING = timedelta(hours=1)
# The conditions of cluster-ingress-operator's pkg/operator/controller/ingress/status.go, the nearest cause first.
_CONDITIONS = {
    "Admitted": ("is refused by the ingress operator", "Correct the setting that the message names."),
    "LoadBalancerReady": ("has no load balancer", "Look at the cloud's quota, subnets and credentials."),
    "DNSReady": (
        "has no wildcard DNS record",
        "See the zone's answer: oc get dnsrecords -n openshift-ingress-operator -o yaml",
    ),
    "CanaryChecksSucceeding": (
        "does not answer its canary Route",
        "Check the load balancer's back ends, firewalls and the proxy.",
    ),
}
_CANARY = {
    "DNS error|no such host": "The wildcard DNS record *.{domain} has to resolve, also inside the cluster.",
    "x509": "Check the default certificate, and that the cluster's trusted CA bundle holds its issuer.",
}


@rule(Layer.SERVICES, CONTROLLERS, needs.NODES, needs.PODS, namespaced=True, optional="IngressControllers")
def routers(cluster: Snapshot, namespace: str | None) -> Iterator[Finding]:
    if namespace not in (None, ROUTERS):
        return
    pods: dict[str, list[Obj]] = {}
    for pod in pods_in(cluster, namespace).objects:
        if (name := _controller_of(pod)) and not is_finished(pod):
            pods.setdefault(name, []).append(pod)
    read = cluster.attempt(cluster.all, ALL_CONTROLLERS)
    if isinstance(read, Unread):
        yield read.finding
    controllers = {name_of(one): one for one in ([] if isinstance(read, Unread) else read)}
    for name in sorted(pods.keys() | controllers.keys()):
        controller, own = controllers.get(name, {}), pods.get(name, [])
        if is_deleting(controller) or is_new(cluster, controller):
            continue
        found = (
            [*_lacks_certificate(cluster, namespace, controller, own), *shortage(cluster, controller, pods)]
            if controller
            else []
        )
        found += _down(cluster, name, controller, own)
        found += _conditions(cluster, controller) if controller else ()
        yield from found


def _controller_of(pod: Obj) -> str | None:
    """The name of a router pod's IngressController. OpenShift 3's own router counts as `default`."""
    home, labels = pod["metadata"].get("namespace"), labels_of(pod)
    if home == "default" and labels.get("deploymentconfig") == "router":
        return "default"
    return labels.get(ROUTER_LABEL) if home == ROUTERS else None


def _lacks_certificate(cluster: Snapshot, namespace: str | None, controller: Obj, pods: list[Obj]) -> Iterator[Finding]:
    """A Secret of another type would do too, so only a router that does not start shows that it is missing."""
    stuck = [
        pod for pod in pods if node_of(pod) and dig(pod, "status", "phase") == "Pending" and not is_new(cluster, pod)
    ]
    if not stuck or not dig(controller, "spec", "defaultCertificate", "name"):
        return
    secret, secrets = default_secret(controller), cluster.attempt(cluster.read, TlsCertificates(namespace))
    if not isinstance(secrets, Unread) and secret not in (Ref.of("Secret", one) for one in secrets):
        ref = Ref.of("IngressController", controller)
        summary = f"IngressController {ref.name} names the default certificate {secret}, but no such TLS Secret exists"
        fix = f"Create it: oc create secret tls {quote(secret.name)} -n {ROUTERS} --cert=FILE --key=FILE"
        evidence = (listed(stuck), *last_edit(cluster, "IngressController", controller))
        breaks = (links.cause_of(ref), links.cause_of(about(stuck)), links.operator_cause("ingress"))
        finding = Finding(CERTIFICATE_MISSING, Severity.ERROR, str(ref), summary, evidence, fix, about=ref)
        yield replace(finding, impact=Impact.ROUTES, breaks=breaks)


def _down(cluster: Snapshot, name: str, controller: Obj, pods: list[Obj]) -> Iterator[Finding]:
    lost, is_default = not_ready_nodes(cluster), name == "default"
    is_stopped = is_default and dig(controller, "spec", "replicas") == 0
    is_unavailable = condition(controller, "Available").get("status") == "False"
    if pods and (
        any(is_serving(pod) and node_of(pod) not in lost for pod in pods) or all(is_new(cluster, pod) for pod in pods)
    ):
        return
    if not (pods or is_stopped or (is_unavailable and not dig(controller, "status", "availableReplicas"))):
        return
    ref = Ref("IngressController", name, ALL_CONTROLLERS.namespace) if controller or not pods else about(pods)
    workloads = dict.fromkeys([*(about([pod]) for pod in pods), Ref("Deployment", f"router-{name}", ROUTERS)])
    causes = [links.cause_of(ref), *workloads, *(links.node_ready(node_of(pod)) for pod in pods), links.NO_WORKERS]
    causes += [links.planned_reboot(node_of(pod)) for pod in pods]
    causes += [links.UPGRADE] if is_new(cluster, controller, _INSTALLING) else []
    summary, fix = f"No router of {ref.kind} {ref.name} is ready, so none of its Routes answers", None
    if is_stopped:
        summary = "IngressController default has 0 replicas, so none of its Routes answers"
        fix = f"Unless another router serves them: oc scale ingresscontroller/default -n {ref.namespace} --replicas=2"
    said = condition(controller, "DeploymentAvailable").get("message")
    evidence = (*([listed(pods)] if pods else [said[:400]] if said else []), *last_edit(cluster, ref.kind, controller))
    yield Finding(
        ROUTER_DOWN,
        Severity.ERROR,
        str(ref),
        summary,
        evidence,
        fix,
        about=ref if controller else None,
        since=since(controller, "Available") if is_unavailable else None,
        impact=Impact.ROUTES if is_default else Impact.PLATFORM,
        breaks=(links.ROUTER, links.operator_cause("ingress")) if is_default else (),
        caused_by=() if is_stopped else tuple(causes),
    )


def _conditions(cluster: Snapshot, controller: Obj) -> Iterator[Finding]:
    """The operator allows each condition some time before it reports Degraded, so that is waited for."""
    ref = Ref.of("IngressController", controller)
    for kind, (what, fix) in _CONDITIONS.items():
        said = condition(controller, kind)
        is_managed = (
            condition(controller, kind.replace("Ready", "Managed")).get("status") != "False" or "Ready" not in kind
        )
        if said.get("status") != "False" or not is_managed or not (kind == "Admitted" or holds(controller, "Degraded")):
            continue
        message = " ".join(str(said.get("message") or said.get("reason") or "").split())
        cause = re.split(r"Last \d+ error messages: |failed to ensure load balancer: ", message)[-1]
        if kind.startswith("Canary"):
            fix = next((its for words, its in _CANARY.items() if re.search(words, message)), fix)
        causes = [links.cause_of(ref), links.load_balancer(ROUTERS, f"router-{ref.name}"), ref]
        if kind.startswith("Canary"):
            causes += [links.ROUTER, links.service("openshift-ingress-canary", "ingress-canary")]
            causes += [links.operator_down("dns"), links.operator_down("network")]
        is_default = ref.name == "default"
        yield Finding(
            INGRESS_CONTROLLER,
            Severity.ERROR,
            str(ref),
            f"IngressController {ref.name} {what}: {cause[:200]}",
            (f"{kind}=False: {message[:500]}", *last_edit(cluster, ref.kind, controller)),
            fix.format(domain=dig(controller, "status", "domain", default="DOMAIN")),
            about=ref,
            since=since(controller, kind),
            impact=Impact.ROUTES if is_default else Impact.PLATFORM,
            breaks=(links.ROUTER, links.operator_cause("ingress")) if is_default else (),
            caused_by=(*causes, *([links.UPGRADE] if is_new(cluster, controller, _INSTALLING) else [])),
        )
        return
