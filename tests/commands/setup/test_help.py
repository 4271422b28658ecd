"""Help, completion in real shells, and the debug log."""

import argparse
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from shiftwright.commands.grammar import _grammar, parse
from shiftwright.engine.journal.state_folder import state_folder
from tests.lab.command import shiftwright
from tests.lab.kubeconfigs import cluster_of, one_login
from tests.lab.parts import part
from tests.lab.tmux import Terminal


def parsers(parser):
    yield parser
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in dict.fromkeys(action.choices.values()):
                yield from parsers(command)


@pytest.mark.parametrize("parser", list(parsers(_grammar())), ids=lambda parser: parser.prog)
def test_each_command_has_examples_that_parse_and_fit_80_columns(parser, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    text = parser.format_help()
    assert max(map(len, text.splitlines())) <= 80
    examples = [line[2:].split("  ")[0] for line in parser.epilog.splitlines() if line.startswith("  shiftwright")]
    assert examples and all(example.startswith(parser.prog) for example in examples)
    for example in examples:
        if not example.endswith("--help"):
            parse(shlex.split(example.partition(">")[0])[1:])


@pytest.mark.slow
@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_tab_completes_commands_workflows_inputs_contexts_runs_and_files(shell, tmp_path):
    kubeconfig = one_login(tmp_path / "kubeconfig", {"server": "https://127.0.0.1:1"})
    (state_folder() / "runs/20250114-093000-1a2b").mkdir(parents=True)
    (tmp_path / "inventory.ini").touch()
    start = [shutil.which("bash"), "--norc"] if shell == "bash" else [part("zsh", "shells"), "-f"]
    with Terminal(start, env={"KUBECONFIG": str(kubeconfig)}, size=(200, 30)) as terminal:
        terminal.type(f"cd {tmp_path}; PATH={Path(sys.executable).parent}:$PATH; ")
        terminal.type("autoload -U compinit; compinit -u; " if shell == "zsh" else "")
        terminal.type(f'eval "$(shiftwright completion {shell})"; echo set$?')
        terminal.press("Enter")
        terminal.wait_for("set0")
        for typed, completed in (
            ("diagnose daem", "diagnose daemonset"),
            ("run infra-mach", "run infra-machineset"),
            ("run infra-machineset --set repl", "--set replicas="),
            ("--context l", "--context lab"),
            ("undo 2", "undo 20250114-093000-1a2b"),
            ("-i inv", "-i inventory.ini"),
        ):
            terminal.type(f"shiftwright {typed}")
            terminal.press("Tab")
            terminal.wait_for(completed)
            terminal.press("C-u")


@pytest.mark.slow
def test_the_debug_log_shows_requests_and_no_secret(api, tmp_path):
    api.kubectl("create", "secret", "generic", "vault", "--from-literal=key=hunter2")
    credential = '{"apiVersion":"client.authentication.k8s.io/v1beta1","kind":"ExecCredential","status":{"token":"%s"}}'
    plugin = {"command": "printf", "args": [credential, "operator-token"]}
    user = {"exec": plugin | {"apiVersion": "client.authentication.k8s.io/v1beta1"}}
    kubeconfig, log, runbook = (
        one_login(tmp_path / "kubeconfig", cluster_of(api), user),
        tmp_path / "log",
        tmp_path / "r.yaml",
    )
    runbook.write_text(
        "id: rotate\ninputs: {new: {type: string}}\n"
        "steps: [{title: Rotate, do: {patch: default/secrets/vault, merge: {data: {key: '${new}'}}}}]"
    )
    done = shiftwright(
        "run", runbook, "--set", "new=c3dvcmRmaXNo", "--yes", "--kubeconfig", kubeconfig, "--debug-log", log
    )
    text = log.read_text("utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "PATCH /api/v1/namespaces/default/secrets/vault: 200" in text and text.endswith("exit 0\n")
    assert not [secret for secret in ("operator-token", "hunter2", "aHVudGVyMg", "c3dvcmRmaXNo") if secret in text]
    assert log.stat().st_mode & 0o777 == 0o600


def test_a_debug_log_that_cannot_be_written_is_wrong_usage(tmp_path):
    done = shiftwright("runs", env={"SHIFTWRIGHT_DEBUG_LOG": str(tmp_path / "missing/log")})
    assert done.returncode == 2 and "Cannot write the debug log" in done.stderr
