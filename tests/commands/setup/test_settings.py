import os
import re
from pathlib import Path

import pytest

from shiftwright.cluster.options import Options
from shiftwright.cluster.session import Session
from shiftwright.cluster.settings import chosen_theme
from shiftwright.commands.examples import epilog
from shiftwright.engine.journal.run_state import read_run
from shiftwright.engine.run.launch import resume_detached
from shiftwright.model.finding import BadInput
from tests.engine import scenario
from tests.lab.command import SHIFTWRIGHT, ids, in_process
from tests.lab.control_plane import eventually
from tests.lab.kubeconfigs import cluster_of, one_login, write_kubeconfig
from tests.lab.tmux import Terminal

PROD = '[contexts."prod"]\nread_only = true\n'
MADE_BY_OC = "shop/127-0-0-1:1/kube:admin"
FIX = ("run", "diagnose-daemonset", "--set", "daemonset=kube-service-catalog/apiserver", "--yes")


@pytest.fixture
def kubeconfig(tmp_path):
    clusters = {"prod": {"server": "https://127.0.0.1:1"}, "test": {"server": "https://127.0.0.1:2"}}
    contexts = dict.fromkeys(("prod", "prod-admin", MADE_BY_OC), ("prod", "me"))
    contexts |= dict.fromkeys(("test", "shop/127-0-0-1:2/kube:admin"), ("test", "me"))
    return write_kubeconfig(tmp_path / "kubeconfig", clusters=clusters, contexts=contexts, current="prod")


@pytest.mark.parametrize(
    ("pattern", "read_only"),
    [
        ("prod", {"prod", MADE_BY_OC}),
        ("prod*", {"prod", "prod-admin", MADE_BY_OC}),
        ("https://127.0.0.1:1/", {"prod", "prod-admin", MADE_BY_OC}),
        ("*/127-0-0-1:1/*", {MADE_BY_OC}),
        ("pro", set()),
    ],
)
def test_which_contexts_an_entry_holds_for(settle, kubeconfig, pattern, read_only):
    settle(f'[contexts."{pattern}"]\nread_only = true')
    names = ("prod", "prod-admin", MADE_BY_OC, "test", "shop/127-0-0-1:2/kube:admin")
    assert {name for name in names if Session(Options(kubeconfig, name)).gate.read_only} == read_only


def test_the_command_line_wins_then_the_own_name_and_nothing_lifts_read_only(settle, settings_file, kubeconfig):
    settle(
        '[contexts."*"]\nread_only = true\nssh_config = "all"\nssh_nodes = true\nlock_namespace = "ops"\n'
        '[contexts.prod]\nread_only = false\nssh_config = "own"\nssh_nodes = false'
    )
    own = settings_file.with_name("own")
    assert Session(Options(kubeconfig)).options == Options(kubeconfig, None, None, own, False, True, None, "ops")
    typed = Session(Options(kubeconfig, ssh_config=Path("typed"), ssh_nodes=True)).options
    assert (typed.ssh_config, typed.ssh_nodes) == (Path("typed"), True)


def test_the_hosts_of_a_read_only_context_stay_so_without_its_kubeconfig(settle, settings_file, kubeconfig):
    settle(f'{PROD}inventory = "hosts"')
    for name in ("hosts", "others"):
        settings_file.with_name(name).write_text("[nodes]\n127.0.0.1\n")
    assert Session(Options(inventory=settings_file.with_name("hosts"))).gate.read_only
    assert not Session(Options(inventory=settings_file.with_name("others"))).gate.read_only
    assert Session(Options(kubeconfig, "test", settings_file.with_name("hosts"))).gate.read_only
    assert not Session(Options(kubeconfig, "prod-admin", settings_file.with_name("hosts"))).gate.read_only


@pytest.mark.parametrize(
    ("content", "why"),
    [
        ("", "version = 1"),
        (f"version = 2\n{PROD}", "of version 2"),
        (f"version = true\n{PROD}", "has to be a number"),
        ('version = 1\n[contexts."prod"]\nread-only = true', "did you mean read_only?"),
        ('version = 1\n[contexts."prod"]\nread_only = "yes"', "true or false"),
        ('version = 1\n[contexts."prod"]\nread_only = tr', "not valid TOML"),
        ('version = 1\n[context."prod"]\nread_only = true', "did you mean contexts?"),
        ("version = 1\n[contexts.api.prod]\nread_only = true", "needs quotes"),
        ('version = 1\n[contexts."prod "]\nread_only = true', "spaces around it"),
        ("version = 1\nread_only = true", "belongs under"),
        ("version = 1\n[contexts]\nread_only = true", "directly under contexts"),
        (f'version = 1\n{PROD}[contexts."prod"]\nread_only = false', "line 4"),
        (f'version = 1\n{PROD}theme = "dark"', "above the first context"),
        (f'version = 1\ntheme = "pink"\n{PROD}', '"dark" or "light"'),
        (f'version = 1\n{PROD}lock_namespace = "a/b"', "not the name of a namespace"),
        (f'version = 1\n{PROD}inventory = ""', "not a path"),
        (f"version = 1\n# caf\xe9\n{PROD}", "line 2 is not UTF-8"),
        pytest.param("version = " + "[" * 5000, "nested|TOML", id="deep"),
    ],
)
def test_a_broken_file_opens_no_session(settings_file, kubeconfig, content, why):
    settings_file.write_text(content, "latin-1")
    with pytest.raises(BadInput, match=why):
        Session(Options(kubeconfig))
    assert chosen_theme() is None


@pytest.mark.parametrize(
    "spoil",
    [Path.mkdir, os.mkfifo, lambda path: path.symlink_to("gone"), lambda path: path.with_suffix(".yaml").touch()],
)
def test_a_file_that_cannot_be_read_is_not_taken_for_absent(settings_file, kubeconfig, spoil, capsys):
    spoil(settings_file)
    code, answer = in_process(capsys, *FIX, "--kubeconfig", kubeconfig)
    assert (code, answer["status"]) == (2, "blocked") and "settings" in answer["findings"][0]["summary"]
    assert in_process(capsys, "runs")[0] == 0


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows(settings_file, kubeconfig, encoding):
    settings_file.write_text(f"version = 1\n{PROD}", encoding, newline="\r\n")
    assert Session(Options(kubeconfig)).gate.read_only


def test_the_examples_in_the_manual_and_the_help_can_be_used(settings_file):
    manual = (Path(__file__).parents[3] / "docs/settings.md").read_text("utf-8")
    for example in (*re.findall(r"(?s)```toml\n(.*?)```", manual), epilog("doctor").partition(".toml:")[2]):
        settings_file.write_text(example, "utf-8")
        assert chosen_theme() == "light"


def test_a_read_only_context_refuses_a_run_and_its_inventory_needs_no_option(settle, practice3, capsys, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", str(practice3.kubeconfig))
    files = f'inventory = "{practice3.inventory}"\nssh_config = "{practice3.ssh_config}"'
    settle(f"[contexts.practice-3]\nread_only = true\n{files}")
    groups = in_process(capsys, "diagnose", "inventory")[1]["groups"]
    assert in_process(capsys, "diagnose", "hosts")[1]["hosts"][groups["masters"][0]]["reachable"]
    code, answer = in_process(capsys, "run", "restart-services", "--set", f"host={groups['masters'][0]}", "--yes")
    assert (code, answer["status"], answer["run"]) == (1, "blocked", None) and "read-only" in ids(answer, "error")


@pytest.mark.slow
async def test_the_detached_runner_reads_the_settings_itself(api, settle, tmp_path):
    kubeconfig = one_login(tmp_path / "kubeconfig", cluster_of(api))
    api.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "ops"}})
    api.create(scenario.config_map("ops", "settings", level="2"), scenario.config_map("ops", "old"))
    journal = scenario.approved(kubeconfig, await scenario.plan(kubeconfig, scenario.three_changes("ops")))
    app, since = Session(Options(kubeconfig)), len(api.audit())

    def hand_over():
        resume_detached(app, journal)
        eventually(lambda: not journal.is_running)
        return read_run(journal)

    settle("[contexts.lab]\nread_only = true")
    assert [finding.id for finding in hand_over().findings] == ["read-only"]
    settle("[contexts.lab]\nread_only = tru")
    assert [finding.id for finding in hand_over().findings] == ["bad-input"]
    assert not api.writes(since)
    settle('[contexts.lab]\nlock_namespace = "ops"')
    hand_over()
    assert api.get("configmap", "settings", "-n", "ops")["data"] == {"level": "4"}
    touched = [event.get("objectRef", {}) for event in api.audit()[since:]]
    assert {one["namespace"] for one in touched if one.get("name") == "shiftwright-lock"} == {"ops"}


def test_switching_context_takes_up_that_contexts_settings(settle, kubeconfig):
    settle(PROD)
    with Terminal([*SHIFTWRIGHT, "--kubeconfig", kubeconfig, "--context", "test"], size=(120, 30)) as terminal:
        terminal.wait_for("read-write", "Workflows")
        terminal.press("c")
        terminal.wait_for("prod-admin")
        terminal.type("prod")
        terminal.press("Enter")
        terminal.wait_for("read-only", without=["read-write"])


@pytest.mark.slow
def test_the_practice_cluster_takes_no_settings_of_real_ones(settle):
    settle('[contexts."*"]\nread_only = true\ninventory = "missing"')
    with Terminal([*SHIFTWRIGHT, "demo"]) as terminal:
        assert "read-write" in terminal.wait_for("PRACTICE", "OpenShift 4")
