"""The manual's guides for OpenShift 3, key by key in tmux. Those for 4 are in test_terminal and test_journey."""

import pytest

from tests.lab.command import SHIFTWRIGHT
from tests.lab.tmux import Terminal

pytestmark = pytest.mark.slow

APPLY = (("Enter", "[Plan]"), ("Enter", "Apply this to"), ("y", "Done and verified"))


@pytest.fixture
def terminal():
    with Terminal([*SHIFTWRIGHT, "demo", "--openshift=3"], size=(160, 48)) as started:
        started.wait_for("Workflows", "Unknown flag --master")
        yield started


def start(terminal, workflow):
    terminal.walk((":", "part of a name"))
    terminal.type(workflow)
    terminal.press("Enter")


def answer(terminal, **typed):
    for name, text in typed.items():
        terminal.wait_for(f"> {name} ", without=["Reading the choices"])
        terminal.type(str(text))
        terminal.press("Enter")
    return terminal.wait_for("[Checks]", without=["Checking…"])


def test_a_node_whose_log_blames_the_wrong_flag(terminal):
    terminal.walk(("f", "unknown flag: --images", "That flag is not at fault"), ("Enter", "is ready"))
    terminal.walk(("Enter", '+OPTIONS="--loglevel=4"'), *APPLY[1:], ("b", "Workflows"))
    terminal.wait_for("findings: 1 error", without=["is NotReady", "Running,NotReady"])


def test_a_master_is_restarted_in_order(terminal):
    shown = terminal.walk(("u", "atomic-openshift-master"), ("/ master1 Enter", "match /master1", "x repair"))
    units = shown.partition("master1.practice.example   master")[2]
    assert 0 < units.find("etcd") < units.find("atomic-openshift-master") < units.find("atomic-openshift-node")
    start(terminal, "restart-services")
    assert "last-api-server" in answer(terminal, host="master1")
    done = terminal.walk(("w", "Yes, waive it"), ("y", "is ready"), ("Enter", "but changes no setting"), *APPLY[1:])
    assert 0 < done.find("Restart atomic-openshift-master") < done.find("Restart atomic-openshift-node")
    assert "Restart etcd" not in done


def test_from_one_master_to_a_backup_and_an_export(terminal, tmp_path):
    start(terminal, "add-master")
    answer(terminal, host="master2.practice.example")
    terminal.wait_for("Blocked", "openshift.master.ha", "the only supported one")
    for workflow, typed in (("backup-control-plane", {}), ("export-projects", {"projects": "shop"})):
        start(terminal, workflow)
        answer(terminal, **typed, to=tmp_path / workflow)
        terminal.walk(*APPLY)
    assert (tmp_path / "backup-control-plane/RESTORE.md").exists()
    assert list((tmp_path / "export-projects/shop").glob("*.yaml"))
