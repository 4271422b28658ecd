"""A unit's journal through the API server, as `oc adm node-logs` reads it on OpenShift 4."""

import asyncio
from collections.abc import AsyncGenerator, Sequence

from shiftwright.cluster.api.client import Kube

_LINES = 200
_POLL_SECONDS = 3  # the endpoint cannot follow
GAP = f"-- more than {_LINES} lines came at once, so some may be missing here --"


async def latest_lines(kube: Kube, node: str, unit: str) -> list[str]:
    name, tail = unit.removesuffix(".service"), str(_LINES)
    # Older kubelets know only `unit` and `tail`, newer ones only the other two (oc, pkg/cli/admin/node/logs.go).
    query = {"unit": name, "query": name, "tail": tail, "tailLines": tail}
    text = await kube.text(f"/api/v1/nodes/{node}/proxy/logs/journal", query)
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
