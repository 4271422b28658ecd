"""`shiftwright demo` as a process: what it writes, and that it leaves nothing behind."""

import os
import signal
import subprocess

import pytest

from tests.demo.kubectl import Kubectl
from tests.lab.command import SHIFTWRIGHT, shiftwright
from tests.lab.control_plane import eventually
from tests.lab.tmux import Terminal


@pytest.mark.parametrize("release", [3, 4])
def test_serve_writes_its_files_and_ends_cleanly(tmp_path, release):
    folder = tmp_path / "a new folder"
    command = [*SHIFTWRIGHT, "demo", f"--openshift={release}", "--serve", folder]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as server:
        try:
            eventually(lambda: (folder / "ready").exists() or server.poll() is not None)
            assert all((folder / name).stat().st_mode & 0o777 == 0o600 for name in ("kubeconfig", "ssh_config"))
            assert "[masters]" in (folder / "inventory").read_text("utf-8")
            assert "kube-service-catalog" in Kubectl(folder / "kubeconfig").names("namespaces")
        finally:
            server.send_signal(signal.SIGTERM)
        said = server.stderr.read()
    assert (server.returncode, (folder / "ready").exists()) == (0, False)
    assert said.startswith("Serving")
    assert len(said.splitlines()) == 2


def test_serve_needs_a_folder(tmp_path):
    (tmp_path / "file").touch()
    done = shiftwright("demo", "--serve", tmp_path / "file")
    assert (done.returncode, "Cannot serve" in done.stderr) == (2, True)


@pytest.mark.parametrize("leaving", [pytest.param("quit", marks=pytest.mark.slow), "hang-up"])
def test_leaving_the_app_stops_its_runs_and_removes_its_files(tmp_path, leaving):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    with Terminal([*SHIFTWRIGHT, "demo"], env={"TMPDIR": str(scratch)}) as terminal:
        terminal.wait_for("PRACTICE", "trainee")
        (folder,) = scratch.iterdir()
        own = {"XDG_STATE_HOME": str(folder / "state"), "KUBECONFIG": str(folder / "kubeconfig")}
        command = [*SHIFTWRIGHT, "run", "add-node", "--yes", "--set=host=never-boots"]
        with subprocess.Popen(command, env=os.environ | own, stdout=subprocess.DEVNULL) as runner:
            try:
                eventually(lambda: any('"waiting"' in path.read_text("utf-8") for path in folder.rglob("*.jsonl")))
                terminal.press("q") if leaving == "quit" else terminal.hang_up()
                eventually(lambda: runner.poll() is not None and not any(scratch.iterdir()), "nothing to be left")
            finally:
                runner.kill()
    assert not any((tmp_path / "state").iterdir())
