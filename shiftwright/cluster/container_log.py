"""The end of a log, for the rules. Logs come from a kubelet, whose failure says nothing of the API server."""

import asyncio
from collections.abc import Awaitable

from shiftwright.cluster.api.client import Kube
from shiftwright.cluster.api.failures import ApiFailure
from shiftwright.model.finding import Finding, Problem, Severity
from shiftwright.model.ids import NOT_COLLECTED
from shiftwright.model.sources import LOG_LINES, ContainerLog, NodeLog

SECONDS = 4.0
MOST_BYTES = 2**19


async def container_lines(kube: Kube, log: ContainerLog) -> list[str]:
    path = f"/api/v1/namespaces/{log.namespace}/pods/{log.pod}/log"
    query = {"container": log.container, "previous": str(log.previous).lower(), "limitBytes": str(MOST_BYTES)}
    for lines in (LOG_LINES, 10):  # limitBytes cuts off the end, which is what matters
        text = await kube.text(path, query | {"tailLines": str(lines)})
        if len(text.encode()) < MOST_BYTES:
            return text.splitlines()[-LOG_LINES:]
    summary = f"The last {lines} lines of {log} are over the limit of {MOST_BYTES >> 10} KiB"
    raise Problem(Finding(NOT_COLLECTED, Severity.UNKNOWN, str(log), summary, fix="Read it with oc logs."))


async def in_time(log: ContainerLog | NodeLog, reading: Awaitable[list[str]]) -> list[str]:
    try:
        async with asyncio.timeout(SECONDS):
            return await reading
    except TimeoutError:
        summary = f"No answer came within {SECONDS:g} seconds for {log}"
        raise Problem(Finding(NOT_COLLECTED, Severity.UNKNOWN, str(log), summary)) from None
    except ApiFailure as failure:
        raise Problem(failure.finding) from None
