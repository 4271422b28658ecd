"""The API server of one cluster, in terms of addresses and raw objects."""

import asyncio
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing, suppress
from dataclasses import replace
from typing import Any, TypeVar

from shiftwright.cluster.api.discovery import Discovery, Served
from shiftwright.cluster.api.etcd_check import EtcdCheck
from shiftwright.cluster.api.explain import not_an_api
from shiftwright.cluster.api.failures import ApiFailure, Forbidden, NotFound, Rejected, ResourceExpired
from shiftwright.cluster.api.flavour import detect_flavour
from shiftwright.cluster.api.lines import batches_of_lines
from shiftwright.cluster.api.listing import Part, all_pages, one_page
from shiftwright.cluster.api.login.kubeconfig import Target
from shiftwright.cluster.api.transport import LIST, WRITE, Transport, read_up_to
from shiftwright.cluster.gate import ApiRequest, Gate
from shiftwright.model import resources
from shiftwright.model.address import Access, Address, Obj
from shiftwright.model.objects import dig, name_of
from shiftwright.model.platform import Flavour, Platform, running_version

Item = TypeVar("Item")

PAGE_SIZE = 500
MAX_TEXT = 8 * 2**20
MAX_LOG_LINE = 16 * 2**10
_CLUSTER_VERSION = Address(resources.CLUSTER_VERSIONS, name="version")
_STRICT = {"fieldValidation": "Strict"}


class Kube:
    """The API client. Every method raises an `ApiFailure`, or the gate's `Refused`, rather than guess."""

    def __init__(self, target: Target, gate: Gate) -> None:
        self.target = target
        self.gate = gate
        self.transport = Transport(target, gate)
        self.discovery = Discovery(self.transport)
        self.etcd_check = EtcdCheck(self.transport)
        self._platform: Platform | None = None
        self._detecting = asyncio.Lock()
        self._identity: tuple[object, str] | None = None

    async def close(self) -> None:
        self.etcd_check.close()
        await self.transport.close()

    async def platform(self) -> Platform:
        async with self._detecting:
            if self._platform is None:
                self._platform = await detect_flavour(self.transport, self.discovery)
            if self._platform.flavour is Flavour.OPENSHIFT4 and self._platform.openshift is None:
                with suppress(ApiFailure):
                    for found in await self.read(_CLUSTER_VERSION):
                        self._platform = replace(self._platform, openshift=running_version(found))
            return self._platform

    async def whoami(self) -> str:
        """The user as the server sees them. It costs a request only when the login has changed."""
        login = await self.transport.credentials.current()
        if self._identity is None or self._identity[0] != login:
            target = self.transport.target
            self._identity = login, await self._name_on_server() or target.user_entry.as_user or target.user
        return self._identity[1]

    async def served_as(self, resource: str) -> str | None:
        served = await self.discovery.find(resource)
        return served.api_version if served else None

    async def read(self, address: Address) -> list[Obj]:
        """The objects at an address. There are none of a name that does not exist, or a resource not served."""
        if (served := await self.discovery.find(address.resource)) is None:
            return []
        try:
            return await (self._listed if address.name is None else self._named)(served, address)
        except ResourceExpired:  # the list was compacted away between two pages
            return await self._listed(served, address)
        except NotFound as failure:
            if failure.names_an_object:
                return []
            self.discovery.forget()
            if await self.discovery.find(address.resource) is None:
                return []
            raise not_an_api(self.target, f"HTTP 404 for {address}: {failure}") from None

    def parts(self, served: Served, address: Address, item: type[Item]) -> AsyncGenerator[Part[Item], None]:
        """A list as etcd has it now, with each object decoded as `item`."""
        query = filters_of(address) | {"limit": str(PAGE_SIZE)}
        return all_pages(self.transport, served.path(address.collection), query, str(address), item)

    async def parts_for_a_watch(
        self, served: Served, address: Address, item: type[Item]
    ) -> AsyncGenerator[Part[Item], None]:
        """The same, but a long list comes from the API server's cache, as an informer's first list does.

        That spares etcd. The cache may be a little behind, which the watch from its version makes up for.
        It also answers when etcd is lost, so a first, short page has to come from etcd.
        """
        path, query = served.path(address.collection), filters_of(address) | {"limit": str(PAGE_SIZE)}
        request = ApiRequest("GET", path, query | {"limit": str(-(-PAGE_SIZE // 10))})
        first = [part async for part in one_page(self.transport, request, str(address), item)]
        if not any(part.metadata.next_page for part in first):
            for part in first:
                yield part
            return
        whole = all_pages(self.transport, path, query | {"resourceVersion": "0"}, str(address), item)
        async with aclosing(whole):
            async for part in whole:
                yield part

    async def create(self, address: Address, obj: Obj, *, manager: str | None = None) -> Obj:
        namespace = address.namespace or dig(obj, "metadata", "namespace")
        served, obj = _with_api_version(await self._served(address), obj)
        return await self._write("POST", served.path(Address(address.resource, namespace)), address, obj, manager)

    async def patch(self, address: Address, merge: Obj, subresource: str | None = None) -> Obj:
        """A JSON merge patch: null removes a key, and a list is replaced whole."""
        return await self._write("PATCH", _one(await self._served(address), address, subresource), address, merge)

    async def replace(self, address: Address, obj: Obj, subresource: str | None = None) -> Obj:
        served = await self._served(address)
        if subresource != "scale":
            served, obj = _with_api_version(served, obj)
        return await self._write("PUT", _one(served, address, subresource), address, obj)

    async def delete(self, address: Address, *, uid: str | None = None, resource_version: str | None = None) -> None:
        options: Obj = {"apiVersion": "v1", "kind": "DeleteOptions", "propagationPolicy": "Background"}
        if preconditions := {k: v for k, v in (("uid", uid), ("resourceVersion", resource_version)) if v}:
            options["preconditions"] = preconditions
        request = ApiRequest("DELETE", _one(await self._served(address), address))
        await self.transport.json(request, str(address), options, WRITE)

    async def post(self, address: Address, subresource: str, body: Obj) -> Obj:
        return await self._write("POST", _one(await self._served(address), address, subresource), address, body)

    async def allowed(self, access: Access) -> bool:
        address, served = access.address, await self.discovery.find(access.address.resource)
        moved = served and served.api_version.startswith("extensions/")
        attributes = {
            "verb": access.verb,
            "group": "extensions" if moved else address.group,
            "resource": address.plural,
            "subresource": access.subresource,
            # The server authorizes a request for a namespace as one inside it, and a create without its name.
            "namespace": address.name if address.resource == "namespaces" else address.namespace,
            "name": address.name,
        }
        if access.verb == "create" and not access.subresource:
            attributes |= {"name": None, "namespace": address.namespace}
        spec = {"resourceAttributes": {key: value for key, value in attributes.items() if value}}
        answer = await self._review("selfsubjectaccessreviews.authorization.k8s.io", {"spec": spec})
        return dig(answer, "status", "allowed") is True

    async def text(self, path: str, query: Mapping[str, str] | None = None) -> str:
        """What a GET of an unquoted path gives, up to MAX_TEXT bytes."""
        async with self.transport.stream(ApiRequest("GET", path, query or {}), path, LIST) as stream:
            async with asyncio.timeout(4 * LIST):
                return (await read_up_to(stream, MAX_TEXT)).decode("utf-8", "replace")

    async def log(
        self, pod: Address, container: str | None = None, *, tail: int = 200, previous: bool = False
    ) -> AsyncGenerator[str, None]:
        """The last lines of a container's log, and then each new one until the container ends."""
        query = {"tailLines": str(tail), "previous" if previous else "follow": "true"}
        if container:
            query["container"] = container
        request = ApiRequest("GET", _one(await self._served(pod), pod, "log"), query)
        async with self.transport.stream(request, str(pod), None) as stream:
            async for lines in batches_of_lines(stream.iter_any(), MAX_LOG_LINE):
                for line in lines:
                    yield line.decode("utf-8", "replace").removesuffix("\r")
                await asyncio.sleep(0)

    async def visible_namespaces(self) -> list[str]:
        """Where to look for a user who may not list across the cluster."""
        for resource in ("projects.project.openshift.io", "namespaces"):
            with suppress(Forbidden):
                if found := await self.read(Address(resource)):
                    return sorted(map(name_of, found))
        return [self.transport.target.namespace or "default"]

    async def _named(self, served: Served, address: Address) -> list[Obj]:
        request = ApiRequest("GET", served.path(address))
        return [self._checked(request, await self.transport.json(request, str(address)))]

    async def _listed(self, served: Served, address: Address) -> list[Obj]:
        objects, request = [], ApiRequest("GET", served.path(address))
        async for page in self.parts(served, address, dict[str, Any]):
            for item in page.items or ():
                self._checked(request, item)["metadata"].pop("managedFields", None)
                objects.append({"apiVersion": served.api_version, "kind": served.kind} | item)
        return objects

    def _checked(self, request: ApiRequest, obj: Obj) -> Obj:
        if not isinstance(dig(obj, "metadata", "name"), str):
            raise not_an_api(self.target, f"{request}: an object has no metadata.name")
        return obj

    async def _served(self, address: Address) -> Served:
        if served := await self.discovery.find(address.resource):
            return served
        fix = "See what it has: oc api-resources"
        raise NotFound(str(address), f"This cluster has no API for {address.resource}", fix, status=404)

    async def _write(self, method: str, path: str, address: Address, body: Obj, manager: str | None = None) -> Obj:
        query = _STRICT | ({"fieldManager": manager} if manager else {})
        return await self.transport.json(ApiRequest(method, path, query), str(address), body, WRITE)

    async def _review(self, resource: str, body: Obj) -> Obj:
        served = await self._served(Address(resource))
        review = {"apiVersion": served.api_version, "kind": served.kind} | body
        return await self.transport.json(ApiRequest("POST", served.path(Address(resource))), resource, review)

    async def _name_on_server(self) -> str | None:
        with suppress(Forbidden, NotFound, Rejected):
            review = await self._review("selfsubjectreviews.authentication.k8s.io", {})
            if name := dig(review, "status", "userInfo", "username"):
                return str(name)
        with suppress(Forbidden, NotFound, Rejected):
            for user in await self.read(Address("users.user.openshift.io", name="~")):
                return name_of(user)
        return None


def filters_of(address: Address) -> dict[str, str]:
    """The query that narrows a list or a watch to an address."""
    fields = ",".join(filter(None, (address.fields, address.name and f"metadata.name={address.name}")))
    return {key: value for key, value in (("labelSelector", address.labels), ("fieldSelector", fields)) if value}


def _one(served: Served, address: Address, subresource: str | None = None) -> str:
    """The path of a single object. Without a name, a DELETE would take the whole collection."""
    return served.path(replace(address, name=address.name or ""), subresource)


def _with_api_version(served: Served, obj: Obj) -> tuple[Served, Obj]:
    """The API version to send an object to.

    An object goes to the version that it is written for, unless this server keeps it in an older group.
    """
    group, _, version = str(obj.get("apiVersion", "")).rpartition("/")
    if version.isalnum() and group == served.api_version.rpartition("/")[0]:
        return replace(served, root=f"{served.root.rpartition('/')[0]}/{version}"), obj
    return served, {"kind": served.kind} | obj | {"apiVersion": served.api_version}
