"""Pod logs: a few stock lines for each kind of container, written round and round at a steady pace."""

import asyncio
import time
from contextlib import suppress
from datetime import UTC, datetime

from aiohttp import web

from shiftwright.demo.api.reads import is_set, number
from shiftwright.demo.api.target import Target
from shiftwright.demo.objects import Object, dig, name_of
from shiftwright.demo.refusal import Refusal
from shiftwright.demo.store import Store

SECONDS_PER_LINE = 2
KEPT_LINES = 60


async def pod_log(
    request: web.Request, store: Store, target: Target, stock: dict[str, list[str]]
) -> web.StreamResponse:
    pod = target.get(store)
    container = _running_container(request, pod)
    lines = stock.get(container, stock["other"])
    born = int(datetime.fromisoformat(pod["status"]["startTime"]).timestamp()) // SECONDS_PER_LINE
    upcoming = int(time.time()) // SECONDS_PER_LINE + 1
    position = max(born, upcoming - min(number(request, "tailLines", KEPT_LINES), KEPT_LINES))
    response = web.StreamResponse(headers={"Content-Type": "text/plain"})
    await response.prepare(request)
    with suppress(ConnectionError):
        while store.find("pods", target.name, target.namespace):
            while position * SECONDS_PER_LINE <= time.time():
                moment = datetime.fromtimestamp(position * SECONDS_PER_LINE, UTC)
                stamp = moment.strftime("%Y-%m-%dT%H:%M:%S.%f000Z ") if is_set(request, "timestamps") else ""
                await response.write(f"{stamp}{moment.strftime(lines[position % len(lines)])}\n".encode())
                position += 1
            if not is_set(request, "follow"):
                break
            await asyncio.sleep(position * SECONDS_PER_LINE - time.time())
    return response


def _running_container(request: web.Request, pod: Object) -> str:
    names = [container["name"] for container in pod["spec"]["containers"]]
    name = request.query.get("container") or names[0]
    where = f'container "{name}" in pod "{name_of(pod)}"'
    if len(names) > 1 and not request.query.get("container"):
        choice = f"choose one of: [{' '.join(names)}]"
        raise Refusal("BadRequest", f"a container name must be specified for pod {name_of(pod)}, {choice}")
    if name not in names:
        raise Refusal("BadRequest", f"container {name} is not valid for pod {name_of(pod)}")
    if is_set(request, "previous"):
        raise Refusal("BadRequest", f"previous terminated {where} not found")
    if dig(pod, "status", "phase") != "Running":
        raise Refusal("BadRequest", f"{where} is waiting to start: ContainerCreating")
    return str(name)
