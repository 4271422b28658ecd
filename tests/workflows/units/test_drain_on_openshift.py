"""Drains of masters and of other shapes of cluster, through a real API server's eviction and admission."""

import json

import pytest

from tests.builders import namespace
from tests.lab import machine_api
from tests.lab.command import ids, in_process
from tests.lab.control_plane import eventually
from tests.lab.machine_api import node
from tests.lab.masters import ETCD, budget, etcd_operator, guard_budget, guard_pod, master, pod
from tests.lab.openshift import become_openshift, define, definition
from tests.lab.stage import Stage

MASTERS = ("m0", "m1", "m2")
OWNED = {
    "ownerReferences": [{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "r", "uid": "r", "controller": True}]
}


@pytest.fixture(scope="module")
def cluster(api):
    become_openshift(api)
    machine_api.install(api)
    define(api, definition("etcds.operator.openshift.io", "Etcd"))
    return api


@pytest.fixture
def stage(cluster):
    with Stage(cluster) as staged:
        staged.put(namespace(ETCD), namespace("shop"), node("w0"), node("w1"))
        yield staged


@pytest.fixture
def masters(stage):
    stage.put(*map(master, MASTERS), *map(guard_pod, MASTERS), guard_budget(), etcd_operator())
    return stage


@pytest.fixture
def maintain(cluster, capsys):
    def run(name, *options):
        inputs = (f"--set=node={name}", "--set=reboot=false", "--kubeconfig", cluster.kubeconfig())
        return in_process(capsys, "run", "node-maintenance", *inputs, *(options or ["--plan"]))

    return run


def found(answer, id):
    return next(finding for finding in answer["findings"] if finding["id"] == id and finding["severity"] == "error")


def test_guard_pods_do_not_block_the_drain_of_a_master(masters, maintain):
    code, answer = maintain("m0", "--yes")
    assert (code, ids(answer, "warning"), masters.get(guard_pod("m0"))) == (0, set(), None), answer
    assert answer["steps"][1]["command"] == "oc adm drain m0 --ignore-daemonsets --delete-emptydir-data --force"


def test_a_bare_pod_that_looks_like_a_guard_pod_still_blocks(masters, maintain):
    masters.put(pod("shop", "etcd-guard-m0", "m0", {"app": "guard"}))
    assert found(maintain("m0")[1], "pod-unmanaged")["summary"].startswith("Pod shop/etcd-guard-m0 on m0 ")


def test_etcds_budget_says_that_a_member_is_down(masters, maintain):
    masters.put(guard_pod("m1", ready=False), guard_budget(healthy=2))
    masters.put(
        namespace(api := "openshift-kube-apiserver"), pod(api, "kube-apiserver-guard-m0", "m0", {"app": "guard"})
    )
    masters.put(budget(api, "kube-apiserver-guard-pdb", "guard", healthy=2, wanted=2, expected=3))
    [fix] = [finding["fix"] for finding in maintain("m0")[1]["findings"] if finding["id"] == "disruption-budget"]
    assert fix.startswith("On another master, etcd is down")


@pytest.mark.parametrize(
    ("is_ready", "healthy", "wanted", "blocks"),
    [(True, 2, 1, False), (True, 1, 1, True), (False, 1, 1, False), (False, 0, 1, True)],
)
def test_a_budget_blocks_when_the_server_refuses_the_eviction(stage, maintain, is_ready, healthy, wanted, blocks):
    stage.put(pod("shop", "web", "w0", {"app": "web"}, ready=is_ready, **OWNED))
    stage.put(budget("shop", "web", "web", healthy=healthy, wanted=wanted, expected=2))
    assert ids(maintain("w0")[1], "error") == ({"disruption-budget"} if blocks else set())
    assert maintain("w0", "--yes", "--accept=disruption-budget", "--timeout=0.1")[0] == blocks


def test_a_replica_is_not_advised_for_a_budget_that_never_allows_an_eviction(stage, maintain):
    never = budget("shop", "web", "web", healthy=1, wanted=1, expected=1)
    never["spec"] = {"selector": never["spec"]["selector"], "maxUnavailable": 0}
    stage.put(pod("shop", "web", "w0", {"app": "web"}, **OWNED), never)
    assert "at any number of replicas" in found(maintain("w0")[1], "disruption-budget")["fix"]


def test_a_pod_under_two_budgets_is_named_before_the_cordon_and_at_the_eviction(stage, maintain):
    stage.put(pod("shop", "web", "w0", {"app": "web"}, **OWNED))
    stage.put(*(budget("shop", name, "web", healthy=3, wanted=1, expected=3) for name in ("one", "two")))
    assert "more than one PodDisruptionBudget" in found(maintain("w0")[1], "disruption-budget")["summary"]
    answer = maintain("w0", "--yes", "--accept=disruption-budget")[1]
    assert "more than one PodDisruptionBudget" in found(answer, "rejected")["summary"]


def test_a_drain_waits_for_the_pods_of_a_namespace_that_is_being_deleted(stage, maintain, cluster, capsys):
    stage.put(namespace("leaving"), leaving := pod("leaving", "web", "w0", **OWNED))
    stage.delete(namespace("leaving"))
    answer = maintain("w0", "--yes", "--timeout=1")[1]
    assert ids(answer, "error") == {"timeout"} and "leaving/pods/web" in found(answer, "timeout")["summary"]
    stage.delete(leaving)
    assert in_process(capsys, "resume", answer["run"], "--kubeconfig", cluster.kubeconfig())[0] == 0


def test_a_single_control_plane_node_is_not_drained(stage, maintain, cluster):
    stage.put(master("sno"), oauth := pod("shop", "oauth-apiserver", "sno", **OWNED))
    since = len(cluster.audit())
    code, answer = maintain("sno", "--yes", "--accept=last-api-server")
    assert (code, cluster.writes(since)) == (0, []) and stage.get(oauth), answer


def test_a_managed_service_keeps_its_masters_and_lets_workers_be_drained(masters, maintain):
    typed = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration"}
    masters.put(typed | {"metadata": {"name": "sre-regular-user-validation"}})
    assert ids(maintain("m0")[1], "error") == {"managed-service"}
    assert maintain("w0")[0] == 0


def test_a_write_that_admission_denies_is_an_error_with_its_reason(stage, maintain, cluster):
    typed = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": "no-cordon"}}
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["UPDATE"], "resources": ["nodes"]}
    refusal = {"expression": "false", "message": "Nodes are frozen", "reason": "Forbidden"}
    policy = {"matchConstraints": {"resourceRules": [rule]}, "validations": [refusal]}
    binding = {"policyName": "no-cordon", "validationActions": ["Deny"]}
    stage.put(typed | {"kind": "ValidatingAdmissionPolicy", "spec": policy})
    stage.put(typed | {"kind": "ValidatingAdmissionPolicyBinding", "spec": binding})
    label = ("patch", "node", "w0", "--dry-run=server", "-p", json.dumps({"metadata": {"labels": {"a": "b"}}}))
    eventually(lambda: cluster.kubectl(*label, check=False).returncode, "the policy")
    code, answer = maintain("w0", "--yes")
    assert code == 1 and "Nodes are frozen" in found(answer, "rejected")["summary"]
