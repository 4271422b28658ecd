"""Which hosts there are: one for each Node, and the spare ones, which are bare until a Node of their name is made."""

import asyncio
import time
import uuid
from datetime import datetime

from shiftwright.demo.controllers.joining import new_node, set_ready
from shiftwright.demo.controllers.world import World
from shiftwright.demo.hosts.host import Host
from shiftwright.demo.objects import Object, dig, labels_of, name_of

MASTER = "node-role.kubernetes.io/master"


class Fleet:
    def __init__(self, world: World) -> None:
        self.world = world
        self._profiles: Object = world.scenario.hosts["profiles"]
        self._spares: dict[str, str] = world.scenario.hosts.get("spares", {})
        self._installed: set[str] = set()
        self._lasting: set[str] = set()  # the hosts with no Machine, which outlive their Nodes
        self.hosts = {
            name: Host(name, address, self._profiles["bare"], time.time() - 3600, lambda _: None)
            for name, address in self._spares.items()
        }

    def match_nodes(self) -> None:
        nodes = {name_of(node): node for node in self.world.store.all("nodes")}
        for name in self._installed - nodes.keys() - self._spares.keys():
            if name not in self._lasting:
                del self.hosts[name]
        for name in nodes.keys() - self._installed - self._lasting:
            self.hosts[name] = self._boot(self._registered(name) if name in self._spares else nodes[name])
        self._installed = set(nodes)
        self._lasting |= {name for name, node in nodes.items() if not dig(node, "spec", "providerID")}

    def reboot(self, host: Host, seconds_to_start: float) -> None:
        def come_up() -> None:
            if node := self.world.store.find("nodes", host.name):
                self.world.store.patch("nodes", node, {"status": {"nodeInfo": {"bootID": str(uuid.uuid4())}}})
            self.world.down.discard(host.name)
            host.boot()

        self.world.down.add(host.name)
        for unit in reversed(host.units.values()):
            host.stop(unit)
        asyncio.get_running_loop().call_later(10 * seconds_to_start, come_up)

    def _registered(self, name: str) -> Object:
        """The playbook gives only the name and labels. The rest is the kubelet's to say."""
        store, whole = self.world.store, new_node(self.world, name, self._spares[name], 4, {})
        set_ready(store, store.patch("nodes", whole, whole), True)
        return store.get("nodes", name)

    def _boot(self, node: Object) -> Host:
        store, authority, name = self.world.store, self.world.authority, name_of(node)

        def on_kubelet(running: bool) -> None:
            if current := store.find("nodes", name):
                set_ready(store, current, running or None)
            elif running:  # it registers again
                metadata = {"name": name, "labels": labels_of(node)}
                set_ready(store, store.create("nodes", {"metadata": metadata, "status": node["status"]}), True)

        role = "master" if MASTER in labels_of(node) else "other"
        profile = self._profiles.get(name) or self._profiles.get(role) or self._profiles["other"]
        booted = datetime.fromisoformat(node["metadata"]["creationTimestamp"]).timestamp() - 60
        if name in self.world.booted:
            booted = datetime.fromisoformat(self.world.booted[name]).timestamp()
        address = dig(next(iter(dig(node, "status", "addresses", default=[])), None), "address", default=name)
        host = Host(name, address, profile, booted, on_kubelet)
        host.files |= dict.fromkeys(profile.get("authorities", ()), authority.certificate)
        host.files |= {path: authority.serving_certificate(name, address) for path in profile.get("certificates", ())}
        return host
