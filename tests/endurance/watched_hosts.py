"""The real unit pane in tmux, on played hosts whose units stop and start, and what can befall those."""

import asyncio
import random
import re
import signal
from contextlib import asynccontextmanager

from tests.endurance.on_screen import OnScreen
from tests.lab.played_hosts import PlayedHost, PlayedHosts

_TITLE = re.compile(r"\d+ hosts · (live(?! · \d+ (?:stale|connecting))|stale)")
_LINE = re.compile(r"^(host\d+)\.example\.com |^ +([a-z-]+) +(active|stopped)\b", re.MULTILINE)


@asynccontextmanager
async def watched_hosts(folder, number):
    async with PlayedHosts(folder, (PlayedHost(f"host{n}.example.com") for n in range(number))) as played:
        options = ["--pane=units", "-i", played.inventory, "-F", played.ssh_config]
        async with WatchedHosts(played, folder).started(*options, KUBECONFIG="", SSH_AUTH_SOCK="") as monitor:
            yield monitor


class WatchedHosts(OnScreen):
    def __init__(self, played, folder):
        super().__init__(folder)
        self.played, self.changes = played, 0
        self._running = {(host, unit): True for host in played.hosts for unit in host.units}
        self._still = asyncio.Lock()

    def states_on(self, screen):
        return set(_TITLE.findall(screen))

    async def churn(self, pause):
        chance = random.Random(0)
        while True:
            async with self._still:
                host, unit = key = chance.choice(list(self._running))
                self._running[key] = not self._running[key]
                host.change(unit, **({} if self._running[key] else {"ActiveState": "inactive", "SubState": "dead"}))
                self.changes += 1
            await asyncio.sleep(pause)

    async def until_it_shows_the_server(self):
        async with self._still:
            wanted = {(host.name.split(".")[0], unit.split(".")[0]): up for (host, unit), up in self._running.items()}
            await self.until(lambda screen: dict(_units_on(screen)) == wanted, f"state of {wanted}")
        for host in self.played.hosts:
            host.commands.clear()


def _units_on(screen):
    host = None
    for heading, unit, state in _LINE.findall(screen):
        host = heading or host
        if unit:
            yield (host, unit), state == "active"


@asynccontextmanager
async def sshd_restart(monitor):
    for host in monitor.played.hosts:
        monitor.played.stop_sshd(host)
    yield
    for host in monitor.played.hosts:
        await monitor.played.start_sshd(host)


@asynccontextmanager
async def wedged_hosts(monitor):
    """sshd answers, and no command does."""
    for host in monitor.played.hosts:
        host.awake.clear()
    yield
    for host in monitor.played.hosts:
        host.awake.set()


@asynccontextmanager
async def suspension(monitor):
    monitor.signal(signal.SIGSTOP)
    try:
        for host in monitor.played.hosts:
            host.drop_connections()
        yield
    finally:
        monitor.signal(signal.SIGCONT)


NOTICED = (sshd_restart, wedged_hosts)
