"""`diagnose` on a real API server, and on what was saved of it."""

import shutil
import stat
import subprocess

import pytest

from shiftwright.cli import main
from tests.builders import (
    account,
    crashing,
    namespace,
    node,
    operator,
    pod,
    put,
    running,
    said,
    tree,
    unschedulable,
    waiting,
)
from tests.diagnosis.triage.gather import CLUSTER_WIDE, must_gather
from tests.lab.command import ids, in_process, shiftwright
from tests.lab.control_plane import eventually
from tests.lab.openshift import become_openshift
from tests.lab.parts import part

OURS = ("shop", "calm", "openshift-dns")
NAMESPACES = (*OURS, "default", "kube-system", "kube-public", "kube-node-lease")
FAULTS = [("node-not-ready", ["taint", "pods-stranded"]), ("crash-loop", ["operator-degraded"]), "image-pull"]


@pytest.fixture(scope="module")
def cluster(api):
    become_openshift(api)
    put(
        api,
        *map(namespace, OURS),
        *map(account, OURS),
        node("a"),
        node("b", ready=False, labels={"disk": "fast"}),
        operator("dns", said("Available", True), said("Degraded", True, "Not all pods are available")),
        operator("network"),
        pod("well", running(), namespace="calm", nodeName="a"),
        pod("dns-0", crashing(), of="dns", namespace="openshift-dns", nodeName="a"),
        pod("cart-0", waiting("ImagePullBackOff", "manifest unknown"), of="cart", nodeName="a"),
        pod("web-0", running(), of="web", nodeName="b"),
        *(pod(f"db-{number}", unschedulable(), of="db", nodeSelector={"disk": "fast"}) for number in range(2)),
    )
    return api


@pytest.fixture
def diagnose(cluster, capsys):
    def run(*arguments, user="operator"):
        return in_process(capsys, "diagnose", "--kubeconfig", cluster.kubeconfig(user), *arguments)

    return run


@pytest.fixture(scope="module")
def gathered(cluster, tmp_path_factory):
    return must_gather(cluster, tmp_path_factory.mktemp("gathered") / "must-gather.local.51", NAMESPACES)


def test_causes_come_first_and_nothing_is_written(cluster, diagnose):
    code, answer = diagnose()
    assert (code, tree(answer["findings"])) == (1, FAULTS)
    assert cluster.writes() == []


def test_the_text_sets_consequences_beneath_their_cause(cluster):
    lines = shiftwright("diagnose", "--kubeconfig", cluster.kubeconfig(), "--ascii").stdout.splitlines()
    assert lines[0].startswith("ERROR [node-not-ready]") and "3 errors. Examined: 2 nodes, 6 pods." in lines
    assert any(line.startswith("    -> ERROR [taint] 2 pods of StatefulSet shop/db are Pending") for line in lines)


def test_a_misspelt_namespace_is_not_healthy(diagnose):
    assert "not-found" in ids(diagnose("-n", "shpo")[1], "error")


def test_a_job_is_refused_until_its_controller_gets_a_pod_through(plane, capsys):
    def errors():
        answer = in_process(capsys, "diagnose", "-n", "batch", "--kubeconfig", plane.kubeconfig())[1]
        return [(one["id"], one["subject"]) for one in answer["findings"] if one["id"] == "quota"]

    plane.kubectl("create", "namespace", "batch")
    plane.kubectl("create", "quota", "room", "-n", "batch", "--hard=pods=0")
    eventually(lambda: plane.get("quota", "room", "-n", "batch")["status"] and plane.get("sa", "-n", "batch")["items"])
    plane.kubectl("create", "job", "report", "-n", "batch", "--image=images.example/report")
    assert eventually(errors) == [("quota", "batch/report")]
    plane.kubectl("delete", "quota", "room", "-n", "batch")
    eventually(lambda: plane.get("job", "report", "-n", "batch")["status"].get("active"))
    assert errors() == []


def test_a_user_without_rights_is_told_so_once(diagnose):
    code, answer = diagnose(user="viewer")
    assert (code, tree(answer["findings"])) == (3, ["forbidden"])


def test_a_tenant_gets_the_faults_of_the_own_namespace(cluster, diagnose):
    cluster.kubectl("create", "role", "pods", "-n", "shop", "--verb=list", "--resource=pods")
    cluster.kubectl("create", "rolebinding", "pods", "-n", "shop", "--role=pods", "--user=tenant")
    code, answer = diagnose("-n", "shop", user="tenant")
    assert (code, ids(answer)) == (1, {"image-pull", "unschedulable", "forbidden"})


@pytest.mark.parametrize("name", ["snapshot.json", "snapshot.json.gz"])
@pytest.mark.parametrize("user", ["operator", "viewer"])
def test_a_snapshot_gives_the_same_findings(diagnose, tmp_path, name, user):
    live = diagnose("--save", tmp_path / name, user=user)
    assert diagnose("--from", tmp_path / name) == live == diagnose(user=user)
    assert stat.S_IMODE((tmp_path / name).stat().st_mode) == 0o600


def test_a_snapshot_of_one_namespace_does_not_vouch_for_the_others(diagnose, tmp_path):
    diagnose("-n", "calm", "--save", tmp_path / "calm.json")
    assert "not-collected" in ids(diagnose("--from", tmp_path / "calm.json")[1], "unknown")


def test_what_oc_get_did_not_save_is_unknown(cluster, diagnose, tmp_path):
    dump = tmp_path / "dump.yaml"
    dump.write_text(cluster.kubectl("get", "nodes,namespaces,pods,clusteroperators", "-A", "-o", "yaml").stdout)
    *errors, gap = diagnose("--from", dump)[1]["findings"]
    assert tree(errors) == FAULTS and (gap["id"], gap["severity"]) == ("not-collected", "unknown")
    dump.write_text(cluster.kubectl("get", "node", "a", "-o", "yaml").stdout)
    assert diagnose("--from", dump)[0] == 3


@pytest.mark.parametrize("packing", [None, "gztar", "xztar", "tar", "zip"])
def test_a_must_gather_gives_the_same_findings(diagnose, gathered, tmp_path, packing):
    path = shutil.make_archive(tmp_path / "case", packing, gathered.parent) if packing else gathered
    assert verdict(diagnose("--from", path)) == verdict(diagnose())


def verdict(answer):
    """Without what was examined, which is less in a must-gather."""
    return answer[0], answer[1]["findings"]


def test_a_must_gather_says_that_it_may_lack_namespaces(diagnose, cluster, tmp_path, capsys):
    main(["diagnose", "--from", str(must_gather(cluster, tmp_path / "some", ["calm", "default"]))])
    assert "Not examined: any namespace but the 2 gathered." in capsys.readouterr().out
    assert "not-collected" in ids(diagnose("--from", tmp_path / "some", "-n", "shop")[1], "unknown")


def test_a_gathered_file_that_was_cut_short_is_unknown(diagnose, gathered, tmp_path):
    damaged = shutil.copytree(gathered, tmp_path / "damaged")
    (pods,) = damaged.glob("*/namespaces/shop/core/pods.yaml")
    pods.write_bytes(pods.read_bytes()[:900])
    answer = diagnose("--from", damaged)[1]
    assert "crash-loop" in ids(answer, "error") and "not-collected" in ids(answer, "unknown")


@pytest.mark.slow
def test_what_oc_itself_writes_gives_the_same_findings(cluster, diagnose, tmp_path):
    def inspect(folder, *what):
        """It fails at the logs, as there is no kubelet, and writes all the rest."""
        command = [part("oc", "oc"), f"--kubeconfig={cluster.kubeconfig('admin')}", "adm", "inspect"]
        subprocess.run([*command, f"--dest-dir={tmp_path / folder}", *what], capture_output=True)

    inspect("all", *(f"ns/{name}" for name in NAMESPACES))
    inspect("all", CLUSTER_WIDE)
    assert verdict(diagnose("--from", tmp_path / "all")) == verdict(diagnose())
    inspect("one", "ns/calm")
    assert diagnose("--from", tmp_path / "one")[0] == 3
