"""The product's workflows, through the command line, on the OpenShift 3 practice cluster."""

import pytest

from tests.lab.control_plane import eventually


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
