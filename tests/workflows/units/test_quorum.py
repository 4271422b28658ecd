"""etcd's quorum before a node goes down: by its operator on OpenShift 4, by its health endpoints on OpenShift 3."""

import pytest

from shiftwright.cluster.saved.opening import load_dump
from shiftwright.diagnosis.drain.node_can_go import control_plane_can_spare, node_can_go
from shiftwright.diagnosis.drain.obstacles import evictable_pods, obstacles
from shiftwright.diagnosis.hosts import SshToNodes
from shiftwright.diagnosis.topology import ARBITER_LABEL, is_master
from shiftwright.engine.changes.units import RestartUnit
from shiftwright.engine.guards import guard_findings
from shiftwright.inventory.model import TheInventory
from shiftwright.model.address import Address
from shiftwright.model.finding import Finding, Severity
from shiftwright.model.platform import Flavour, Platform, ServedAs, WhichPlatform
from shiftwright.model.resources import DISRUPTION_BUDGETS
from shiftwright.model.snapshot import Snapshot, findings_of
from shiftwright.probes.health import AskHealth, Reply
from tests.builders import condition, operator
from tests.diagnosis.units import recorded
from tests.lab.machine_api import node
from tests.lab.masters import etcd_operator, guard_budget, guard_pod, master, pod
from tests.lab.real_data import real_cluster

THREE = [master(name) for name in ("m0", "m1", "m2")]
GUARDS = [guard_pod(name) for name in ("m0", "m1", "m2")]
M1_IS_DOWN = "2 of 3 members are available, m1 is unhealthy"
RESOURCES = {
    "Node": "nodes",
    "Pod": "pods",
    "PodDisruptionBudget": DISRUPTION_BUDGETS,
    "Etcd": "etcds.operator.openshift.io",
    "ClusterOperator": "clusteroperators.config.openshift.io",
    "Infrastructure": "infrastructures.config.openshift.io",
}


def cluster_of(*objects, flavour=Flavour.OPENSHIFT4, forbidden=()):
    cluster = Snapshot(recorded.NOW)
    for source, answer in ((WhichPlatform(), Platform(flavour)), (TheInventory(), None), (SshToNodes(), False)):
        cluster.record(source, answer)
    cluster.record(ServedAs(DISRUPTION_BUDGETS), "policy/v1")
    for kind in RESOURCES.keys() - set(forbidden):
        cluster.record(Address(RESOURCES[kind]), [obj for obj in objects if obj["kind"] == kind])
    return cluster


def verdict(cluster, name="m0"):
    return [(found.id, found.severity.value) for found in findings_of(control_plane_can_spare, cluster, name)]


def cluster_operator(degraded):
    return operator("etcd", condition("Degraded", True, f"EtcdMembersDegraded: {degraded}"))


def out_of_touch():
    operator = etcd_operator()
    operator["status"]["conditions"][0] |= {"status": "True", "reason": "ErrorUpdatingReportEtcdMembers"}
    return operator


KEPT, LOST = [("etcd-quorum", "info")], [("etcd-quorum", "error")]
ARBITER = node("a0", {ARBITER_LABEL: ""})
CASES = {
    "healthy": ([*THREE, *GUARDS, guard_budget(), etcd_operator()], KEPT),
    "itself drained": ([*THREE, *GUARDS[1:], guard_budget(2, 2), etcd_operator()], KEPT),
    "itself the one that is down": ([*THREE, etcd_operator("2 of 3 members are available, m0 is unhealthy")], KEPT),
    "a member down on a Ready node": ([*THREE, etcd_operator(M1_IS_DOWN)], LOST),
    "the same, by the ClusterOperator": ([*THREE, cluster_operator(M1_IS_DOWN)], LOST),
    "itself drained, and a guard pod not Ready": ([*THREE, GUARDS[2], guard_budget(1, 2), etcd_operator()], LOST),
    "another one drained": ([*THREE, GUARDS[0], GUARDS[2], guard_budget(2, 2), etcd_operator()], LOST),
    "a node lost before etcd says so": ([*THREE[::2], master("m1", ready=False), etcd_operator()], LOST),
    "a member whose Node is deleted": ([*THREE[::2], etcd_operator(M1_IS_DOWN)], LOST),
    "nothing reports": (THREE, LOST),
    "the operator cannot reach etcd": ([*THREE, out_of_touch()], LOST),
    "two masters and an arbiter": ([*THREE[:2], ARBITER, etcd_operator()], KEPT),
    "the arbiter down": ([*THREE[:2], ARBITER, etcd_operator("2 of 3 members are available, a0 is unhealthy")], LOST),
    "one master": ([THREE[0]], [("last-api-server", "error")]),
}


@pytest.mark.parametrize(("objects", "wanted"), CASES.values(), ids=CASES)
def test_a_master_of_openshift_4(objects, wanted):
    assert verdict(cluster_of(*objects)) == wanted


def test_the_arbiter_is_a_member_and_a_worker_is_not():
    cluster = cluster_of(*THREE[:2], ARBITER, node("w0"), etcd_operator(M1_IS_DOWN))
    assert (verdict(cluster, "a0"), verdict(cluster, "w0")) == (LOST, [])


def test_members_that_cannot_be_read_block():
    cluster = cluster_of(*THREE, forbidden=("Etcd", "ClusterOperator", "PodDisruptionBudget"))
    [found] = control_plane_can_spare(cluster, "m0")
    assert (found.severity, found.waivable) == (Severity.ERROR, True) and "cannot be read" in found.summary


@pytest.mark.parametrize(
    ("said", "severity"),
    [("2 members are available", "warning"), ("1 of 2 members are available, m1 is unhealthy", "error")],
)
def test_two_nodes_with_fencing_can_spare_one_while_the_other_is_healthy(said, severity):
    fenced = {"kind": "Infrastructure", "metadata": {"name": "cluster"}}
    fenced["status"] = {"controlPlaneTopology": "DualReplica"}
    assert verdict(cluster_of(*THREE[:2], fenced, etcd_operator(said))) == [("etcd-quorum", severity)]


@pytest.mark.parametrize("name", ["healthy-4.8-aws", "healthy-4.9-metal", "healthy-4.18-gcp"])
def test_each_master_of_a_healthy_real_cluster_can_be_drained_and_rebooted(name):
    cluster = load_dump(real_cluster(name))
    cluster.record(TheInventory(), None)
    cluster.record(SshToNodes(), False)
    for each in (one["metadata"]["name"] for one in cluster.all("nodes") if is_master(one)):
        assert verdict(cluster, each) == KEPT
        assert "pod-unmanaged" not in {
            found.id for found in findings_of(obstacles, cluster, each, evictable_pods(cluster, each))
        }


def test_static_pods_without_an_owner_stay_on_their_node():
    mirror = pod("kube-system", "master-api-w0", "w0", annotations={"kubernetes.io/config.mirror": "0a1b"})
    cluster = cluster_of(node("w0"), node("w1"), mirror, flavour=Flavour.OPENSHIFT3)
    assert list(node_can_go(cluster, "w0")) == []


def test_the_room_for_a_nodes_pods_is_judged_without_listing_every_pod_whole():
    cluster = Snapshot(recorded.NOW, live=True)
    for source, answer in cluster_of(node("w0"), node("w1"))._answers.items():
        if source != Address("pods"):
            cluster.record(source, answer)
    cluster.record(Address("pods", fields="spec.nodeName=w0"), [pod("shop", "web", "w0")])
    findings_of(node_can_go, cluster, "w0")
    assert cluster.wanted and Address("pods") not in cluster.wanted


def three_masters(hosts, **boxes):
    answers = {WhichPlatform(): Platform(Flavour.OPENSHIFT3), Address("nodes"): [master(f"m{n}") for n in (1, 2, 3)]}
    return hosts(answers=answers, **{f"m{n}": recorded.master() for n in (1, 2, 3)} | boxes)


def unhealthy():
    box = recorded.master()
    box.reply = Reply(False, 'answers HTTP 503 {"health":"false"}')
    return box


@pytest.mark.parametrize(
    ("second", "wanted"),
    [(recorded.master(), KEPT), (unhealthy(), LOST), (recorded.master().stop(recorded.ETCD), LOST), (None, LOST)],
    ids=["healthy", "unhealthy", "stopped", "silent"],
)
def test_a_reboot_and_a_restart_on_openshift_3_go_by_the_same_endpoints(hosts, second, wanted):
    fleet, restart = three_masters(hosts, m2=second), RestartUnit(restart_unit=recorded.ETCD, host="m1")
    assert fleet.evaluate(lambda cluster: verdict(cluster, "m1")) == wanted
    found = fleet.evaluate(lambda cluster: guard_findings(restart, None, cluster))
    assert [(one.id, one.severity.value) for one in found] == wanted


def test_a_member_whose_endpoint_cannot_be_asked_does_not_count(hosts):
    fleet = three_masters(hosts)

    def without_curl(cluster):
        for source in (one for one in cluster.asked if isinstance(one, AskHealth) and one.host == "m2"):
            cluster._answers.pop(source, None)
            cluster.record_failure(source, Finding("unreadable", Severity.UNKNOWN, "m2", "the host has no curl"))
        return verdict(cluster, "m1")

    assert fleet.evaluate(without_curl) == LOST


def test_restarting_a_member_that_is_already_unhealthy_is_not_held_up(hosts):
    fleet = three_masters(hosts, m1=unhealthy(), m2=None)
    restart = RestartUnit(restart_unit=recorded.ETCD, host="m1")
    assert fleet.evaluate(lambda cluster: guard_findings(restart, None, cluster)) == []


def test_openshift_3_without_ssh_is_unknown_and_blocks():
    assert verdict(cluster_of(*THREE, flavour=Flavour.OPENSHIFT3)) == LOST
