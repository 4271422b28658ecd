"""The product's workflows, through the command line, on the OpenShift 4 practice cluster."""

import shlex
import subprocess

import pytest

from tests.demo.kubectl import holds
from tests.lab.command import ids
from tests.lab.control_plane import eventually

INFRA = "node-role.kubernetes.io/infra"
MOVES = {
    "move-registry": ("openshift-image-registry", "docker-registry=default"),
    "move-router": ("openshift-ingress", "pod-template-hash"),
    "move-monitoring": ("openshift-monitoring", "app.kubernetes.io/name,app.kubernetes.io/name!=node-exporter"),
    "move-logging": ("openshift-logging", "app.kubernetes.io/name=lokistack"),
}


@pytest.mark.parametrize(
    ("daemonset", "cause", "pods"),
    [
        ("kube-service-catalog/apiserver", "cluster-node-selector", 1),
        pytest.param("node-checks/gpu-health", "taint", 1, marks=pytest.mark.slow),
        pytest.param("security-scan/scanner", "service-account", 7, marks=pytest.mark.slow),
        pytest.param("tracing/trace-agent", "namespace-node-selector", 4, marks=pytest.mark.slow),
    ],
)
def test_each_fault_is_named_fixed_and_brought_back(trainee, kubectl, daemonset, cause, pods):
    namespace, name = daemonset.split("/")

    def ready():
        return len(list(filter(None, kubectl.ready_on(namespace, "-l", f"app={name}"))))

    assert (trainee.asks("diagnose", "daemonset", daemonset)[1]["causes"], ready()) == ([cause], 0)
    run = trainee.runs("diagnose-daemonset", f"daemonset={daemonset}")
    eventually(lambda: ready() == pods)
    trainee.undoes(run)
    if cause == "service-account":  # its pods outlive it, as they do on a real cluster
        kubectl("delete", "pods", "-n", namespace, "--all")
    eventually(lambda: ready() == 0)
    assert trainee.asks("diagnose", "daemonset", daemonset)[1]["causes"] == [cause]


def test_the_printed_commands_do_what_the_plan_would(trainee, kubectl):
    plans = [("diagnose-daemonset", "--set=daemonset=kube-service-catalog/apiserver"), ("infra-machineset",)]
    for plan in plans:
        for step in filter(lambda step: step["command"], trainee.asks("run", *plan, "--plan")[1]["steps"]):
            subprocess.run(
                ["sh", "-ec", f'oc() {{ {shlex.join(kubectl.command)} "$@"; }}\n{step["command"]}'], check=True
            )
    eventually(lambda: kubectl.ready_on("kube-service-catalog") == ["prac-x7k2p-master-0"] * 2)
    eventually(lambda: len(kubectl.names("nodes", "-l", INFRA)) == 3)


@pytest.mark.slow
def test_the_whole_journey_to_infra_nodes_and_back(trainee, kubectl):
    runs = [trainee.runs("infra-machineset")]
    infra = set(kubectl.names("nodes", "-l", INFRA))
    assert len(infra) == 3
    for move, (namespace, selector) in MOVES.items():
        runs.append(trainee.runs(move))
        assert set() < set(kubectl.ready_on(namespace, "-l", selector)) <= infra
    assert infra <= set(kubectl.ready_on("openshift-logging", "-l", "app.kubernetes.io/component=collector"))
    for run in reversed(runs):
        trainee.undoes(run)
    eventually(lambda: not kubectl.names("nodes", "-l", INFRA))
    eventually(lambda: all(holds(pod, "Ready") for pod in kubectl.get("pods", "-A")))


def test_the_missing_zone_blocks_and_if_waived_is_named(trainee):
    run = ("run", "infra-machineset", "--set=zones=us-east1-a", "--yes")
    code, answer = trainee.asks(*run)
    assert (code, answer["status"], ids(answer, "error")) == (1, "blocked", {"zone-unknown"})
    assert trainee.asks(*run, "--accept=zone-unknown")[1]["status"] == "failed"
    assert "zone-unknown" in ids(trainee.asks("diagnose", "machines")[1], "error")


@pytest.mark.slow
def test_a_node_is_added_to_a_set_and_the_same_one_removed(trainee, kubectl):
    before = kubectl.names("nodes")
    run = trainee.runs("add-node", "machineset=prac-x7k2p-worker-c")
    assert len(kubectl.names("nodes")) == len(before) + 1
    trainee.undoes(run)
    eventually(lambda: kubectl.names("nodes") == before)


def test_the_asking_host_joins_and_the_forged_request_stays_pending(trainee, kubectl):
    run = trainee.runs("add-node", "host=metal-1.practice.example", "addresses=10.0.200.11")
    assert "csr-mismatch" in ids(run, "warning")
    assert holds(kubectl.get("node", "metal-1.practice.example"), "Ready")
    pending = [request["spec"]["username"] for request in kubectl.get("csr") if not holds(request, "Approved")]
    assert pending == ["system:serviceaccount:shop:checkout"]


def test_a_master_is_backed_up(trainee, tmp_path):
    trainee.runs("backup-control-plane", f"to={tmp_path / 'saved'}")
    assert list((tmp_path / "saved").glob("snapshot_*.db"))


@pytest.mark.slow
def test_the_runtime_is_restarted_on_a_drained_node(trainee, kubectl):
    (node,) = kubectl.names("nodes", "-l", "topology.kubernetes.io/zone=us-east1-c,node-role.kubernetes.io/worker")
    before = set(kubectl.names("pods", "-n", "shop", f"--field-selector=spec.nodeName={node}"))
    trainee.runs("restart-services", f"host={node}", "units=crio")
    assert before and before.isdisjoint(kubectl.names("pods", "-n", "shop"))
    eventually(lambda: all(holds(pod, "Ready") for pod in kubectl.get("pods", "-A")))


@pytest.mark.parametrize(
    "name", [pytest.param("gpu-1.practice.example", marks=pytest.mark.slow), "prac-x7k2p-master-1"]
)
def test_a_node_is_drained_and_rebooted(trainee, kubectl, name):
    before = kubectl.get("node", name)
    trainee.runs("node-maintenance", f"node={name}")
    after = kubectl.get("node", name)
    assert after["status"]["nodeInfo"]["bootID"] != before["status"]["nodeInfo"]["bootID"]
    assert holds(after, "Ready") and not after["spec"].get("unschedulable")
    eventually(lambda: kubectl.get("pdb", "etcd-guard-pdb", "-n", "openshift-etcd")["status"]["currentHealthy"] == 3)


def test_a_drained_master_blocks_the_next_one(trainee, kubectl):
    kubectl("delete", "pod", "-n", "openshift-etcd", "etcd-guard-prac-x7k2p-master-0")
    eventually(lambda: kubectl.get("pdb", "etcd-guard-pdb", "-n", "openshift-etcd")["status"]["currentHealthy"] == 2)
    code, answer = trainee.asks("run", "node-maintenance", "--set=node=prac-x7k2p-master-1", "--plan")
    assert (code, answer["status"]) == (1, "blocked") and "disruption-budget" in ids(answer, "error")


def test_diagnose_finds_the_planted_faults_and_no_others(trainee):
    code, answer = trainee.asks("diagnose")
    planted = {"cluster-node-selector", "taint", "service-account", "namespace-node-selector"}
    assert (code, ids(answer, "error"), ids(answer, "unknown")) == (1, planted, set())
    assert ids(answer, "warning") == {"csr-mismatch", "csr-pending"}
