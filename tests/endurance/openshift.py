"""What OpenShift 4 adds to the shop: operators, pools, Machines and alerts that change, and two pods that log."""

import asyncio

from tests import builders
from tests.builders import api_object, condition
from tests.endurance.served import INGRESS_CA
from tests.lab.openshift import become_openshift
from tests.lab.stored import define_kinds

ROUTES = "/apis/route.openshift.io/v1/namespaces/openshift-monitoring/routes"
_OPERATORS = "/apis/config.openshift.io/v1/clusteroperators"
_POOLS = "/apis/machineconfiguration.openshift.io/v1/machineconfigpools"
_MACHINES = "/apis/machine.openshift.io/v1beta1/namespaces/openshift-machine-api/machines"
_NAMESPACES = ("bank", "books", "openshift-config-managed", "openshift-machine-api", "openshift-monitoring")
_ADMITTED = {"ingress": [{"host": "127.0.0.1", "conditions": [condition("Admitted", True)]}]}
_ROUTE = api_object("route.openshift.io/v1", "Route", "thanos-querier", "openshift-monitoring")
_POOL = api_object("machineconfiguration.openshift.io/v1", "MachineConfigPool", "worker", spec={})
_MACHINE = builders.machine("spare")
_LINES_A_TURN = 20  # so that the log's page is full within the first round


class OpenShift:
    """Everything that changes shows the number of its `turn`, so that a screen can be compared with it.

    The alert Standing always fires and the pod bank/teller always crashes. Operator dns is degraded in odd turns.
    """

    def __init__(self, admin, thanos, kubelet):
        self.admin, self.thanos, self.kubelet = admin, thanos, kubelet
        self.turn = 0

    async def open(self):
        plane = self.admin.plane
        await asyncio.to_thread(become_openshift, plane)
        await asyncio.to_thread(define_kinds, plane, [_ROUTE, _POOL, _MACHINE])
        bundle = {"ca-bundle.crt": INGRESS_CA.cert_pem.bytes().decode()}
        trusted = api_object("v1", "ConfigMap", "default-ingress-cert", "openshift-config-managed", data=bundle)
        endpoint = {"daemonEndpoints": {"kubeletEndpoint": {"Port": self.kubelet.port}}}
        addresses = {"addresses": [{"type": "InternalIP", "address": "127.0.0.1"}]}
        await asyncio.to_thread(
            plane.create,
            *map(builders.namespace, _NAMESPACES),
            *(builders.account(namespace, "own") for namespace in ("bank", "books")),
            builders.pod("teller", namespace="bank", nodeName="worker-0", serviceAccountName="own"),
            builders.pod("ledger", namespace="books", nodeName="worker-0", serviceAccountName="own"),
            *(builders.operator("dns"), _POOL, _MACHINE, trusted),
        )
        for node in await self.admin.items("/api/v1/nodes"):
            await self._report(f"/api/v1/nodes/{node['metadata']['name']}", endpoint | addresses)
        await self._report("/api/v1/namespaces/books/pods/ledger", builders.running())
        await self.admit_route()
        await self.change()

    async def admit_route(self):
        await self.admin.send("POST", ROUTES, _ROUTE)
        await self._report(f"{ROUTES}/thanos-querier", _ADMITTED)

    async def change(self):
        self.turn = turn = self.turn + 1
        self.thanos.firing = [
            {"alertname": "Watchdog", "severity": "none"},
            {"alertname": "Standing", "severity": "critical"},
            {"alertname": f"Passing{turn}", "severity": "warning"},
        ]
        self.kubelet.last_words = f"FATAL: no vault in turn {turn}."
        for number in range(_LINES_A_TURN, 0, -1):
            self.kubelet.log(f"turn {turn} has {number} to go")
        teller = builders.crashing()
        teller["containerStatuses"][0]["restartCount"] = 9 + turn
        await self._report("/api/v1/namespaces/bank/pods/teller", teller)
        labelled = {"metadata": {"labels": {"turn": str(turn)}}}
        await self.admin.send("PATCH", "/api/v1/namespaces/books/pods/ledger", labelled)
        degraded = condition("Degraded", bool(turn % 2), f"dns in turn {turn}.")
        await self._report(f"{_OPERATORS}/dns", {"conditions": [condition("Available", True), degraded]})
        counts = dict.fromkeys(("machineCount", "updatedMachineCount", "readyMachineCount"), turn)
        await self._report(f"{_POOLS}/worker", counts | {"conditions": [condition("Updated", True)]})
        await self._report(f"{_MACHINES}/spare", {"phase": "Failed", "errorMessage": f"no quota in turn {turn}."})

    async def _report(self, path, status):
        await self.admin.send("PATCH", f"{path}/status", {"status": status})
