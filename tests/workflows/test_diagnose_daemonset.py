"""The workflow on the real control plane, through the command line."""

import json

import pytest

from shiftwright.workflows.diagnose_daemonset import daemonsets, fixes
from tests.diagnosis.daemonset import stage
from tests.lab.command import ids, shiftwright_json
from tests.lab.control_plane import eventually
from tests.lab.exporting import check_export, essence

KUBE_SELECTOR = "scheduler.alpha.kubernetes.io/node-selector"
INFRA = "node-role.kubernetes.io/infra"
SEED = "namespace-selector-rules-out-master"


@pytest.fixture(scope="module", autouse=True)
def nodes(plane):
    plane.create(*stage.NODES)


def run(plane, namespace, *more, fix=None):
    settings = ["--set", f"daemonset={namespace}/agent", *(["--set", f"fix={fix}"] if fix else [])]
    approval = more or ("--yes", "--timeout=90")
    return shiftwright_json("run", "diagnose-daemonset", *settings, *approval, "--kubeconfig", plane.kubeconfig())


def undo(plane, answer):
    return shiftwright_json("undo", answer["run"], "--yes", "--kubeconfig", plane.kubeconfig())


def bound(plane, namespace):
    pods = plane.get("pods", "-n", namespace, "-l", "app=agent")["items"]
    return {pod["spec"]["nodeName"] for pod in pods if "nodeName" in pod["spec"]}


def said(answer, finding_id):
    return json.dumps([finding for finding in answer["findings"] if finding["id"] == finding_id])


def offered(plane, namespace):
    options = stage.evaluate(plane, lambda cluster: list(fixes(cluster, {"daemonset": f"{namespace}/agent"})))
    return {option.value: option.chosen for option in options}


def test_a_namespace_selector_is_lifted_and_put_back_exactly(plane):
    def namespace():
        found = plane.get("namespace", SEED)
        del found["metadata"]["resourceVersion"]
        return found

    stage.load(plane, stage.case(SEED))
    before = namespace()
    code, answer = run(plane, SEED)
    assert (code, answer["status"], bound(plane, SEED)) == (0, "done", {"master-1"})
    assert "pod-not-ready" in ids(answer, "warning") and "still starting" in said(answer, "pod-not-ready")
    assert namespace()["metadata"]["annotations"] == {KUBE_SELECTOR: ""}
    assert run(plane, SEED)[1]["steps"] == []
    code, undone = undo(plane, answer)
    assert (code, namespace()) == (0, before)
    assert "master-1" in said(undone, "loses-pods")


@pytest.mark.slow
def test_pods_that_keep_a_selector_lifted_by_hand_are_replaced(plane):
    stage.load(plane, stage.case("namespace-selector-narrows-to-workers", "by-hand"))
    running = plane.get("pods", "-n", "by-hand", "--field-selector=spec.nodeName=worker-a")["items"]
    plane.kubectl("annotate", "namespace", "by-hand", f"{KUBE_SELECTOR}-")
    code, answer = run(plane, "by-hand")
    assert (code, len(answer["steps"]), len(bound(plane, "by-hand"))) == (0, 1, 6)
    assert plane.get("pods", "-n", "by-hand", "--field-selector=spec.nodeName=worker-a")["items"] == running


@pytest.mark.slow
def test_a_conflict_that_refuses_every_pod_is_fixed_without_waiting_for_the_retry(plane):
    stage.load(plane, stage.case("namespace-selector-conflicts", "conflict"))
    before = plane.get("daemonset", "agent", "-n", "conflict")["metadata"]["annotations"]
    code, answer = run(plane, "conflict")
    assert (code, bound(plane, "conflict")) == (0, {"worker-arm", "worker-small"})
    assert undo(plane, answer)[0] == 0
    assert plane.get("daemonset", "agent", "-n", "conflict")["metadata"]["annotations"] == before


@pytest.mark.slow
def test_a_cause_that_remains_is_no_clean_exit(plane):
    stage.load(plane, stage.case("namespace-selector-and-limit-as-request", "two"))
    code, answer = run(plane, "two")
    assert (code, ids(answer, "error"), bound(plane, "two")) == (1, {"resources"}, {"worker-a", "worker-arm"})
    for fix in (None, "resources"):
        code, answer = run(plane, "two", fix=fix)
        assert (code, answer["status"], answer["steps"]) == (1, "blocked", [])


def test_a_fix_that_comes_to_no_step_is_no_clean_exit(plane):
    agent = stage.daemonset("futile", nodeSelector={"example.com/sandbox": "true"}, schedulingGates=[{"name": "wait"}])
    stage.load(plane, [stage.namespace("futile", annotations={KUBE_SELECTOR: "no=such"}), agent])
    plane.kubectl("annotate", "namespace", "futile", f"{KUBE_SELECTOR}-")
    code, answer = run(plane, "futile")
    assert (code, answer["status"], answer["steps"]) == (1, "blocked", [])


def test_a_taint_and_the_account_hidden_behind_it_are_fixed_together(plane):
    agent = stage.daemonset("both", nodeSelector={INFRA: ""}, serviceAccountName="agent")
    stage.load(plane, [stage.namespace("both"), agent])
    before = plane.get("daemonset", "agent", "-n", "both")["spec"]
    code, answer = run(plane, "both")
    assert (code, bound(plane, "both")) == (0, {"infra-0"})
    assert undo(plane, answer)[0] == 0
    assert plane.get("daemonset", "agent", "-n", "both")["spec"] == before
    assert plane.kubectl("get", "serviceaccount", "agent", "-n", "both", check=False).returncode


def shared_namespace():
    return [*stage.case(SEED, "shared"), stage.pod("shared", "billing")]


def idle_deployment():
    web = stage.daemonset("idle", "web")
    return [*stage.case(SEED, "idle"), web | {"kind": "Deployment", "spec": web["spec"] | {"replicas": 0}}]


def control_plane():
    return [stage.namespace("masters"), stage.daemonset("masters", nodeSelector={"openshift-infra": "apiserver"})]


def operators():
    agent = stage.daemonset("operated", nodeSelector={INFRA: ""})
    agent["metadata"]["labels"] = {"olm.owner": "logging"}
    return [stage.namespace("operated"), agent]


def empowered():
    binding = {
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "ClusterRoleBinding",
        "metadata": {"name": "left-behind"},
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "cluster-admin"},
        "subjects": [{"kind": "ServiceAccount", "name": "agent", "namespace": "empowered"}],
    }
    return [*stage.case("service-account-misnamed", "empowered"), binding]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("objects", "fix", "named"),
    [
        (shared_namespace, "namespace-node-selector", "Pod billing"),
        (idle_deployment, "namespace-node-selector", "Deployment web"),
        (control_plane, "taint", "control plane"),
        (operators, "taint", "operator logging"),
        (empowered, "service-account", "left-behind"),
    ],
)
def test_a_risky_fix_is_applied_only_by_name(plane, objects, fix, named):
    namespace = objects()[0]["metadata"]["name"]
    stage.load(plane, objects())
    since = len(plane.audit())
    assert offered(plane, namespace)[fix] is False
    code, answer = run(plane, namespace)
    assert (code, answer["status"], plane.writes(since)) == (1, "blocked", [])
    assert named in said(answer, "risky-fix")
    assert run(plane, namespace, fix=fix)[0] == 0
    assert bound(plane, namespace)


def test_a_toleration_says_what_it_restarts_and_is_blocked_if_the_pods_would_not_come_back(plane):
    stage.load(plane, [stage.namespace("wider"), stage.daemonset("wider")])
    assert offered(plane, "wider") == dict.fromkeys(
        ["taint", "taint:dedicated", f"taint:{INFRA}", "taint:node-role.kubernetes.io/master"], False
    )
    code, answer = run(plane, "wider", "--plan", fix=f"taint:{INFRA}")
    assert code == 0
    assert "infra-0 will get a pod; the fix restarts 3 running pods" in said(answer, "effect")
    plane.kubectl("label", "namespace", "wider", "pod-security.kubernetes.io/enforce=restricted")
    code, answer = run(plane, "wider", fix=f"taint:{INFRA}")
    assert (code, answer["status"], ids(answer, "error")) == (1, "blocked", {"loses-pods"})


def test_a_node_that_is_down_is_not_tolerated_by_default_and_a_misspelt_fix_is_refused(plane):
    stage.load(plane, stage.case("only-node-not-ready", "down"))
    assert offered(plane, "down") == {"taint": False}
    assert run(plane, "down", fix="tiant")[0] == 2


def test_the_picker_puts_desired_zero_first(plane):
    nowhere = stage.daemonset("zzz", nodeSelector={"no": "such"})
    stage.load(plane, [stage.namespace("zzz"), nowhere, stage.daemonset("zzz", "aaa")])
    options = stage.evaluate(plane, lambda cluster: {each.value: each.note for each in daemonsets(cluster, {})})
    assert (options["zzz/agent"], options["zzz/aaa"]) == ("DESIRED 0", "0 of 3 pods ready")
    assert list(options).index("zzz/agent") < list(options).index("zzz/aaa")


def test_a_stopped_scheduler_and_a_stopped_controller_are_named(plane):
    def diagnose(name):
        return shiftwright_json("diagnose", "daemonset", f"stopped/{name}", "--kubeconfig", plane.kubeconfig())[1]

    stage.prepare(plane, [stage.namespace("stopped")])
    plane.stop("kube-scheduler")
    plane.create(stage.daemonset("stopped", "early"))
    eventually(lambda: plane.get("daemonset", "early", "-n", "stopped")["status"]["currentNumberScheduled"] == 3)
    plane.stop("kube-controller-manager")
    try:
        plane.create(stage.daemonset("stopped"))
        assert diagnose("early")["causes"] == ["scheduler-missing"]
        assert diagnose("agent")["causes"] == ["controller-stale"]
        code, answer = run(plane, "stopped", "--yes", "--timeout=1")
        assert (code, answer["status"]) == (1, "failed")
        assert "the controller has not made the pod yet" in said(answer, "timeout")
    finally:
        plane.start_controller_manager()
        plane.start_scheduler()
    assert shiftwright_json("resume", answer["run"], "--timeout=90", "--kubeconfig", plane.kubeconfig())[0] == 0


@pytest.mark.slow
def test_the_export_of_a_fix_leaves_what_the_run_leaves(plane, capsys, tmp_path):
    def read():
        return essence(plane.get("namespace", "exported")), plane.get("ds/agent", "-n", "exported")["spec"]

    def lose_the_pod():
        def is_lost():
            plane.kubectl("delete", "pods", "--all", "-n", "exported", "--force")
            return not bound(plane, "exported")

        eventually(is_lost)

    stage.load(plane, stage.case(SEED, "exported"))
    arguments = ("diagnose-daemonset", "--set=daemonset=exported/agent")
    check_export(plane, capsys, tmp_path / "export", arguments, read, lose_the_pod)
    assert bound(plane, "exported") == {"master-1"}
