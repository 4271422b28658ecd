"""The end of a container's log, for the rules."""

from shiftwright.cluster.api.client import Kube
from shiftwright.model.sources import ContainerLog

LINES = 200


async def container_lines(kube: Kube, log: ContainerLog) -> list[str]:
    query = {"container": log.container, "previous": str(log.previous).lower(), "tailLines": str(LINES)}
    text = await kube.text(f"/api/v1/namespaces/{log.namespace}/pods/{log.pod}/log", query)
    return text.splitlines()[-LINES:]
