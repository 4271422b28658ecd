"""The runbook infra-nodes, whose steps are whole workflows, on the practice cluster."""

import re

import pytest

from shiftwright.demo.practice import practising
from tests.demo.kubectl import Kubectl
from tests.demo.trainee import Trainee
from tests.lab.command import shiftwright

INFRA = "node-role.kubernetes.io/infra"


@pytest.mark.slow
def test_each_part_is_planned_when_reached_and_all_are_undone(tmp_path, capsys):
    with practising(tmp_path / "practice", 4, 0.02) as practice:
        trainee, kubectl = Trainee(practice, capsys), Kubectl(practice.kubeconfig)
        code, blocked = trainee.asks("run", "infra-nodes", "--set=zones=us-east1-a", "--yes")
        assert (code, blocked["run"], blocked["findings"][0]["id"]) == (1, None, "zone-unknown")

        run = trainee.runs("infra-nodes")
        infra = set(kubectl.names("nodes", "-l", INFRA))
        assert len(infra) == 3
        assert set() < set(kubectl.ready_on("openshift-image-registry", "-l", "docker-registry=default")) <= infra
        report = shiftwright("report", run["run"]).stdout
        assert "infra-nodes-clear" in report and report.splitlines().index("## Timeline (UTC)") < 40
        assert max(map(len, re.sub(r"(?s)```diff\n.*?\n```", "", report).splitlines())) <= 200

        trainee.undoes(run)
        assert not kubectl.names("nodes", "-l", INFRA)
