"""The real monitor in tmux, behind the relay, logged in as a service account whose token and rights can be taken."""

import asyncio
import re
import time
from contextlib import asynccontextmanager

from tests.endurance.admin import Admin
from tests.endurance.on_screen import SIZE, OnScreen
from tests.endurance.shop import Shop
from tests.lab.kubeconfigs import cluster_of, one_login
from tests.lab.relay import Relay

_ACCOUNTS = "/api/v1/namespaces/shop/serviceaccounts"
_BINDINGS = "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings"
_TITLE = re.compile(r"(\d+ pods|\d+ nodes|\d+ events|findings: [^·\n]+) · (live|stale|loading)")
_POD = re.compile(r"shop +(web-\S+) +(\d/\d) +(\w+) +(\d+) ")


@asynccontextmanager
async def logged_in(kind, plane, folder, *, pods, old_events=0):
    """A `Watched` of that kind, not yet started."""
    async with Admin(plane) as admin, Relay(plane) as relay:
        shop = Shop(admin, pods)
        await shop.open(old_events)
        monitor = kind(shop, relay, folder)
        await monitor.log_in()
        await monitor.grant_rights()
        yield monitor


@asynccontextmanager
async def watched(plane, folder, *panes, pods):
    async with (
        logged_in(Watched, plane, folder, pods=pods) as monitor,
        monitor.started(*(f"--pane={pane}" for pane in panes), KUBECONFIG=str(monitor.kubeconfig)),
    ):
        yield monitor


class Watched(OnScreen):
    def __init__(self, shop, relay, folder):
        super().__init__(folder)
        self.shop, self.admin, self.plane, self.relay = shop, shop.admin, shop.admin.plane, relay
        self.kubeconfig, self.churn = folder / "monitor.kubeconfig", shop.churn

    @property
    def changes(self):
        return self.shop.changes

    async def log_in(self):
        await self.admin.send("POST", _ACCOUNTS, {"metadata": {"name": "monitor"}})
        issued = await self.admin.send("POST", f"{_ACCOUNTS}/monitor/token", {"spec": {"expirationSeconds": 2**24}})
        login = {"token": issued["status"]["token"]}
        one_login(self.kubeconfig, cluster_of(self.plane, server=self.relay.server), login)

    async def revoke_token(self):
        await self.admin.send("DELETE", f"{_ACCOUNTS}/monitor")

    async def grant_rights(self):
        role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "cluster-admin"}
        account = {"kind": "ServiceAccount", "namespace": "shop", "name": "monitor"}
        binding = {"metadata": {"name": "monitor"}, "roleRef": role, "subjects": [account]}
        await self.admin.send("POST", _BINDINGS, binding)

    async def take_rights(self):
        await self.admin.send("DELETE", f"{_BINDINGS}/monitor")

    def states_on(self, screen):
        return {said for _, said in _TITLE.findall(screen)}

    async def until_it_shows_the_server(self):
        """Row by row what kubectl prints, in a window high enough for every pod."""
        async with self.shop.still:
            await asyncio.to_thread(self.terminal.resize, SIZE[0], 2 * self.shop.replicas + 2 * SIZE[1])
            await asyncio.to_thread(self.terminal.press, "p")  # the wall shows healthy pods only in focus
            deadline = time.monotonic() + 120
            while True:
                await self.shop.settle()
                listed = await asyncio.to_thread(self.plane.kubectl, "get", "pods", "--all-namespaces")
                pods, screen = sorted(_POD.findall(listed.stdout)), await self.text()
                title = f"{len(listed.stdout.splitlines()) - 1} pods · live"
                if title in screen and sorted(_POD.findall(screen)) == pods:
                    break
                assert time.monotonic() < deadline, f"the server has:\n{listed.stdout}\nThe screen shows:\n{screen}"
                await asyncio.sleep(1)
            await asyncio.to_thread(self.terminal.press, "f")
            await asyncio.to_thread(self.terminal.resize, *SIZE)
        await self.until(lambda screen: "may not watch the cluster lock" not in screen, "word of the lock")
        self.relay.requests.clear()
