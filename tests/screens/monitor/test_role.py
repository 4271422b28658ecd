"""The shipped role on the real API server: its holder sees what an admin sees, and can change nothing."""

from importlib.resources import files

import pytest
import yaml

from shiftwright.diagnosis.triage import triage
from tests.diagnosis.daemonset import stage
from tests.lab.openshift import become_openshift, define, definition
from tests.screens.monitor import scene
from tests.screens.monitor.test_status_line import line

pytestmark = pytest.mark.slow

ROLE = yaml.safe_load(files("shiftwright.assets").joinpath("monitor-role.yaml").read_text("utf-8"))
CASES = (
    "gate-hides-missing-claim",
    "limit-range-default-too-big",
    "priority-hides-runtime-class",
    "service-account-misnamed",
)


@pytest.fixture(scope="module")
def cluster(api):
    """No controller runs, so every DaemonSet lacks its pods and is explained."""
    become_openshift(api)
    define(
        api,
        definition("machineconfigpools.machineconfiguration.openshift.io", "MachineConfigPool"),
        definition("securitycontextconstraints.security.openshift.io", "SecurityContextConstraints"),
        definition("machines.machine.openshift.io", "Machine", version="v1beta1", namespaced=True),
        definition("machinesets.machine.openshift.io", "MachineSet", version="v1beta1", namespaced=True),
    )
    objects = [obj for case in CASES for obj in stage.case(case)]
    accounts = [scene.core("ServiceAccount", "default", case) for case in CASES]
    api.create(ROLE, *stage.NODES, *scene.namespace("shop"), *objects, *accounts)
    api.kubectl("create", "clusterrolebinding", "monitor", "--clusterrole=shiftwright-monitor", "--user=viewer")
    with scene.log_server(api, "a line of the log") as port:
        api.create(scene.node("node1", kubelet_port=port), scene.event("shop", "cart", "Back-off"))
        scene.run_pod(api, "shop", "cart", "node1", waiting="CrashLoopBackOff")
        scene.drop_start_up_events(api)
        yield api


def test_the_role_only_reads_and_reaches_no_secret():
    assert {verb for rule in ROLE["rules"] for verb in rule["verbs"]} == {"get", "list", "watch"}
    resources = {resource for rule in ROLE["rules"] for resource in rule["resources"]}
    assert not resources & {"*", "secrets", "nodes/proxy", "pods/exec"}
    assert all("resourceNames" in rule for rule in ROLE["rules"] if "configmaps" in rule["resources"])


def test_its_holder_gets_the_findings_and_the_status_line_of_an_admin(cluster):
    admins, holders = (stage.evaluate(cluster, triage, user).findings for user in ("operator", "viewer"))
    assert len(admins) > len(CASES) and holders == admins
    assert line(kubeconfig=cluster.kubeconfig("viewer")) == line(kubeconfig=cluster.kubeconfig())


def test_its_holder_has_every_pane_live_and_sees_the_lock(cluster):
    lock = {"holder": "alice@bastion", "run": "1", "workflow": "add-node"}
    cluster.create(scene.core("ConfigMap", "shiftwright-lock", "kube-system", data=lock))
    with scene.monitor(cluster, user="viewer", size=(160, 60)) as terminal:
        screen = terminal.wait_for(
            "findings: ", "1 pod · live", "1 event · live", "add-node by alice", without=["loading"]
        )
        assert screen.count("· live") == 5 and "stale" not in screen and "may not" not in screen
        assert "stale" not in terminal.walk(("p Enter", "Pod shop/cart", "1 event · live", "a line of the log"))
