"""A move on OpenShift 3, against a real API server. The test plays the DeploymentConfig's controller."""

import json
import subprocess

import pytest

from tests.builders import api_object
from tests.lab.command import SHIFTWRIGHT, shiftwright_json
from tests.lab.control_plane import eventually
from tests.lab.openshift import define, definition, set_status
from tests.workflows.moves.objects import INFRA, conditions, deployment_config, node

pytestmark = pytest.mark.slow


def roll_out(api, number):
    config = api.get("deploymentconfigs", "router")
    spec, name = config["spec"]["template"]["spec"], f"router-{number}"
    home = "infra" if INFRA in spec["nodeSelector"] else "worker"
    labels = {"labels": config["spec"]["selector"]}
    api.create(api_object("v1", "Pod", name, "default", metadata=labels, spec=spec | {"nodeName": home}))
    set_status(api, "pod", name, {"conditions": conditions(Ready=True)})
    api.kubectl("delete", "pod", f"router-{number - 1}", "--force", "--ignore-not-found")
    status = {"observedGeneration": config["metadata"]["generation"], "updatedReplicas": 1}
    set_status(api, "deploymentconfigs", "router", status)


def test_the_router_is_done_only_when_its_new_pod_runs_and_undoes_exactly(api):
    define(api, definition("deploymentconfigs.apps.openshift.io", "DeploymentConfig", namespaced=True))
    api.create(api_object("v1", "ServiceAccount", "default", "default"), node("worker"), node("infra", {INFRA: "true"}))
    api.create(deployment_config("router", nodeSelector={"zone": "a"}))
    api.kubectl("label", "node", "worker", "zone=a")
    api.kubectl("annotate", "namespace", "default", "openshift.io/node-selector=")
    roll_out(api, 1)
    before, cluster = api.get("deploymentconfigs", "router")["spec"], ("--kubeconfig", api.kubeconfig())

    code, failed = shiftwright_json("run", "move-router", "--yes", "--timeout", 1, *cluster)
    assert (code, failed["status"]) == (1, "failed"), failed
    roll_out(api, 2)
    assert shiftwright_json("resume", failed["run"], "--timeout", 60, *cluster)[1]["status"] == "done"

    command = [*SHIFTWRIGHT, "undo", failed["run"], "--yes", "--json", "--timeout", "60", *cluster]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as undoing:
        eventually(lambda: undoing.poll() is not None or api.get("deploymentconfigs", "router")["spec"] == before)
        assert undoing.poll() is None
        roll_out(api, 3)
        assert json.load(undoing.stdout)["status"] == "done"
