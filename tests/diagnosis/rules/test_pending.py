import pytest

from shiftwright.diagnosis.rules.pending import pending_pods
from shiftwright.model.sources import SlimPods
from tests.builders import APART, ago, event, namespace, node, pod, replica, running, unschedulable
from tests.lab.cases import Objects, case

FAST = {"disk": "fast"}


@case("node-not-ready", "node-selector")
def test_a_lost_node_is_not_blamed_for_a_pod_that_it_would_not_take():
    return [node("a"), node("b", ready=False), pod("db-0", unschedulable(), of="db", nodeSelector=FAST)]


@case(("node-not-ready", ["taint"]))
def test_a_lost_node_is_the_cause_for_a_pod_that_it_would_take():
    return [node("a"), node("b", ready=False, labels=FAST), pod("db-0", unschedulable(), of="db", nodeSelector=FAST)]


@case("resources", says=["shop/hog", "dedicated=gpu:NoSchedule"])
def test_a_pending_pod_is_explained_for_each_node():
    tainted = node("b", taints=[{"key": "dedicated", "value": "gpu", "effect": "NoSchedule"}])
    return [node("a"), tainted, pod("hog", running(), cpu="3", nodeName="a"), pod("big", unschedulable(), cpu="2")]


@case("namespace-node-selector", says=["openshift.io/node-selector"])
def test_a_selector_is_traced_to_the_namespace():
    shop = namespace("shop", metadata={"annotations": {"openshift.io/node-selector": "disk=fast"}})
    return [node("a"), shop, pod("db-0", unschedulable(), of="db", nodeSelector=FAST)]


@case("rollout-waiting")
def test_a_new_pod_waits_for_the_place_of_the_old():
    leaving, young = {"deletionTimestamp": ago(minutes=-30)}, {"creationTimestamp": ago(minutes=1)}
    old = replica("web", "1", "a", running(), affinity=APART, nodeName="a", metadata=leaving)
    return [node("a"), old, replica("web", "2", "b", unschedulable(), affinity=APART, metadata=young)]


@case("node-selector", says=["kubernetes.io/hostname=gone, which no node has"])
def test_a_selector_that_no_node_meets():
    return [node("a"), pod("db-0", unschedulable(), of="db", nodeSelector={"kubernetes.io/hostname": "gone"})]


@case("resources", says=["StatefulSet shop/batch (priority 100) preempted it, and requests 3 of cpu on a"])
def test_the_workload_that_preempted_it_is_named():
    said = event(replica("web", "1", "old", None), "Preempted", "Preempted by pod 1f2e on node a", type="Normal")
    taker = pod("batch-0", running(), of="batch", cpu="3", priority=100, nodeName="a")
    return [node("a"), taker, replica("web", "1", "new", unschedulable(), cpu="2"), said]


@case(("node-not-ready", ["taint", "pods-stranded"]))
def test_a_replacement_waits_for_the_lost_node_of_its_predecessor():
    deleted = {"deletionTimestamp": ago(minutes=40)}
    return [
        node("a"),
        node("b", ready=False),
        replica("web", "1", "a", running(), affinity=APART, nodeName="a"),
        replica("web", "1", "b", running(ready=False), affinity=APART, nodeName="b", metadata=deleted),
        replica("web", "1", "c", unschedulable(), affinity=APART),
    ]


@pytest.mark.parametrize(
    ("said", "minutes", "live", "severity"),
    [
        ("Insufficient cpu", 1, True, "info"),
        ("Insufficient cpu", 3, True, "error"),
        ("Insufficient cpu", 1, False, "error"),
        ("node(s) exceed max volume count", 1, True, "error"),
        ("cannot allocate all claims", 1, True, "error"),
        ("Insufficient cpu, 1 cannot allocate all claims", 1, True, "error"),
        ("Insufficient cpu, 3 node(s) had untolerated taint {node-role.kubernetes.io/master: }", 1, True, "info"),
    ],
)
def test_a_young_pod_that_fits_now_has_time_for_the_schedulers_next_try(said, minutes, live, severity):
    status = unschedulable()
    status["conditions"][0]["message"] = f"0/1 nodes are available: 1 {said}."
    young = pod("db-0", status, of="db", metadata={"creationTimestamp": ago(minutes=minutes)})
    cluster = Objects([namespace("shop"), node("a"), young])
    cluster.record(SlimPods(), [young])
    cluster.live = live
    assert [one.severity for one in pending_pods.check(cluster, None)] == [severity]
