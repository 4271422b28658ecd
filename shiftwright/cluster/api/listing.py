"""Reading a list in parts as it arrives, so that neither a page nor a whole list is ever in memory."""

import asyncio
import time
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing, suppress
from typing import Generic, TypeVar

import msgspec
from msgspec import Struct, field

from shiftwright.cluster.api.explain import not_an_api
from shiftwright.cluster.api.transport import LIST, Transport
from shiftwright.cluster.gate import ApiRequest

Item = TypeVar("Item")

_PART = 2**18
_BETWEEN_ITEMS = b'},{"metadata":{"name":"'  # of a built-in kind. A page of any other is one part


class ListMeta(Struct, rename="camel"):
    resource_version: str = ""
    next_page: str | None = field(default=None, name="continue")


class Part(Struct, Generic[Item]):
    """Only one part of each page has the metadata."""

    items: list[Item] | None
    metadata: ListMeta = field(default_factory=ListMeta)


async def all_pages(
    transport: Transport, path: str, query: Mapping[str, str], subject: str, item: type[Item]
) -> AsyncGenerator[Part[Item], None]:
    """A page begins with the token for the next, so the server works on that one while this one is read."""

    async def opened(query: Mapping[str, str]) -> tuple[Part[Item], AsyncGenerator[Part[Item], None]]:
        parts = one_page(transport, ApiRequest("GET", path, query), subject, item)
        return await anext(parts), parts

    filters = {key: value for key, value in query.items() if key != "resourceVersion"}
    coming = [asyncio.create_task(opened(query))]
    token = None
    try:
        while coming:
            part: Part[Item] | None
            part, rest = await coming[0]
            del coming[0]
            async with aclosing(rest):
                while part:
                    if part.metadata.next_page:
                        if token == (token := part.metadata.next_page):
                            raise not_an_api(transport.target, f"GET {path}: the list never ends")
                        coming.append(asyncio.create_task(opened(filters | {"continue": token})))
                    yield part
                    part = await anext(rest, None)
    finally:
        for task in coming:
            task.cancel()
        for ended in await asyncio.gather(*coming, return_exceptions=True):
            if not isinstance(ended, BaseException):
                await ended[1].aclose()


async def one_page(
    transport: Transport, request: ApiRequest, subject: str, item: type[Item]
) -> AsyncGenerator[Part[Item], None]:
    """What has come is cut after an item and closed. A cut anywhere else does not decode, and is tried again later."""
    shape = Part[item]  # type: ignore[valid-type]
    pending, enough, deadline = bytearray(), _PART, time.monotonic() + 4 * LIST
    async with transport.stream(request, subject, LIST) as stream:
        while chunk := await stream.readany():
            pending += chunk
            if time.monotonic() > deadline:
                raise TimeoutError
            transport.check_size(request, len(pending))
            while len(pending) >= enough:
                part, cut = None, pending.rfind(_BETWEEN_ITEMS, 0, enough)
                with suppress(ValueError, RecursionError, msgspec.DecodeError):
                    part = msgspec.json.decode(pending[: cut + 1] + b"]}", type=shape)
                enough = _PART if part else 2 * enough
                if part:
                    pending[: cut + 2] = b'{"items":['
                    yield part
    yield transport.decoded(request, bytes(pending), shape)
