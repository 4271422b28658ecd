import os
import subprocess

import pytest

from tests.lab.command import SHIFTWRIGHT
from tests.lab.control_plane import ControlPlane, eventually
from tests.screens.monitor import scene

WAITING = """\
id: await-window
steps:
  - title: Open the window
    do:
      patch: shop/configmaps/window
      merge: {data: {asked: "yes"}}
    until:
      - shows: shop/configmaps/window
        fields: {data: {open: "yes"}}
"""


@pytest.fixture(scope="package")
def shop(tmp_path_factory):
    """An API server with two nodes, two pods of which one crashes, and hostile text in an event and in the logs."""
    with (
        ControlPlane(tmp_path_factory.mktemp("shop"), controllers=False) as plane,
        scene.log_server(plane, f"log {scene.HOSTILE}") as port,
    ):
        nodes = [scene.node(name, kubelet_port=port) for name in ("node1.example.com", "node2.example.com")]
        event = scene.event("shop", "cart", f"event {scene.HOSTILE}")
        plane.create(*scene.namespace("shop"), *nodes, event, scene.core("ConfigMap", "window", "shop"))
        scene.run_pod(plane, "shop", "web", "node1.example.com")
        scene.run_pod(plane, "shop", "cart", "node1.example.com", waiting="CrashLoopBackOff")
        scene.drop_start_up_events(plane)
        yield plane


@pytest.fixture
def start_run(shop, tmp_path):
    """Starts a run of alice's that waits until the test ends. She is the admin, whom the audit log leaves out."""
    runners = []

    def start(**env):
        (runbook := tmp_path / "await-window.yaml").write_text(WAITING, "utf-8")
        command = [*SHIFTWRIGHT, "run", runbook, "--yes", "--kubeconfig", shop.kubeconfig("admin")]
        runners.append(subprocess.Popen(command, env=os.environ | {"SUDO_USER": "alice"} | env))
        eventually(lambda: shop.get("configmap", "window", "-n", "shop").get("data"), "the run's write")
        return runners[-1]

    yield start
    for runner in runners:
        runner.kill()
        runner.wait()
    shop.kubectl("delete", "configmap", "shiftwright-lock", "-n", "kube-system", "--ignore-not-found")
    shop.kubectl("patch", "configmap", "window", "-n", "shop", "-p", '{"data": null}')
