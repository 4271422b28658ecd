"""Routing a request to the one thing that answers it."""

import json
from dataclasses import dataclass
from functools import cached_property

from aiohttp import web

from shiftwright.demo.api import protobuf, reads, writes
from shiftwright.demo.api.discovery import documents
from shiftwright.demo.api.logs import pod_log
from shiftwright.demo.api.metrics import NODE_METRICS, node_metrics
from shiftwright.demo.api.target import Target, target_of
from shiftwright.demo.objects import Object
from shiftwright.demo.refusal import Refusal, not_played
from shiftwright.demo.scenario import Scenario
from shiftwright.demo.store import Store

HEALTH = ("healthz", "healthz/ready", "readyz", "livez")
GROUPS = ["system:cluster-admins", "system:authenticated"]


@dataclass(frozen=True)
class Api:
    scenario: Scenario
    store: Store
    token: str

    def application(self) -> web.Application:
        application = web.Application()
        application.router.add_route("*", "/{path:.*}", self._handle)
        return application

    @cached_property
    def _documents(self) -> dict[str, Object]:
        return documents(self.scenario)

    async def _handle(self, request: web.Request) -> web.StreamResponse:
        try:
            return await self._answer(request, request.path.strip("/"))
        except Refusal as refusal:
            return web.json_response(refusal.status, status=refusal.code)

    async def _answer(self, request: web.Request, path: str) -> web.StreamResponse:
        if request.headers.get("Authorization") != f"Bearer {self.token}":
            raise Refusal("Unauthorized", "Unauthorized")
        if request.method == "GET" and path in HEALTH:
            return web.Response(text="ok")
        if request.method == "GET" and path in self._documents:
            return web.json_response(self._documents[path])
        target = target_of(path, self.scenario.resources)
        if target.resource == NODE_METRICS:
            if request.method != "GET" or reads.is_set(request, "watch"):
                raise Refusal("MethodNotAllowed", "the server does not allow this method on the requested resource")
            return web.json_response(node_metrics(self.store, target))
        if request.method == "GET":
            return await self._read(request, target)
        return web.json_response(await self._write(request, target), status=201 if request.method == "POST" else 200)

    async def _read(self, request: web.Request, target: Target) -> web.StreamResponse:
        modern = self.scenario.release > 3
        if not target.name and reads.is_set(request, "watch"):
            return await reads.watch(request, self.store, target, bookmarks=modern)
        if not target.name:
            return web.json_response(reads.listing(request, self.store, target, paged=modern))
        if (target.resource.plural, target.name) == ("users", "~"):
            return web.json_response(target.served(self.store.get("users", self.scenario.user)))
        if target.subresource == "log":
            return await pod_log(request, self.store, target, self.scenario)
        if target.subresource:
            return web.json_response(writes.view(target, target.get(self.store)))
        return web.json_response(reads.shown(request, target, target.get(self.store)))

    async def _write(self, request: web.Request, target: Target) -> Object:
        if request.method == "PATCH":
            writes.check_patch_type(target, request.content_type)
        body = await _body(request)
        if "dryRun" in request.query or body.get("dryRun"):
            raise not_played("dry runs")
        match request.method, bool(target.name), target.subresource:
            case "POST", False, "" if target.resource.kind.endswith("Review"):
                return body | {"status": self._review(target.resource.kind)}
            case "POST", False, "":
                return writes.create(self.store, target, body)
            case "POST", True, "eviction":
                return writes.evict(self.store, target, body)
            case "PUT", True, "" | "status" | "scale" | "approval":
                return writes.update(self.store, target, body)
            case "PATCH", True, "" | "status" | "scale" | "approval":
                return writes.patch(self.store, target, body, request.content_type)
            case "DELETE", True, "":
                return writes.delete(self.store, target, dict(request.query) | body)
        raise Refusal("MethodNotAllowed", f"the practice cluster does not play {request.method} on {request.path}")

    def _review(self, kind: str) -> Object:
        """The one user is an administrator."""
        if kind == "SelfSubjectReview":
            return {"userInfo": {"username": self.scenario.user, "groups": GROUPS}}
        return {"allowed": True}


async def _body(request: web.Request) -> Object:
    if "protobuf" in request.content_type:
        return protobuf.decode(await request.read())
    try:
        body = json.loads(await request.read() or "{}")
    except ValueError as error:
        raise Refusal("BadRequest", f"the body is not JSON: {error}") from None
    if not isinstance(body, dict):
        raise Refusal("BadRequest", "the body is not a JSON object")
    return body
