"""Which APIs a server has, and where. Each group is asked about when it is first needed."""

import asyncio
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from msgspec import Struct

from shiftwright.cluster.api.explain import not_an_api
from shiftwright.cluster.api.failures import ApiFailure, NotFound, Rejected
from shiftwright.cluster.api.transport import Transport
from shiftwright.cluster.gate import ApiRequest
from shiftwright.model import resources
from shiftwright.model.address import Address
from shiftwright.model.finding import BadInput, Problem
from shiftwright.model.kinds import Kind

T = TypeVar("T")

_ABSENCE_BELIEVED = 30.0  # seconds; an operator may install the API at any time
_GROUPS_AT_ONCE = 12
# Before OpenShift 3.6, what is now in these groups was served under /oapi, or as part of the core API.
LEGACY_GROUPS = frozenset(
    f"{name}.openshift.io"
    for names in (
        ("apps", "authorization", "build", "image", "network", "oauth"),
        ("project", "quota", "route", "security", "template", "user"),
    )
    for name in names
)
_ONCE_IN_EXTENSIONS = {
    resources.DAEMONSETS,
    resources.DEPLOYMENTS,
    resources.REPLICA_SETS,
    "ingresses.networking.k8s.io",
    "networkpolicies.networking.k8s.io",
}


@dataclass(frozen=True)
class Served:
    """Where a server keeps one resource."""

    root: str  # as in /apis/apps/v1
    plural: str
    kind: str
    namespaced: bool

    @property
    def api_version(self) -> str:
        return self.root.split("/", 2)[2]

    def path(self, address: Address, subresource: str | None = None) -> str:
        if self.namespaced and address.name and not address.namespace:
            raise BadInput(str(address), f"{address} needs a namespace", f"Write NAMESPACE/{address}.")
        within = ["namespaces", address.namespace] if self.namespaced and address.namespace else []
        segments = [part for part in (*within, self.plural, address.name, subresource) if part is not None]
        for segment in segments:
            # The server undoes quoting before it routes, so such a name would lead to another object.
            if segment in ("", ".", "..") or "/" in segment or "%" in segment or not segment.isprintable():
                raise BadInput(str(address), f"{segment!r} cannot be the name of an object", "Check the name.")
        return "/".join([self.root, *segments])


class _Version(Struct):
    version: str


class _Group(Struct, rename="camel"):
    name: str
    versions: list[_Version] | None = None
    preferred_version: _Version | None = None


class _Groups(Struct):
    groups: list[_Group] | None


class _Resource(Struct, rename="camel"):
    name: str
    kind: str = ""
    namespaced: bool = False
    short_names: list[str] | None = None


class _Resources(Struct):
    resources: list[_Resource] | None


class Discovery:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._documents: dict[str, tuple[float, Any]] = {}
        self._failures: dict[str, tuple[float, ApiFailure]] = {}
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def groups(self, since: float = float("-inf")) -> dict[str, list[str]]:
        """Each API group's versions, the preferred one first."""
        listed = await self._document("/apis", _Groups, since, required=True)
        return {
            group.name: list(dict.fromkeys(v.version for v in (group.preferred_version, *(group.versions or ())) if v))
            for group in (listed and listed.groups) or ()
        }

    async def find(self, resource: str) -> Served | None:
        """Where the server keeps a resource.

        None means that the server has no such API. One that it has but cannot describe is a failure.
        """
        return await self._find(resource, float("-inf")) or await self._find(
            resource, time.monotonic() - _ABSENCE_BELIEVED
        )

    async def search(self, word: str) -> Kind | None:
        """The kind with this name, plural or short name, in any group. Raises if only an unread group could have it."""
        groups = await self.groups(time.monotonic() - _ABSENCE_BELIEVED)
        roots = {"": "/api/v1"} | {name: f"/apis/{name}/{versions[0]}" for name, versions in groups.items() if versions}
        failure = None
        for some in (list(roots)[at : at + _GROUPS_AT_ONCE] for at in range(0, len(roots), _GROUPS_AT_ONCE)):
            asked = (self._document(roots[group], _Resources, float("-inf"), required=False) for group in some)
            for group, listed in zip(some, await asyncio.gather(*asked, return_exceptions=True), strict=True):
                if isinstance(listed, BaseException):
                    failure = failure or listed
                    continue
                for one in (listed and listed.resources) or ():
                    kind = Kind(
                        one.kind, f"{one.name}.{group}".rstrip("."), tuple(one.short_names or ()), one.namespaced
                    )
                    if "/" not in one.name and kind.is_called(word):
                        return kind
        if failure:
            raise failure
        return None

    def forget(self) -> None:
        self._documents.clear()

    async def _find(self, resource: str, since: float) -> Served | None:
        plural = Address(resource).plural
        failure = None
        for root in await self._roots(resource, since):
            try:
                listed = await self._document(root, _Resources, since, required=root == "/api/v1")
            except ApiFailure as error:
                failure = failure or error
                continue
            for served in (listed and listed.resources) or ():
                if served.name == plural:
                    return Served(root, plural, served.kind, served.namespaced)
        if failure:
            raise failure
        return None

    async def _roots(self, resource: str, since: float) -> list[str]:
        if not (group := Address(resource).group):
            return ["/api/v1"]
        groups = await (self.groups(since) if "/apis" in self._documents else self._groups_guessing(group))
        names = [group, "extensions"] if resource in _ONCE_IN_EXTENSIONS else [group]
        roots = [f"/apis/{name}/{version}" for name in names for version in groups.get(name, ())]
        if group in LEGACY_GROUPS and not roots and "extensions" in groups and "config.openshift.io" not in groups:
            return ["/oapi/v1", "/api/v1"]
        return roots

    async def _groups_guessing(self, group: str) -> dict[str, list[str]]:
        """Ask for the group's v1 meanwhile. That saves a round trip, and opens the connection for its list."""

        async def guess() -> None:
            with suppress(Problem):
                await self._document(f"/apis/{group}/v1", _Resources, float("-inf"), required=False)

        guessing = asyncio.create_task(guess())
        try:
            groups = await self.groups()
            if "v1" in groups.get(group, ()):
                await guessing
            return groups
        finally:
            guessing.cancel()

    async def _document(self, path: str, shape: type[T], since: float, *, required: bool) -> T | None:
        asked = time.monotonic()
        async with self._turns[path]:
            if path in self._failures and self._failures[path][0] >= asked:  # it failed while this caller waited
                raise self._failures[path][1]
            if path not in self._documents or self._documents[path][0] < since:
                try:
                    document = await self._fetch(path, shape, required)
                except ApiFailure as failure:
                    self._failures[path] = time.monotonic(), failure
                    raise
                self._documents[path] = time.monotonic(), document
            return cast(T | None, self._documents[path][1])

    async def _fetch(self, path: str, shape: type[T], required: bool) -> T | None:
        request = ApiRequest("GET", path)
        try:
            return self._transport.decoded(request, await self._transport.fetch(request, path), shape)
        except (NotFound, Rejected) as failure:
            if required or isinstance(failure, Rejected):
                raise not_an_api(self._transport.target, f"{request}: HTTP {failure.status}") from None
            return None
        except ApiFailure as failure:
            if failure.status == 403 and path == "/oapi/v1":  # OpenShift 3 lets everyone read it
                return None
            raise
