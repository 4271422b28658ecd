"""The monitor in real tmux and GNU screen, on the real API server."""

import os
import re
import shutil
import subprocess
import tempfile
from datetime import UTC, datetime, timedelta

import pytest

from tests.lab.command import SHIFTWRIGHT
from tests.lab.control_plane import eventually
from tests.lab.parts import lacks, part
from tests.lab.tmux import Terminal
from tests.screens.monitor import scene
from tests.screens.monitor.scene import monitor

ALL = ("findings: 1 error", "2 nodes", "2 pods", "1 event")


def test_every_pane_keeps_its_total_from_a_small_split_to_a_wall_screen(shop):
    with monitor(shop) as terminal:
        terminal.wait_for(*ALL, "CrashLoopBackOff", "q quit", without=["node2.example.com"])
        eventually(lambda: len(re.findall(r"as of \d\d:\d\d:\d\d", terminal.text())) == len(ALL), "each pane's age")
        terminal.resize(44, 8)
        terminal.wait_for(*ALL, without=["q quit", "node2"])
        terminal.press("p")
        terminal.wait_for(*ALL, "STATUS")
        terminal.resize(240, 60)
        eventually(lambda: re.search("2 pods.*1 event", terminal.text()), "two panes side by side")
        terminal.resize(3, 2)
        terminal.resize(80, 23)
        terminal.press("n")
        terminal.wait_for(*ALL, "node2.example.com", "NAMESPACE", "q quit")
        terminal.press("z")
        terminal.wait_for(*ALL, "node2.example.com", without=["NAMESPACE"])
        terminal.press("Escape")
        terminal.wait_for("NAMESPACE")


def test_it_follows_while_detached_and_rings_for_a_new_error(shop):
    with monitor(shop, "--pane", "nodes", "--bell") as terminal:
        terminal.wait_for("findings: 1 error", "2 nodes", without=["2 pods", "1 event"])
        socket = terminal.tmux("display", "-p", "#{socket_path}").strip()
        attach = ["env", "-u", "TMUX", part("tmux"), "-u", "-S", socket, "attach"]
        with Terminal(attach, size=(100, 30)) as client:
            client.wait_for("2 nodes · live")
            client.press("C-b", "d")
            client.wait_for("detached")
        rung = ("display", "-p", "#{window_bell_flag}")
        assert terminal.tmux(*rung) == "0\n"
        shop.create(scene.node("node3.example.com", ready="False"))
        try:
            eventually(lambda: terminal.tmux(*rung) == "1\n", "tmux to flag the window")
            with Terminal(attach, size=(90, 20)) as client:
                client.wait_for("3 nodes · live", "node3.example.com is NotReady", "q quit")
        finally:
            shop.kubectl("delete", "node", "node3.example.com")


@pytest.mark.slow
def test_a_run_from_another_bastion_shows_until_its_runner_is_found_dead(shop, start_run, tmp_path):
    with monitor(shop, "--pane", "pods") as terminal:
        terminal.wait_for("2 pods · live", without=["Running:"])
        runner = start_run(XDG_STATE_HOME=str(tmp_path / "elsewhere"))
        terminal.wait_for("Running: await-window by alice@", without=["follow the run"])
        runner.kill()
        long_ago = f"{datetime.now(UTC) - timedelta(minutes=5):%FT%TZ}"
        lock = ("configmap", "shiftwright-lock", "-n", "kube-system")
        shop.kubectl("patch", *lock, "-p", f'{{"data": {{"heartbeat": "{long_ago}"}}}}')
        terminal.wait_for("Locked: await-window by alice@", "probably died")
        shop.kubectl("delete", *lock)
        terminal.wait_for("2 pods", without=["Locked:"])


def test_a_local_run_whose_runner_has_died_is_not_called_running(shop, start_run):
    with monitor(shop, "--pane", "pods", size=(120, 24)) as terminal:
        runner = start_run()
        terminal.wait_for("Running: await-window by alice@")
        runner.kill()
        terminal.wait_for("Locked: await-window by alice@", "has ended", without=["Running:"])


@pytest.mark.slow
def test_every_pane_says_stale_while_the_server_is_away(shop):
    with monitor(shop, size=(120, 40)) as terminal:
        terminal.wait_for(*ALL, without=["loading"])
        shop.stop("kube-apiserver")
        try:
            eventually(
                lambda: terminal.text().count("· stale for") == len(ALL) + 1, "the timeline and each pane to be stale"
            )
            terminal.wait_for(*ALL, "cart", without=["· live"])
        finally:
            shop.start_api_server()
        terminal.wait_for(*ALL, without=["stale", "loading"])


@pytest.mark.parametrize(
    ("flags", "env"), [(["--ascii"], {"NO_COLOR": "1"}), ([], {"LC_ALL": "C"})], ids=["asked", "by locale"]
)
def test_plain_terminals(shop, flags, env):
    with monitor(shop, *flags, env=env) as terminal:
        screen = terminal.wait_for(*ALL, "2 pods - live - 1 unhealthy", "ERROR")
        assert screen.isascii()
        assert bool(re.search(r"\x1b\[[\d;]*3[1-6]m", terminal.text(styled=True))) == ("NO_COLOR" not in env)
        terminal.press("p")
        eventually(lambda: re.search(r"=.*2 pods", terminal.text()), "the focus to show without colour")


def test_gnu_screen_with_a_detach(shop):
    if not shutil.which("screen"):
        lacks("GNU screen", "apt-get install screen")
    command = [*SHIFTWRIGHT, "monitor", "--kubeconfig", shop.kubeconfig()]
    with tempfile.TemporaryDirectory() as sockets:  # a socket's path has to be short
        env, screen = {"SCREENDIR": sockets}, ["screen", "-c", os.devnull, "-U"]
        try:
            with Terminal([*screen, "-S", "watch", *command], env=env) as first:
                assert first.wait_for(*ALL, "2 pods · live").startswith(" shiftwright  cluster lab")
                first.walk(("p Down Enter", "Pod shop/web"), ("b", "2 pods"), ("C-a d", "detached"))
            with Terminal([*screen, "-r", "watch"], size=(210, 40), env=env) as second:
                eventually(lambda: re.search("2 pods.*1 event", second.text()), "the new width to be used")
                second.walk(("q", "exit status 0"))
        finally:
            subprocess.run(["screen", "-S", "watch", "-X", "quit"], env=os.environ | env, capture_output=True)
