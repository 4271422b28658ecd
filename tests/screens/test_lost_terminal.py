"""The app and the monitor when their terminal goes away. In tmux."""

import os
import signal
from pathlib import Path

import pytest

from shiftwright.engine.journal.history import read_history
from tests.builders import api_object, namespace
from tests.lab.command import SHIFTWRIGHT
from tests.lab.control_plane import eventually
from tests.lab.tmux import Terminal
from tests.screens.monitor.conftest import WAITING

# No hangup has an effect under the first, as under `nohup`.
WITHOUT_HANGUP, WITH_HANGUP = "trap '' HUP", ":"


def started(folder, prelude, *arguments):
    return Terminal(["sh", "-c", f'{prelude}; echo $$ > "$0"; exec "$@"', folder / "pid", *SHIFTWRIGHT, *arguments])


def ends_with(terminal, folder):
    pid = int((folder / "pid").read_text())

    def has_ended():
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
        except OSError:
            return True

    assert not has_ended()
    terminal.hang_up()
    try:
        eventually(has_ended, "the end of the process")
    finally:
        if not has_ended():
            os.kill(pid, signal.SIGKILL)


@pytest.mark.parametrize("prelude", [WITHOUT_HANGUP, WITH_HANGUP], ids=["no hangup", "hangup"])
def test_the_monitor_ends(tmp_path, prelude):
    with started(tmp_path, prelude, "monitor") as terminal:
        terminal.wait_for("quit")
        ends_with(terminal, tmp_path)


def test_the_app_ends_and_its_run_goes_on(api, tmp_path):
    api.create(namespace("shop"), api_object("v1", "ConfigMap", "window", "shop"))
    (runbooks := Path(os.environ["XDG_CONFIG_HOME"]) / "shiftwright/runbooks").mkdir(parents=True)
    (runbooks / "await-window.yaml").write_text(WAITING, "utf-8")
    with started(tmp_path, WITHOUT_HANGUP, "--kubeconfig", api.kubeconfig()) as terminal:
        terminal.walk(("", "Workflows", "live"), (":", "part of a name"))
        terminal.type("await-window")
        terminal.walk(("Enter", "is ready"), ("Enter", "[Plan]"), ("Enter", "> No <"), ("y", "waiting"))
        ends_with(terminal, tmp_path)
    api.kubectl("patch", "configmap", "window", "-n=shop", '-p={"data": {"open": "yes"}}')
    eventually(lambda: [run.status for run in read_history().runs] == ["done"], "the end of the run")
