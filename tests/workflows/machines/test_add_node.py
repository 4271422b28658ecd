"""add-node on a real API server. The test plays the kubelet."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from shiftwright.cluster.answers import Answers
from tests.diagnosis.machines.conftest import BUDGETS
from tests.diagnosis.machines.samples import BOOTSTRAP_GROUPS, approved, gcp_set, request, send
from tests.lab.command import ids
from tests.lab.control_plane import eventually
from tests.lab.machine_api import AUTOSCALERS, MACHINES, NODES, SETS, node

WAIT = "--timeout=120"
SET = "demo-g7k2p-worker-b"


def replicas(lab):
    return lab.api("GET", f"{SETS}/{SET}")["spec"]["replicas"]


def mismatched(answer):
    return {f["subject"] for f in answer["findings"] if (f["id"], f["severity"]) == ("csr-mismatch", "warning")}


def test_scaling_minds_the_autoscaler_and_undo_removes_the_added_machines(lab):
    lab.add(gcp_set("b", replicas=2))
    limits = {"minReplicas": 1, "maxReplicas": 3, "scaleTargetRef": {"kind": "MachineSet", "name": SET}}
    head = {"apiVersion": "autoscaling.openshift.io/v1beta1", "kind": "MachineAutoscaler", "metadata": {"name": "b"}}
    lab.api("POST", AUTOSCALERS, head | {"spec": limits})
    earlier = lab.names(MACHINES)

    code, done = lab.run("add-node", "--yes", WAIT, machineset=SET, count=2)
    assert (code, done["status"], replicas(lab), len(lab.names(NODES))) == (0, "done", 4, 4)
    assert lab.api("GET", f"{AUTOSCALERS}/b")["spec"] == limits | {"minReplicas": 4, "maxReplicas": 4}
    assert "autoscaled" in ids(done, "warning")

    code, _ = lab.command("undo", done["run"], "--yes", WAIT)
    assert (code, replicas(lab), lab.names(MACHINES)) == (0, 2, earlier)
    assert lab.api("GET", f"{AUTOSCALERS}/b")["spec"] == limits


@pytest.mark.parametrize(
    ("fate", "flags", "cause"),
    [("silent", ["--timeout=0.1"], "timeout"), pytest.param("quota", [], "machine-quota", marks=pytest.mark.slow)],
)
def test_undo_of_a_failed_run_removes_the_added_machine(lab, fate, flags, cause):
    lab.add(gcp_set("b"))
    earlier, lab.cloud.fate = lab.names(MACHINES), fate
    code, failed = lab.run("add-node", "--yes", *flags, machineset=SET)
    assert (code, failed["status"], ids(failed, "error")) == (1, "failed", {cause})
    assert not {"machineset-short", "machine-no-status"} & ids(failed)
    lab.cloud.settle()
    code, _ = lab.command("undo", failed["run"], "--yes", WAIT)
    assert (code, replicas(lab), lab.names(MACHINES)) == (0, 1, earlier)


def test_undo_spares_what_others_added_or_marked(lab):
    lab.add(gcp_set("b"))
    (old,) = lab.names(MACHINES)
    _, done = lab.run("add-node", "--yes", WAIT, machineset=SET)
    (ours,) = set(lab.names(MACHINES)) - {old}
    lab.api("PATCH", f"{SETS}/{SET}", {"spec": {"replicas": 3}})
    lab.api("PATCH", f"{MACHINES}/{old}", {"metadata": {"annotations": {"machine.openshift.io/delete-machine": "yes"}}})
    lab.cloud.settle()
    others = sorted(set(lab.names(MACHINES)) - {ours})

    code, answer = lab.command("undo", done["run"], "--yes")
    assert (code, ids(answer, "error")) == (1, {"drift", "wrong-machine"})
    lab.api("PATCH", f"{MACHINES}/{old}", {"metadata": {"annotations": {"machine.openshift.io/delete-machine": None}}})
    code, _ = lab.command("undo", done["run"], "--yes", "--accept=drift", WAIT)
    assert (code, replicas(lab), lab.names(MACHINES)) == (0, 2, others)


def test_undo_warns_of_a_budget_and_diagnose_names_it_once_it_holds_the_drain(lab):
    lab.add(gcp_set("b"))
    earlier = lab.names(MACHINES)
    _, done = lab.run("add-node", "--yes", WAIT, machineset=SET)
    (ours,) = set(lab.names(MACHINES)) - set(earlier)
    assert "disruption-budget" not in ids(lab.command("undo", done["run"], "--plan")[1])
    lab.guard(ours)

    code, plan = lab.command("undo", done["run"], "--plan")
    assert (code, "disruption-budget" in ids(plan, "warning")) == (0, True)
    lab.api("DELETE", f"{MACHINES}/{ours}")
    lab.cloud.settle()
    code, answer = lab.command("diagnose", "machines")
    assert (code, ids(answer, "error")) == (1, {"machine-deleting"})
    assert "default/db " in answer["findings"][0]["summary"]
    lab.api("DELETE", f"{BUDGETS}/db")
    lab.cloud.settle()
    assert ours not in lab.names(MACHINES)


def test_undo_ends_at_once_when_the_controller_takes_another_machine(lab):
    lab.add(gcp_set("b"))
    (old,) = lab.names(MACHINES)
    _, done = lab.run("add-node", "--yes", WAIT, machineset=SET)
    lab.cloud.lose_instance(old)
    code, answer = lab.command("undo", done["run"], "--yes", "--accept=wrong-machine", "--timeout=30")
    lab.cloud.settle()
    (ours,) = lab.names(MACHINES)
    assert (code, ids(answer, "error"), ours != old) == (1, {"wrong-machine"}, True)
    assert f"oc annotate machine {ours} " in answer["findings"][0]["fix"]


def test_kubelet_certificates_needs_no_addresses_when_the_cluster_approves(lab):
    lab.plane.create(node("worker1"))
    for csr in (request("client", "worker1"), request("serving", "worker1", "worker1", "127.0.0.9")):
        lab.plane.kubectl("certificate", "approve", send(lab.plane, csr))
    code, answer = lab.run("kubelet-certificates", "--yes", "--timeout=5", node="worker1")
    assert (code, answer["status"], ids(answer, "warning")) == (0, "done", set())


def test_a_host_joins_while_forged_requests_stay_pending(lab):
    plane = lab.plane
    forged = {
        send(plane, request("client", "worker2")),
        send(plane, request("client", "worker1", organizations=("system:nodes", "system:masters"))),
        send(plane, request("client", "worker1", username="mallory")),
    }
    stale, client = send(plane, request("client", "worker1")), send(plane, request("client", "worker1"))

    def kubelet():
        eventually(lambda: client in approved(plane))
        forged.add(send(plane, request("client", "worker1", groups=[*BOOTSTRAP_GROUPS, "system:authenticated", "x"])))
        forged.add(send(plane, request("serving", "worker1", "worker1", "10.0.2.15", "10.0.0.1")))
        serving = send(plane, request("serving", "worker1", "worker1", "10.0.2.15"))
        eventually(lambda: serving in approved(plane))
        forged.add(send(plane, request("serving", "worker1", "worker1", username="system:node:worker2")))
        plane.create(node("worker1"))
        return serving

    with ThreadPoolExecutor() as pool:
        playing = pool.submit(kubelet)
        code, done = lab.run("add-node", "--yes", WAIT, host="worker1", addresses="10.0.2.15", labels="rack=7,gpu")
    assert (code, done["status"], mismatched(done)) == (0, "done", forged)
    assert done["steps"][0]["command"] == f"oc adm certificate approve {client}"
    assert approved(plane) == {client, playing.result()}, f"{stale} is superseded"
    assert lab.api("GET", f"{NODES}/worker1")["metadata"]["labels"].items() >= {"rack": "7", "gpu": ""}.items()

    since = len(plane.audit())
    code, again = lab.run("add-node", "--yes", WAIT, host="worker1", addresses="10.0.2.15", labels="rack=7")
    assert (code, again["status"], plane.writes(since)) == (0, "done", [])

    code, undone = lab.command("undo", done["run"], "--yes")
    assert (code, "no-inverse" in ids(undone, "warning")) == (0, True)
    assert "rack" not in lab.api("GET", f"{NODES}/worker1")["metadata"]["labels"]


def test_a_host_that_has_not_asked_is_awaited_and_an_address_not_given_is_never_approved(lab):
    code, answer = lab.run("add-node", "--yes", "--timeout=0.1", host="worker1")
    assert (code, answer["steps"][0]["title"], ids(answer, "warning")) == (1, "Boot worker1", {"no-addresses"})
    client, serving = send(lab.plane, request("client", "worker1")), request("serving", "worker1", "10.0.2.15")
    lab.plane.create(node("other"))
    assert lab.command("resume", answer["run"], "--timeout=0.1")[0] == 1
    lab.plane.create(node("worker1"))
    send(lab.plane, serving)

    code, answer = lab.command("resume", answer["run"], "--timeout=0.1")
    assert (code, answer["status"], mismatched(answer)) == (1, "failed", {serving["metadata"]["name"]})
    assert approved(lab.plane) == {client}
    code, answer = lab.run("add-node", "--yes", WAIT, host="worker1", addresses="10.0.2.15")
    assert (code, len(answer["steps"]), len(approved(lab.plane))) == (0, 2, 2)


def test_a_request_in_the_name_of_an_existing_node_asks_the_operator(lab):
    lab.plane.create(node("worker1"))
    code, answer = lab.run("add-node", "--yes", WAIT, host="worker1")
    assert (code, ids(answer, "warning"), len(answer["steps"])) == (0, {"node-exists"}, 1)

    names = {send(lab.plane, request("client", "worker1")), send(lab.plane, request("serving", "worker1", "worker1"))}
    code, answer = lab.run("add-node", "--yes", WAIT, host="worker1")
    assert (code, answer["status"], approved(lab.plane)) == (1, "paused", set())
    code, answer = lab.command("resume", answer["run"], "--answer=yes", WAIT)
    assert (code, answer["status"], approved(lab.plane)) == (0, "done", names)


def test_read_only_and_plan_approve_nothing(lab):
    send(lab.plane, request("client", "worker1"))
    since = len(lab.plane.audit())
    assert lab.run("add-node", "--plan", host="worker1")[0] == 0
    assert ids(lab.run("add-node", "--yes", "--read-only", host="worker1")[1], "error") == {"read-only"}
    assert lab.plane.writes(since) == []


@pytest.mark.parametrize(
    "inputs",
    [
        {},
        {"machineset": "a", "host": "b"},
        {"machineset": "a", "count": 0},
        {"machineset": "a", "labels": "x=y"},
        {"host": "a/b"},
        {"host": "a", "addresses": "10.0.0.256"},
        {"host": "a", "labels": "a b=c"},
    ],
)
def test_bad_inputs_are_wrong_usage(lab, inputs):
    code, answer = lab.run("add-node", "--plan", **inputs)
    assert (code, ids(answer)) == (2, {"bad-input"})


def test_a_set_that_does_not_exist_blocks_and_the_real_ones_are_named(lab):
    lab.add(gcp_set("b"))
    code, answer = lab.run("add-node", "--yes", machineset="worker")
    assert (code, ids(answer, "error")) == (1, {"not-found"})
    assert SET in answer["findings"][0]["fix"]


def test_a_request_that_is_swapped_while_the_operator_thinks_is_not_approved(lab, monkeypatch):
    lab.plane.create(node("worker1"))
    name = send(lab.plane, request("client", "worker1"))

    async def swap_and_agree(answers, question):
        lab.plane.kubectl("delete", "csr", name)
        send(lab.plane, request("client", "worker1") | {"metadata": {"name": name}})
        return "yes"

    monkeypatch.setattr(Answers, "get", swap_and_agree)
    code, answer = lab.run("add-node", "--yes", WAIT, host="worker1")
    assert (code, ids(answer, "error"), approved(lab.plane)) == (1, {"drift"}, set())


def test_the_documented_rights_are_enough_to_approve(lab):
    def grant(role, **rule):
        head = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": role}}
        lab.plane.create(head | {"rules": [{"apiGroups": ["*"]} | rule]})
        lab.plane.kubectl("create", "clusterrolebinding", role, f"--clusterrole={role}", "--user=viewer")

    def run(*flags):
        return lab.run("add-node", "--no-lock", *flags, user="viewer", host="worker1")

    names = {send(lab.plane, request("client", "worker1")), send(lab.plane, request("serving", "worker1", "worker1"))}
    grant("reads", resources=["*"], verbs=["get", "list"])
    grant("updates", resources=["certificatesigningrequests/approval"], verbs=["update"])
    eventually(lambda: sum(f["id"] == "permission" for f in run("--plan")[1]["findings"]) == 2, "only signers to lack")
    grant("approves", resources=["signers"], verbs=["approve"])
    eventually(lambda: run("--plan")[0] == 0)
    _, answer = run("--yes", "--timeout=0.1")
    assert (approved(lab.plane), ids(answer, "error")) == (names, {"timeout"})


def test_a_managed_service_blocks_new_machines_before_any_write(lab):
    lab.add(gcp_set("b"))
    webhooks, name = (
        "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations",
        "sre-regular-user-validation",
    )
    lab.api("POST", webhooks, {"metadata": {"name": name}})
    since = len(lab.plane.audit())
    answers = lab.run("add-node", "--yes", machineset=SET), lab.run("infra-machineset", "--yes")
    writes = lab.plane.writes(since)
    lab.api("DELETE", f"{webhooks}/{name}")
    assert ([(code, answer["status"]) for code, answer in answers], writes) == ([(1, "blocked")] * 2, [])
    assert all("OpenShift Dedicated" in answer["findings"][0]["summary"] for _, answer in answers)
