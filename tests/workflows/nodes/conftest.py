import json
import ssl
from http.client import HTTPSConnection

import pytest

from shiftwright.engine.run.step_runner import StepRunner
from tests.diagnosis.machines.conftest import BUDGETS, PODS, Lab
from tests.diagnosis.machines.samples import gcp_set
from tests.lab import machine_api
from tests.lab.control_plane import eventually
from tests.lab.machine_api import AUTOSCALERS, MACHINES, NODES, SETS, MachineApi
from tests.lab.openshift import become_openshift
from tests.lab.operators import Api, StandIns

SET, OTHER = "demo-g7k2p-worker-b", "demo-g7k2p-worker-c"
DEPLOYMENTS = "/apis/apps/v1/namespaces/default/deployments"


class Shop(Lab):
    """Two MachineSets, of two nodes and of one, on the real controllers and scheduler."""

    def nodes(self, machineset=SET):
        return [name for name in self.names(NODES) if name.startswith(machineset)]

    def replicas(self):
        return self.api("GET", f"{SETS}/{SET}")["spec"]["replicas"]

    def pods(self):
        return [pod for pod in self.api("GET", PODS)["items"] if "deletionTimestamp" not in pod["metadata"]]

    def deploy(self, name, replicas, **budget):
        """A Deployment whose pods avoid each other, and its PodDisruptionBudget."""
        own = {"matchLabels": {"app": name}}
        spread = {"maxSkew": 1, "topologyKey": "kubernetes.io/hostname", "labelSelector": own}
        spec = {
            "containers": [{"name": name, "image": "images.example/web:1"}],
            "topologySpreadConstraints": [spread | {"whenUnsatisfiable": "ScheduleAnyway"}],
        }
        template = {"metadata": {"labels": own["matchLabels"]}, "spec": spec}
        head = {"metadata": {"name": name}}
        self.api("POST", DEPLOYMENTS, head | {"spec": {"replicas": replicas, "selector": own, "template": template}})
        self.api("POST", BUDGETS, head | {"spec": {"selector": own} | budget})
        eventually(lambda: self.api("GET", f"{BUDGETS}/{name}")["status"]["currentHealthy"] == replicas)

    def set_ready(self, node, status):
        self.api("PATCH", f"{NODES}/{node}/status", {"status": {"conditions": [{"type": "Ready", "status": status}]}})

    def observe(self):
        """Returns a function that gives the Nodes after each change since now, from the API server's own history."""
        first = self.api("GET", NODES)

        def states():
            last = self.api("POST", NODES, {"metadata": {"name": "end-of-history"}})["metadata"]["uid"]
            context = ssl.create_default_context(cafile=self.plane.folder / "ca.crt")
            connection = HTTPSConnection("127.0.0.1", self.plane.port, context=context, timeout=60)
            path = f"{NODES}?watch=1&resourceVersion={first['metadata']['resourceVersion']}"
            connection.request("GET", path, headers={"Authorization": "Bearer admin-token"})
            seen = [{node["metadata"]["name"]: node for node in first["items"]}]
            for event in map(json.loads, connection.getresponse()):
                if (metadata := event["object"]["metadata"])["uid"] == last:
                    break
                now = seen[-1] | {metadata["name"]: None if event["type"] == "DELETED" else event["object"]}
                seen.append({name: node for name, node in now.items() if node})
            connection.close()
            self.api("DELETE", f"{NODES}/end-of-history")
            return seen

        return states


@pytest.fixture(scope="module")
def openshift(plane):
    become_openshift(plane)
    machine_api.install(plane)
    with StandIns(plane) as kubelets:
        kubelets.operate(False)
        yield plane


@pytest.fixture
def shop(openshift, capsys, monkeypatch):
    rest = StepRunner.sleep
    monkeypatch.setattr(StepRunner, "sleep", lambda runner, seconds: rest(runner, min(seconds, 0.15)))
    monkeypatch.setattr("shiftwright.workflows.shared.nodes.steps.CATCH_UP_SECONDS", 0)  # the stand-in has no cache
    with MachineApi(openshift) as cloud:
        shop = Shop(openshift, cloud, capsys)
        shop.add(gcp_set("b", replicas=2), gcp_set("c", replicas=1))
        yield shop
    api = Api(openshift)
    for path in (SETS, AUTOSCALERS, DEPLOYMENTS, DEPLOYMENTS.replace("deployments", "replicasets"), BUDGETS):
        api("DELETE", path)
    for machine in api("GET", MACHINES)["items"]:
        api("PATCH", f"{MACHINES}/{machine['metadata']['name']}", {"metadata": {"finalizers": None}})
    for path in (MACHINES, PODS, NODES):
        api("DELETE", path, {"gracePeriodSeconds": 0})
