"""Starting and stopping a practice cluster."""

import asyncio
import base64
import secrets
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path

import yaml
from aiohttp import web

from shiftwright.demo.api.server import Api
from shiftwright.demo.controllers.beat import play_past, play_present
from shiftwright.demo.controllers.world import World
from shiftwright.demo.credentials import LOOPBACK, Authority, write_private
from shiftwright.demo.hosts.server import Hosts
from shiftwright.demo.incidents import incidents
from shiftwright.demo.scenario import Scenario, load_scenario
from shiftwright.demo.store import Store

SECONDS_PER_BEAT = 0.4


@dataclass(frozen=True)
class Practice:
    """The files that lead a client to a running practice cluster."""

    folder: Path

    @property
    def kubeconfig(self) -> Path:
        return self.folder / "kubeconfig"

    @property
    def inventory(self) -> Path:
        return self.folder / "inventory"

    @property
    def ssh_config(self) -> Path:
        return self.folder / "ssh_config"


@contextmanager
def practising(
    folder: Path, release: int = 4, seconds_per_beat: float = SECONDS_PER_BEAT, *, incident: str | None = None
) -> Iterator[Practice]:
    """Serve a practice cluster from a thread of its own, while the block lasts. An incident has its own release."""
    scenario = incidents()[incident].scenario() if incident else load_scenario(release)
    practice = Practice(folder.absolute())
    started: Future[None] = Future()
    finished: Future[None] = Future()

    async def serve() -> None:
        async with _serving(practice, scenario, seconds_per_beat):
            started.set_result(None)
            await asyncio.wrap_future(finished)

    with ThreadPoolExecutor(1, "practice") as thread:
        serving = thread.submit(asyncio.run, serve())
        try:
            wait([started, serving], return_when=FIRST_COMPLETED)
            if not serving.done():
                yield practice
        finally:
            finished.set_result(None)
            serving.result()


@asynccontextmanager
async def _serving(practice: Practice, scenario: Scenario, seconds_per_beat: float) -> AsyncIterator[None]:
    practice.folder.mkdir(parents=True, exist_ok=True)
    world = World(scenario, Store(scenario.resources), Authority())
    play_past(world)
    world.pace = seconds_per_beat / SECONDS_PER_BEAT
    api = Api(scenario, world.store, token=f"sha256~{secrets.token_urlsafe(32)}")
    runner = web.AppRunner(api.application(), access_log=None, handler_cancellation=True, shutdown_timeout=0.1)
    await runner.setup()
    hosts = Hosts(world, practice.ssh_config, seconds_per_beat)
    tasks: list[asyncio.Task[None]] = []
    try:
        await hosts.start()
        write_private(practice.inventory, hosts.inventory().encode())
        tasks += map(asyncio.create_task, (play_present(world, seconds_per_beat), hosts.follow_nodes()))
        tls = world.authority.server_context(practice.folder / "server.pem")
        await web.TCPSite(runner, LOOPBACK, 0, ssl_context=tls).start()
        write_private(practice.kubeconfig, _kubeconfig(api, world.authority, runner.addresses[0][1]))
        yield
    finally:
        for task in tasks:
            task.cancel()
        hosts.close()
        await runner.cleanup()


def _kubeconfig(api: Api, authority: Authority, port: int) -> bytes:
    name, user = api.scenario.name, api.scenario.user
    cluster = {
        "server": f"https://{LOOPBACK}:{port}",
        "certificate-authority-data": base64.b64encode(authority.certificate).decode(),
    }
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": name, "cluster": cluster}],
        "users": [{"name": user, "user": {"token": api.token}}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": user}}],
        "current-context": name,
    }
    return yaml.safe_dump(config).encode()
