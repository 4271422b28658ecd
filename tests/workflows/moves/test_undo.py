"""Whether the pods fit where an undo sends them, with the defaults that their operator puts back."""

from dataclasses import replace
from pathlib import Path

import pytest

from shiftwright.engine.conditions.workloads import Moved
from shiftwright.engine.workflow import Reached
from shiftwright.model.snapshot import findings_of
from shiftwright.workflows import catalogue
from tests.builders import api_object
from tests.workflows.moves import objects
from tests.workflows.moves.objects import ON_INFRA, conditions, node
from tests.workflows.moves.test_checks import PLACED, THREE, TOLERATED, Cluster, errors, only, plan, words

ROUTER_MOVED = {"nodePlacement": {"nodeSelector": {"matchLabels": ON_INFRA}, "tolerations": TOLERATED}}


def pods_of(deployment, *homes, **metadata):
    template, namespace = deployment["spec"]["template"], deployment["metadata"]["namespace"]
    rest = {"metadata": template["metadata"] | metadata, "status": {"conditions": conditions(Ready=True)}}
    return [
        api_object("v1", "Pod", f"on-{at}", namespace, spec=template["spec"] | {"nodeName": at}, **rest) for at in homes
    ]


def running(things, *homes):
    config, deployment = things
    return [config, deployment | {"status": {"updatedReplicas": len(homes)}}, *pods_of(deployment, *homes)]


def undo_findings(component, step, cluster):
    workflow, reached = catalogue.find(f"move-{component}"), [Reached(step, None, None, (), (step,), Path())]
    return [f for one in workflow.undo_checks for f in findings_of(one, workflow.inputs(), cluster, reached)]


@pytest.mark.parametrize(("zones", "wanted"), [("bbb", {"too-few-nodes"}), ("bcd", set())])
def test_the_registrys_default_spread_counts_the_zones_of_infra_nodes(zones, wanted):
    nodes = [*THREE, *(node(f"worker-{name}", zone=zone) for name, zone in zip("bcd", zones, strict=True))]
    (step,) = plan("registry", Cluster(*running(objects.registry(), "worker-b", "worker-c"), *nodes))
    found = undo_findings("registry", step, Cluster(*running(objects.registry(**PLACED), "infra-b", "infra-c"), *nodes))
    assert errors(found) == wanted
    assert all(finding.waivable and objects.ZONE in words(finding) for finding in found)


@pytest.mark.parametrize(("home", "wanted"), [("infra-b", {"too-few-nodes"}), ("infra-c", set())])
def test_a_single_registry_pod_has_to_fit_beside_the_one_that_it_replaces(home, wanted):
    nodes = [*THREE, node("worker-c", zone="b"), node("worker-d", zone="b")]
    (step,) = plan("registry", Cluster(*running(objects.registry(replicas=1), "worker-b"), *nodes))
    later = Cluster(*running(objects.registry(replicas=1, **PLACED), home), *nodes)
    assert errors(undo_findings("registry", step, later)) == wanted


@pytest.mark.parametrize("strategy", ["HostNetwork", "LoadBalancerService"])
@pytest.mark.parametrize(("cordoned", "wanted"), [("cd", {"too-few-nodes"}), ("d", set())])
def test_the_routers_default_selector_takes_workers_only(strategy, cordoned, wanted):
    infra = [node(f"infra-{zone}", ON_INFRA) for zone in "bc"]
    for one in infra:
        del one["metadata"]["labels"]["node-role.kubernetes.io/worker"]
    (step,) = plan("router", Cluster(*running(objects.router(strategy), "worker-b", "worker-c"), *infra))
    moved = running(objects.router(strategy, **ROUTER_MOVED), "infra-b", "infra-c")
    later = Cluster(*moved, *infra, *(node(f"worker-{zone}", unschedulable=True) for zone in cordoned))
    assert errors(undo_findings("router", step, later)) == wanted


@pytest.mark.parametrize("strategy", ["HostNetwork", "LoadBalancerService"])
def test_routers_that_still_drain_keep_their_nodes(strategy):
    before = objects.router(strategy)
    (step,) = plan("router", Cluster(*running(before, "worker-b", "worker-c"), *THREE))
    ending = {"deletionTimestamp": "2026-01-01T01:00:00Z", "deletionGracePeriodSeconds": 3600}
    moved = running(objects.router(strategy, **ROUTER_MOVED), "infra-b", "infra-c")
    later = Cluster(*moved, *pods_of(before[1], "worker-b", "worker-c", **ending), *THREE)
    assert "on-worker-b" in only(undo_findings("router", step, later), "too-few-nodes").fix


def test_a_run_that_did_not_record_the_old_template_is_checked_by_its_selector():
    (step,) = plan("registry", Cluster(*running(objects.registry(), "worker-b", "worker-c"), *THREE))
    step = step.model_copy(update={"undo_until": (Moved(moved=(replace(step.undo_until[0].moved[0], former=None),)),)})
    moved = [*running(objects.registry(**PLACED), "infra-b", "infra-c"), *THREE]
    assert errors(undo_findings("registry", step, Cluster(*moved))) == set()
    cordoned = [node(f"worker-{zone}", unschedulable=True) for zone in "cd"]
    assert "too-few-nodes" in errors(undo_findings("registry", step, Cluster(*moved, *cordoned)))
