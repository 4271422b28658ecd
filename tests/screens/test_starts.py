"""The ways to start the app, and to go from one cluster to another. In tmux, as each is a new app."""

import os
from pathlib import Path

import pytest
import yaml

from shiftwright.demo.practice import practising
from tests.builders import api_object
from tests.cluster.saved.test_must_gather import inspect, write
from tests.lab.command import SHIFTWRIGHT, shiftwright
from tests.lab.control_plane import free_port
from tests.lab.tmux import Terminal


@pytest.fixture(scope="module")
def practice(tmp_path_factory):
    with practising(tmp_path_factory.mktemp("practice"), 3) as started:
        yield started


def hosts_of(practice):
    return "-i", practice.inventory, "-F", practice.ssh_config


def find(terminal, key, title, text):
    terminal.walk((key, title))
    terminal.type(text)
    terminal.press("Enter")


def test_a_first_start_leads_to_the_practice_cluster():
    with Terminal(SHIFTWRIGHT) as terminal:
        terminal.walk(("", "No cluster is configured"), ("d", "Open a practice cluster"))
        terminal.walk(("Tab Enter", "PRACTICE", "OpenShift 3.6", "pods · live"), ("q", "exit status 0"))


def test_on_an_inventory_alone_a_finding_leads_to_its_repair(practice):
    with Terminal([*SHIFTWRIGHT, *hosts_of(practice)]) as terminal:
        terminal.wait_for("no API server", "OpenShift 3.6", "4 hosts · live", "ERROR")
        terminal.walk(
            ("f", "Unknown flag --master"), ("Enter", "Repair failed units", "[Checks]", "node2.practice.example")
        )


def test_a_snapshot_never_looks_live(practice, tmp_path):
    saved = tmp_path / "incident.json"
    shiftwright("diagnose", "--kubeconfig", practice.kubeconfig, *hosts_of(practice), "--save", saved)
    with Terminal([*SHIFTWRIGHT, "--from", saved], env={"KUBECONFIG": str(practice.kubeconfig)}) as terminal:
        screens = [
            terminal.wait_for("incident.json", "read-only", "· saved", "Unknown flag --master"),
            terminal.walk(("Enter", "Enter close"), ("b", "i evidence"), ("p", "Running,NotReady")),
            terminal.walk(("Enter", "Phase", "were not saved")),
            terminal.walk(("b", "pods · saved"), ("n", "nodes · saved", "NotReady")),
            terminal.walk(("e", "events · unknown", "These events were not saved")),
        ]
    assert not [screen for screen in screens if "· live" in screen or "Workflows" in screen]


def test_a_must_gather_s_panes_count_ages_from_its_capture(tmp_path):
    inspect(tmp_path, "openshift-dns")
    inspect(tmp_path, "openshift-etcd")
    (tmp_path / "namespaces/openshift-etcd/core/events.yaml").unlink()
    pod = api_object("v1", "Pod", "dns-1", "openshift-dns", spec={"nodeName": "a"}, status={"phase": "Succeeded"})
    pod["metadata"]["creationTimestamp"] = "2024-10-24T14:00:00Z"
    write(tmp_path / "namespaces/openshift-dns/core/pods.yaml", pod)
    write(tmp_path / "timestamp", "2024-10-24 14:43:00.75 +0000 UTC m=+0.3\n")
    with Terminal([*SHIFTWRIGHT, "--from", tmp_path], size=(120, 40)) as terminal:
        terminal.wait_for("2 pods · saved · only 2 namespaces", " 43m", "Not examined: any namespace but")
        terminal.walk(("e", "1 event · saved · incomplete"))


def test_what_is_no_snapshot_is_refused_before_the_app_opens(tmp_path):
    with Terminal([*SHIFTWRIGHT, "--from", tmp_path / "absent.json"]) as terminal:
        terminal.wait_for("Cannot read", "exit status 2")


@pytest.mark.slow
def test_each_context_has_its_own_settings(practice, tmp_path):
    config = yaml.safe_load(practice.kubeconfig.read_text())
    user = config["users"][0]["name"]
    for name in ("staging", "broken"):
        config["clusters"].append({"name": name, "cluster": {"server": f"https://127.0.0.1:{free_port()}"}})
        config["contexts"].append({"name": name, "context": {"cluster": name, "user": user}})
    (kubeconfig := tmp_path / "kubeconfig").write_text(text := yaml.safe_dump(config))
    (folder := Path(os.environ["XDG_CONFIG_HOME"], "shiftwright")).mkdir()
    (folder / "settings.toml").write_text(
        f'version = 1\ntheme = "light"\n[contexts.broken]\ninventory = "{tmp_path}/gone"\n'
        f'[contexts."{config["current-context"]}"]\nread_only = true\n'
        f'inventory = "{practice.inventory}"\nssh_config = "{practice.ssh_config}"\n'
    )
    with Terminal([*SHIFTWRIGHT, "--kubeconfig", kubeconfig, "--context", "staging"], size=(120, 40)) as terminal:
        terminal.wait_for("cluster staging", "read-write", "unreachable")
        assert "48;5;231" in terminal.text(styled=True)
        find(terminal, "c", "Switch context", config["current-context"])
        terminal.wait_for("read-only", "4 hosts · live", "pods · live")
        find(terminal, "s", "Switch namespace", "wiki")
        terminal.wait_for("1 pod · live · only namespace wiki")
        find(terminal, "c", "Switch context", "broken")
        terminal.walk(("", "The context was not switched", "/gone"), ("Enter", "read-only", "only namespace wiki"))
        find(terminal, "c", "Switch context", "staging")
        assert "practice.example" not in terminal.wait_for("cluster staging", "read-write", "unreachable")
    assert kubeconfig.read_text() == text
