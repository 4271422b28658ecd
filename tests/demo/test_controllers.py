"""Where OpenShift's controllers do something unexpected, the practice cluster's do the same."""

import pytest

from shiftwright.demo.hosts.fleet import Fleet
from shiftwright.demo.objects import is_leaving, is_ready, name_of
from shiftwright.demo.refusal import Refusal
from tests.demo.played import MASTERS

GPU = "gpu-1.practice.example"
ETCD, ETCD_OPERATOR = "etcds/cluster", "clusteroperators/etcd"
REGISTRY, ROUTER = "openshift-image-registry", "ingresscontrollers/openshift-ingress-operator/default"
PROJECT, UPSTREAM = "openshift.io/node-selector", "scheduler.alpha.kubernetes.io/node-selector"
ZONE, WORKER = "topology.kubernetes.io/zone", "node-role.kubernetes.io/worker"


def guard(node, operand="etcd"):
    return f"pods/openshift-{operand}/{operand}-guard-{node}"


def machine_at(name):
    return f"machines/openshift-machine-api/{name}"


def workers(played):
    return [name_of(node) for node in played.store.all("nodes") if "-worker-" in name_of(node)]


@pytest.mark.parametrize("trouble", ["cordon", "kubelet"])
def test_a_pool_says_updating_with_no_rollout_while_a_node_is_out(played, trouble):
    address, change = "machineconfigpools/worker", getattr(played, trouble)
    assert played.says(address, "Updating")[0] == "False"
    change(GPU, trouble == "cordon")
    spec, status = played.get(address)["spec"], played.get(address)["status"]
    target = spec["configuration"]["name"]
    assert played.says(address, "Updating") == ("True", "", f"All nodes are updating to MachineConfig {target}")
    assert (played.says(address, "Updated")[0], status["configuration"]["name"]) == ("False", target)
    assert [status[f"{count}Count"] for count in ("machine", "updatedMachine", "readyMachine")] == [4, 4, 3]
    change(GPU, trouble != "cordon")
    assert played.says(address, "Updated")[0] == "True"


def test_a_paused_pool_is_neither_updated_nor_updating(played):
    played.patch("machineconfigpools/master", {"spec": {"paused": True}})
    assert [played.says("machineconfigpools/master", kind)[0] for kind in ("Updated", "Updating")] == ["False"] * 2


@pytest.mark.parametrize("operand", ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"])
def test_each_master_has_a_mirror_pod_and_an_ownerless_guard_pod(played, operand):
    pods = played.pods(f"openshift-{operand}")
    guards = [pod for pod in pods if pod["metadata"]["labels"] == {"app": "guard"}]
    mirrors = [pod for pod in pods if "kubernetes.io/config.mirror" in pod["metadata"].get("annotations", {})]
    assert [pod["spec"]["nodeName"] for pod in guards if "ownerReferences" not in pod["metadata"]] == MASTERS
    assert [pod["metadata"]["ownerReferences"][0]["name"] for pod in mirrors] == MASTERS
    (budget,) = played.store.all("poddisruptionbudgets", f"openshift-{operand}")
    assert all(map(is_ready, pods)) and budget["status"]["disruptionsAllowed"] == 1


def test_a_guard_pod_outlives_the_cordon_and_once_evicted_waits_for_the_uncordon(played):
    played.cordon(MASTERS[1])
    played.evict(guard(MASTERS[1]))
    assert not played.get(guard(MASTERS[1]))
    with pytest.raises(Refusal) as refused:
        played.evict(guard(MASTERS[2]))
    assert refused.value.code == 429
    played.cordon(MASTERS[1], False)
    assert is_ready(played.get(guard(MASTERS[1])))
    played.evict(guard(MASTERS[2]))


def test_of_two_unready_guard_pods_only_etcds_may_not_be_evicted(played):
    for master in MASTERS[1:]:
        played.kubelet(master, False)
    played.evict(guard(MASTERS[1], "kube-apiserver"))
    with pytest.raises(Refusal):
        played.evict(guard(MASTERS[1]))


def test_a_member_is_down_with_its_host_and_the_operator_is_degraded_only_later(played):
    assert played.says(ETCD, "EtcdMembersAvailable") == ("True", "EtcdQuorate", "3 members are available")
    played.power(MASTERS[1], False)
    message = f"2 of 3 members are available, {MASTERS[1]} is unhealthy"
    assert played.says(ETCD, "EtcdMembersAvailable") == ("True", "EtcdQuorate", message)
    assert played.says(ETCD, "EtcdMembersDegraded") == ("True", "UnhealthyMembers", message)
    assert [one["nodeName"] for one in played.get(ETCD)["status"]["nodeStatuses"]] == MASTERS
    assert played.get("poddisruptionbudgets/openshift-etcd/etcd-guard-pdb")["status"]["disruptionsAllowed"] == 0
    assert not is_ready(played.get(guard(MASTERS[1])))
    status, _, said = played.says(ETCD_OPERATOR, "Degraded")
    assert status == "False" and f"EtcdMembersDegraded: {message}" in said

    played.wait(301)
    reason = "EtcdMembers_UnhealthyMembers::NodeController_MasterNodesReady"
    assert played.says(ETCD_OPERATOR, "Degraded")[:2] == ("True", reason)
    played.power(MASTERS[1], True)
    assert played.says(ETCD_OPERATOR, "Degraded")[:2] == ("False", "AsExpected")
    assert is_ready(played.get(guard(MASTERS[1])))


async def test_a_reboot_takes_the_member_down_until_the_host_is_back(played):
    fleet = Fleet(played.world)
    fleet.match_nodes()
    fleet.reboot(fleet.hosts[MASTERS[2]], 0)
    played.settle()
    assert played.says(ETCD, "EtcdMembersDegraded")[0] == "True"
    await played.store.changed_since(played.store.version)
    played.settle()
    assert played.says(ETCD, "EtcdMembersDegraded")[0] == "False"


def test_a_member_stays_up_without_its_kubelet(played):
    played.kubelet(MASTERS[1], False)
    assert played.says(ETCD, "EtcdMembersDegraded")[0] == "False"
    assert played.says(ETCD, "NodeControllerDegraded")[0] == "True"


def test_two_members_down_are_no_quorum(played):
    for master in MASTERS[1:]:
        played.power(master, False)
    assert played.says(ETCD_OPERATOR, "Available")[:2] == ("False", "EtcdMembers_NoQuorum")


def test_a_drain_that_a_budget_holds_leaves_an_event_and_no_condition(played):
    (node,) = played.serving("shop", "orders-db")
    spec = {"minAvailable": 1, "selector": {"matchLabels": {"app": "orders-db"}}}
    played.create("poddisruptionbudgets", {"metadata": {"name": "db", "namespace": "shop"}, "spec": spec})
    played.delete(machine_at(node))
    for _ in range(5):
        played.wait(21)
    status = played.get(machine_at(node))["status"]
    assert status["phase"] == "Deleting"
    assert [one["type"] for one in status["conditions"]] == ["Drainable", "InstanceExists", "Terminable"]
    held = 'Node drain requeued: error when evicting pods/"orders-db-0" -n "shop": global timeout reached: 20s'
    (event,) = [one for one in played.store.all("events") if one["message"] == held]
    assert (event["type"], event["reason"]) == ("Normal", "DrainRequeued") and event["count"] > 1

    played.delete("poddisruptionbudgets/shop/db")
    assert not played.get(machine_at(node)) and not played.get(f"nodes/{node}")
    assert "DrainSucceeded" in played.events(node)


def test_etcds_hook_keeps_a_deleted_master(played):
    assert played.says(machine_at(MASTERS[1]), "Drainable")[:2] == ("False", "HookPresent")
    played.delete(machine_at(MASTERS[1]))
    assert "DrainBlocked" in played.events(MASTERS[1])
    assert not played.get(f"nodes/{MASTERS[1]}")["spec"].get("unschedulable")


def test_a_machine_of_an_unknown_type_fails_with_no_instance(played):
    template = {"spec": {"providerSpec": {"value": {"machineType": "huge"}}}}
    played.patch(
        "machinesets/openshift-machine-api/prac-x7k2p-worker-b", {"spec": {"replicas": 2, "template": template}}
    )
    (failed,) = [one for one in played.store.all("machines") if one["status"]["phase"] == "Failed"]
    conditions = [(one["type"], one["status"]) for one in failed["status"]["conditions"]]
    assert conditions == [("Drainable", "True"), ("InstanceExists", "False"), ("Terminable", "True")]


def test_the_registrys_default_spread_goes_with_a_selector_and_can_hold_the_way_back(played):
    def template():
        return played.get(f"deployments/{REGISTRY}/image-registry")["spec"]["template"]["spec"]

    assert ZONE in [rule["topologyKey"] for rule in template()["topologySpreadConstraints"]]
    played.patch("configs/cluster", {"spec": {"nodeSelector": {WORKER: ""}}})
    assert "topologySpreadConstraints" not in template()
    # One zone holds every node that takes pods. Another has a cordoned one, which counts all the same.
    first, *others = workers(played)
    played.cordon(first)
    for pod in played.pods(REGISTRY, "image-registry"):
        played.evict(f"pods/{REGISTRY}/{name_of(pod)}")
    for node in others:
        played.patch(f"nodes/{node}", {"metadata": {"labels": {ZONE: "us-east1-c"}}})
    played.patch("configs/cluster", {"spec": {"nodeSelector": None}})
    waiting = [pod for pod in played.pods(REGISTRY, "image-registry") if not is_ready(pod)]
    assert waiting and "topology spread" in waiting[0]["status"]["conditions"][0]["message"]
    assert played.says("clusteroperators/image-registry", "Degraded")[0] == "False"
    played.wait(61)
    assert played.says("clusteroperators/image-registry", "Degraded")[:2] == ("True", "ProgressDeadlineExceeded")
    played.cordon(first, False)
    assert played.says("clusteroperators/image-registry", "Degraded")[0] == "False"


def test_an_unrelated_node_that_is_down_keeps_the_registry_progressing(played):
    played.kubelet(GPU, False)
    assert played.says("clusteroperators/image-registry", "Progressing")[:2] == (
        "True",
        "NodeCADaemonUnavailable::Ready",
    )
    assert played.says("configs/cluster", "Progressing")[:2] == ("False", "Ready")


def test_old_routers_are_still_terminating_when_the_rollout_has_ended(played):
    played.patch(ROUTER, {"spec": {"nodePlacement": {"nodeSelector": {"matchLabels": {"kubernetes.io/os": "linux"}}}}})
    old = list(filter(is_leaving, played.pods("openshift-ingress")))
    assert [pod["metadata"]["deletionGracePeriodSeconds"] for pod in old] == [3600, 3600]
    assert len(set(played.serving("openshift-ingress"))) == 2
    assert played.says("clusteroperators/ingress", "Progressing")[0] == "False"
    played.wait(46)
    assert len(played.pods("openshift-ingress")) == 2


def test_a_router_sent_to_no_node_keeps_one_old_pod(played):
    played.patch(ROUTER, {"spec": {"nodePlacement": {"nodeSelector": {"matchLabels": {"no": "node"}}}}})
    assert len(played.serving("openshift-ingress")) == 1
    assert played.says("clusteroperators/ingress", "Progressing")[:2] == ("True", "Reconciling")
    assert played.says(ROUTER, "DeploymentReplicasAllAvailable")[2] == "1/2 of replicas are available"


def test_a_pod_stays_five_minutes_on_an_unreachable_node_and_then_hangs_in_terminating(played):
    address, (node,) = "pods/shop/orders-db-0", played.serving("shop", "orders-db")
    played.kubelet(node, False)
    assert {taint["key"] for taint in played.get(f"nodes/{node}")["spec"]["taints"]} == {
        "node.kubernetes.io/unreachable"
    }
    assert not is_leaving(played.get(address))
    played.wait(301)
    played.wait(301)
    assert is_leaving(played.get(address))
    played.kubelet(node, True)
    assert is_ready(played.get(address))


@pytest.mark.parametrize(("upstream", "pods"), [(f"{ZONE}=us-east1-c", 1), ("", 4)])
def test_kubernetes_namespace_selector_hides_openshifts(played, upstream, pods):
    played.patch("namespaces/tracing", {"metadata": {"annotations": {UPSTREAM: upstream}}})
    played.patch("daemonsets/tracing/trace-agent", {"metadata": {"annotations": {"sync": "now"}}})
    assert len(played.serving("tracing")) == pods


@pytest.mark.parametrize(("sign", "desired"), [("!=", 3), ("==", 1)])
def test_the_controller_understands_a_selector_that_admission_cannot_parse(played, sign, desired):
    played.patch("namespaces/tracing", {"metadata": {"annotations": {PROJECT: f"{ZONE}{sign}us-east1-c,{WORKER}="}}})
    played.patch("daemonsets/tracing/trace-agent", {"metadata": {"annotations": {"sync": "now"}}})
    assert played.get("daemonsets/tracing/trace-agent")["status"]["desiredNumberScheduled"] == desired
    assert not played.pods("tracing")
    assert "unable to parse requirement" in played.events("trace-agent")["FailedCreate"]["message"]


def test_a_selector_put_on_a_namespace_waits_for_the_daemonsets_next_sync(played):
    played.patch("namespaces/openshift-multus", {"metadata": {"annotations": {PROJECT: "tier=none"}}})
    assert len(played.serving("openshift-multus")) == 7
    played.patch("daemonsets/openshift-multus/multus", {"metadata": {"annotations": {"sync": "now"}}})
    assert not played.pods("openshift-multus")


def test_monitoring_does_not_say_progressing_while_its_pods_move(played):
    config = {"data": {"config.yaml": "thanosQuerier: {nodeSelector: {some: node}}"}}
    played.patch("configmaps/openshift-monitoring/cluster-monitoring-config", config)
    assert len(played.serving("openshift-monitoring", "thanos-querier")) == 1
    assert played.says("clusteroperators/monitoring", "Progressing")[0] == "False"


def test_a_refused_monitoring_configuration_makes_the_operator_unavailable(played):
    played.patch("configmaps/openshift-monitoring/cluster-monitoring-config", {"data": {"config.yaml": "grafana: {}"}})
    assert played.says("clusteroperators/monitoring", "Available")[:2] == ("False", "InvalidConfiguration")
