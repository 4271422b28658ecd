"""add-node on played hosts, with real Ansible where a playbook runs."""

import json
import os
import signal
import subprocess

import pytest

from shiftwright.cluster.ansible.playbook import Attempt
from shiftwright.cluster.ansible.read_inventory import load_inventory
from shiftwright.engine.journal.history import read_history
from shiftwright.engine.journal.state_folder import state_folder
from tests.demo.trainee import Trainee
from tests.lab.command import SHIFTWRIGHT, ids, in_process
from tests.lab.control_plane import eventually
from tests.lab.tmux import Terminal
from tests.workflows.scaleup.clusters import NODE3, cluster
from tests.workflows.scaleup.playbooks import (
    failing_until,
    on_bastion,
    play,
    registering,
    use_ansible,
    waiting_for,
    write_playbooks,
)
from tests.workflows.scaleup.wizard import start_add_node


@pytest.fixture
def practice(tmp_path):
    with cluster(tmp_path / "practice") as started:
        yield started


@pytest.fixture
def trainee(practice, capsys):
    return Trainee(practice, capsys)


def adding(tmp_path, *tasks):
    installer = write_playbooks(tmp_path / "installer", "3.6", node=[play("new_nodes", *tasks)])
    inputs = (f"--set=host={NODE3}", "--set=labels=region=primary", f"--set=playbook_dir={installer}")
    return ("run", "add-node", *inputs, "--accept=ansible-version")  # the real playbooks of 3.6 need an older one


def logs():
    return sorted(state_folder().glob("runs/*/ansible-*.log"))


@pytest.mark.parametrize("release", ["2.9", pytest.param("current", marks=pytest.mark.slow)])
def test_a_failure_is_explained_and_resumed_after_a_correction_which_undo_keeps(
    practice, trainee, tmp_path, monkeypatch, release
):
    use_ansible(monkeypatch, release)
    leak = {"name": "Log in", "debug": {"msg": "with {{ oreg_auth_password }}"}}
    broken = {"name": "Install", "fail": {"msg": "is obsoleted by origin-node"}, "when": "pinned is not defined"}
    original = practice.inventory.read_text()
    arguments = adding(tmp_path, leak, broken, registering(practice.kubeconfig))
    code, run = trainee.asks(*arguments, "--yes")
    assert (code, [step["status"] for step in run["steps"]]) == (1, ["done", "failed", "planned", "planned"])
    assert f"'Install' failed on {NODE3}: the host's repositories offer a newer" in run["findings"][0]["summary"]
    assert "with <redacted>" in logs()[0].read_text() and logs()[0].stat().st_mode & 0o777 == 0o600
    assert "hunter2" not in json.dumps(run) + logs()[0].with_name("journal.jsonl").read_text()
    assert [path.read_text() for path in practice.folder.glob("inventory.shiftwright-*~")] == [original]

    def correct(text):
        return text.replace("ansible_user=root\n", "ansible_user=root\npinned=yes\n")

    practice.inventory.write_text(correct(practice.inventory.read_text()))
    code, resumed = trainee.asks("resume", run["run"])
    assert (code, resumed["status"], len(logs())) == (0, "done", 2), resumed["findings"]
    inventory = load_inventory(practice.inventory)
    assert (inventory.members("nodes")[-1], inventory.members("new_nodes"), inventory.findings) == (NODE3, (), ())

    assert ids(trainee.undoes(run), "warning") == {"left-behind", "no-inverse"}
    assert practice.inventory.read_text() == correct(original)


@pytest.mark.slow
def test_the_playbook_outlives_its_runner_and_is_followed_again_not_repeated(practice, trainee, tmp_path):
    count = on_bastion("Count the starts", f"echo started >>{tmp_path}/starts")
    arguments = adding(tmp_path, count, waiting_for(tmp_path / "gate"), registering(practice.kubeconfig))
    command = [*SHIFTWRIGHT, *trainee.files, *arguments, "--yes"]
    try:
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as runner:
            assert any(f"task 2: Wait for the gate; {NODE3}: 1 ok, 1 changed" in line for line in runner.stderr)
            runner.kill()
        run = read_history().runs[0].run
        assert "still-running" in ids(trainee.asks("undo", run, "--yes")[1], "error")
    finally:
        (tmp_path / "gate").touch()
    code, resumed = trainee.asks("resume", run)
    assert (code, resumed["status"], (tmp_path / "starts").read_text()) == (0, "done", "started\n")


@pytest.mark.slow
def test_the_wizard_shows_progress_and_its_run_ends_well_without_it(practice, trainee, tmp_path):
    adding(tmp_path, registering(practice.kubeconfig), waiting_for(tmp_path / "gate"))
    try:
        with Terminal([*SHIFTWRIGHT, *trainee.files]) as terminal:
            start_add_node(
                terminal,
                waive="ansible-version",
                host=NODE3,
                labels="region=primary",
                playbook_dir=tmp_path / "installer",
            )
            terminal.wait_for("task 2: Wait for the gate", f"{NODE3}: 1 ok, 1 changed")
    finally:
        (tmp_path / "gate").touch()
    eventually(lambda: read_history().runs[0].status != "running")
    assert (read_history().runs[0].status, load_inventory(practice.inventory).members("nodes")[-1]) == ("done", NODE3)


@pytest.mark.slow
def test_a_stop_waits_for_the_playbook_and_a_killed_one_is_said_to_be(practice, trainee, tmp_path):
    command = [*SHIFTWRIGHT, *trainee.files, *adding(tmp_path, waiting_for(tmp_path / "gate")), "--yes", "--json"]
    try:
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as runner:
            assert any("Wait for the gate" in line for line in runner.stderr)
            runner.terminate()
            group = Attempt(logs()[0]).process_group
            assert any(f"kill -- -{group}" in line for line in runner.stderr)
            os.killpg(group, signal.SIGTERM)
            run = json.loads(runner.communicate()[0])
    finally:
        (tmp_path / "gate").touch()
    assert run["findings"][0]["summary"] == "The playbook was ended by signal 15 at the task 'Wait for the gate'"


@pytest.mark.slow
def test_a_silent_playbook_times_out_and_goes_on(practice, trainee, tmp_path):
    arguments = adding(tmp_path, waiting_for(tmp_path / "gate"), registering(practice.kubeconfig))
    try:
        run = trainee.asks(*arguments, "--yes", "--timeout=2")[1]
        assert "is still running" in run["findings"][0]["summary"]
    finally:
        (tmp_path / "gate").touch()
    eventually(lambda: not Attempt(logs()[0]).is_running)
    assert (trainee.asks("resume", run["run"], "--timeout=120")[1]["status"], len(logs())) == ("done", 1)


@pytest.mark.slow
def test_a_playbook_that_adds_no_node_is_not_done(practice, trainee, tmp_path):
    code, run = trainee.asks(*adding(tmp_path), "--yes", "--timeout=30")
    assert (code, run["steps"][2]["status"]) == (1, "failed") and "no Node is registered" in str(run["findings"])
    assert load_inventory(practice.inventory).members("new_nodes") == (NODE3,)


@pytest.mark.slow
def test_no_playbook_starts_once_the_host_has_left_new_nodes(practice, trainee, tmp_path):
    original = practice.inventory.read_bytes()
    run = trainee.asks(*adding(tmp_path, failing_until(tmp_path / "never", "no")), "--yes")[1]
    practice.inventory.write_bytes(original)
    assert "drift" in ids(trainee.asks("resume", run["run"])[1], "error") and len(logs()) == 1


@pytest.mark.slow
def test_a_folder_of_yaml_needs_no_kubeconfig(practice, tmp_path, capsys):
    listing = ["ansible-inventory", "-i", practice.inventory, "--list", "--yaml", "--export"]
    (folder := tmp_path / "inventory").mkdir()
    (folder / "hosts.yml").write_bytes(subprocess.run(listing, capture_output=True, check=True).stdout)
    way = ("-i", folder, "-F", practice.ssh_config)
    code, run = in_process(capsys, *adding(tmp_path, registering(practice.kubeconfig)), "--yes", *way)
    assert (code, run["status"]) == (0, "done"), run["findings"]
    assert load_inventory(folder).value(NODE3, "openshift_node_labels") == {"region": "primary"}
    assert [path.name for path in folder.glob("[!.]*")] == ["hosts.yml"]


@pytest.mark.parametrize(
    ("given", "added", "expected"),
    [
        ("host=node1.practice.example", "", "host-listed"),
        ("host=nowhere.practice.example", "", "host-unreachable"),
        ("node_group=node-config-infra", "", "input-unfit"),
        ("count=1", "[new_nodes]\nnode9.practice.example\n", "other-new-hosts"),
        ("count=1", "[new_nodes]\nnode[3:3].practice.example\n", "inventory-not-editable"),
        ("count=1", "[masters]\n[OSEv3:vars]\nopenshift_release=v3.7\n", "release-mismatch"),
    ],
)
def test_what_blocks_a_plan(practice, trainee, tmp_path, no_ansible, given, added, expected):
    practice.inventory.write_text(practice.inventory.read_text() + added)
    with practice.ssh_config.open("a") as config:
        config.write("Host nowhere.practice.example\n  HostName 127.0.0.1\n  Port 1\n")
    arguments = [word for word in adding(tmp_path) if not word.startswith(f"--set={given.partition('=')[0]}=")]
    code, answer = trainee.asks(*arguments, f"--set={given}", "--plan")
    assert (code, ids(answer, "error")) == (1, {expected, "ansible-missing"})
