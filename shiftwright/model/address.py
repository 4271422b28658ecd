"""Names for what can be read: API objects, lists of them, and the user's rights."""

from dataclasses import dataclass, replace
from typing import Any, Generic, Self, TypeVar
from urllib.parse import parse_qsl, urlencode

Obj = dict[str, Any]
"""An API object as the server sent it."""

T_co = TypeVar("T_co", covariant=True)


class Source(Generic[T_co]):
    """Anything a snapshot can hold an answer for. Subclasses are frozen dataclasses with a readable `str`."""


@dataclass(frozen=True)
class Address(Source[list[Obj]]):
    """One object, or a list of them.

    The text forms are `nodes`, `nodes/master-0`, `NS/pods/*`, `NS/daemonsets.apps/NAME`, and for a
    filtered list `NS/pods/*?labels=app=agent`. `resource` is the plural with its API group, as
    `oc get` takes it; the version comes from discovery.
    """

    resource: str
    namespace: str | None = None
    name: str | None = None
    labels: str | None = None
    fields: str | None = None

    @classmethod
    def parse(cls, text: "str | Address") -> "Address":
        if isinstance(text, Address):
            return text
        path, _, query = text.partition("?")
        filters = dict(parse_qsl(query))
        parts = path.split("/")
        if len(parts) > 3 or not all(parts) or filters.keys() - {"labels", "fields"}:
            raise ValueError(
                f"{text!r} is not RESOURCE, RESOURCE/NAME, NAMESPACE/RESOURCE/NAME or NAMESPACE/RESOURCE/*"
            )
        namespace = parts.pop(0) if len(parts) == 3 else None
        name = parts[1] if len(parts) == 2 and parts[1] != "*" else None
        return cls(parts[0], namespace, name, **filters)

    @classmethod
    def of(cls, resource: str, obj: Obj) -> Self:
        return cls(resource, obj["metadata"].get("namespace"), obj["metadata"]["name"])

    @property
    def plural(self) -> str:
        return self.resource.partition(".")[0]

    @property
    def group(self) -> str:
        return self.resource.partition(".")[2]

    @property
    def collection(self) -> Self:
        """The unfiltered list that this address is a part of."""
        return replace(self, name=None, labels=None, fields=None)

    def __str__(self) -> str:
        path = f"{self.resource}/{self.name}" if self.name else self.resource
        if self.namespace:
            path = f"{self.namespace}/{path}" if self.name else f"{self.namespace}/{path}/*"
        filters = {key: value for key, value in (("labels", self.labels), ("fields", self.fields)) if value}
        return f"{path}?{urlencode(filters, safe='=,/!()')}" if filters else path


@dataclass(frozen=True)
class Access(Source[bool]):
    """Whether the user may do `verb` to an address, as the API server's self access review says."""

    verb: str
    address: Address
    subresource: str | None = None

    def __str__(self) -> str:
        return f"{self.verb} {self.address}" + (f" ({self.subresource})" if self.subresource else "")
