"""A workflow inside a runbook makes the change that the runbook's plan showed, on the practice cluster."""

import json

import pytest

from shiftwright.demo.practice import practising
from shiftwright.engine.journal.file import Journal
from shiftwright.engine.journal.run_state import read_run
from tests.demo.kubectl import Kubectl
from tests.demo.trainee import Trainee


@pytest.fixture
def practice(tmp_path):
    with practising(tmp_path / "practice", 4, 0.02) as started:
        yield started


def real_diffs(run):
    """For each step, the diffs that its workflow's own journal holds."""
    journal = Journal(run["run"])
    parts = (journal.part(step.part) for step in read_run(journal).approved.steps)
    steps = ([step for step in read_run(part).approved.steps if step.writes] for part in parts)
    return ["\n".join(step.preview.diff or step.preview.command for step in its) for its in steps]


@pytest.mark.slow
def test_the_infra_journey_and_its_undo_show_the_diffs_that_they_apply(practice, capsys):
    trainee = Trainee(practice, capsys)
    planned = [step["diff"] for step in trainee.asks("run", "infra-nodes", "--plan")[1]["steps"]]
    assert all("tolerations" in diff for diff in planned[1:]) and "clusterlogforwarders" in planned[-1]
    run = trainee.runs("infra-nodes")
    assert real_diffs(run) == planned

    planned = [step["diff"] for step in trainee.asks("undo", run["run"], "--plan")[1]["steps"]]
    assert real_diffs(trainee.undoes(run)) == planned


def test_a_step_that_has_to_differ_stops_and_shows_how_even_with_yes(practice, capsys, tmp_path):
    trainee, kubectl = Trainee(practice, capsys), Kubectl(practice.kubeconfig)
    trainee.runs("infra-machineset", "taint=false")
    steps = [{"title": "Ask", "do": {"ask": "Now?"}}, {"title": "Move", "do": {"workflow": "move-router"}}]
    (path := tmp_path / "later.yaml").write_text(json.dumps({"id": "later", "steps": steps}), "utf-8")
    run = trainee.asks("run", path, "--yes")[1]["run"]
    for node in kubectl.names("nodes", "-l", "node-role.kubernetes.io/infra"):
        taints = {"spec": {"taints": [{"key": "reserved", "effect": "NoSchedule"}]}}
        kubectl("patch", "node", node, "--type=merge", "-p", json.dumps(taints))

    def placement():
        return kubectl.get("ingresscontroller", "default", "-n", "openshift-ingress-operator")["spec"].get(
            "nodePlacement"
        )

    held = trainee.asks("resume", run, "--answer=yes")[1]
    [question] = [finding["summary"] for finding in held["findings"] if finding["id"] == "needs-answer"]
    assert (held["status"], placement()) == ("paused", None)
    assert "differs from the plan" in question and "key: reserved" in question
    assert trainee.asks("resume", run, "--answer=yes")[1]["status"] == "done"
    assert placement()["tolerations"][0]["key"] == "reserved"
