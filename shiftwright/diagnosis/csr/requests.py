"""A node's CSRs: reading one, and the checks that need nothing but the request.

The checks are those of cluster-machine-approver (pkg/controller/csr_check.go) and of the two kubelet signers.
"""

import base64
import ipaddress
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from typing import Literal

from shiftwright.model import resources
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Ref
from shiftwright.model.objects import condition, created_at, dig, name_of

Purpose = Literal["client", "serving"]

REQUESTS = Address(resources.CSRS)
SIGNERS: dict[Purpose, str] = {
    "client": "kubernetes.io/kube-apiserver-client-kubelet",
    "serving": "kubernetes.io/kubelet-serving",
}
BOOTSTRAPPER = "system:serviceaccount:openshift-machine-config-operator:node-bootstrapper"

_NODE = "system:node:"
_GROUPS = {
    "client": {
        "system:serviceaccounts",
        "system:serviceaccounts:openshift-machine-config-operator",
        "system:authenticated",
    },
    "serving": {"system:nodes", "system:authenticated"},
}
_USAGES = {"client": {"digital signature", "client auth"}, "serving": {"digital signature", "server auth"}}


@dataclass(frozen=True)
class Content:
    """What is inside the PEM."""

    common_names: tuple[str, ...] = ()
    organizations: tuple[str, ...] = ()
    addresses: tuple[str, ...] = ()  # DNS names and IP addresses
    other_names: tuple[str, ...] = ()  # e-mail, URI and the rest, which no kubelet asks for
    defect: str | None = None
    ips: tuple[str, ...] = ()  # those of `addresses` that it asks for as IP addresses


@dataclass(frozen=True)
class Request:
    raw: Obj
    content: Content

    @classmethod
    def of(cls, raw: Obj) -> "Request":
        return cls(raw, _parse(str(dig(raw, "spec", "request", default=""))))

    @property
    def name(self) -> str:
        return name_of(self.raw)

    @property
    def ref(self) -> Ref:
        return Ref("CertificateSigningRequest", self.name)

    @property
    def uid(self) -> str:
        return str(dig(self.raw, "metadata", "uid"))

    @property
    def created(self) -> datetime | None:
        return created_at(self.raw)

    @property
    def made(self) -> datetime:
        """As `created`, for comparing: without a time stamp it is the oldest."""
        return self.created or datetime.fromtimestamp(0, UTC)

    @property
    def requester(self) -> str:
        return str(dig(self.raw, "spec", "username", default=""))

    @property
    def signer(self) -> str | None:
        """Its signerName; None before Kubernetes 1.18."""
        return dig(self.raw, "spec", "signerName") or None

    @property
    def purpose(self) -> Purpose:
        if self.signer in SIGNERS.values():
            return "serving" if self.signer == SIGNERS["serving"] else "client"
        return "serving" if "server auth" in dig(self.raw, "spec", "usages", default=[]) else "client"

    @property
    def node(self) -> str:
        """The node that its subject names; empty when its subject is not a node."""
        return next((name.removeprefix(_NODE) for name in self.content.common_names if name.startswith(_NODE)), "")

    @property
    def state(self) -> str:
        """Pending, Approved, Denied or Failed."""
        return next((state for state in ("Denied", "Failed", "Approved") if condition(self.raw, state)), "Pending")

    @property
    def is_pending(self) -> bool:
        return self.state == "Pending"

    @property
    def is_renewal(self) -> bool:
        """Whether a node asks for its own next client certificate. Kubernetes approves those itself."""
        return self.purpose == "client" and self.requester == _NODE + self.node

    def faults(self) -> list[str]:
        """Each way in which it is not what a joining kubelet sends."""
        if self.content.defect:
            return [self.content.defect]
        return [*self._requester_faults(), *self._certificate_faults()]

    def foreign_addresses(self, known: Iterable[str]) -> list[str]:
        allowed = set(map(plain_address, known))
        return [address for address in self.content.addresses if plain_address(address) not in allowed]

    def _requester_faults(self) -> Iterator[str]:
        wanted = BOOTSTRAPPER if self.purpose == "client" else _NODE + self.node
        groups = set(dig(self.raw, "spec", "groups", default=[]))
        if self.requester != wanted:
            yield f"It was sent by {self.requester or 'nobody'}, not by {wanted}"
        else:
            yield from _differences("Its sender", "group", groups, _GROUPS[self.purpose])

    def _certificate_faults(self) -> Iterator[str]:
        content = self.content
        if self.signer not in (None, SIGNERS[self.purpose]):
            yield f"Its signer is {self.signer}, not {SIGNERS[self.purpose]}"
        if len(content.common_names) != 1 or not self.node:
            yield f"Its subject is CN={', CN='.join(content.common_names)}, not CN={_NODE}NAME"
        yield from _differences("Its subject", "group", set(content.organizations), {"system:nodes"})
        usages = set(dig(self.raw, "spec", "usages", default=[])) - {"key encipherment"}
        yield from _differences("It", "usage", usages, _USAGES[self.purpose])
        if unwanted := (*content.other_names, *(content.addresses if self.purpose == "client" else ())):
            yield f"It asks for names that a {self.purpose} certificate does not have: {', '.join(unwanted)}"
        if self.purpose == "serving" and not content.addresses:
            yield "It names no address to serve on"


def node_requests(objects: Iterable[Obj]) -> list[Request]:
    """The requests that go to a kubelet signer, name a node, or come from the bootstrapper. The newest is last."""
    requests = (
        request
        for request in map(Request.of, objects)
        if request.signer in SIGNERS.values() or request.node or request.requester == BOOTSTRAPPER
    )
    return sorted(requests, key=_order)


def plain_address(address: str) -> str:
    """One spelling for each IP address and each DNS name."""
    try:
        return str(ipaddress.ip_address(address))
    except ValueError:
        return address.lower().removesuffix(".")


def _order(request: Request) -> tuple[datetime, int, str]:
    # Time stamps have whole seconds. Within one, the longer and then the greater version is the later.
    version = str(dig(request.raw, "metadata", "resourceVersion", default=""))
    return request.made, len(version), version


def _differences(whose: str, noun: str, found: set[str], wanted: set[str]) -> Iterator[str]:
    for extra in sorted(found - wanted):
        yield f"{whose} has the extra {noun} {extra}"
    for lacking in sorted(wanted - found):
        yield f"{whose} lacks the {noun} {lacking}"


@lru_cache(maxsize=2**16)  # a cluster that was off for days has thousands
def _parse(encoded: str) -> Content:
    from cryptography import x509
    from cryptography.exceptions import UnsupportedAlgorithm

    unparsable = (ValueError, TypeError, UnsupportedAlgorithm, x509.InvalidVersion, x509.DuplicateExtension)
    try:
        pem = base64.b64decode(encoded)
        # Given several, the signer might read another one than was judged here.
        if pem.count(b"-----BEGIN") != 1:
            return Content(defect="It does not hold exactly one PEM request")
        request = x509.load_pem_x509_csr(pem)
        extensions = [extension.value for extension in request.extensions]
        names = [name for value in extensions if isinstance(value, x509.SubjectAlternativeName) for name in value]
        common_names, organizations = (
            tuple(str(attribute.value) for attribute in request.subject.get_attributes_for_oid(oid))
            for oid in (x509.NameOID.COMMON_NAME, x509.NameOID.ORGANIZATION_NAME)
        )
        defect = None if request.is_signature_valid else "Its signature is not valid"
    except (*unparsable, x509.UnsupportedGeneralNameType):
        return Content(defect="Its PEM request cannot be read")
    if any(isinstance(value, x509.BasicConstraints) and value.ca for value in extensions):
        defect = "It asks to be a certificate authority"
    addresses = tuple(str(name.value) for name in names if isinstance(name, x509.DNSName | x509.IPAddress))
    others = tuple(str(name.value) for name in names if not isinstance(name, x509.DNSName | x509.IPAddress))
    ips = tuple(str(name.value) for name in names if isinstance(name, x509.IPAddress))
    return Content(common_names, organizations, addresses, others, defect, ips)
