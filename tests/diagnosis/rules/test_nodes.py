import pytest

from shiftwright.diagnosis.hosts import SshToNodes
from shiftwright.diagnosis.rules.nodes import node_conditions
from shiftwright.diagnosis.triage import triage
from shiftwright.model.sources import ContainerLog, NodeLog
from tests.builders import LONG_AGO, ago, condition, crashing, machine, node, pod, running
from tests.diagnosis.rules.control_plane import lately
from tests.lab.cases import Objects, case


@case()
def test_a_cordon_is_no_fault():
    return [node("a", unschedulable=True), pod("web-0", running(), of="web", nodeName="a")]


@case(("node-not-ready", ["pods-stranded"]), says=["shiftwright run node-not-ready --set node=b"])
def test_a_lost_node_strands_its_pods():
    return [node("a"), node("b", ready=False), pod("web-0", running(), of="web", nodeName="b")]


def lost(name, **given):
    status = {"phase": "Running", "nodeRef": {"name": name}}
    return [node(name, ready=False, labels=given.pop("labels", None)), machine(f"m-{name}", status, **given)]


def remedies(*objects):
    findings = node_conditions.check(Objects([*map(node, "wxyz"), *objects]), None)
    return [finding.remedy.workflow for finding in findings if finding.remedy]


@case(("node-not-ready", ["machine-node-not-ready"]), says=["shiftwright run replace-node --set node=b", "destroys"])
def test_without_ssh_a_lost_worker_can_be_replaced():
    return [node("a"), *lost("b", of="workers")]


def test_no_replacement_is_offered_where_it_could_do_harm():
    master = lost("m", role="master", labels={"node-role.kubernetes.io/master": ""})
    assert remedies(*lost("a", of="workers"), *lost("b", of="workers")) == ["replace-node"] * 2
    assert remedies(*lost("a")) == ["node-not-ready"]
    assert remedies(*master, *lost("a", of="workers")) == ["node-not-ready"] * 2
    assert remedies(*(obj for name in "abc" for obj in lost(name, of="workers"))) == ["node-not-ready"] * 3


def test_with_ssh_a_repair_is_offered_instead():
    cluster = Objects([node("a"), *lost("b", of="workers")])
    cluster.record(SshToNodes(), True)
    assert [finding.remedy.workflow for finding in node_conditions.check(cluster, None)] == ["node-not-ready"]


@case(("node-pressure", ["pods-evicted"]), says=["DiskPressure"])
def test_pressure_is_the_cause_of_its_evictions():
    evicted = pod("web-0", {"phase": "Failed", "reason": "Evicted"}, of="web", nodeName="a")
    return [node("a", condition("DiskPressure", True)), evicted]


NO_RUNTIME = condition("Ready", False, "[container runtime is down, PLEG is not healthy]", "KubeletNotReady")
NO_CNI = condition(
    "Ready",
    False,
    "container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady message:Network plugin "
    "returns error: No CNI configuration file in /etc/kubernetes/cni/net.d/. Has your network provider started?",
)
FATAL = 'Jan 01 10:00:00 a crio[7]: time="2020-01-01 10:00:00Z" level=fatal msg="validating config: no runtime runx"'


@case("node-not-ready", says=["a is NotReady: crio.service fails with: validating config: no runtime runx"])
def test_the_runtimes_log_says_why():
    return [node("a", NO_RUNTIME), (NodeLog("a", "crio.service"), [FATAL])]


@case("node-not-ready", never=["runx"])
def test_a_failure_before_the_last_good_start_is_over():
    started = "Jan 01 10:01:00 a systemd[1]: Started Container Runtime Interface for OCI (CRI-O)."
    return [node("a", NO_RUNTIME), (NodeLog("a", "crio.service"), [FATAL, started])]


@pytest.mark.parametrize("is_live", [False, True])
def test_the_log_of_a_silent_kubelet_is_read_only_from_an_archive(is_live):
    line = 'Jan 01 10:00:00 a kubenswrapper[7]: E0101 10:00:00.1 7 run.go:74] "command failed" err="swap is on"'
    cluster = Objects([node("a", ready=False), (NodeLog("a", "kubelet.service"), [line])])
    cluster.live = is_live
    [finding] = node_conditions.check(cluster, None)
    assert finding.summary.endswith("kubelet.service fails with: swap is on") != is_live


@case(
    ("node-not-ready", ["pods-stranded"]), says=["network pod openshift-ovn-kubernetes/ovnkube-node-x", "db is locked"]
)
def test_the_network_pod_says_why():
    where = "openshift-ovn-kubernetes"
    plug_in = pod("ovnkube-node-x", crashing(), of=("DaemonSet", "ovnkube-node"), namespace=where, nodeName="a")
    log = ContainerLog(where, "ovnkube-node-x", "main", previous=True), ["fatal: db is locked"]
    return [node("a", NO_CNI, metadata={"creationTimestamp": LONG_AGO}), plug_in, log]


@pytest.mark.parametrize(("minutes", "severity"), [(2, "info"), (15, "warning"), (45, "error")])
def test_a_node_that_has_just_joined_gets_time(minutes, severity):
    new = node("a", lately(NO_CNI, minutes=minutes), metadata={"creationTimestamp": ago(minutes=minutes)})
    [finding] = triage(Objects([new])).findings
    assert finding.severity == severity and "network plug-in is not ready (No CNI" in finding.summary


@case(("nodes-not-ready", ["node-not-ready"] * 3), says=["3 of 4 nodes, all in zone z2, are NotReady (b, c, d)"])
def test_a_lost_zone_is_one_finding():
    zone = "topology.kubernetes.io/zone"
    return [node("a", labels={zone: "z1"}), *(node(name, ready=False, labels={zone: "z2"}) for name in "bcd")]


@case(("node-pressure", ["pods-evicted"]), says=["container main of the evicted pod shop/big used 40Gi"])
def test_the_pod_that_filled_the_disk_is_named():
    def evicted(name, used):
        said = f"The node was low on resource: ephemeral-storage. Container main was using {used}, request is 0."
        return pod(name, {"phase": "Failed", "reason": "Evicted", "message": said}, nodeName="a")

    return [node("a", condition("DiskPressure", True)), evicted("big", "40Gi"), evicted("small", "900Ki")]


@case("node-not-ready", says=["crio.service: Failed with result 'oom-kill"], never=["api-int"])
def test_a_runtime_that_was_killed_and_a_kubelet_that_reaches_the_api_again():
    killed = "Jan 01 10:00:00 a systemd[1]: crio.service: Failed with result 'oom-kill'."
    passing = "Jan 01 10:00:00 a kubenswrapper[7]: E0101 Get https://api-int.a.example: connection refused"
    return [
        node("a", NO_RUNTIME),
        (NodeLog("a", "crio.service"), [killed]),
        (NodeLog("a", "kubelet.service"), [passing]),
    ]
