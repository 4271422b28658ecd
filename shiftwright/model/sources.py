"""Sources for rules that look at a whole cluster, where whole objects would be too much."""

from dataclasses import dataclass

from shiftwright.model.address import Address, Obj, Source


@dataclass(frozen=True)
class SlimPods(Source[list[Obj]]):
    """Every pod in outline: its labels, owner, claims on its node, and status, and until it is bound, its wishes.

    Outlines share their equal parts. Where whole pods are at hand, they stand in.
    """

    namespace: str | None = None

    @property
    def address(self) -> Address:
        return Address("pods", self.namespace)

    def __str__(self) -> str:
        return str(self.address)


@dataclass(frozen=True)
class VisibleNamespaces(Source[list[str]]):
    """Where to look when a list across the cluster cannot be had."""

    def __str__(self) -> str:
        return "the namespaces"


@dataclass(frozen=True)
class TlsCertificates(Source[list[Obj]]):
    """The Secrets of type kubernetes.io/tls, with no data but `tls.crt`."""

    namespace: str | None = None

    @property
    def address(self) -> Address:
        return Address("secrets", self.namespace, fields="type=kubernetes.io/tls")

    def __str__(self) -> str:
        return "the certificates in Secrets"
