"""A workflow that is not for this release, or not for this shape of it."""

import pytest

from shiftwright.workflows import catalogue
from tests.builders import api_object
from tests.workflows.moves.objects import INFRA, deployment_config, node
from tests.workflows.moves.test_checks import Cluster, check, errors, only, words


@pytest.mark.parametrize(
    ("workflow", "version", "instead"),
    [
        ("infra-machineset", "3.6.173", ["add-node", "region=infra"]),
        ("infra-machineset", "3.11.0", ["add-node", f"{INFRA}=true"]),
        ("move-monitoring", "3.11.0", ["inventory variables", "move-registry", "move-router"]),
        ("move-logging", "3.9.0", ["openshift_logging_", "move-registry", "move-router"]),
    ],
)
def test_it_says_why_and_what_does_apply(workflow, version, instead):
    reason = catalogue.find(workflow).why_not_applicable(Cluster(version=version))
    assert [each for each in instead if each not in reason] == []


def test_a_registry_that_is_a_daemonset_is_not_called_missing():
    cluster = Cluster(api_object("apps/v1", "DaemonSet", "docker-registry", "default"), version="3.11.0")
    assert "oc edit daemonset docker-registry" in words(only(check("registry", cluster), "not-applicable"))


@pytest.mark.parametrize(
    ("volume", "strategy", "blocks", "has_outage"),
    [
        ("rbd", "Rolling", {"registry-single-writer"}, False),
        ("rbd", "Recreate", set(), True),
        ("nfs", "Rolling", set(), False),
    ],
)
def test_a_registry_on_a_disk_moves_only_by_stopping_first(volume, strategy, blocks, has_outage):
    storage = {"name": "registry-storage", "persistentVolumeClaim": {"claimName": "images"}}
    config = deployment_config("docker-registry", volumes=[storage])
    config["spec"]["strategy"] = {"type": strategy}
    spec = {"accessModes": ["ReadWriteOnce"], "volumeName": "pv"}
    claim = api_object("v1", "PersistentVolumeClaim", "images", "default", spec=spec, status={"phase": "Bound"})
    things = (
        config,
        claim,
        api_object("v1", "PersistentVolume", "pv", spec={volume: {}}),
        node("infra", {INFRA: "true"}),
    )
    findings = check("registry", Cluster(*things, version="3.11.0"))
    assert (errors(findings), any(finding.id == "registry-outage" for finding in findings)) == (blocks, has_outage)
