"""What the four workflows make of a cluster, before anything is written."""

import pytest

from shiftwright.cluster.ansible.inventory_file import InventoryNow
from shiftwright.diagnosis.managed import reserved_changes
from shiftwright.engine.effects import without_undo
from shiftwright.engine.planner import preview_steps
from shiftwright.inventory.document import Document
from shiftwright.inventory.editing import without_host
from shiftwright.model.finding import Problem
from shiftwright.model.platform import Flavour, Platform, WhichPlatform
from shiftwright.model.snapshot import findings_of
from shiftwright.workflows.catalogue import built_in
from tests.builders import ago, api_object, machine, mounting, node, pod, pvc, running
from tests.diagnosis.machines.samples import budget, provider_spec, worker_set
from tests.lab.cases import Objects

MASTER = {"node-role.kubernetes.io/master": ""}
MACHINE_API = "openshift-machine-api"
WEB = {"of": ("ReplicaSet", "web")}


def workers(provider="gcp", **changed):
    """The set `workers` with the nodes a and b. `changed` holds what differs in either's Machine."""
    machineset = worker_set(provider, replicas=2)
    machineset["metadata"]["name"] = "workers"
    objects = [machineset]
    for name in "ab":
        given = {"providerSpec": {"value": provider_spec(machineset)}} | changed.get(name, {})
        status = {"phase": "Running", "nodeRef": {"name": name}} | given.pop("status", {})
        objects += [node(name), machine(f"m-{name}", status, of="workers", **given)]
    return objects


def planned(workflow_id, objects, release="4.20.2", **inputs):
    """The steps that write, and the findings."""
    for obj in objects:
        obj["metadata"].setdefault("uid", f"{obj['kind']}-{obj['metadata']['name']}")
    workflow, cluster = built_in(workflow_id), Objects([*objects, budget()])
    cluster.record(InventoryNow(), None)
    cluster.record(WhichPlatform(), Platform(Flavour.OPENSHIFT4, "v1.34.3", release))
    given = workflow.inputs.from_text(inputs)
    steps, checks = preview_steps(workflow.plan(given, cluster), cluster)
    findings = [finding for check in workflow.checks for finding in findings_of(check, given, cluster)]
    findings += [finding for check in checks for finding in check.findings]
    findings += reserved_changes(cluster, [need for one in steps for need in one.step.do.needs()])
    assert [finding for finding in findings if finding.severity == "unknown"] == []
    return [one.step for one in steps if one.writes], findings


def said(severity, *objects, workflow="remove-node", **inputs):
    _, findings = planned(workflow, objects, **inputs or {"node": "a"})
    return {finding.id for finding in findings if finding.severity == severity} - {"machine-api-absent"}


def infrastructure(**status):
    return api_object("config.openshift.io/v1", "Infrastructure", "cluster", status=status)


@pytest.mark.parametrize("workflow", ["remove-node", "replace-node"])
@pytest.mark.parametrize("masters", ["m", "mno"], ids=["single-node", "compact"])
def test_a_control_plane_node_is_refused_with_the_procedure(workflow, masters):
    with pytest.raises(Problem) as refused:
        planned(workflow, [node(name, labels=MASTER) for name in masters], node="m")
    finding = refused.value.finding
    assert (finding.id, finding.waivable, "unhealthy etcd member" in finding.fix) == (
        "deletes-control-plane",
        False,
        True,
    )


def test_the_worker_of_a_single_node_cluster_and_an_empty_set_of_a_compact_one_can_go():
    single = [infrastructure(controlPlaneTopology="SingleReplica"), node("m", labels=MASTER), node("a")]
    assert [step.title for step in planned("remove-node", single, node="a")[0]] == ["Cordon a", "Delete Node a"]
    empty = worker_set(replicas=0)
    compact, name = [empty, *(node(name, labels=MASTER) for name in "mno")], empty["metadata"]["name"]
    assert [step.title for step in planned("retire-machineset", compact, machineset=name)[0]] == [
        f"Delete MachineSet {name}"
    ]
    assert len(planned("resize-machineset", compact, machineset=name, instance_type="n2-standard-8")[0]) == 1


@pytest.mark.parametrize(
    ("workflow", "inputs"),
    [
        ("remove-node", {"node": "a"}),
        ("replace-node", {"node": "a"}),
        ("resize-machineset", {"machineset": "workers", "instance_type": "n2-standard-8"}),
        ("retire-machineset", {"machineset": "workers"}),
    ],
)
def test_hosted_and_managed_clusters_are_refused(workflow, inputs):
    hosted = Objects([infrastructure(controlPlaneTopology="External"), node("a")])
    assert "NodePools" in built_in(workflow).why_not_applicable(hosted)
    managed = infrastructure(platformStatus={"aws": {"resourceTags": [{"key": "red-hat-managed", "value": "true"}]}})
    assert said("error", *workers(), workflow=workflow, **inputs) == set()
    assert said("error", managed, *workers(), workflow=workflow, **inputs) == {"managed-service"}


@pytest.mark.parametrize(
    "rival",
    [
        {"metadata": {"annotations": {"machine.openshift.io/cluster-api-delete-machine": "yes"}}},
        {"status": {"phase": "Failed", "errorMessage": "can't find created instance"}},
    ],
)
def test_a_machine_that_ranks_as_high_as_the_marked_one_blocks_unless_it_goes_first(rival):
    assert said("error", *workers(b=rival)) == {"wrong-machine"}
    assert said("error", *workers(a=rival)) == set()
    steps, findings = planned("resize-machineset", workers(b=rival), machineset="workers", instance_type="n2-highmem-4")
    assert [step.title for step in steps if step.title.startswith("Cordon")] == ["Cordon b", "Cordon a"]
    assert [finding for finding in findings if finding.severity == "error"] == []


@pytest.mark.parametrize(("release", "errors"), [("4.12.9", {"wrong-machine"}), ("4.20.2", set())])
def test_the_policy_oldest_once_ranked_an_old_machine_as_a_marked_one(release, errors):
    objects = workers(b={"metadata": {"creationTimestamp": ago(days=400)}})
    objects[0]["spec"]["deletePolicy"] = "Oldest"
    assert said("error", *objects, release=release, node="a") == errors


def test_a_set_that_is_short_of_machines_would_keep_the_node():
    objects = workers()
    objects[0]["spec"]["replicas"] = 3
    assert said("error", *objects) == {"wrong-machine"}
    assert said("error", *objects, workflow="retire-machineset", machineset="workers") == set()


def test_pods_need_room_and_a_successor_gives_it():
    full = [*workers(), *(pod(f"web-{name}", running(), nodeName=name, cpu="3", **WEB) for name in "ab")]
    assert said("error", *full) == {"nowhere-to-run"}
    assert said("error", *full, workflow="replace-node") == set()
    assert said("error", *full, node("c"), workflow="retire-machineset", machineset="workers") == {"nowhere-to-run"}


@pytest.mark.parametrize(
    ("key", "value", "errors"),
    [("kubernetes.io/hostname", "a", {"deletes-data"}), ("topology.gke.io/zone", "z", set())],
)
def test_a_volume_on_the_node_blocks_even_with_no_pod_and_one_in_its_zone_does_not(key, value, errors):
    objects, terms = workers(), [{"matchExpressions": [{"key": key, "operator": "In", "values": [value]}]}]
    objects[1]["metadata"]["labels"][key] = value
    spec = {"claimRef": {"namespace": "shop", "name": "db"}, "nodeAffinity": {"required": {"nodeSelectorTerms": terms}}}
    assert said("error", *objects, api_object("v1", "PersistentVolume", "pv-1", spec=spec)) == errors


@pytest.mark.parametrize(
    ("strategy", "platform", "severity"),
    [
        ("HostNetwork", {}, "error"),
        ("NodePortService", {}, "error"),
        ("HostNetwork", {"baremetal": {"ingressIPs": ["127.0.0.5"]}}, "warning"),
        ("LoadBalancerService", {}, None),
    ],
)
def test_a_router_matters_where_an_outside_balancer_lists_its_node(strategy, platform, severity):
    labels = {"ingresscontroller.operator.openshift.io/deployment-ingresscontroller": "default"}
    kind = "operator.openshift.io/v1", "IngressController", "default", "openshift-ingress-operator"
    objects = [
        api_object(*kind, status={"endpointPublishingStrategy": {"type": strategy}}),
        infrastructure(platformStatus=platform),
        pod("router-1", running(), namespace="openshift-ingress", labels=labels, nodeName="a", **WEB),
    ]
    _, findings = planned("remove-node", [*workers(), *objects], node="a")
    assert next((finding.severity for finding in findings if finding.id == "router-load-balancer"), None) == severity


def test_hooks_autoscalers_and_health_checks_are_named():
    hook = [{"name": "migrate", "owner": "storage"}]
    assert said("error", *workers(a={"lifecycleHooks": {"preDrain": hook}})) == {"lifecycle-hook"}
    assert said("warning", *workers(a={"lifecycleHooks": {"preTerminate": hook}})) == {"lifecycle-hook"}
    limits = {"minReplicas": 2, "maxReplicas": 4, "scaleTargetRef": {"name": "workers"}}
    autoscaler = api_object("autoscaling.openshift.io/v1beta1", "MachineAutoscaler", "w", MACHINE_API, spec=limits)
    assert said("warning", *workers(), autoscaler) == {"autoscaled"}
    check = api_object("machine.openshift.io/v1beta1", "MachineHealthCheck", "all", MACHINE_API, spec={"selector": {}})
    objects = workers()
    assert said("warning", *objects, check) == set()
    objects[1] = node("a", ready=False)
    assert said("warning", *objects, check) == {"node-contended"}


def test_bare_metal_needs_a_free_host_and_has_no_sizes():
    assert said("error", *workers("baremetal"), workflow="replace-node") == {"no-free-host"}
    with pytest.raises(Problem, match="bare metal has no named instance types"):
        planned("resize-machineset", workers("baremetal"), machineset="workers", instance_type="large")


def test_a_machine_with_no_set_is_deleted_itself_and_cannot_be_replaced():
    objects = [node("a"), node("b"), machine("m-a", {"phase": "Running", "nodeRef": {"name": "a"}})]
    assert planned("remove-node", objects, node="m-a")[0][-1].title == "Delete Machine m-a"
    with pytest.raises(Problem, match="has no MachineSet"):
        planned("replace-node", objects, node="a")


def test_a_silent_host_may_still_write_to_its_volumes():
    claim = pvc("data", "Bound", volumeName="pv-1")
    volume = api_object("v1", "PersistentVolume", "pv-1", spec={"nfs": {}})
    others = [node("b"), claim, volume, pod("db-0", running(), of="db", nodeName="a", volumes=mounting("data"))]
    assert said("error", node("a"), *others) == set()
    assert said("error", node("a", ready=False), *others) == {"may-still-run"}


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("hosts", "[nodes]\r\nn1\r\nn2 a=1 # old\r\n[lb]\r\nn2", "[nodes]\r\nn1\r\n[lb]\r\nn2"),
        ("hosts", "[nodes]\nn[1:3]:22 a=1\n", "[nodes]\nn1:22 a=1\nn3:22 a=1\n"),
        ("hosts", "[nodes:children]\nw\n[w]\nn22\nn2", "[nodes:children]\nw\n[w]\nn22"),
        ("hosts.yml", "nodes:\n  hosts:\n    n2:\n      a: 1\n    n1:\n", "nodes:\n  hosts:\n    n1:\n"),
        ("hosts.yml", "nodes:\n  hosts:\n    n[1:3]:\n", None),
        ("hosts.yml", "nodes:\n  hosts: {n1: , n2: }\n", None),
    ],
)
def test_only_that_host_leaves_the_inventory(name, before, after):
    edited = without_host(Document.parse(name, before.encode()), "nodes", "n2")
    assert (edited and bytes(edited).decode()) == after


def test_a_drain_waits_for_the_successors_of_workloads_that_were_well():
    sick = {"of": ("ReplicaSet", "sick")}
    pods = [pod("web-1", running(), nodeName="a", **WEB), pod("sick-1", running(False), nodeName="a", **sick)]
    steps, _ = planned("remove-node", [*workers(), *pods], node="a")
    replaced = steps[1].until[-1]

    def is_met(is_ready):
        after = [pod("web-2", running(is_ready), nodeName="b", **WEB), pod("sick-2", running(False), **sick)]
        return replaced.observe(Objects(after), None).met

    assert (is_met(False), is_met(True)) == (False, True)


def test_a_scale_down_is_not_said_to_have_an_undo_though_undo_scales_up():
    steps, _ = planned("remove-node", objects := workers(), node="a")
    previews, _ = preview_steps(steps[-1:], Objects(objects))
    assert without_undo(previews) == [steps[-1].title] and steps[-1].undo
