"""The real program in a real terminal."""

import re
import sys

import pytest

from tests.lab.command import SHIFTWRIGHT, shiftwright
from tests.lab.tmux import Terminal


def test_from_the_home_screen_to_a_verified_fix_in_a_few_keys():
    with Terminal([*SHIFTWRIGHT, "demo"]) as terminal:
        terminal.wait_for("PRACTICE", "pods · live", "Diagnose a DaemonSet")
        for key, texts in (
            ("w", ["Enter start"]),
            ("Enter", ["[Inputs]", "kube-service-catalog/apiserver"]),
            ("Enter", ["the cluster's default node selector", "is ready"]),
            ("Enter", ["openshift.io/node-selector", "$ oc ", "can be undone"]),
            ("Enter", ["Apply this to cluster", "> No <"]),
            ("y", ["Done and verified", "1 pod · live"]),
        ):
            terminal.press(key)
            terminal.wait_for(*texts)
        assert terminal.keys_pressed <= 12
        terminal.resize(160, 48)
        terminal.wait_for("Proved   apiserver has a pod bound", "shiftwright undo ")
        terminal.press("q")
        terminal.wait_for("exit status 0")


@pytest.mark.parametrize(
    ("flags", "env"), [(["--ascii"], {"NO_COLOR": "1"}), ([], {"LC_ALL": "C"})], ids=["asked", "by locale"]
)
def test_ascii_and_bytes_that_are_not_utf8(flags, env):
    with Terminal([*SHIFTWRIGHT, *flags], env=env) as terminal:
        assert terminal.wait_for("No cluster is configured", "Diagnose a DaemonSet").isascii()
        assert terminal.tmux("display", "-p", "#{mouse_any_flag}").strip() == "0"
        assert bool(re.search(r"\x1b\[[349][0-8][;m]", terminal.text(styled=True))) == ("NO_COLOR" not in env)
        terminal.tmux("send-keys", "-H", "e9", "ff")
        terminal.press("?")
        assert terminal.wait_for("Help").isascii()
        terminal.press("C-c")
        terminal.wait_for("exit status 0")


def test_a_crash_is_short_shows_no_variables_and_fails():
    program = (
        "import sys; from shiftwright.cli import main; from shiftwright.screens.home import Home\n"
        "def fail(self): token = 'hunter' + '2'; raise KeyError('lost')\n"
        "Home.action_history = fail; sys.exit(main([]))"
    )
    with Terminal([sys.executable, "-c", program]) as terminal:
        terminal.wait_for("h history")
        terminal.press("h")
        screen = terminal.wait_for("shiftwright itself failed: KeyError", "exit status 1")
        assert "hunter2" not in screen and "Traceback" not in screen


def test_without_a_terminal_it_says_so():
    done = shiftwright()
    assert done.returncode == 2 and "needs a terminal" in done.stderr


def test_an_exported_size_is_not_believed():
    with Terminal(SHIFTWRIGHT, env={"LINES": "50", "COLUMNS": "200"}) as terminal:
        lines = terminal.wait_for("No cluster is configured", "quit").splitlines()
    assert "shiftwright" in lines[0] and "quit" in lines[-1]
