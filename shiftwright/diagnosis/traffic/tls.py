"""Certificates, and the Secrets whose certificates are served to clients."""

import base64
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from typing import TYPE_CHECKING

from shiftwright.diagnosis import links
from shiftwright.diagnosis.traffic.backends import hosts_of
from shiftwright.diagnosis.traffic.index import ENTRANCES, entrances_in, is_new, namespace_of
from shiftwright.diagnosis.traffic.peers import ROUTERS
from shiftwright.diagnosis.traffic.routers import CONTROLLERS, controllers_of
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Impact, Ref
from shiftwright.model.needs import read
from shiftwright.model.objects import dig, name_of
from shiftwright.model.snapshot import Snapshot

if TYPE_CHECKING:
    from cryptography import x509

_CONFIG = "openshift-config"
_API_SERVER = Address("apiservers.config.openshift.io", name="cluster")
_INGRESS = Address("ingresses.config.openshift.io", name="cluster")
SERVING = (
    *ENTRANCES,
    CONTROLLERS,
    read(_API_SERVER.resource, "spec.servingCerts", names=["cluster"]),
    read(_INGRESS.resource, "spec.componentRoutes", names=["cluster"]),
)
"""What `served_in` reads."""


@dataclass(frozen=True)
class Certificate:
    subject: str
    issuer: str
    life: timedelta
    ends: datetime
    names: tuple[str, ...]  # its DNS names, or with none, its common name

    def lacks(self, hosts: Iterable[str]) -> list[str]:
        """The hosts for which it is not valid. A wildcard stands for one label."""
        return [host for host in hosts if not {host.lower(), f"*.{host.lower().partition('.')[2]}"} & {*self.names}]


@dataclass(frozen=True)
class Served:
    """One use of a Secret's certificate."""

    secret: Ref
    by: Ref
    hosts: tuple[str, ...]  # for which it has to be valid
    impact: Impact | None = None
    breaks: tuple[Ref, ...] = ()

    def __str__(self) -> str:
        return "the API server" if self.by.kind == "APIServer" else f"{self.by.kind} {self.by.name}"


@lru_cache(maxsize=4096)
def certificate_in(text: str) -> Certificate | None:
    """The first certificate of a PEM text, which may be in base64 as in a Secret."""
    from cryptography import x509  # it takes 12 MB, and many commands load the rules only for their fields

    try:
        with warnings.catch_warnings(action="ignore"):  # OpenShift issues names longer than X.509's 64 characters
            leaf = x509.load_pem_x509_certificate(text.encode() if "-----" in text else base64.b64decode(text))
            starts, ends = leaf.not_valid_before_utc, leaf.not_valid_after_utc
            return Certificate(
                leaf.subject.rfc4514_string(), leaf.issuer.rfc4514_string(), ends - starts, ends, _names(leaf)
            )
    except (ValueError, x509.InvalidVersion):
        return None


def _names(leaf: "x509.Certificate") -> tuple[str, ...]:
    from cryptography import x509

    try:
        names = leaf.extensions.get_extension_for_class(x509.SubjectAlternativeName).value.get_values_for_type(
            x509.DNSName
        )
    except (ValueError, x509.ExtensionNotFound, x509.DuplicateExtension, x509.UnsupportedGeneralNameType):
        names = [str(one.value) for one in leaf.subject.get_attributes_for_oid(x509.NameOID.COMMON_NAME)]
    return tuple(name.lower() for name in names)


def default_secret(controller: Obj) -> Ref:
    name = dig(controller, "spec", "defaultCertificate", "name") or f"router-certs-{name_of(controller)}"
    return Ref("Secret", name, ROUTERS)


def served_in(cluster: Snapshot, namespace: str | None, secrets: Iterable[Ref]) -> Iterator[Served]:
    """The uses that can be read. `secrets` are those that exist."""
    for kind, obj in entrances_in(cluster, namespace):
        by = Ref.of(kind, obj)
        entries = (
            [(dig(obj, "spec", "tls", "externalCertificate", "name"), hosts_of(kind, obj))]
            if kind == "Route"
            else [(one.get("secretName"), one.get("hosts") or ()) for one in dig(obj, "spec", "tls", default=[])]
        )
        for name, hosts in () if is_new(cluster, obj) else entries:
            if name:
                yield Served(Ref("Secret", name, namespace_of(obj)), by, tuple(hosts), breaks=(by,))
    homes = {secret.namespace for secret in secrets}
    for controller in controllers_of(cluster) if ROUTERS in homes else ():
        domain, is_default = dig(controller, "status", "domain"), name_of(controller) == "default"
        hosts = (f"*.{domain}",) if domain and dig(controller, "spec", "defaultCertificate", "name") else ()
        operators = tuple(map(links.operator_cause, ("ingress", "authentication", "console"))) if is_default else ()
        by = Ref.of("IngressController", controller)
        yield Served(default_secret(controller), by, hosts, Impact.ROUTES, (links.cause_of(by), *operators))
    if _CONFIG in homes:
        yield from _of_the_platform(cluster)


def _of_the_platform(cluster: Snapshot) -> Iterator[Served]:
    api, ingress = (cluster.attempt(cluster.get, address) for address in (_API_SERVER, _INGRESS))
    for named in dig(api, "spec", "servingCerts", "namedCertificates", default=[]):
        secret = Ref("Secret", dig(named, "servingCertificate", "name", default=""), _CONFIG)
        hosts = tuple(name for name in named.get("names") or () if not name.replace(".", "").isdecimal())
        yield Served(secret, links.API_SERVER, hosts, Impact.CLUSTER, (links.API_SERVER,))
    for route in dig(ingress, "spec", "componentRoutes", default=[]):
        secret = Ref("Secret", dig(route, "servingCertKeyPairSecret", "name", default=""), _CONFIG)
        by = Ref("Route", route.get("name", ""), route.get("namespace"))
        operator = links.operator_cause((by.namespace or "").removeprefix("openshift-"))
        yield Served(secret, by, tuple(filter(None, [route.get("hostname")])), Impact.ROUTES, (by, operator))
