"""The product's workflows, through the command line, on the OpenShift 3 practice cluster."""

import subprocess

import pytest

from tests.demo.kubectl import holds
from tests.lab.command import ids
from tests.lab.control_plane import eventually
from tests.lab.parts import part


@pytest.fixture
def practice(practice3):
    return practice3


def test_the_default_selector_is_read_from_the_master_lifted_and_put_back(trainee, kubectl):
    daemonset = "kube-service-catalog/apiserver"
    assert trainee.asks("diagnose", "daemonset", daemonset)[1]["causes"] == ["cluster-node-selector"]
    run = trainee.runs("diagnose-daemonset", f"daemonset={daemonset}")
    eventually(lambda: kubectl.ready_on("kube-service-catalog", "-l", "app=apiserver") == ["master1.practice.example"])
    trainee.undoes(run)
    assert "annotations" not in kubectl.get("namespace", "kube-service-catalog")["metadata"]


@pytest.mark.parametrize(
    ("workflow", "config", "accept"),
    [
        pytest.param("move-registry", "docker-registry", [], marks=pytest.mark.slow),
        ("move-router", "router", ["router-load-balancer"]),
    ],
)
def test_a_deployment_config_moves_to_the_infra_node_and_back(trainee, kubectl, workflow, config, accept):
    run = trainee.runs(workflow, accept=accept)
    assert kubectl.ready_on("default", "-l", f"deploymentconfig={config}") == ["infra1.practice.example"]
    trainee.undoes(run)
    assert kubectl.ready_on("default", "-l", f"deployment={config}-3") == ["node1.practice.example"]


@pytest.mark.slow
def test_the_bad_flag_is_repaired_and_brought_back(practice, trainee, kubectl):
    host = "node2.practice.example"
    run = trainee.runs("repair-units", f"host={host}")
    assert holds(kubectl.get("node", host), "Ready")
    trainee.undoes(run)
    subprocess.run([part("ssh"), "-F", practice.ssh_config, host, "systemctl restart atomic-openshift-node"])
    assert ids(trainee.asks("diagnose", "hosts")[1], "error") == {"unit-bad-flag"}


def test_the_master_is_backed_up(trainee, tmp_path):
    trainee.runs("backup-control-plane", f"to={tmp_path / 'saved'}")
    assert {"RESTORE.md", "snapshot.db"} < {path.name for path in (tmp_path / "saved").iterdir()}


def test_diagnose_finds_the_planted_faults_and_no_others(trainee):
    code, answer = trainee.asks("diagnose")
    assert (code, ids(answer, "error"), ids(answer, "unknown")) == (
        1,
        {"unit-bad-flag", "cluster-node-selector"},
        set(),
    )


@pytest.mark.slow
def test_the_runbook_revives_the_node(trainee, kubectl):
    node = "node2.practice.example"
    eventually(lambda: not holds(kubectl.get("node", node), "Ready"))
    trainee.runs("node-not-ready", f"node={node}")
    assert holds(kubectl.get("node", node), "Ready")
