"""From a reference to the object itself, live or saved."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from textual.screen import Screen

from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Problem, Ref, Severity
from shiftwright.model.ids import NOT_SERVED
from shiftwright.model.kinds import Kind, kind_called
from shiftwright.model.objects import dig
from shiftwright.model.sources import FiringAlerts
from shiftwright.screens.shell import Shell

NOT_IN_THE_API = ("Host", "Unit", "Webhook")


def title_of(ref: Ref) -> str:
    return f"{ref.kind} {ref}"


async def find_kind(shell: Shell, word: str) -> Kind:
    """The kind with this name, plural or short name. If its name alone means another, it is named with its group."""
    if (kind := await _search(shell, word)) is None:
        where = "The saved objects have" if shell.saved else "This cluster has"
        fix = None if shell.saved else "See what it has: oc api-resources"
        raise Problem(Finding(NOT_SERVED, Severity.UNKNOWN, word, f"{where} no resource called {word}", fix=fix))
    return kind if await _search(shell, kind.name) == kind else replace(kind, name=kind.with_group)


async def _search(shell: Shell, word: str) -> Kind | None:
    if kind := kind_called(word):
        return kind
    return await (shell.saved.kind_called(word) if shell.saved else shell.session.kube.discovery.search(word))


async def read_object(shell: Shell, ref: Ref) -> Obj | None:
    """The object; None if it is known not to exist. Raises Problem. An alert is made to look like an object."""
    await shell.load("cluster.reader")
    if ref.kind == "Alert":
        firing = [
            one for one in await shell.reader.fetch(FiringAlerts()) if dig(one, "labels", "alertname") == ref.name
        ]
        return {"kind": "Alert", "metadata": {"name": ref.name}, "firing": firing} if firing else None
    kind = await find_kind(shell, ref.kind)
    found: list[Obj] = await shell.reader.fetch(kind.address(ref))
    return {"kind": kind.name} | found[0] if found else None


def absence(ref: Ref) -> str:
    return f"{title_of(ref)} {'is not firing' if ref.kind == 'Alert' else 'does not exist'}."


def events_of(ref: Ref) -> Address:
    kind = ref.kind.partition(".")[0]
    return Address("events", ref.namespace, fields=f"involvedObject.kind={kind},involvedObject.name={ref.name}")


async def keep_reading(shell: Shell, page: Screen[Any], read: Callable[[], Awaitable[None]], seconds: float) -> None:
    """Read now, and then again every so often while the page is in sight. Saved objects are read once."""
    await read()
    while not shell.saved:
        await asyncio.sleep(seconds)
        if page.is_current:
            await read()
