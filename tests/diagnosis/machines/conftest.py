import pytest

from tests.diagnosis.machines.samples import budget, let_anyone_ask, pod
from tests.lab import machine_api
from tests.lab.command import ids, in_process
from tests.lab.machine_api import AUTOSCALERS, EVENTS, MACHINES, NODES, POOLS, SETS, MachineApi
from tests.lab.openshift import become_openshift
from tests.lab.operators import Api

REQUESTS = "/apis/certificates.k8s.io/v1/certificatesigningrequests"
PODS = "/api/v1/namespaces/default/pods"
BUDGETS = "/apis/policy/v1/namespaces/default/poddisruptionbudgets"


class Lab:
    """The API server with the stand-in at work, and shiftwright's command line pointed at it."""

    def __init__(self, plane, cloud, capsys):
        self.plane, self.cloud, self.api, self._capsys = plane, cloud, Api(plane), capsys

    def add(self, *machinesets):
        for machineset in machinesets:
            kept = {k: v for k, v in machineset["metadata"].items() if k in ("name", "labels", "annotations")}
            self.api("POST", SETS, {k: v for k, v in machineset.items() if k != "status"} | {"metadata": kept})
        self.cloud.settle()

    def guard(self, node):
        """Put a pod on the node that its PodDisruptionBudget does not let go."""
        for path, obj in ((PODS, pod(node)), (BUDGETS, budget())):
            self.api("POST", path, obj)
            self.api("PATCH", f"{path}/{obj['metadata']['name']}/status", {"status": obj["status"]})

    def names(self, path):
        return sorted(obj["metadata"]["name"] for obj in self.api("GET", path)["items"])

    def command(self, *arguments, user="operator"):
        """The exit code and the JSON object."""
        code, answer = in_process(self._capsys, *arguments, f"--kubeconfig={self.plane.kubeconfig(user)}")
        assert "internal-error" not in ids(answer), answer["findings"]
        return code, answer

    def run(self, workflow, *flags, user="operator", **inputs):
        return self.command("run", workflow, *flags, *(f"--set={k}={v}" for k, v in inputs.items()), user=user)


@pytest.fixture(scope="module")
def openshift(api):
    become_openshift(api)
    machine_api.install(api)
    let_anyone_ask(api)
    api.kubectl("create", "serviceaccount", "default")
    return api


@pytest.fixture
def lab(openshift, capsys):
    with MachineApi(openshift) as cloud:
        lab = Lab(openshift, cloud, capsys)
        yield lab
    lab.api = Api(openshift)
    for name in lab.names(MACHINES):
        lab.api("PATCH", f"{MACHINES}/{name}", {"metadata": {"finalizers": None}})
    for path in (SETS, MACHINES, AUTOSCALERS, POOLS, NODES, REQUESTS, PODS, BUDGETS, EVENTS):
        lab.api("DELETE", path, {"gracePeriodSeconds": 0})
