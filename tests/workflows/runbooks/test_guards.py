"""The guards of a reboot, a restart and a file's edit, as runbooks meet them on the practice clusters."""

import json

import pytest

from shiftwright.demo.practice import practising
from tests.demo.kubectl import Kubectl
from tests.demo.trainee import Trainee
from tests.lab.command import ids
from tests.lab.control_plane import eventually

MASTERS = ("-l", "node-role.kubernetes.io/master")


@pytest.fixture
def practice(tmp_path):
    with practising(tmp_path / "practice", 4, 0.02) as started:
        yield started


def runbook(tmp_path, *actions):
    steps = [{"title": f"Step {number}", "do": action} for number, action in enumerate(actions, 1)]
    (path := tmp_path / "own.yaml").write_text(json.dumps({"id": "own", "steps": steps}), "utf-8")
    return path


def test_a_master_is_not_rebooted_when_another_was_lost_during_the_pause(practice, capsys, tmp_path):
    trainee, kubectl = Trainee(practice, capsys), Kubectl(practice.kubeconfig)
    first, second, _ = kubectl.names("nodes", *MASTERS)

    def boot():
        return kubectl.get("node", first)["status"]["nodeInfo"]["bootID"]

    def kubelet(verb, readiness):
        assert (
            trainee.asks("run", runbook(tmp_path, {"run": ["systemctl", verb, "kubelet"], "host": second}), "--yes")[0]
            == 0
        )
        conditions = lambda: kubectl.get("node", second)["status"]["conditions"]  # noqa: E731
        eventually(lambda: any(one["type"] == "Ready" and one["status"] == readiness for one in conditions()))

    before = boot()
    paused = trainee.asks("run", "node-maintenance", f"--set=node={first}", "--set=pause=true", "--yes")[1]
    assert (paused["status"], ids(paused, "error")) == ("paused", set()), paused["findings"]
    kubelet("stop", "Unknown")

    code, held = trainee.asks("resume", paused["run"], "--answer=yes")
    assert (code, held["status"], ids(held, "error"), boot()) == (1, "paused", {"etcd-quorum"}, before)

    kubelet("start", "True")
    eventually(lambda: trainee.asks("resume", paused["run"])[1]["status"] == "done")
    assert boot() != before


@pytest.mark.parametrize(
    ("path", "old", "errors"),
    [
        ("/etc/kubernetes/kubelet.conf", "maxPods: 250", {"managed-elsewhere"}),
        ("/etc/kubernetes/kubelet-env", "=2", set()),
    ],
)
def test_a_file_that_a_machineconfig_owns_is_not_edited_unasked(practice, capsys, tmp_path, path, old, errors):
    trainee, host = Trainee(practice, capsys), Kubectl(practice.kubeconfig).names("nodes", *MASTERS)[0]
    edit = runbook(tmp_path, {"edit": path, "host": host, "replace": {old: f"{old}0"}})
    assert ids(trainee.asks("run", edit, "--plan")[1], "error") == errors
    trainee.undoes(trainee.runs(edit, accept=errors))


def test_a_runbooks_restart_of_the_only_api_server_needs_a_waiver(tmp_path, capsys):
    with practising(tmp_path / "practice", 3, 0.02) as practice:
        answer = Trainee(practice, capsys).asks(
            "run",
            runbook(tmp_path, {"restart": "atomic-openshift-master", "host": "master1.practice.example"}),
            "--plan",
        )[1]
    assert ids(answer, "error") == {"last-api-server"}, answer["findings"]
