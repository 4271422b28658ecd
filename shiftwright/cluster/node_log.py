"""A unit's journal through the API server, as `oc adm node-logs` reads it on OpenShift 4."""

import asyncio
from collections.abc import AsyncGenerator, Sequence

from shiftwright.cluster.api.client import MAX_TEXT, Kube
from shiftwright.model.finding import Finding, Problem, Severity
from shiftwright.model.ids import NOT_COLLECTED
from shiftwright.model.sources import NodeLog

_LINES = 200
_POLL_SECONDS = 3  # the endpoint cannot follow
GAP = f"-- more than {_LINES} lines came at once, so some may be missing here --"


async def latest_lines(kube: Kube, node: str, unit: str) -> list[str]:
    name, tail = unit.removesuffix(".service"), str(_LINES)
    # Older kubelets know only `unit` and `tail`, newer ones only the other two (oc, pkg/cli/admin/node/logs.go).
    query = {"unit": name, "query": name, "tail": tail, "tailLines": tail}
    text = await kube.text(f"/api/v1/nodes/{node}/proxy/logs/journal", query)
    if len(text.encode()) >= MAX_TEXT:  # its end is cut off, which is what matters
        log = NodeLog(node, unit)
        summary = f"The last {_LINES} lines of {log} are over the limit of {MAX_TEXT >> 20} MiB"
        raise Problem(Finding(NOT_COLLECTED, Severity.UNKNOWN, str(log), summary, fix="Read it with oc adm node-logs."))
    # journalctl's own first line names the time of the last entry, and so differs each time.
    return [line for line in text.split("\n") if line and not line.startswith("-- ")][-_LINES:]


async def follow_node_log(kube: Kube, node: str, unit: str) -> AsyncGenerator[str, None]:
    """The latest lines, and then each new one."""
    seen: list[str] = []
    while True:
        lines = await latest_lines(kube, node, unit)
        for line in _after(seen, lines):
            yield line
        seen = lines or seen
        await asyncio.sleep(_POLL_SECONDS)


def _after(seen: Sequence[str], lines: Sequence[str]) -> Sequence[str]:
    for overlap in range(min(len(seen), len(lines)), 0, -1):
        if seen[-overlap:] == lines[:overlap]:
            return lines[overlap:]
    return [GAP, *lines] if seen and lines else lines
