"""Every workflow and shipped runbook on the practice cluster, with its printed `oc` commands in place of its writes.

Each run and each undo has to end done and verified by its own conditions.
"""

import json
from base64 import b64encode
from dataclasses import dataclass
from pathlib import Path

import pytest

from shiftwright.demo.practice import practising
from shiftwright.workflows.catalogue import read_catalogue
from tests.commands.real_oc import calls_oc, shell, write_with_oc
from tests.demo.conftest import QUICK_BEAT
from tests.demo.kubectl import Kubectl
from tests.demo.trainee import Trainee
from tests.workflows.scaleup.clusters import MASTER4, NODE3, cluster
from tests.workflows.scaleup.playbooks import write_playbooks

WORKER = "gpu-1.practice.example"
NEW_TEMPLATE = '{"spec": {"template": {"spec": {"terminationGracePeriodSeconds": 5}}}}'
NEWCOMER = ("metal-1.practice.example", "addresses=10.0.200.11")


@dataclass(frozen=True)
class Case:
    workflow: str
    inputs: tuple[str, ...] = ()
    release: int = 4
    accept: tuple[str, ...] = ()
    undo: bool = True
    parts: tuple[str, ...] = ()  # the workflows that a runbook runs
    marks: tuple = ()
    first: tuple[str, ...] = ()  # the arguments of a kubectl command that brings about what it fixes
    incident: str | None = None  # or the drill that does

    def __str__(self):
        return "-".join([self.workflow, str(self.release), *(given.partition("=")[0] for given in self.inputs)])


SLOW = (pytest.mark.slow,)  # for a case whose commands a quick one prints too
MOVES = ("move-registry", "move-router", "move-monitoring", "move-logging")
CASES = [
    Case("diagnose-daemonset", ("daemonset=kube-service-catalog/apiserver",)),
    Case("diagnose-daemonset", ("daemonset=node-checks/gpu-health",)),
    Case("diagnose-daemonset", ("daemonset=security-scan/scanner",)),
    Case("diagnose-daemonset", ("daemonset=kube-service-catalog/apiserver",), 3),
    Case("infra-nodes", parts=("infra-machineset", *MOVES), marks=pytest.mark.slow),
    Case(
        "rollback-deployment",
        ("deployment=shop/checkout", "revision=1"),
        accept=("revision-unproven",),
        first=("patch", "deployment/checkout", "-n", "shop", "--type=merge", "-p", NEW_TEMPLATE),
    ),
    Case("move-registry", release=3, marks=SLOW),
    Case("move-router", release=3, accept=("router-load-balancer",)),
    Case("add-node", ("machineset=prac-x7k2p-worker-c",)),
    Case("add-node", (f"host={NEWCOMER[0]}", NEWCOMER[1], "labels=team=shop"), undo=False),
    Case("remove-node", (f"node={WORKER}",), undo=False, marks=SLOW),
    Case("remove-node", ("node=infra1.practice.example",), 3, undo=False),
    Case("replace-node", ("node=prac-x7k2p-worker-b-jdngc",), undo=False, marks=SLOW),
    Case("resize-machineset", ("machineset=prac-x7k2p-worker-b", "instance_type=n2-standard-8"), marks=SLOW),
    Case("retire-machineset", ("machineset=prac-x7k2p-worker-d",), accept=("nowhere-to-run",), marks=SLOW),
    Case("kubelet-certificates", (f"node={NEWCOMER[0]}", NEWCOMER[1]), undo=False, marks=SLOW),
    Case("node-maintenance", (f"node={WORKER}",), undo=False),
    Case("reboot-pool", ("pool=worker",), undo=False, marks=SLOW),
    Case("restart-services", (f"host={WORKER}", "units=crio"), undo=False, marks=SLOW),
    Case("fix-service", ("service=shop/storefront", "selector=app=checkout"), accept=("service-in-use",)),
    Case("relax-webhook", ("webhook=node.network-node-identity.openshift.io",), accept=("policy-not-enforced",)),
    Case("allow-disruption", ("budget=shop/storefront",), incident="stuck-upgrade", marks=SLOW),
    Case("unpause-pool", ("pool=master",), incident="paused-pool", marks=SLOW),
]
# Their steps are on hosts or on the bastion. The commands in the files that they write are in test_guides.py.
WITHOUT_OC = [
    Case("backup-control-plane", ("to=~/backup",)),
    Case("export-projects", ("projects=shop", "to=~/export")),
    Case("repair-units", ("host=node2.practice.example",), release=3),
    Case("node-not-ready", ("node=node2.practice.example",), release=3, parts=("repair-units",)),
    Case("raise-loglevel", ("host=node1.practice.example",), release=3),
]
# Its command is printed with the secret hidden, so it cannot be pasted.
WITH_A_SECRET = [Case("rotate-pull-secret", ("file=~/pull-secret.json",), accept=("registry-lost",))]
# Its one `oc` command runs on the master, and is OpenShift 3's.
ON_A_MASTER = ["edit-master-config"]
AFTER_A_CORDON = [Case("uncordon-node", (f"node={WORKER}",))]


def test_every_workflow_has_a_case():
    covered = {
        name for case in (*CASES, *WITHOUT_OC, *WITH_A_SECRET, *AFTER_A_CORDON) for name in (case.workflow, *case.parts)
    } | {"add-master", *ON_A_MASTER}
    assert {workflow.id for workflow in read_catalogue().workflows} == covered


@pytest.mark.parametrize("case", [pytest.param(case, id=str(case), marks=case.marks) for case in CASES])
def test_the_printed_commands_reach_what_the_run_waits_for(case, tmp_path, capsys, monkeypatch):
    with practising(tmp_path / "practice", case.release, QUICK_BEAT, incident=case.incident) as practice:
        if case.first:
            Kubectl(practice.kubeconfig)(*case.first)
        trainee, ran = Trainee(practice, capsys), write_with_oc(monkeypatch, practice.kubeconfig)
        answers = [trainee.runs(case.workflow, *case.inputs, accept=case.accept)]
        forward = len(ran)
        answers += [trainee.undoes(answers[0])] if case.undo else []
    printed = [step["command"] for answer in answers for step in answer["steps"] if step["status"] == "done"]
    printed = [command for command in printed if calls_oc(command) and " NAME " not in command]  # named when reached
    assert [command for command in printed if command not in ran] == []
    assert forward > 0 and (len(ran) > forward) == case.undo


@pytest.mark.parametrize("release", [3, 4])
def test_the_other_workflows_print_no_oc_command(release, tmp_path, capsys):
    with practising(tmp_path / "practice", release, QUICK_BEAT) as practice:
        for case in (case for case in WITHOUT_OC if case.release == release):
            inputs = (f"--set={given}" for given in case.inputs)
            _, plan = Trainee(practice, capsys).asks("run", case.workflow, *inputs, "--plan")
            assert plan["steps"], (case.workflow, plan["findings"])
            assert [step["command"] for step in plan["steps"] if calls_oc(step["command"])] == []


def test_a_scale_up_of_openshift_3_prints_no_oc_command(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))  # the steps are the same without Ansible's checks
    playbooks = f"--set=playbook_dir={write_playbooks(tmp_path / 'installer', '3.11', node=[], master=[])}"
    with cluster(tmp_path / "practice", "3.11", masters=3, balancer=True) as practice:
        for workflow, host in (("add-master", MASTER4), ("add-node", NODE3)):
            _, plan = Trainee(practice, capsys).asks("run", workflow, f"--set=host={host}", playbooks, "--plan")
            assert plan["steps"], plan["findings"]
            assert [step["command"] for step in plan["steps"] if calls_oc(step["command"])] == []


@pytest.mark.parametrize("case", AFTER_A_CORDON, ids=str)
def test_the_printed_commands_of_a_workflow_for_a_cordoned_node(case, tmp_path, capsys, monkeypatch):
    with practising(tmp_path / "practice", case.release, QUICK_BEAT) as practice:
        shell(f"oc adm cordon {WORKER}", practice.kubeconfig)
        trainee, ran = Trainee(practice, capsys), write_with_oc(monkeypatch, practice.kubeconfig)
        done = trainee.runs(case.workflow, *case.inputs)
        assert [answer["steps"][0]["command"] for answer in (done, trainee.undoes(done))] == ran


@pytest.mark.parametrize("case", WITH_A_SECRET, ids=str)
def test_a_new_pull_secret_reaches_every_node_with_no_reboot_and_is_taken_back(case, tmp_path, capsys):
    auth = b64encode(b"me:planted-password").decode()
    Path("~/pull-secret.json").expanduser().write_text(json.dumps({"auths": {"new.example": {"auth": auth}}}), "utf-8")
    with practising(tmp_path / "practice", case.release, QUICK_BEAT) as practice:
        trainee, kubectl = Trainee(practice, capsys), Kubectl(practice.kubeconfig)
        kubectl("uncordon", "prac-x7k2p-master-0")

        def nodes():
            config = "machineconfiguration.openshift.io/currentConfig"
            found = kubectl.get("nodes")
            return [(one["metadata"]["annotations"][config], one["status"]["nodeInfo"]["bootID"]) for one in found]

        before = nodes()
        done = trainee.runs(case.workflow, *case.inputs, accept=case.accept)
        assert all(new[0] != old[0] and new[1] == old[1] for old, new in zip(before, nodes(), strict=True))
        undone = trainee.undoes(done)
        assert nodes() == before
    assert "<redacted>" in done["steps"][0]["command"] and auth not in json.dumps([done, undone])
