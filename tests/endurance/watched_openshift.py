"""Three monitors on one OpenShift 4: the wall, the panes that it lacks, and a pod's page with its log."""

import asyncio
import re
from contextlib import AsyncExitStack, asynccontextmanager

from tests.endurance.on_screen import OnScreen
from tests.endurance.openshift import OpenShift
from tests.endurance.served import Kubelet, Thanos
from tests.endurance.watched import Watched, logged_in

# Each would be false at any time.
_NEVER = re.compile(r"\b0 alerts|alerts 0\b|No critical or warning|NO ERRORS|recovered +Was: [^\n]*(Standing|teller)")
_ALERT_TITLE = re.compile(r"alerts? · (live|stale|loading)")
_TITLE = re.compile(r"(?:operator|pool|alert|Machine)s? · (live|stale|loading)")


@asynccontextmanager
async def watched_openshift(plane, folder, *, pods, old_events):
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        wall = await enter(logged_in(Wall, plane, folder, pods=pods, old_events=old_events))
        openshift = OpenShift(wall.admin, await enter(Thanos()), await enter(Kubelet()))
        await openshift.open()
        env = {"KUBECONFIG": str(wall.kubeconfig), "SOAK_ROUTE_PORT": str(openshift.thanos.port)}
        await enter(wall.started(**env))
        chosen = (f"--pane={pane}" for pane in ("operators", "pools", "alerts", "machines"))
        panes = await enter(Panes(folder / "panes").started(*chosen, **env))
        page = await enter(PodPage(folder / "page").started("--pane=pods", "-n", "books", **env))
        await asyncio.to_thread(page.terminal.walk, ("Enter", "following"))
        yield Monitors(openshift, wall, panes, page)


class Wall(Watched):
    never = _NEVER


class Panes(OnScreen):
    never = _NEVER

    def states_on(self, screen):
        return set(_TITLE.findall(screen))


class PodPage(OnScreen):
    never = re.compile("deleted|· ended|does not exist")

    def states_on(self, screen):
        if "log of ledger" not in screen:
            return set(re.findall("1 pod · (live)", screen))
        return {"stale" if "stale · Pod" in screen else "live", "live" if "main · following" in screen else "stale"}


class Monitors:
    """To a fault they are one monitor: they share the relay and the login, which are the wall's."""

    def __init__(self, openshift, wall, panes, page):
        self.openshift, self.wall, self.panes, self.page = openshift, wall, panes, page
        self.screens = {"wall": wall, "panes": panes, "page": page}

    def __getattr__(self, name):
        return getattr(self.wall, name)

    async def churn(self, seconds_between):
        while True:
            await asyncio.sleep(seconds_between)
            async with self.shop.still:
                await self.shop.change()
                await self.openshift.change()

    def signal(self, number):
        for one in self.screens.values():
            one.signal(number)

    async def until_panes_say(self, word):
        return max(await asyncio.gather(*(one.until_panes_say(word) for one in self.screens.values())))

    async def until_alerts_are_unread(self, why):
        """The pane gives the reason, keeps the last alerts, and alone is stale. The wall's verdict says unknown."""

        def gives_reason(screen):
            is_alone = _ALERT_TITLE.findall(screen) == ["stale"] and _TITLE.findall(screen).count("live") == 3
            return is_alone and why in screen and "Standing" in screen

        on_wall = self.wall.until(lambda screen: "alerts unknown" in screen, "alerts unknown")
        return max(await asyncio.gather(self.panes.until(gives_reason, why), on_wall))

    async def until_it_shows_the_server(self):
        async with self.shop.still:
            await self._until_they_show(self.openshift.turn)
            await self.openshift.change()  # with nothing else changing, so that the timeline has it near its top
            await self._until_they_show(turn := self.openshift.turn)
            newest = "broke" if turn % 2 else "recovered"
            await self.wall.until(
                lambda screen: re.findall(r"(broke|recovered) [^\n]*\bdns\b", screen)[:1] == [newest], f"dns {newest}"
            )
        await self.wall.until_it_shows_the_server()

    async def _until_they_show(self, turn):
        dns = rf"dns +Degraded .* dns in turn {turn}\b" if turn % 2 else "dns +Available"
        pool, machine = f"worker +Updated .* {turn}/{turn} ", rf"spare +Failed .* in turn {turn}\."
        await self.panes.until_it_has(dns, pool, machine, "2 alerts · live", "Standing", rf"Passing{turn}\b")
        await self.page.until_it_has(rf"turn={turn}\b", f"turn {turn} has 1 to go", "main · following")
        await self.wall.until_it_has("alerts 2", f"operators {1 - turn % 2}/1", rf"no vault in turn {turn}\.")
