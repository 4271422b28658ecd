"""Get, list and watch."""

import asyncio
import base64
import json
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

from aiohttp import web

from shiftwright.demo.api.tables import table
from shiftwright.demo.api.target import Target
from shiftwright.demo.objects import Object, merged, name_of, namespace_of
from shiftwright.demo.refusal import Refusal, not_played
from shiftwright.demo.selectors import query_filter
from shiftwright.demo.store import Change, Store

LONGEST_WATCH = 1800


def number(request: web.Request, parameter: str, default: int = 0) -> int:
    text = request.query.get(parameter) or str(default)
    if not text.isdecimal():
        raise Refusal("BadRequest", f"{parameter}: {text!r} is not a number")
    return int(text)


def is_set(request: web.Request, parameter: str) -> bool:
    return request.query.get(parameter, "false").lower() not in ("false", "0")


def shown(request: web.Request, target: Target, item: Object) -> Object:
    if _wants_table(request):
        return table(target.resource.plural, [item], {"resourceVersion": item["metadata"]["resourceVersion"]})
    return target.served(item)


def listing(request: web.Request, store: Store, target: Target, *, paged: bool) -> Object:
    resource, version = target.resource, store.version
    items = list(filter(query_filter(resource, request.query), store.all(resource.plural, target.namespace)))
    if token := request.query.get("continue"):
        # Later pages keep the first one's version, so that a watch from there misses nothing.
        version, last = _position(token)
        items = [item for item in items if (namespace_of(item), name_of(item)) > last]
    metadata = {"resourceVersion": str(version)}
    if paged and 0 < (limit := number(request, "limit")) < len(items):
        items = items[:limit]
        position = json.dumps([version, namespace_of(items[-1]), name_of(items[-1])])
        metadata["continue"] = base64.urlsafe_b64encode(position.encode()).decode()
    if _wants_table(request):
        return table(resource.plural, items, metadata)
    if not resource.custom:
        items = [merged(item, {"apiVersion": None, "kind": None}) for item in items]
    return {"kind": f"{resource.kind}List", "apiVersion": resource.api_version, "metadata": metadata, "items": items}


async def watch(request: web.Request, store: Store, target: Target, *, bookmarks: bool) -> web.StreamResponse:
    if is_set(request, "sendInitialEvents"):
        raise not_played("sendInitialEvents")
    selected = query_filter(target.resource, request.query)
    since, seconds = number(request, "resourceVersion"), number(request, "timeoutSeconds") or LONGEST_WATCH
    response = web.StreamResponse(headers={"Content-Type": "application/json"})
    await response.prepare(request)

    async def send(kind: str, item: Object) -> None:
        await response.write(json.dumps({"type": kind, "object": item}).encode() + b"\n")

    def wanted(item: Object) -> bool:
        return target.namespace in ("", namespace_of(item)) and selected(item)

    with suppress(ConnectionError):
        try:
            async for kind, item in _events(store, target, wanted, since, seconds):
                if kind != "BOOKMARK":
                    await send(kind, shown(request, target, item))
                elif bookmarks and is_set(request, "allowWatchBookmarks"):
                    await send(kind, target.served(item))
        except Refusal as refusal:
            await send("ERROR", refusal.status)
    return response


async def _events(
    store: Store, target: Target, wanted: Callable[[Object], bool], since: int, seconds: int
) -> AsyncIterator[tuple[str, Object]]:
    plural, deadline = target.resource.plural, asyncio.get_running_loop().time() + seconds
    if not since:
        since = store.version
        for item in filter(wanted, store.all(plural)):
            yield "ADDED", item
    while True:
        for change in store.changes_since(since):
            since = change.version
            if change.plural == plural and (event := _event(change, wanted)):
                yield event
        try:
            async with asyncio.timeout_at(deadline):
                await store.changed_since(since)
        except TimeoutError:
            yield "BOOKMARK", {"kind": target.resource.kind, "metadata": {"resourceVersion": str(since)}}
            return


def _event(change: Change, wanted: Callable[[Object], bool]) -> tuple[str, Object] | None:
    """An object that enters or leaves the selection looks added or deleted."""
    before = change.before if change.before and wanted(change.before) else None
    if change.after and wanted(change.after):
        return "MODIFIED" if before else "ADDED", change.after
    return ("DELETED", merged(before, {"metadata": {"resourceVersion": str(change.version)}})) if before else None


def _position(token: str) -> tuple[int, tuple[str, str]]:
    try:
        version, namespace, name = json.loads(base64.urlsafe_b64decode(token))
        return int(version), (str(namespace), str(name))
    except (TypeError, ValueError):
        raise Refusal("BadRequest", "continue key is not valid") from None


def _wants_table(request: web.Request) -> bool:
    return "as=Table" in request.headers.get("Accept", "").split(",")[0]
