"""Admission webhooks, and what keeps the API server from calling one."""

import base64
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from shiftwright.diagnosis import links
from shiftwright.diagnosis.extensions.backends import selected_by, servers_of
from shiftwright.diagnosis.namespaces import pods_in
from shiftwright.model import resources
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Ref, Remedy, declare
from shiftwright.model.objects import annotations_of, dig, holds, moment, name_of
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.text import quote

WEBHOOK_DOWN = declare(
    "webhook-down",
    "The API server cannot call an admission webhook. An error if its `failurePolicy` is `Fail`, since the requests "
    "that it covers are then refused.",
)
KINDS = {
    resources.MUTATING_WEBHOOKS: "MutatingWebhookConfiguration",
    resources.VALIDATING_WEBHOOKS: "ValidatingWebhookConfiguration",
}
INJECTORS = ("service.beta.openshift.io/inject-cabundle", "cert-manager.io/inject-ca-from")
_LAST_CHANGE = "endpoints.kubernetes.io/last-change-trigger-time"


@dataclass(frozen=True)
class Webhook:
    resource: str
    configuration: Obj
    entry: Obj

    @property
    def name(self) -> str:
        return str(self.entry.get("name"))

    @property
    def ref(self) -> Ref:
        return Ref(KINDS[self.resource], name_of(self.configuration))

    @property
    def service(self) -> Obj:
        """Empty for one that is called by URL."""
        return dict(dig(self.entry, "clientConfig", "service", default={}))

    @property
    def fails_closed(self) -> bool:
        default = "Ignore" if self.configuration.get("apiVersion", "").endswith("v1beta1") else "Fail"
        return (self.entry.get("failurePolicy") or default) == "Fail"

    @property
    def covers(self) -> list[str]:
        """The resources whose requests go to it. `*` is every one of the core group."""
        return [
            name if name != "*" or {"", "*"} & {*groups} else f"all of {', '.join(groups)}"
            for rule in self.entry.get("rules") or ()
            for groups in [rule.get("apiGroups") or [""]]
            for name in (one.removesuffix("/*") for one in rule.get("resources") or ())
        ]


@dataclass(frozen=True)
class Fault:
    what: str  # a clause
    fix: str
    caused_by: tuple[Ref, ...] = ()
    since: datetime | None = None


def webhooks_in(resource: str, configurations: Iterable[Obj]) -> list[Webhook]:
    return [Webhook(resource, one, entry) for one in configurations for entry in one.get("webhooks") or ()]


def fault_of(cluster: Snapshot, scope: str | None, webhook: Webhook) -> Fault | None:
    """What the objects show to be wrong with its back end. Raises Unread."""
    fault = _of_service(cluster, scope, webhook.service) if webhook.service else None
    return fault or _of_authority(cluster, webhook)


def offering_to_relax(finding: Finding, names: Iterable[str], configurations: Iterable[str] = ()) -> Finding:
    given = {"webhook": ",".join(dict.fromkeys(names)), "configuration": ",".join(dict.fromkeys(configurations))}
    remedy = Remedy.of("relax-webhook", **{name: value for name, value in given.items() if value})
    return finding.offering(
        "If that cannot wait, let requests through unchecked (its policy is then not enforced)", remedy
    )


def _of_service(cluster: Snapshot, scope: str | None, target: Obj) -> Fault | None:
    namespace, name, port = target.get("namespace", ""), target.get("name", ""), target.get("port", 443)
    named, service = f"its Service {namespace}/{name}", cluster.get(Address("services", namespace, name))
    if service is None:
        fix = "Restore it, or correct clientConfig.service. If the add-on is gone for good, delete the configuration."
        return Fault(f"{named} does not exist", fix, (links.service(namespace, name),))
    if dig(service, "spec", "type") == "ExternalName":
        return None
    ports = [one.get("port") for one in dig(service, "spec", "ports", default=[])]
    if ports and port not in ports:
        fix = f"Set clientConfig.service.port to one that it has ({', '.join(map(str, ports))}), or add the port."
        return Fault(f"{named} has no port {port}", fix)
    selector = dig(service, "spec", "selector")
    if selector and any(holds(pod, "Ready") for pod in selected_by(cluster, scope, namespace, selector)):
        return None
    endpoints = cluster.attempt(cluster.get, Address("endpoints", namespace, name))
    if isinstance(endpoints, Unread) and (not selector or pods_in(cluster, scope).gaps):
        raise endpoints
    is_served = any(subset.get("addresses") for subset in dig(endpoints, "subsets", default=[]))
    if is_served or not (selector or endpoints):  # without a selector, it may have EndpointSlices alone
        return None
    servers = servers_of(cluster, scope, namespace, name)
    what = f"{named} has no ready endpoints" + (f" ({servers.state})" if servers.state else "")
    fix = f"Get a pod behind that Service to run and be Ready: shiftwright diagnose -n {quote(namespace)}"
    return Fault(what, fix, servers.refs, moment(dig(endpoints, "metadata", "annotations", _LAST_CHANGE)))


def _of_authority(cluster: Snapshot, webhook: Webhook) -> Fault | None:
    encoded = dig(webhook.entry, "clientConfig", "caBundle", default="")
    if not encoded and (asked := [key for key in INJECTORS if key in annotations_of(webhook.configuration)]):
        fix = (
            f"Look at the controller that acts on the annotation {asked[0]}: service-ca, or cert-manager's cainjector."
        )
        return Fault(
            "no CA was injected into its caBundle",
            fix,
            (links.operator("service-ca"),) if "openshift" in asked[0] else (),
        )
    fix = "Set clientConfig.caBundle to the CA of the webhook's certificate, or have its operator renew both."
    from cryptography import x509

    with suppress(ValueError, x509.InvalidVersion):  # archives mask the bundle
        if (bundle := base64.b64decode(encoded)).isspace():
            return Fault("its caBundle is a placeholder that holds no certificate", fix)
        end = max(one.not_valid_after_utc for one in x509.load_pem_x509_certificates(bundle))
        if end < cluster.now:
            return Fault(f"the CA in its caBundle expired on {end:%Y-%m-%d}", fix, since=end)
    return None
