"""Every later release has to open the journals and runbooks of the earlier ones. Add files; never edit one."""

import json
import os
import shutil
from pathlib import Path

import pytest
import yaml

from shiftwright.demo.practice import practising
from shiftwright.engine.change import Change
from shiftwright.engine.changes.merge_patch import shows
from shiftwright.engine.condition import Condition
from shiftwright.engine.journal.file import Journal
from shiftwright.engine.journal.history import read_history
from shiftwright.engine.run.step_runner import load_step
from shiftwright.engine.value import _kinds
from tests.demo.kubectl import Kubectl
from tests.demo.trainee import Trainee
from tests.lab.command import in_process

HERE = Path(__file__).parent  # the runs were made on the OpenShift 3 practice cluster


@pytest.fixture
def runs():
    shutil.copytree(HERE / "runs-1", Path(os.environ["XDG_STATE_HOME"], "shiftwright/runs"))
    return {state.approved.workflow: state for state in read_history().runs}


def test_journals_of_format_1_open_whole(runs, capsys):
    assert {name: state.status for name, state in runs.items()} == {"repair-units": "done", "change-window": "paused"}
    for state in runs.values():
        journal = Journal(state.run)
        for line, record in zip(journal.path.read_text("utf-8").splitlines(), journal.records(), strict=True):
            assert shows(record.model_dump(mode="json"), json.loads(line))
        assert [load_step(journal, step).title for step in state.approved.steps]
    assert '+OPTIONS="--loglevel=4"' in in_process(capsys, "report", runs["repair-units"].run)[1]["report"]


def test_a_paused_run_of_format_1_is_resumed_and_undone(runs, capsys, tmp_path):
    paused = runs["change-window"]
    with practising(tmp_path / "practice", 3, 0.02) as practice:
        trainee, kubectl = Trainee(practice, capsys), Kubectl(practice.kubeconfig)
        # The cluster that it ran on is gone, so this one takes its identity and its first change.
        journal, uid = Journal(paused.run).path, kubectl.get("namespace", "kube-system")["metadata"]["uid"]
        journal.write_text(journal.read_text("utf-8").replace(paused.approved.cluster.uid, uid), "utf-8")
        kubectl("label", "namespace", "shop", "window=2h")

        assert trainee.asks("resume", paused.run, "--answer=yes", "--take-over")[1]["status"] == "done"
        assert "window" in kubectl.names("configmaps", "-n", "shop")
        trainee.undoes({"run": paused.run})
        assert "window" not in kubectl.names("configmaps", "-n", "shop")
        assert not kubectl.names("namespaces", "-l", "window")


@pytest.mark.parametrize(("name", "family"), [("changes", Change), ("conditions", Condition)])
def test_each_kind_of_step_keeps_its_fields_and_needs_no_new_one(name, family):
    kinds = _kinds(family, f"shiftwright.engine.{name}")
    for tag, stored in yaml.safe_load((HERE / "steps-1.yaml").read_text("utf-8"))[name].items():
        fields = kinds[tag].model_fields
        assert {field for field in fields if fields[field].is_required()} <= set(stored) <= set(fields), tag


def test_a_runbook_of_version_1_gives_the_plan_that_it_gave(runs, capsys, tmp_path):
    with practising(tmp_path / "practice", 3, 0.02) as practice:
        steps = Trainee(practice, capsys).asks("run", HERE / "runbook-1.yaml", "--plan")[1]["steps"]
    then = runs["change-window"].approved.steps
    assert [(step["title"], step["diff"]) for step in steps] == [(step.title, step.preview.diff) for step in then]
