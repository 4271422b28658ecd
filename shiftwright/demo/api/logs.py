"""Pod logs: a few stock lines for each kind of container, written round and round at a steady pace."""

import asyncio
import time
from contextlib import suppress
from datetime import UTC, datetime

from aiohttp import web

from shiftwright.demo.api.reads import is_set, number
from shiftwright.demo.api.target import Target
from shiftwright.demo.controllers.containers import status_of
from shiftwright.demo.objects import Object, dig, name_of
from shiftwright.demo.refusal import Refusal
from shiftwright.demo.scenario import Scenario
from shiftwright.demo.store import Store

SECONDS_PER_LINE = 2
KEPT_LINES = 60


async def pod_log(request: web.Request, store: Store, target: Target, scenario: Scenario) -> web.StreamResponse:
    pod = target.get(store)
    container = _running_container(request, pod)
    status = status_of(pod, container)
    if ended := dig(status, "lastState", "terminated"):
        return _last_words(request, scenario.images[status["image"]]["log"], ended["finishedAt"])
    lines = scenario.logs.get(container, scenario.logs["other"])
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


def _last_words(request: web.Request, lines: list[str], ended: str) -> web.Response:
    """While a container waits for its restart, its last run is both its log and its previous log."""
    stamp = "%Y-%m-%dT%H:%M:%S.%f000Z " if is_set(request, "timestamps") else ""
    kept = lines[max(0, len(lines) - number(request, "tailLines", len(lines))) :]
    return web.Response(text="".join(datetime.fromisoformat(ended).strftime(f"{stamp}{line}\n") for line in kept))


def _running_container(request: web.Request, pod: Object) -> str:
    names = [container["name"] for container in pod["spec"]["containers"]]
    name = request.query.get("container") or names[0]
    where = f'container "{name}" in pod "{name_of(pod)}"'
    if len(names) > 1 and not request.query.get("container"):
        choice = f"choose one of: [{' '.join(names)}]"
        raise Refusal("BadRequest", f"a container name must be specified for pod {name_of(pod)}, {choice}")
    if name not in names:
        raise Refusal("BadRequest", f"container {name} is not valid for pod {name_of(pod)}")
    status = status_of(pod, name)
    if is_set(request, "previous") and "lastState" not in status:
        raise Refusal("BadRequest", f"previous terminated {where} not found")
    if dig(pod, "status", "phase") != "Running":
        is_pulling = dig(status, "state", "waiting", "reason") == "ImagePullBackOff"
        why = "trying and failing to pull image" if is_pulling else "ContainerCreating"
        raise Refusal("BadRequest", f"{where} is waiting to start: {why}")
    return str(name)
