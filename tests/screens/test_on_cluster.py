"""The real program in tmux, on the real control plane."""

import string
from itertools import product

import pytest

from shiftwright.engine.journal.history import read_history
from tests.diagnosis.daemonset import stage
from tests.lab.command import SHIFTWRIGHT, shiftwright_json
from tests.lab.control_plane import free_port
from tests.lab.tmux import Terminal

CASE = "namespace-selector-rules-out-master"
HOSTILE = "[/etc/origin] [bold]x[/] \x1b[2J\x1b]0;title\x07\u202eend"
AS_TEXT = r"[/etc/origin] [bold]x[/] \x1b[2J\x1b]0;title\x07\u202eend"


@pytest.fixture(scope="module", autouse=True)
def nodes(plane):
    """The API server dials a node's address for its logs, so each is on loopback, at a port where nothing listens."""
    loopback = {
        "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": free_port()}},
    }
    plane.create(*(node | {"status": node["status"] | loopback} for node in stage.NODES))


def app(plane, *flags, user="operator", **settings):
    return Terminal([*SHIFTWRIGHT, "--kubeconfig", plane.kubeconfig(user), *flags], **settings)


def to_the_plan(terminal, namespace):
    terminal.walk(("", "Diagnose a DaemonSet"), ("w", "Enter start"), ("Enter", "[Inputs]", "/agent"))
    terminal.type(namespace)
    terminal.walk(("Enter", "is ready"), ("Enter", "[Plan]", "can be undone"))


def confirm(terminal):
    terminal.walk(("Enter", "Apply this to cluster lab?", "> No <"), ("y", "[Run]"))


def bound(plane, namespace):
    return [pod["spec"].get("nodeName") for pod in plane.get("pods", "-n", namespace)["items"]]


def test_the_wizard_lifts_a_selector_and_undo_restores_the_namespace_exactly(plane):
    def namespace():
        found = plane.get("namespace", "fixed")
        del found["metadata"]["resourceVersion"]
        return found

    stage.load(plane, stage.case(CASE, "fixed"))
    before = namespace()
    with app(plane) as terminal:
        to_the_plan(terminal, "fixed")
        confirm(terminal)
        terminal.wait_for("Done and verified")
        assert bound(plane, "fixed") == ["master-1"] and namespace() != before
        terminal.walk(("u", "Undo: ", "is ready"), ("Enter", "[Plan]"))
        confirm(terminal)
        terminal.wait_for("Undo: ", "Done and verified")
        assert namespace() == before
        terminal.walk(("b", "Workflows"), ("h", "2 runs"), ("Down w", "Report of run", "Diagnose a DaemonSet"))


@pytest.mark.slow
def test_a_run_outlives_its_terminal_and_is_watched_from_another(plane):
    stage.load(plane, stage.case(CASE, "orphan"))
    plane.stop("kube-scheduler")  # so that the run has to wait
    try:
        with app(plane) as terminal:
            to_the_plan(terminal, "orphan")
            confirm(terminal)
            terminal.wait_for("Running", "waiting:")
        with app(plane, "--read-only") as onlooker:
            onlooker.walk(("", "Unfinished run", "(running)"), ("h", "STARTED", "running"), ("Enter", "waiting:"))
            assert " s stop the run" not in onlooker.walk(("s y r y ?", "Help"), ("Enter", "Running"))
            plane.start_scheduler()
            onlooker.wait_for("Done and verified")
    finally:
        if "kube-scheduler" not in plane.processes:
            plane.start_scheduler()
    assert [run["status"] for run in shiftwright_json("runs")[1]["runs"]] == ["done"]
    assert bound(plane, "orphan") == ["master-1"]


@pytest.mark.parametrize(
    "keys", ["f", pytest.param(string.ascii_lowercase.replace("q", ""), marks=pytest.mark.slow, id="every key")]
)
def test_read_only_writes_nothing_whatever_is_pressed(plane, keys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # a plan or a report may be saved
    broken, mended = f"broken-{keys}", f"mended-{keys}"
    stage.load(plane, stage.case(CASE, broken) + stage.case(CASE, mended))
    fix = ("run", "diagnose-daemonset", "--set", f"daemonset={mended}/agent", "--yes")
    assert shiftwright_json(*fix, "--kubeconfig", plane.kubeconfig())[0] == 0
    since, runs = len(plane.audit()), read_history().runs
    with app(plane, "--read-only") as terminal:
        to_the_plan(terminal, broken)
        terminal.walk(("Enter y", "goes no further"), ("b", "[Checks]"), ("b", "[Inputs]"), ("BTab", "Workflows"))
        terminal.walk(("h", "STARTED", "done"), ("r y s y u", "Undo: ", "is ready"), ("Enter", "[Plan]"))
        terminal.walk(("Enter y", "goes no further"))
        for page, key in product(("", "h"), keys):
            for burst in ("Escape " * 6 + page, key, "Enter", "Enter", "Enter y Tab Enter y"):
                terminal.press(*burst.split())
                assert "itself failed" not in terminal.settle()
        terminal.press("C-c")
        terminal.wait_for("exit status 0")
    assert len(plane.audit()) > since and plane.writes(since) == [] and read_history().runs == runs


def test_markup_and_escape_sequences_show_as_text(plane):
    stage.prepare(plane, [stage.namespace("odd"), stage.pod("odd", "loud", nodeName="worker-a")])
    about = {"kind": "Pod", "namespace": "odd", "name": "loud"}
    event = {"apiVersion": "v1", "kind": "Event", "metadata": {"name": "shout", "namespace": "odd"}}
    plane.create(event | {"involvedObject": about, "type": "Warning", "reason": "[/Odd]", "message": HOSTILE})
    with app(plane, "-n", "odd", size=(160, 48)) as terminal:
        terminal.walk(("", "1 pod · live"), ("e", "[/Odd]"), ("Enter", "Warning: [/Odd]", AS_TEXT))
        terminal.walk(("b", "Workflows"), ("p", "1 pod · live"), ("Enter", "Pod odd/loud", AS_TEXT))
        terminal.wait_for("could not get the log from the kubelet")
        assert "title" not in terminal.tmux("display", "-p", "#{pane_title}")


def test_a_user_with_no_rights_is_not_shown_an_empty_cluster(plane):
    with app(plane, user="viewer") as terminal:
        screen = terminal.wait_for("user viewer", "stale: never read", "UNKNOWN", without=["loading"])
        assert "0 pods" not in screen and "Nothing wrong" not in screen
