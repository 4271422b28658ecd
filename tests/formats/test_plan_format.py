"""Every later release has to open the saved plans of the earlier ones. Add files; never edit one."""

import json
from pathlib import Path

from shiftwright.demo.practice import practising
from shiftwright.engine.approval.plan_file import digest_of
from tests.demo.kubectl import Kubectl
from tests.demo.trainee import Trainee
from tests.lab.command import ids

HERE = Path(__file__).parent  # the plan was made on the OpenShift 3 practice cluster


def test_a_plan_of_format_1_is_applied_on_its_own_cluster_only(capsys, tmp_path):
    runbook = ("--runbook", HERE / "runbook-1.yaml")
    with practising(tmp_path / "practice", 3, 0.02) as practice:
        trainee, kubectl = Trainee(practice, capsys), Kubectl(practice.kubeconfig)
        code, elsewhere = trainee.asks("apply", HERE / "plan-1.json", *runbook, "--yes")
        assert (code, ids(elsewhere)) == (1, {"wrong-cluster"})

        plan = json.loads((HERE / "plan-1.json").read_bytes())
        plan["cluster"]["uid"] = kubectl.get("namespace", "kube-system")["metadata"]["uid"]
        (here := tmp_path / "plan.json").write_text(json.dumps(plan | {"digest": digest_of(plan)}), "utf-8")
        assert trainee.asks("apply", here, *runbook, "--yes")[1]["status"] == "paused"  # at its question
        assert kubectl.names("namespaces", "-l", "window=2h") == ["shop"]
