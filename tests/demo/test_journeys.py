"""The product's workflows, through the real command line, on the practice cluster."""

import shlex
import signal
import subprocess

import pytest

from tests.demo.kubectl import Kubectl, holds
from tests.lab.command import SHIFTWRIGHT, ids, shiftwright, shiftwright_json
from tests.lab.control_plane import eventually

INFRA = "node-role.kubernetes.io/infra"
MOVES = {
    "move-registry": ("openshift-image-registry", "docker-registry=default"),
    "move-router": ("openshift-ingress", "pod-template-hash"),
    "move-monitoring": ("openshift-monitoring", "app.kubernetes.io/name,app.kubernetes.io/name!=node-exporter"),
    "move-logging": ("openshift-logging", "app.kubernetes.io/name=lokistack"),
}


class Operator:
    def __init__(self, practice):
        self.files = ("--kubeconfig", practice.kubeconfig, "-i", practice.inventory, "-F", practice.ssh_config)

    def asks(self, *arguments):
        return shiftwright_json(*self.files, *arguments)

    def runs(self, workflow, *inputs):
        return self._completes("run", workflow, *(f"--set={given}" for given in inputs))

    def undoes(self, run):
        return self._completes("undo", run["run"])

    def _completes(self, *arguments):
        code, answer = self.asks(*arguments, "--yes", "--timeout=120")
        assert (code, answer["status"], ids(answer, "unknown")) == (0, "done", set()), answer["findings"]
        return answer


@pytest.fixture
def operator(practice):
    return Operator(practice)


@pytest.mark.parametrize("release", [3, 4])
def test_serve_writes_its_files_and_ends_cleanly(tmp_path, release):
    folder = tmp_path / "a new folder"
    command = [*SHIFTWRIGHT, "demo", f"--openshift={release}", "--serve", folder]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as server:
        try:
            eventually(lambda: (folder / "ready").exists() or server.poll() is not None)
            assert all((folder / name).stat().st_mode & 0o777 == 0o600 for name in ("kubeconfig", "ssh_config"))
            assert "[masters]" in (folder / "inventory").read_text("utf-8")
            assert "kube-service-catalog" in Kubectl(folder / "kubeconfig").names("namespaces")
        finally:
            server.send_signal(signal.SIGTERM)
        said = server.stderr.read()
    assert (server.returncode, (folder / "ready").exists()) == (0, False)
    assert said.startswith("Serving")
    assert len(said.splitlines()) == 2


def test_serve_needs_a_folder(tmp_path):
    (tmp_path / "file").touch()
    done = shiftwright("demo", "--serve", tmp_path / "file")
    assert (done.returncode, "Cannot serve" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("daemonset", "cause", "pods"),
    [
        ("kube-service-catalog/apiserver", "cluster-node-selector", 1),
        ("node-checks/gpu-health", "taint", 1),
        ("security-scan/scanner", "service-account", 7),
        ("tracing/trace-agent", "namespace-node-selector", 4),
    ],
)
def test_each_fault_is_named_fixed_and_brought_back(operator, kubectl, daemonset, cause, pods):
    namespace, name = daemonset.split("/")

    def ready():
        return len(list(filter(None, kubectl.ready_on(namespace, "-l", f"app={name}"))))

    assert (operator.asks("diagnose", "daemonset", daemonset)[1]["causes"], ready()) == ([cause], 0)
    run = operator.runs("diagnose-daemonset", f"daemonset={daemonset}")
    eventually(lambda: ready() == pods)
    operator.undoes(run)
    if cause == "service-account":  # its pods outlive it, as they do on a real cluster
        kubectl("delete", "pods", "-n", namespace, "--all")
    eventually(lambda: ready() == 0)
    assert operator.asks("diagnose", "daemonset", daemonset)[1]["causes"] == [cause]


def test_the_printed_commands_do_what_the_plan_would(operator, kubectl):
    plans = [("diagnose-daemonset", "--set=daemonset=kube-service-catalog/apiserver"), ("infra-machineset",)]
    for plan in plans:
        for step in filter(lambda step: step["command"], operator.asks("run", *plan, "--plan")[1]["steps"]):
            subprocess.run(
                ["sh", "-ec", f'oc() {{ {shlex.join(kubectl.command)} "$@"; }}\n{step["command"]}'], check=True
            )
    eventually(lambda: kubectl.ready_on("kube-service-catalog") == ["prac-x7k2p-master-0"] * 2)
    eventually(lambda: len(kubectl.names("nodes", "-l", INFRA)) == 3)


def test_the_whole_journey_to_infra_nodes_and_back(operator, kubectl):
    runs = [operator.runs("infra-machineset")]
    infra = set(kubectl.names("nodes", "-l", INFRA))
    assert len(infra) == 3
    for move, (namespace, selector) in MOVES.items():
        runs.append(operator.runs(move))
        assert set() < set(kubectl.ready_on(namespace, "-l", selector)) <= infra
    assert infra <= set(kubectl.ready_on("openshift-logging", "-l", "app.kubernetes.io/component=collector"))
    for run in reversed(runs):
        operator.undoes(run)
    eventually(lambda: not kubectl.names("nodes", "-l", INFRA))
    eventually(lambda: all(holds(pod, "Ready") for pod in kubectl.get("pods", "-A")))


def test_the_missing_zone_blocks_and_if_waived_is_named(operator):
    run = ("run", "infra-machineset", "--set=zones=us-east1-a", "--yes")
    code, answer = operator.asks(*run)
    assert (code, answer["status"], ids(answer, "error")) == (1, "blocked", {"zone-unknown"})
    assert operator.asks(*run, "--accept=zone-unknown")[1]["status"] == "failed"
    assert "zone-unknown" in ids(operator.asks("diagnose", "machines")[1], "error")


def test_a_node_is_added_to_a_set_and_the_same_one_removed(operator, kubectl):
    before = kubectl.names("nodes")
    run = operator.runs("add-node", "machineset=prac-x7k2p-worker-c")
    assert len(kubectl.names("nodes")) == len(before) + 1
    operator.undoes(run)
    eventually(lambda: kubectl.names("nodes") == before)


def test_the_asking_host_joins_and_the_forged_request_stays_pending(operator, kubectl):
    run = operator.runs("add-node", "host=metal-1.practice.example", "addresses=10.0.200.11")
    assert "csr-mismatch" in ids(run, "warning")
    assert holds(kubectl.get("node", "metal-1.practice.example"), "Ready")
    pending = [request["spec"]["username"] for request in kubectl.get("csr") if not holds(request, "Approved")]
    assert pending == ["system:serviceaccount:shop:checkout"]
