"""Lists of which only a few fields are ever decoded, a part at a time."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from shiftwright.cluster.api.failures import ResourceExpired
from shiftwright.cluster.slim.shape import Fields, Metadata, Slim
from shiftwright.model.address import Address, Obj

if TYPE_CHECKING:
    from shiftwright.cluster.api.client import Kube

Item = TypeVar("Item")


async def read_slim(kube: "Kube", address: Address, item: type[Item], reduced: Callable[[Item], Obj]) -> list[Obj]:
    if (served := await kube.discovery.find(address.resource)) is None:
        return []

    async def listed() -> list[Obj]:
        return [reduced(one) async for page in kube.parts(served, address, item) for one in page.items or ()]

    try:
        return await listed()
    except ResourceExpired:  # the list was compacted away between two pages
        return await listed()


class _SecretMetadata(Metadata, frozen=True):
    annotations: dict[str, msgspec.Raw] | None = None
    owner_references: list[dict[str, Any]] | None = None


class _PublicHalf(Fields, frozen=True):
    certificate: str = msgspec.field(default="", name="tls.crt")


class TlsSecret(Slim, frozen=True):
    metadata: _SecretMetadata
    data: _PublicHalf | None = None


def certificate_of(secret: TlsSecret) -> Obj:
    """Of the annotations only the names are kept: kubectl's own holds a copy of the key."""
    metadata = {
        "name": secret.metadata.name,
        "namespace": secret.metadata.namespace,
        "annotations": dict.fromkeys(secret.metadata.annotations or (), ""),
        "ownerReferences": secret.metadata.owner_references,
    }
    return {"metadata": metadata, "data": {"tls.crt": secret.data.certificate if secret.data else ""}}
