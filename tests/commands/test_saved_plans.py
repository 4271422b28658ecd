"""Every workflow's plan can be saved and exported, and is the same plan later."""

import json
from datetime import datetime, timedelta

import pytest

from shiftwright.cluster import reader
from shiftwright.demo.practice import practising
from tests.commands.test_workflows import CASES, WITHOUT_OC
from tests.demo.conftest import QUICK_BEAT
from tests.demo.kubectl import Kubectl
from tests.demo.trainee import Trainee
from tests.lab.command import ids


class Later(datetime):
    @classmethod
    def now(cls, tz=None):
        return datetime.now(tz) + timedelta(seconds=61)


@pytest.mark.slow
@pytest.mark.parametrize("release", [3, 4])
def test_the_time_alone_is_no_drift_and_nothing_is_verified_before_it_is_applied(
    release, tmp_path, capsys, monkeypatch
):
    with practising(tmp_path / "practice", release, QUICK_BEAT) as practice:
        trainee = Trainee(practice, capsys)
        cases = [one for one in (*CASES, *WITHOUT_OC) if one.release == release and not (one.first or one.incident)]
        for number, case in enumerate(cases):
            call = ("run", case.workflow, *(f"--set={given}" for given in case.inputs))
            folder = tmp_path / str(number)
            code, exported = trainee.asks(*call, *(f"--accept={one}" for one in case.accept), "--export", folder)
            assert code == 0, (case, exported["findings"])
            assert (folder / "kustomization.yaml").exists() or "manual-step" in ids(exported), case
            with monkeypatch.context() as patched:
                patched.setattr(reader, "datetime", Later)
                code, again = trainee.asks("apply", folder / "plan.json", "--plan")
            assert (code, again["status"]) == (0, "planned"), (case, again["findings"])
            code, early = trainee.asks(*call, "--verify", "--timeout=0.01")
            assert early["status"] == "failed" and ids(early) & {"timeout", "not-checked"}, (case, early["findings"])


@pytest.mark.slow
def test_a_rollout_that_never_began_is_not_verified(tmp_path, capsys):
    step = {"title": "Mark", "do": {"patch": "namespaces/shop", "merge": {"metadata": {"labels": {"a": "b"}}}}}
    runbook = {"version": 1, "id": "mark", "steps": [step | {"until": [{"pool_updated": "worker"}]}]}
    (path := tmp_path / "mark.yaml").write_text(json.dumps(runbook), "utf-8")
    with practising(tmp_path / "practice", 4, QUICK_BEAT) as practice:
        trainee = Trainee(practice, capsys)
        assert trainee.asks("run", path, "--export", tmp_path / "out")[0] == 0
        Kubectl(practice.kubeconfig)("label", "namespace", "shop", "a=b")
        code, answer = trainee.asks("run", path, "--verify", "--timeout=0.01")
    assert code == 1 and "has not begun a rollout" in answer["findings"][0]["evidence"][0]
