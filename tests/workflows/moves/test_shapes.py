"""The moves on each layout of a cluster, and on nodes that are meant for something else."""

import pytest

from shiftwright.model.finding import Severity
from shiftwright.model.platform import Flavour, Platform, WhichPlatform
from shiftwright.model.snapshot import findings_of
from shiftwright.workflows import catalogue
from tests.builders import api_object
from tests.workflows.moves import objects
from tests.workflows.moves.objects import INFRA, ON_INFRA, infra_node, master_node, node
from tests.workflows.moves.test_checks import THREE, Cluster, check, errors, only, plan

COMPONENTS = {"registry": objects.registry, "router": objects.router, "monitoring": objects.monitoring}
COMPONENTS["logging"] = objects.loki
WORKERS = {"selector": "node-role.kubernetes.io/worker="}
GPU = {"key": "nvidia.com/gpu", "effect": "NoSchedule"}
each_move = pytest.mark.parametrize("component", COMPONENTS)


def shaped(component, mode, *nodes, **status):
    status["controlPlaneTopology"] = mode
    infrastructure = api_object("config.openshift.io/v1", "Infrastructure", "cluster", status=status)
    return Cluster(*COMPONENTS[component](), infrastructure, *nodes, workers=())


def refusal(component, cluster):
    return catalogue.find(f"move-{component}").why_not_applicable(cluster)


@each_move
def test_a_single_node_is_refused_until_it_has_workers(component):
    assert "single node" in refusal(component, shaped(component, "SingleReplica", master_node("sno", taints=[])))
    assert refusal(component, shaped(component, "SingleReplica", master_node("sno"), *THREE)) is None


@each_move
def test_microshift_is_refused(component):
    cluster = Cluster()
    cluster.record(WhichPlatform(), Platform(Flavour.MICROSHIFT, "v1.33.1", None))
    assert "MicroShift" in refusal(component, cluster)


@each_move
@pytest.mark.parametrize(("mode", "masters"), [("HighlyAvailable", 3), ("DualReplica", 2)])
def test_a_cluster_of_control_plane_nodes_is_told_to_add_nodes(component, mode, masters):
    nodes = [master_node(f"master-{n}", taints=[]) for n in range(masters)]
    cluster = shaped(component, mode, *nodes)
    assert "Every node is a control-plane node" in only(check(component, cluster), "too-few-nodes").fix
    found = check(component, cluster, selector="node-role.kubernetes.io/master=")
    assert not errors(found) and "control-plane-target" not in {finding.id for finding in found}


@each_move
def test_the_arbiter_gets_no_pods(component):
    role = "node-role.kubernetes.io/arbiter"
    arbiter = node("arbiter-0", {role: ""} | ON_INFRA, taints=[{"key": role, "effect": "NoSchedule"}])
    cluster = shaped(component, "HighlyAvailableArbiter", arbiter, infra_node("infra-b"))
    assert "is the arbiter" in only(check(component, cluster), "target-nodes").evidence[0]
    assert role not in "".join(step.do.model_dump_json() for step in plan(component, cluster))


@each_move
def test_a_hosted_cluster_moves_to_a_node_pool(component):
    assert "NodePool" in only(check(component, shaped(component, "External", node("w"))), "too-few-nodes").fix
    assert errors(check(component, shaped(component, "External", *THREE))) == set()


@each_move
def test_a_managed_service_blocks_waivably(component):
    aws = {"aws": {"resourceTags": [{"key": "red-hat-managed", "value": "true"}]}}
    found = check(component, shaped(component, "HighlyAvailable", *THREE, platformStatus=aws))
    assert errors(found) == {"managed-placement"} and only(found, "managed-placement").waivable


@each_move
def test_a_forbidden_infrastructure_changes_nothing(component):
    cluster = Cluster(*COMPONENTS[component](), *THREE, forbidden=["infrastructures.config.openshift.io"])
    assert refusal(component, cluster) is None
    assert not {finding.severity for finding in check(component, cluster)} & {Severity.ERROR, Severity.UNKNOWN}


def test_the_only_router_on_the_host_network_has_an_outage():
    def has_outage(*arguments, **spec):
        return "router-outage" in {f.id for f in check("router", Cluster(*objects.router(*arguments, **spec), *THREE))}

    assert has_outage("HostNetwork", replicas=1)
    assert not has_outage("HostNetwork") and not has_outage(replicas=1)


@pytest.mark.parametrize(("plain", "tolerated"), [("bc", []), ("b", [GPU["key"]])])
def test_a_gpu_nodes_taint_is_tolerated_only_when_the_other_nodes_will_not_do(plain, tolerated):
    cluster = Cluster(*objects.router(), node("gpu", taints=[GPU]), workers=[node(f"worker-{n}") for n in plain])
    placement = plan("router", cluster, **WORKERS)[0].do.merge["spec"]["nodePlacement"]
    assert [one["key"] for one in placement.get("tolerations", [])] == tolerated
    found = check("router", cluster, **WORKERS)
    assert not errors(found) and ("uneven-taint" in {finding.id for finding in found}) == bool(tolerated)


def test_the_taint_of_the_chosen_role_is_tolerated_before_every_node_has_it():
    cluster = Cluster(*objects.router(), THREE[0], infra_node("infra-x", taints=[]), infra_node("infra-y", taints=[]))
    assert plan("router", cluster)[0].do.merge["spec"]["nodePlacement"]["tolerations"][0]["key"] == INFRA


@each_move
def test_without_target_nodes_no_check_says_that_the_replicas_fit(component):
    workflow, cluster = catalogue.find(f"move-{component}"), Cluster(*COMPONENTS[component]())
    about_replicas = [one for one in workflow.checks if "replica" in one.__doc__]
    assert [errors(findings_of(one, workflow.inputs(), cluster)) for one in about_replicas] == [{"too-few-nodes"}]
