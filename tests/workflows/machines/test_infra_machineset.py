"""infra-machineset on a real API server."""

import subprocess

import pytest
import yaml

from shiftwright.cli import main
from tests.diagnosis.machines.conftest import BUDGETS, PODS
from tests.diagnosis.machines.samples import INFRA, PROVIDERS, gcp_set, provider_spec, worker_set
from tests.lab.command import ids
from tests.lab.exporting import check_export, essence
from tests.lab.machine_api import MACHINES, NODES, POOLS, SETS, node
from tests.lab.parts import part

WAIT = "--timeout=120"


def manifests(answer):
    return [step["object"] for step in answer["steps"] if step["object"]]


def infra(lab, path):
    return [name for name in lab.names(path) if "-infra" in name]


@pytest.mark.parametrize("provider", PROVIDERS)
def test_the_clone_is_accepted_strictly_and_keeps_the_provider_spec(lab, provider):
    worker = worker_set(provider, replicas=1)
    lab.add(worker)
    code, plan = lab.run("infra-machineset", "--plan")
    (manifest,) = manifests(plan)
    assert (code, provider_spec(manifest)) == (0, provider_spec(worker))

    # The printed command, with kubectl standing in for oc.
    script = f'oc() {{ {part("kubectl")} --kubeconfig={lab.plane.kubeconfig("admin")} --validate=strict "$@"; }}\n'
    subprocess.run(["sh", "-c", script + plan["steps"][0]["command"]], check=True, capture_output=True)
    stored = lab.api("GET", f"{SETS}/{manifest['metadata']['name']}")
    assert stored["spec"] == manifest["spec"]
    assert "annotations" not in stored["metadata"]
    assert stored["spec"]["selector"]["matchLabels"].items() <= stored["spec"]["template"]["metadata"]["labels"].items()


def test_three_zones_are_created_then_awaited_and_a_second_run_makes_no_more(lab):
    lab.add(*map(gcp_set, "bcd"))
    code, first = lab.run("infra-machineset", "--yes", WAIT, pool="true")
    assert (code, first["status"]) == (0, "done")
    assert [step["title"].split()[0] for step in first["steps"]] == ["Create"] * 4 + ["Wait"]
    assert "-  name: demo-g7k2p-worker-b\n+  name: demo-g7k2p-infra-b" in first["steps"][1]["diff"]
    assert "machineType" not in first["steps"][1]["diff"]
    assert {"secret-missing", "machine-api-absent", "pool-reboot"} <= ids(first, "warning")
    assert infra(lab, SETS) == ["demo-g7k2p-infra-b", "demo-g7k2p-infra-c", "demo-g7k2p-infra-d"]
    for name in infra(lab, MACHINES):
        made = lab.api("GET", f"{NODES}/{name}")
        assert INFRA in made["metadata"]["labels"]
        assert made["spec"]["taints"] == [{"key": INFRA, "effect": "NoSchedule"}]

    since = len(lab.plane.audit())
    code, second = lab.run("infra-machineset", "--yes", WAIT, pool="true")
    assert (code, second["status"], lab.plane.writes(since)) == (0, "done", [])

    lab.api("POST", NODES, node("labelled-later", {INFRA: ""}))
    code, refused = lab.command("undo", first["run"], "--yes", WAIT)
    assert (code, refused["status"], ids(refused, "error")) == (1, "blocked", {"pool-in-use"})
    lab.api("DELETE", f"{NODES}/labelled-later")

    code, undone = lab.command("undo", first["run"], "--yes", WAIT)
    assert (code, undone["status"]) == (0, "done")
    assert infra(lab, SETS) == infra(lab, MACHINES) == infra(lab, NODES) == lab.names(POOLS) == []
    assert len(lab.names(NODES)) == 3


def test_a_zone_that_does_not_exist_blocks_before_any_write(lab):
    lab.add(gcp_set("b"))
    since = len(lab.plane.audit())
    code, answer = lab.run("infra-machineset", "--yes", zones="us-east1-a")
    assert (code, answer["status"], ids(answer, "error")) == (1, "blocked", {"zone-unknown"})
    assert "us-east1-b, us-east1-c, us-east1-d" in answer["findings"][0]["summary"]
    assert lab.plane.writes(since) == []


def test_a_failed_machine_ends_the_wait_at_once_with_its_cause(lab):
    lab.add(gcp_set("b"))
    code, answer = lab.run("infra-machineset", "--yes", "--accept=zone-unknown", zones="us-east1-a")
    assert (code, answer["status"], ids(answer, "error")) == (1, "failed", {"zone-unknown"})
    code, diagnosis = lab.command("diagnose", "machines")
    assert (code, diagnosis["findings"][0]) == (1, answer["findings"][0])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fate", "cause"),
    [
        ("absent", "controller has not acted"),
        ("not-ready", "network plugin is not ready"),
        ("unlabelled", "lacks the label"),
    ],
)
def test_what_is_not_done_times_out_with_its_cause_and_can_be_resumed(lab, fate, cause):
    lab.add(gcp_set("b"))
    lab.cloud.fate = fate
    _, answer = lab.run("infra-machineset", "--yes", "--timeout=0.1")
    lab.cloud.settle()
    code, answer = lab.command("resume", answer["run"], "--timeout=0.1")
    assert (code, answer["status"]) == (1, "failed")
    assert cause in answer["findings"][0]["summary"]

    lab.cloud.fate = "ready"
    code, answer = lab.command("resume", answer["run"], WAIT)
    assert (code, answer["status"], ids(answer, "error")) == (0, "done", set())


def test_undo_blocks_while_a_pod_has_nowhere_else_to_run(lab):
    lab.add(gcp_set("b"))
    _, done = lab.run("infra-machineset", "--yes", WAIT)
    spec = {"nodeName": infra(lab, NODES)[0], "containers": [{"name": "main", "image": "registry"}]}
    lab.api("POST", PODS, {"metadata": {"name": "free"}, "spec": spec})
    lab.api("POST", PODS, {"metadata": {"name": "pinned"}, "spec": spec | {"nodeSelector": {INFRA: ""}}})

    code, answer = lab.command("undo", done["run"], "--yes")
    errors = [(f["id"], f["subject"]) for f in answer["findings"] if f["severity"] == "error"]
    assert (code, answer["status"], errors) == (1, "blocked", [("nowhere-to-run", "default/pinned")])
    assert infra(lab, SETS)

    lab.api("DELETE", f"{PODS}/pinned", {"gracePeriodSeconds": 0})
    lab.guard(spec["nodeName"])
    assert "disruption-budget" in ids(lab.command("undo", done["run"], "--plan")[1], "warning")
    lab.api("DELETE", f"{BUDGETS}/db")
    assert lab.command("undo", done["run"], "--yes", WAIT)[0] == 0
    assert not infra(lab, NODES)


def test_manifests_are_saved_instead_of_applied(lab, tmp_path):
    lab.add(*map(gcp_set, "bc"))
    folder = tmp_path / "git ops" / "sets"
    code, answer = lab.run("infra-machineset", "--yes", "--read-only", save_to=folder)
    assert (code, ids(answer, "error"), folder.parent.exists()) == (1, {"read-only"}, False)

    since = len(lab.plane.audit())
    code, saved = lab.run("infra-machineset", "--yes", save_to=folder, pool="true")
    files = sorted(folder.iterdir(), key=lambda path: path.name.startswith("demo"))
    assert (code, len(files), lab.plane.writes(since)) == (0, 3, [])
    assert all(yaml.safe_load(path.read_text("utf-8")) in manifests(saved) for path in files)

    code, answer = lab.run("infra-machineset", "--yes", save_to=folder, replicas=2)
    assert (code, ids(answer, "error")) == (1, {"name-taken"})
    code, answer = lab.run("infra-machineset", "--yes", save_to=files[0] / "below")
    assert (code, ids(answer, "error")) == (1, {"bastion-file"})
    assert lab.command("undo", saved["run"], "--yes")[0] == 0
    assert list(folder.iterdir()) == []


def test_without_a_worker_set_there_is_one_blocker(lab, capsys):
    main(["run", "infra-machineset", "--plan", f"--kubeconfig={lab.plane.kubeconfig()}"])
    assert "".join(capsys.readouterr()).count("add-node") == 1


def test_a_taken_name_blocks(lab):
    lab.add(gcp_set("b"), worker_set(swap={"worker-b": "infra-b", "us-east1-b": "us-east1-c"}))
    code, answer = lab.run("infra-machineset", "--plan", zones="us-east1-b")
    assert (code, ids(answer, "error")) == (1, {"name-taken"})


def test_a_user_who_may_not_read_gets_no_verdict(lab):
    lab.add(gcp_set("b"))
    for code, answer in (
        lab.run("infra-machineset", "--plan", user="tenant"),
        lab.command("diagnose", "machines", user="tenant"),
    ):
        assert (code, ids(answer)) == (3, {"forbidden"})


def test_a_saved_cluster_is_diagnosed_like_the_live_one(lab, tmp_path):
    lab.add(gcp_set("b"))
    code, answer = lab.command("diagnose", "machines")
    assert (code, ids(answer)) == (0, {"machines-ready"})
    lab.cloud.fate = "quota"
    lab.add(gcp_set("c"))
    dump = tmp_path / "dump.yaml"
    dump.write_text(lab.plane.kubectl("get", "machines,machinesets,nodes", "-A", "-o", "yaml").stdout, "utf-8")
    for code, answer in (lab.command("diagnose", "machines"), lab.command("diagnose", "machines", "--from", dump)):
        assert (code, ids(answer, "error")) == (1, {"machine-quota"})


def test_machines_with_only_the_obvious_fields_are_followed_and_removed(lab):
    lab.add(gcp_set("b"))
    lab.cloud.fate = "absent"
    _, answer = lab.run("infra-machineset", "--yes", "--timeout=0.1")
    (manifest,) = manifests(answer)
    metadata = {"name": "bare-infra"} | manifest["spec"]["template"]["metadata"]
    lab.api("POST", MACHINES, {"apiVersion": manifest["apiVersion"], "kind": "Machine", "metadata": metadata})
    lab.api("PATCH", f"{MACHINES}/bare-infra/status", {"status": {"phase": "Running", "nodeRef": {"name": "n"}}})
    lab.api("POST", NODES, node("n", {INFRA: ""}))

    code, done = lab.command("resume", answer["run"], WAIT)
    assert (code, done["status"], "taint-missing" in ids(done, "warning")) == (0, "done", True)
    assert (lab.command("undo", done["run"], "--yes", WAIT)[0], infra(lab, MACHINES)) == (0, [])


@pytest.mark.slow
@pytest.mark.parametrize("arguments", [("infra-machineset",), ("add-node", "--set=machineset=demo-g7k2p-worker-b")])
def test_the_export_leaves_the_sets_that_the_run_leaves(lab, arguments, tmp_path, capsys):
    lab.add(gcp_set("b"))
    check_export(lab.plane, capsys, tmp_path / "out", arguments, lambda: [*map(essence, lab.api("GET", SETS)["items"])])
