"""Runbooks on a real control plane: the manual's example, each API action, and those that are shipped."""

import json
import re
import subprocess
from base64 import b64decode, b64encode
from pathlib import Path

import pytest

from tests.diagnosis.machines.samples import approved, let_anyone_ask, request, send
from tests.lab import machine_api
from tests.lab.command import ids, in_process, shiftwright
from tests.lab.control_plane import eventually
from tests.lab.openshift import become_openshift, set_status
from tests.lab.operators import StandIns
from tests.lab.parts import part

MANUAL = Path(__file__).parents[3] / "docs/runbooks.md"
SECRET = "hunter2-planted"
EVERYTHING = f"""\
id: everything
inputs:
  value: {{}}
steps:
  - title: Make the Secret
    do:
      create: shop/secrets/login
      manifest: {{apiVersion: v1, kind: Secret, stringData: {{word: {SECRET}}}}}
  - title: Note <b>${{value}}</b>
    do:
      patch: shop/configmaps/notes
      merge: {{data: {{note: "${{value}}"}}}}
    until:
      - shows: shop/configmaps/notes
        fields: {{data: {{note: "${{value}}"}}}}
  - title: Drop the cache
    do:
      delete: shop/configmaps/*?labels=kind=cache
"""


@pytest.fixture(scope="module")
def cluster(plane):
    become_openshift(plane)
    machine_api.install(plane)
    let_anyone_ask(plane)
    plane.kubectl("create", "namespace", "shop")
    plane.create(machine_api.node("one"), machine_api.node("two"))
    plane.kubectl("create", "deployment", "frontend", "--image=frontend", "-n", "shop")
    with StandIns(plane):
        eventually(lambda: homes(plane))
        yield plane


@pytest.fixture
def ask(cluster, capsys):
    return lambda *arguments: in_process(capsys, *arguments, "--kubeconfig", cluster.kubeconfig())


def homes(plane):
    pods = plane.get("pods", "-n", "shop")["items"]
    return [pod["spec"]["nodeName"] for pod in pods if pod["status"]["phase"] == "Running"]


def is_cordoned(plane, node):
    return plane.get("node", node)["spec"].get("unschedulable", False)


def test_the_manuals_example_pauses_resumes_and_undoes(cluster, ask, tmp_path):
    path = tmp_path / "raise-replicas.yaml"
    path.write_text(re.search(r"```yaml\n(.*?)```", MANUAL.read_text("utf-8"), re.S)[1], "utf-8")
    run = ("run", path, "--set=namespace=shop", "--yes")
    assert ids(ask("run", path, "--set=namespace=default", "--yes")[1], "error") == {"not-found"}
    assert ask(*run, "--set=replicas=21")[0] == 2
    assert ids(ask(*run, "--read-only")[1], "error") == {"read-only"}

    code, paused = ask(*run)
    assert (code, paused["status"], len(homes(cluster))) == (1, "paused", 1)
    path.unlink()  # the journal is enough
    assert ask("resume", paused["run"], "--answer=yes")[1]["status"] == "done"
    assert len(homes(cluster)) == 3
    assert ask("undo", paused["run"], "--yes")[1]["status"] == "done"
    assert len(homes(cluster)) == 1


def test_an_input_stays_data_and_no_record_holds_a_secret(cluster, ask, tmp_path):
    value = "'\"}, evil: {a: $(touch owned)} ```[x](y) @all"
    cluster.kubectl("create", "configmap", "notes", "-n", "shop")
    cluster.kubectl("create", "configmap", "cache", "-n", "shop")
    cluster.kubectl("label", "configmap", "cache", "kind=cache", "-n", "shop")
    (path := tmp_path / "everything.yaml").write_text(EVERYTHING, "utf-8")
    code, done = ask("run", path, f"--set=value={value}", "--yes", "--script", script := tmp_path / "plan.sh")
    assert code == 0
    assert cluster.get("configmap", "notes", "-n", "shop")["data"] == {"note": value}
    assert not cluster.get("configmaps", "-n", "shop", "-l", "kind=cache")["items"]

    report = shiftwright("report", done["run"]).stdout
    journal = (tmp_path / "state/shiftwright/runs" / done["run"] / "journal.jsonl").read_text("utf-8")
    assert all(SECRET not in text for text in (json.dumps(done), report, journal, script.read_text("utf-8")))
    for wanted in (
        "**Operator:**",
        "**Cluster:** lab",
        "**Waivers:** none",
        "**Verified:**",
        "## Timeline",
        "oc patch",
    ):
        assert wanted in report
    assert r"## Step 2: Note \<b\>" in report

    code, undone = ask("undo", done["run"], "--yes")
    assert (code, ids(undone, "warning")) == (0, {"no-inverse"})
    assert "data" not in cluster.get("configmap", "notes", "-n", "shop")
    assert not cluster.get("secrets", "-n", "shop")["items"]

    (oc := tmp_path / "oc").symlink_to(part("kubectl"))
    env = {"PATH": f"{oc.parent}:/usr/bin:/bin", "KUBECONFIG": str(cluster.kubeconfig()), "HOME": str(tmp_path)}
    subprocess.run(["sh", script], input=b"yes\nyes\n", env=env, cwd=tmp_path, capture_output=True, check=False)
    assert cluster.get("configmap", "notes", "-n", "shop")["data"] == {"note": value}
    assert not (tmp_path / "owned").exists()


def test_what_the_server_stores_in_another_form_is_verified_and_undone(cluster, ask, tmp_path):
    cluster.kubectl("create", "secret", "generic", "db", "--from-literal=word=old")
    cluster.kubectl("create", "quota", "room", "--hard=cpu=1,memory=2Gi")
    (path := tmp_path / "rotate.yaml").write_text(
        """\
id: rotate
inputs: {new: {}}
steps:
  - {title: Rotate, do: {patch: default/secrets/db, merge: {stringData: {word: "${new}"}}}}
  - {title: Limit, do: {patch: default/resourcequotas/room, merge: {spec: {hard: {cpu: 0.5, memory: 1024Mi}}}}}
""",
        "utf-8",
    )
    run = ("run", path, f"--set=new={SECRET}", "--yes")
    code, done = ask(*run, "--script", script := tmp_path / "plan.sh")
    assert (code, ask(*run)[0]) == (0, 0)
    assert b64decode(cluster.get("secret", "db")["data"]["word"]).decode() == SECRET
    journal = tmp_path / "state/shiftwright/runs" / done["run"] / "journal.jsonl"
    records = json.dumps([done, ask("report", done["run"]), journal.read_text("utf-8"), script.read_text("utf-8")])
    assert SECRET not in records and b64encode(SECRET.encode()).decode() not in records

    assert ask("undo", done["run"], "--yes")[0] == 0
    assert b64decode(cluster.get("secret", "db")["data"]["word"]) == b"old"
    assert cluster.get("quota", "room")["spec"]["hard"] == {"cpu": "1", "memory": "2Gi"}
    cluster.kubectl("delete", "quota", "room")

    manifest = "{apiVersion: v1, kind: Secret, stringData: {word: other}}"
    path.write_text(f"id: a\nsteps: [{{title: A, do: {{create: default/secrets/db, manifest: {manifest}}}}}]", "utf-8")
    assert ids(ask("run", path, "--yes")[1], "error") == {"name-taken"}


def test_undo_does_not_wait_for_pods_that_did_not_run_before(cluster, ask, tmp_path):
    cluster.kubectl("create", "deployment", "stuck", "--image=stuck", "--replicas=0")
    nowhere = {"spec": {"replicas": 1, "template": {"spec": {"nodeSelector": {"disk": "none"}}}}}
    cluster.kubectl("patch", "deployment", "stuck", "-p", json.dumps(nowhere))
    at, merge = "default/deployments.apps/stuck", {"spec": {"template": {"spec": {"nodeSelector": {"disk": None}}}}}
    step = {"title": "Free it", "do": {"patch": at, "merge": merge}, "until": [{"rolled_out": at}]}
    (path := tmp_path / "free.yaml").write_text(json.dumps({"id": "free", "steps": [step]}), "utf-8")
    code, done = ask("run", path, "--yes")
    assert (code, ask("undo", done["run"], "--yes", "--timeout=20")[0]) == (0, 0)
    assert cluster.get("deployment", "stuck")["spec"]["template"]["spec"]["nodeSelector"] == {"disk": "none"}
    cluster.kubectl("delete", "deployment", "stuck")


@pytest.mark.parametrize(
    "step", ["do: {delete: shop/deployment/frontend}", "until: [{gone: shop/deployments/frontend}]"]
)
def test_a_misspelt_resource_is_not_gone(ask, tmp_path, step):
    (path := tmp_path / "drop.yaml").write_text(f"id: drop\nsteps: [{{title: Drop, {step}}}]", "utf-8")
    code, answer = ask("run", path, "--yes")
    assert (code, answer["status"], ids(answer, "error")) == (1, "blocked", {"not-served"})


def test_a_rejected_patch_gives_the_reason_and_not_the_object(cluster, ask, tmp_path):
    cluster.kubectl("create", "secret", "generic", "kept", f"--from-literal=word={SECRET}")
    cluster.kubectl("create", "job", "once", "--image=once")
    container = {"name": "once", "image": "once", "env": [{"name": "WORD", "value": SECRET}]}
    for address, merge, reason in [
        ("default/secrets/kept", {"dta": {"word": "new"}}, 'unknown field "dta"'),
        ("default/jobs.batch/once", {"spec": {"template": {"spec": {"containers": [container]}}}}, "immutable"),
    ]:
        step = {"title": "Change", "do": {"patch": address, "merge": merge}}
        (path := tmp_path / "bad.yaml").write_text(json.dumps({"id": "bad", "steps": [step]}), "utf-8")
        answer = ask("run", path, "--yes")[1]
        assert reason in answer["findings"][0]["summary"]
        assert SECRET not in str(answer) and b64encode(SECRET.encode()).decode() not in str(answer)
    cluster.kubectl("delete", "job", "once")


def test_deleting_a_deployments_pods_does_not_wait_for_their_replacements_to_go(cluster, ask, tmp_path):
    step = {"title": "Restart", "do": {"delete": "shop/pods/*?labels=app=frontend"}}
    (path := tmp_path / "restart.yaml").write_text(json.dumps({"id": "restart", "steps": [step]}), "utf-8")
    assert ask("run", path, "--yes", "--timeout=60")[1]["status"] == "done"
    eventually(lambda: homes(cluster))


def test_an_input_cannot_widen_an_address(ask, tmp_path):
    path = tmp_path / "drop.yaml"
    path.write_text(
        "id: drop\ninputs: {name: {}}\nsteps:\n- title: Drop\n  do:\n    delete: shop/pods/${name}", "utf-8"
    )
    code, answer = ask("run", path, "--set=name=*", "--yes")
    assert (code, answer["status"], ids(answer, "error")) == (1, "blocked", {"bad-input"})


def test_node_maintenance_drains_waits_and_uncordons(cluster, ask):
    [node] = homes(cluster)
    paused = ask("run", "node-maintenance", f"--set=node={node}", "--set=pause=true", "--set=reboot=false", "--yes")[1]
    assert (paused["status"], is_cordoned(cluster, node)) == ("paused", True)
    assert eventually(lambda: homes(cluster)) != [node]
    assert ask("resume", paused["run"], "--answer=yes")[1]["status"] == "done"
    assert not is_cordoned(cluster, node)


def test_node_maintenance_leaves_a_cordon_that_it_found(cluster, ask):
    cluster.create(machine_api.node("spare"))
    cluster.kubectl("cordon", "spare")
    done = ask("run", "node-maintenance", "--set=node=spare", "--set=reboot=false", "--yes")[1]
    assert (done["status"], ids(done, "warning")) == ("done", {"stays-cordoned"})
    assert is_cordoned(cluster, "spare")


def test_kubelet_certificates_approves_one_nodes_requests_once_asked(cluster, ask):
    cluster.create(machine_api.node("stale", ready=False))
    client = send(cluster, request("client", "stale"))
    send(cluster, request("client", "another"))
    inputs = ("--set=node=stale", "--set=addresses=10.0.0.9")
    paused = ask("run", "kubelet-certificates", *inputs, "--yes", "--timeout=120")[1]
    assert (paused["status"], approved(cluster)) == ("paused", set())

    serving = send(cluster, request("serving", "stale", "stale", "10.0.0.9"))
    waiting = ask("resume", paused["run"], "--answer=yes", "--timeout=1")[1]
    assert (waiting["status"], approved(cluster)) == ("failed", {client, serving})
    set_status(cluster, "node", "stale", {"conditions": [{"type": "Ready", "status": "True"}]})
    assert ask("resume", paused["run"])[1]["status"] == "done"
