"""The four moves on a real control plane, through the command line."""

import json
import subprocess

import pytest
import yaml

from shiftwright.diagnosis.placement.workload import is_draining
from tests.builders import api_object
from tests.lab import operators
from tests.lab.command import SHIFTWRIGHT, ids, in_process
from tests.lab.control_plane import eventually
from tests.lab.exporting import check_export
from tests.lab.openshift import become_openshift, define, definition
from tests.workflows.moves import objects
from tests.workflows.moves.objects import INFRA, ON_INFRA, cluster_operator, infra_node, master_node, node

pytestmark = pytest.mark.slow

CONFIG_YAML = """\
# Owned by the platform team
enableUserWorkload: true
prometheusK8s:
    retention: 15d  # audit wants two weeks
    nodeSelector:
        disk: ssd
telemeterClient:
  token: hunter2-telemetry
"""
GPU = {"key": "gpu", "operator": "Exists"}
COMPONENTS = {
    "registry": (objects.registry(nodeSelector={"disk": "ssd"}, tolerations=[GPU]), [operators.REGISTRY]),
    "router": (objects.router(), [operators.ROUTER]),
    "monitoring": (objects.monitoring(CONFIG_YAML), [operators.MONITORING]),
    "monitoring-unconfigured": (objects.monitoring(), [operators.MONITORING]),
    "logging-loki": (objects.loki(), [operators.LOKI, operators.FORWARDER]),
    "logging-elasticsearch": (objects.elasticsearch(), [operators.LOGGING]),
}
DEFINED = {
    "Config": ("configs.imageregistry.operator.openshift.io", False),
    "IngressController": ("ingresscontrollers.operator.openshift.io", True),
    "LokiStack": ("lokistacks.loki.grafana.com", True),
    "ClusterLogging": ("clusterloggings.logging.openshift.io", True),
    "ClusterLogForwarder": ("clusterlogforwarders.observability.openshift.io", True),
}


def path_of(obj):
    root = "/api/v1" if obj["apiVersion"] == "v1" else f"/apis/{obj['apiVersion']}"
    inside = f"/namespaces/{obj['metadata']['namespace']}" if "namespace" in obj["metadata"] else ""
    return f"{root}{inside}/{obj['kind'].lower()}s"


class Lab:
    def __init__(self, plane, stand_ins, capsys=None):
        self._capsys = capsys
        self.plane, self.stand_ins, self.api = plane, stand_ins, operators.Api(plane)
        self.made = []

    def make(self, *things):
        for obj in things:
            self.made.append(f"{path_of(obj)}/{obj['metadata']['name']}")
            assert self.api("POST", path_of(obj), obj), obj
            if "status" in obj:
                self.api("PATCH", f"{self.made[-1]}/status", {"status": obj["status"]})

    def install(self, things):
        self.make(*things)
        eventually(self.is_settled, "the component to run")

    def is_settled(self):
        for workload in (self.api("GET", path) for path in self.made if path.startswith("/apis/apps/")):
            status, template = workload.get("status", {}), workload["spec"]["template"]
            wanted = workload["spec"].get("replicas") or status.get("desiredNumberScheduled")
            pods = [
                pod
                for pod in self.pods()
                if template["metadata"]["labels"].items() <= pod["metadata"]["labels"].items()
            ]
            if len(pods) != wanted or wanted != status.get("updatedReplicas", status.get("updatedNumberScheduled")):
                return False
        return all(pod["status"]["phase"] == "Running" for pod in self.pods())

    def pods(self):
        return self.api("GET", "/api/v1/pods")["items"]

    def homes(self, daemons=False):
        """The roles of the nodes that hold pods."""
        if not self.stand_ins.draining:
            eventually(lambda: not any(is_draining(pod) for pod in self.pods()), "the old routers to go")
        pods = [pod for pod in self.pods() if daemons == (pod["metadata"]["ownerReferences"][0]["kind"] == "DaemonSet")]
        return {pod["spec"].get("nodeName", "none").partition("-")[0] for pod in pods}

    def specs(self, paths):
        return [obj and (obj.get("spec"), obj.get("data")) for obj in (self.api("GET", path) for path in paths)]

    def shiftwright(self, *arguments):
        return in_process(self._capsys, *arguments, "--kubeconfig", self.plane.kubeconfig())

    def clear(self):
        for path in [*reversed(self.made), operators.MONITORING]:
            self.api("DELETE", path)

        def is_empty():
            for namespace in objects.NAMESPACES:
                for plural in ("replicasets", "controllerrevisions"):
                    self.api("DELETE", f"/apis/apps/v1/namespaces/{namespace}/{plural}")
                self.api("DELETE", f"/api/v1/namespaces/{namespace}/pods")
            return not self.pods()

        eventually(is_empty, "the pods to go")


@pytest.fixture(scope="module")
def stand_ins(plane):
    become_openshift(plane)
    define(plane, *(definition(name, kind, namespaced=inside) for kind, (name, inside) in DEFINED.items()))
    with operators.StandIns(plane) as started:
        Lab(plane, started).make(
            *(api_object("v1", "Namespace", name) for name in objects.NAMESPACES),
            *(node(f"worker-{zone}", {"disk": "ssd"}, zone=zone) for zone in "bcd"),
            *(infra_node(f"infra-{zone}", zone=zone) for zone in "bcd"),
            master_node("master-0"),
            *map(cluster_operator, ("image-registry", "ingress", "console", "monitoring")),
        )
        yield started


@pytest.fixture
def lab(plane, stand_ins, capsys):
    stand_ins.operate(True)
    lab = Lab(plane, stand_ins, capsys)
    yield lab
    stand_ins.draining = False
    lab.clear()


def workflow_of(component):
    return f"move-{component.partition('-')[0]}"


def slow_but(*quick):
    return [pytest.param(name, marks=() if name in quick else pytest.mark.slow) for name in COMPONENTS]


@pytest.mark.parametrize("component", slow_but("registry"))
def test_a_killed_move_resumes_to_the_infra_nodes_and_undoes_exactly(lab, component, tmp_path):
    things, configs = COMPONENTS[component]
    lab.install(things)
    before, homes, workflow = lab.specs(configs), lab.homes(), workflow_of(component)
    assert "infra" not in homes
    lab.stand_ins.operate(False)
    command = [*SHIFTWRIGHT, "run", workflow, "--yes", "--kubeconfig", lab.plane.kubeconfig()]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as runner:
        eventually(lambda: runner.poll() is not None or lab.specs(configs) != before, "the write")
        runner.kill()
    (run,) = lab.shiftwright("runs")[1]["runs"]
    assert (run["status"], lab.homes()) == ("interrupted", homes)

    lab.stand_ins.operate(True)
    code, resumed = lab.shiftwright("resume", run["run"], "--timeout", 120)
    assert (code, resumed["status"], lab.homes()) == (0, "done", {"infra"}), resumed
    assert lab.homes(daemons=True) == ({"infra", "worker"} if workflow == "move-logging" else set())
    assert "infra-nodes-clear" in ids(resumed)

    since = len(lab.plane.audit())
    code, again = lab.shiftwright("run", workflow, "--yes", "--timeout", 120)
    assert (code, again["status"], lab.plane.writes(since)) == (0, "done", []), again

    code, undone = lab.shiftwright("undo", run["run"], "--yes", "--timeout", 120)
    assert (code, lab.specs(configs), lab.homes()) == (0, before, homes), undone
    journals = "".join(path.read_text("utf-8") for path in (tmp_path / "state").rglob("*.jsonl"))
    assert "hunter2" not in journals + json.dumps([resumed, again, undone])


@pytest.mark.parametrize("component", slow_but("router", "monitoring-unconfigured"))
def test_with_no_operator_the_run_fails_and_can_be_undone(lab, component):
    things, configs = COMPONENTS[component]
    lab.install(things)
    lab.stand_ins.operate(False)
    before = lab.specs(configs)

    code, failed = lab.shiftwright("run", workflow_of(component), "--yes", "--timeout", 1)
    assert (code, failed["status"], ids(failed, "error")) == (1, "failed", {"timeout"}), failed
    assert "no operator has reacted" in failed["findings"][0]["summary"]
    assert lab.specs(configs) != before

    code, undone = lab.shiftwright("undo", failed["run"], "--yes", "--timeout", 60)
    assert (code, lab.specs(configs)) == (0, before), undone


def test_a_router_move_is_done_while_the_old_routers_drain_and_their_ports_hold_up_an_undo(lab):
    lab.install(objects.router("HostNetwork"))
    lab.stand_ins.draining = True

    code, done = lab.shiftwright("run", "move-router", "--yes", "--accept", "router-load-balancer", "--timeout", 120)
    assert (code, done["status"], lab.homes()) == (0, "done", {"infra", "worker"}), done
    assert "old-pods-draining" in ids(done, "warning")

    code, undo = lab.shiftwright("undo", done["run"], "--plan")
    assert (code, ids(undo, "error")) == (1, {"too-few-nodes"}), undo
    assert "have drained" in undo["findings"][0]["fix"]


def has_unschedulable_pod(lab):
    conditions = [c for pod in lab.pods() for c in pod["status"].get("conditions", [])]
    return any(condition.get("reason") == "Unschedulable" for condition in conditions)


def test_a_router_moved_by_hand_without_tolerations_is_explained_and_repaired(lab):
    lab.install(objects.router())
    lab.api("PATCH", operators.ROUTER, {"spec": {"nodePlacement": {"nodeSelector": {"matchLabels": ON_INFRA}}}})
    eventually(lambda: has_unschedulable_pod(lab))

    code, answer = lab.shiftwright("run", "move-router", "--yes", "--timeout", 120)
    causes = [finding["summary"] for finding in answer["findings"] if finding["id"] == "taint"]
    assert f"is Pending. The taint {INFRA}=reserved:NoSchedule is not tolerated" in causes[0]
    assert (code, lab.homes()) == (0, {"infra"}), answer


def test_monitoring_moved_by_hand_without_tolerations_is_explained_and_repaired(lab):
    lab.install(objects.monitoring(""))
    by_hand = {key: {"nodeSelector": dict(ON_INFRA)} for key in ("prometheusOperator", "prometheusK8s")}
    lab.api("PATCH", operators.MONITORING, {"data": {"config.yaml": yaml.safe_dump(by_hand)}})
    eventually(lambda: sum(any(c.get("reason") for c in p["status"].get("conditions", [])) for p in lab.pods()) == 2)

    code, answer = lab.shiftwright("run", "move-monitoring", "--yes", "--timeout", 120)
    stuck = {finding["subject"] for finding in answer["findings"] if finding["id"] == "taint"}
    assert any("/prometheus-operator-" in subject for subject in stuck)
    assert "Replace the Pending pod prometheus-k8s-1" in [step["title"] for step in answer["steps"]]
    assert (code, lab.homes()) == (0, {"infra"}), answer


def test_a_pod_stranded_by_its_namespaces_selector_is_replaced_once_that_is_lifted(lab):
    def impose(selector):
        annotations = {"scheduler.alpha.kubernetes.io/node-selector": selector}
        lab.api("PATCH", "/api/v1/namespaces/openshift-ingress", {"metadata": {"annotations": annotations}})

    impose("disk=ssd")
    lab.install(objects.router())
    placement = {"nodeSelector": {"matchLabels": ON_INFRA}, "tolerations": [{"key": INFRA, "operator": "Exists"}]}
    lab.api("PATCH", operators.ROUTER, {"spec": {"nodePlacement": placement}})
    eventually(lambda: has_unschedulable_pod(lab))
    code, blocked = lab.shiftwright("run", "move-router", "--yes")
    impose(None)
    assert (code, ids(blocked, "error")) == (1, {"namespace-node-selector"})

    code, answer = lab.shiftwright("run", "move-router", "--yes", "--timeout", 120)
    assert (code, lab.homes()) == (0, {"infra"}), answer


@pytest.mark.parametrize("component", ["registry", "monitoring-unconfigured"])
def test_the_export_of_a_move_leaves_what_the_run_leaves(lab, component, tmp_path, capsys):
    things, configs = COMPONENTS[component]
    lab.install(things)
    arguments = (workflow_of(component), "--accept=registry-ephemeral-storage")
    check_export(lab.plane, capsys, tmp_path / "export", arguments, lambda: lab.specs(configs))
    assert lab.homes() == {"infra"}
