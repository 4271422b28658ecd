"""The OpenShift 4 practice cluster's controllers, without servers and with a clock that the test moves."""

from copy import deepcopy
from dataclasses import replace
from datetime import timedelta
from functools import cache

from shiftwright.demo.controllers.beat import play_past, settle
from shiftwright.demo.controllers.budgets import admit_eviction
from shiftwright.demo.controllers.joining import set_ready
from shiftwright.demo.controllers.world import World
from shiftwright.demo.credentials import Authority
from shiftwright.demo.objects import condition_of, is_ready
from shiftwright.demo.scenario import load_scenario
from shiftwright.demo.store import Store

MASTERS = [f"prac-x7k2p-master-{number}" for number in range(3)]


@cache
def _at_the_start():
    scenario = load_scenario(4)
    world = World(scenario, Store(scenario.resources), Authority())
    play_past(world)
    return world


class Played:
    """Objects are addressed as `PLURAL/NAME` or `PLURAL/NAMESPACE/NAME`. Each change is played to its end."""

    def __init__(self):
        start = _at_the_start()
        self.store = deepcopy(start.store)
        self.world = replace(start, store=self.store, kubelets=deepcopy(start.kubelets), down=set(), synced={}, pace=1)
        self.settle()

    def settle(self):
        settle(self.world)
        assert not [event["message"] for event in self.store.all("events") if event["reason"] == "FailedPractice"]

    def get(self, address):
        plural, *namespace, name = address.split("/")
        return self.store.find(plural, name, *namespace)

    def says(self, address, kind):
        """A condition's status, reason and message."""
        said = condition_of(self.get(address), kind)
        return said["status"], said.get("reason", ""), said.get("message", "")

    def pods(self, namespace, prefix=""):
        return [pod for pod in self.store.all("pods", namespace) if pod["metadata"]["name"].startswith(prefix)]

    def serving(self, namespace, prefix=""):
        return [pod["spec"]["nodeName"] for pod in self.pods(namespace, prefix) if is_ready(pod)]

    def events(self, name):
        return {e["reason"]: e for e in self.store.all("events") if e["involvedObject"]["name"] == name}

    def create(self, plural, item):
        self.store.create(plural, item)
        self.settle()

    def patch(self, address, patch):
        self.store.patch(address.split("/")[0], self.get(address), patch)
        self.settle()

    def delete(self, address):
        self.store.delete(address.split("/")[0], self.get(address))
        self.settle()

    def evict(self, address):
        admit_eviction(self.store, self.get(address))
        self.delete(address)

    def cordon(self, node, cordoned=True):
        self.patch(f"nodes/{node}", {"spec": {"unschedulable": cordoned or None}})

    def kubelet(self, node, running):
        set_ready(self.store, self.get(f"nodes/{node}"), running or None)
        self.settle()

    def power(self, node, on):
        (self.world.down.discard if on else self.world.down.add)(node)
        self.kubelet(node, on)

    def wait(self, seconds):
        self.store.ago -= timedelta(seconds=seconds)
        self.settle()
