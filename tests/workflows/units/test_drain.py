"""The eviction API and disruption budgets of a real control plane. A stand-in plays the kubelet."""

import pytest

from tests.lab.command import ids, shiftwright_json
from tests.lab.control_plane import eventually
from tests.lab.guest import NODE
from tests.lab.operators import StandIns

NAME = "node1.example.com"
RUNBOOK = f"""
id: drain
title: Drain a node
steps:
  - title: Drain
    do: {{drain: {NAME}}}
"""


def workload(kind, name):
    containers = [{"name": name, "image": "example/app"}]
    template = {
        "metadata": {"labels": {"app": name}},
        "spec": {"containers": containers, "tolerations": [{"operator": "Exists"}] * (kind == "DaemonSet")},
    }
    spec = {"selector": {"matchLabels": {"app": name}}, "template": template}
    return {"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name}, "spec": spec}


def on_the_node(plane):
    pods = plane.get("pods", f"--field-selector=spec.nodeName={NAME},status.phase=Running")["items"]
    return sorted(pod["metadata"]["name"].partition("-")[0] for pod in pods)


def is_cordoned(plane):
    return plane.get("node", NAME)["spec"].get("unschedulable", False)


@pytest.fixture(scope="module")
def lived_in(plane):
    room = {"cpu": "4", "memory": "8Gi", "pods": "50"}
    status = {"allocatable": room, "capacity": room, "conditions": [{"type": "Ready", "status": "True"}]}
    plane.create({"apiVersion": "v1", "kind": "Node", "metadata": {"name": NAME}, "status": status})
    plane.create(workload("ReplicaSet", "web"), workload("DaemonSet", "agent"))
    with StandIns(plane) as kubelet:
        kubelet.operate(False)
        yield plane


@pytest.fixture
def guarded(lived_in):
    """The node runs one pod of each, and a budget insists on that of web."""
    lived_in.kubectl("uncordon", NAME)
    eventually(lambda: on_the_node(lived_in) == ["agent", "web"], "both pods to run")
    lived_in.kubectl("create", "pdb", "keep-web", "--selector=app=web", "--min-available=1")
    eventually(lambda: lived_in.get("pdb", "keep-web")["status"]["currentHealthy"], "the budget's status")
    yield lived_in
    lived_in.kubectl("delete", "pdb", "keep-web", "--ignore-not-found")


def test_a_budget_is_named_before_and_during_a_drain(guarded, tmp_path):
    (tmp_path / "drain.yaml").write_text(RUNBOOK)
    login = ("--kubeconfig", guarded.kubeconfig())
    drain = (*login, "run", tmp_path / "drain.yaml", "--yes")
    code, answer = shiftwright_json(*drain)
    assert (code, ids(answer, "error"), is_cordoned(guarded)) == (1, {"disruption-budget"}, False), answer

    code, answer = shiftwright_json(*drain, "--accept", "disruption-budget", "--timeout", "2")
    assert (code, answer["status"]) == (1, "failed") and "default/keep-web" in answer["findings"][0]["summary"]
    assert on_the_node(guarded) == ["agent", "web"]

    guarded.kubectl("delete", "pdb", "keep-web")
    assert shiftwright_json(*login, "resume", answer["run"], "--timeout", "120")[0] == 0
    assert on_the_node(guarded) == ["agent"]
    assert all("/eviction" in write for write in guarded.writes() if "/pods/" in write)


@pytest.mark.slow
def test_docker_restarts_only_on_an_empty_node(guarded, guest):
    guest.start(*NODE)
    login = ("--kubeconfig", guarded.kubeconfig(), "-i", guest.inventory(), "-F", guest.ssh_config)
    restart = (*login, "run", "restart-services", "--set", f"host={NAME}", "--set", "units=docker", "--yes")

    def processes():
        return guest.run("systemctl show --value -p MainPID docker atomic-openshift-node").split()

    before = processes()
    code, answer = shiftwright_json(*restart, "--accept", "disruption-budget", "--timeout", "2")
    assert (code, processes(), is_cordoned(guarded)) == (1, before, True)
    assert shiftwright_json(*login, "undo", answer["run"], "--yes")[0] == 0 and not is_cordoned(guarded)

    guarded.kubectl("delete", "pdb", "keep-web")
    code, answer = shiftwright_json(*restart)
    assert (code, is_cordoned(guarded)) == (0, False), answer
    assert not set(processes()) & set(before)
    code, answer = shiftwright_json(*login, "undo", answer["run"], "--yes")
    assert (code, answer["steps"]) == (0, [])
