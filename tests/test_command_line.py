import subprocess
import sys

import pytest

from shiftwright.commands.grammar import parse
from tests.lab.command import ids, shiftwright, shiftwright_json


def test_help_loads_no_heavy_library():
    done = subprocess.run([sys.executable, "-X", "importtime", "-m", "shiftwright", "--help"], capture_output=True)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.decode().splitlines()}
    assert done.returncode == 0 and b"diagnose" in done.stdout and "argparse" in loaded
    assert not loaded & {"textual", "asyncssh", "kubernetes", "aiohttp", "pydantic"}


@pytest.mark.parametrize("position", range(4))
def test_shared_options_work_before_and_after_any_command(position):
    words = ["diagnose", "daemonset", "a/b"]
    words[position:position] = ["--context", "prod", "--read-only", "-i", "hosts"]
    call = parse(words)
    assert (call.context, call.read_only, call.inventory.name, call.daemonset) == ("prod", True, "hosts", "a/b")


@pytest.mark.parametrize(("value", "read_only"), [("1", True), ("ture", True), ("0", False), ("", False)])
def test_the_environment_can_ask_for_read_only(monkeypatch, value, read_only):
    monkeypatch.setenv("SHIFTWRIGHT_READ_ONLY", value)
    assert parse(["runs"]).read_only is read_only


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (["diagnoze"], "invalid choice"),
        (["run", "diagnose-deamonset"], "Did you mean diagnose-daemonset?"),
        (["run", "diagnose-daemonset"], "daemonset: is needed"),
        (["run", "diagnose-daemonset", "--set", "deamonset=a/b"], "did you mean daemonset?"),
        (["run", "diagnose-daemonset", "--set", "a/b"], "is not KEY=VALUE"),
        (["run", "diagnose-daemonset", "--plan", "--yes"], "not allowed with"),
        (["undo", "nothing", "--timeout", "nan"], "seconds above 0"),
        (["resume", "nothing"], "shiftwright runs"),
    ],
)
def test_wrong_usage_is_exit_2_with_one_json_object(arguments, hint):
    code, answer = shiftwright_json(*arguments)
    assert (code, ids(answer)) == (2, {"bad-input"})
    assert hint in f"{answer['findings'][0]['summary']} {answer['findings'][0]['fix']}"


def test_escapes_in_arguments_are_printed_as_text_in_any_locale():
    done = shiftwright("run", "\x1b[2Jcafé→", env={"PYTHONIOENCODING": "ascii"})
    assert done.returncode == 2 and "\\x1b[2Jcafe->" in done.stderr


def test_with_no_kubeconfig_nothing_is_called_healthy():
    code, answer = shiftwright_json("run", "diagnose-daemonset", "--set", "daemonset=a/b", "--yes")
    assert (code, answer["status"], answer["run"], answer["steps"]) == (3, "blocked", None, [])


def test_workflows_lists_each_with_its_inputs():
    code, answer = shiftwright_json("workflows")
    inputs = {workflow["id"]: [field["name"] for field in workflow["inputs"]] for workflow in answer["workflows"]}
    assert (code, inputs["diagnose-daemonset"]) == (0, ["daemonset", "fix"])


def test_with_no_runs_the_list_is_empty():
    assert shiftwright_json("runs") == (0, {"runs": [], "findings": []})
