"""Projects of a real control plane, applied to a second API server with kubectl."""

import base64
import os
import re
import shlex
import stat
from pathlib import Path

import pytest
import yaml

from shiftwright.export.kinds import KINDS
from shiftwright.export.versions import modernise
from tests.lab.command import ids, shiftwright, shiftwright_json
from tests.lab.control_plane import eventually
from tests.lab.openshift import define, definition

pytestmark = pytest.mark.slow

PROJECTS = ("shop", "wiki", "reports")
OBJECTS = list(yaml.safe_load_all(Path(__file__).with_name("projects.yaml").read_text("utf-8")))
OPENSHIFT = (
    definition("deploymentconfigs.apps.openshift.io", "DeploymentConfig", namespaced=True),
    definition("routes.route.openshift.io", "Route", namespaced=True),
)


@pytest.fixture(scope="module")
def old(plane):
    define(plane, *OPENSHIFT, definition("dashboards.example.com", "Dashboard", namespaced=True))
    plane.create(*OBJECTS)
    eventually(lambda: len(plane.get("pods", "-n", "shop")["items"]) == 4)
    eventually(lambda: plane.get("pvc", "-n", "wiki")["items"])
    eventually(lambda: plane.get("pvc", "uploads", "-n", "shop")["status"]["phase"] == "Bound")
    return plane


def arguments(plane, to, projects=PROJECTS, user="operator"):
    inputs = ("--set", f"projects={','.join(projects)}", "--set", f"to={to}")
    return ("run", "export-projects", *inputs, "--kubeconfig", plane.kubeconfig(user))


def names(plane, kind, project):
    return {obj["metadata"]["name"] for obj in plane.get(kind, "-n", project)["items"]}


def test_three_projects_apply_cleanly_arrive_stopped_and_start_by_their_checklist(old, api, tmp_path):
    to = tmp_path / "export"
    planned = shiftwright(*arguments(old, to), "--plan", "--script", tmp_path / "plan.sh")
    assert (planned.returncode, to.exists()) == (0, False)
    done = shiftwright(*arguments(old, to), "--yes", "--json")
    assert (done.returncode, old.writes()) == (0, []), done.stdout
    files = [path for path in to.rglob("*") if path.is_file()]
    assert {stat.S_IMODE(path.stat().st_mode) for path in files} == {0o600}
    state = [path for path in Path(os.environ["XDG_STATE_HOME"]).rglob("*") if path.is_file()]
    shown = [path.read_text("utf-8") for path in (*state, *to.glob("*/*.md"), tmp_path / "plan.sh")]
    everything = "".join([*shown, planned.stdout, done.stdout, done.stderr])
    assert not re.search(f"swordfish|{base64.b64encode(b'swordfish').decode()}", everything)
    exported = "".join(path.read_text("utf-8") for path in files if ".yaml" in path.name)
    owned = (
        r"uid:|resourceVersion|managedFields|creationTimestamp|status:|ownerRef|volumeName|nodePort|172\.30\.\d+\.\d+$"
    )
    assert re.findall(owned, exported, re.MULTILINE) == []

    define(api, *OPENSHIFT)
    applied = api.kubectl("apply", "--validate=strict", "-R", "-f", str(to))
    assert [line for line in applied.stderr.splitlines() if "Endpoints is deprecated" not in line] == []
    assert names(api, "secrets", "shop") == {"db"}
    assert base64.b64decode(api.get("secret", "db", "-n", "shop")["data"]["password"]) == b"swordfish-in-a-secret"
    assert api.get("cm", "awkward", "-n", "shop")["data"] == old.get("cm", "awkward", "-n", "shop")["data"]
    assert api.get("sa", "web", "-n", "shop")["imagePullSecrets"] == [{"name": "vendor"}]
    assert names(api, "rolebindings", "shop") == {"system:image-pullers"}
    assert (names(api, "endpoints", "wiki"), names(api, "pvc", "wiki")) == ({"ldap"}, {"data-db-0"})
    assert api.get("service", "db", "-n", "wiki")["spec"]["clusterIP"] == "None"
    assert [route["spec"].get("host") for route in api.get("routes", "-n", "shop")["items"]] == [
        None,
        "shop.example.com",
    ]
    assert api.get("pods,replicasets,jobs", "-A")["items"] == []

    def running(plane):
        workloads = plane.get("deployments,statefulsets,daemonsets,cronjobs", "-A")["items"]
        return [obj["spec"] for obj in workloads]

    stopped = running(api)
    assert [spec["replicas"] for spec in stopped[:2]] == [0, 0]
    assert (stopped[2]["template"]["spec"]["nodeSelector"], stopped[3]["suspend"]) == (
        {"shiftwright.io/stopped": "true"},
        True,
    )
    config = api.get("deploymentconfig", "wiki", "-n", "wiki")["spec"]
    assert (config["replicas"], config["paused"]) == (0, True)
    lists = "".join((to / name / "CHECKLIST.md").read_text("utf-8") for name in PROJECTS)
    for command in re.findall(r"^- \[ \] `oc (-n .*)`$", lists, re.MULTILINE):
        if "scale deploymentconfig" not in command:  # the stand-in definition has no scale subresource
            api.kubectl(*shlex.split(command))
    assert running(api) == running(old)
    for words in (
        "nfs.example.com:/exports/7",
        "1000080000/10000",
        "shop.example.com",
        "30080",
        "old cluster's registry",
    ):
        assert words in lists
    assert "dashboards.example.com.yaml.held" in lists
    api.kubectl("apply", "-f", str(to / "reports/jobs.yaml.held"), "-f", str(to / "shop/pods.yaml.held"))
    assert "nodeName" not in api.get("pod", "by-hand", "-n", "shop")["spec"]

    code, again = shiftwright_json(*arguments(old, to), "--yes")
    assert (code, again["status"], ids(again, "error")) == (1, "blocked", {"name-taken"})


def test_secrets_that_cannot_be_read_block_until_accepted_and_are_then_on_the_checklist(old, tmp_path):
    old.kubectl("create", "rolebinding", "tenant", "--clusterrole=view", "--user=tenant", "-n", "wiki")
    command = (*arguments(old, tmp_path, ["wiki"], "tenant"), "--yes")
    code, answer = shiftwright_json(*command)
    assert (code, ids(answer, "error"), (tmp_path / "wiki").exists()) == (1, {"export-incomplete"}, False)
    assert shiftwright_json(*command, "--accept", "export-incomplete")[0] == 0
    assert "## Not exported\n\n- [ ] " in (text := (tmp_path / "wiki/CHECKLIST.md").read_text("utf-8"))
    assert "- [ ] secrets: " in text


@pytest.mark.parametrize(
    ("projects", "more", "outcome"),
    [
        (["shop", "shopp"], (), (1, {"not-found"})),
        (["../shop"], (), (2, {"bad-input"})),
        (["shop"], ("--read-only",), (1, {"read-only"})),
    ],
)
def test_nothing_is_written_for_a_wrong_name_or_when_read_only(old, tmp_path, projects, more, outcome):
    code, answer = shiftwright_json(*arguments(old, tmp_path / "export", projects), "--yes", *more)
    assert ((code, ids(answer, "error")), (tmp_path / "export").exists()) == (outcome, False)


def test_a_project_that_is_being_deleted_is_not_taken_for_whole(old, tmp_path):
    held = {"name": "held", "namespace": "leaving", "finalizers": ["example.com/hold"]}
    old.kubectl("create", "namespace", "leaving")
    old.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": held})
    old.kubectl("delete", "namespace", "leaving", "--wait=false")
    code, answer = shiftwright_json(*arguments(old, tmp_path, ["leaving"]), "--plan")
    assert (code, ids(answer, "error")) == (1, {"export-incomplete"})


def test_what_only_openshift_3_serves_is_rewritten_for_today(api):
    objects = list(yaml.safe_load_all(Path(__file__).with_name("old_versions.yaml").read_text("utf-8")))
    for obj in objects:
        modernise(obj, next(kind for kind in KINDS if kind.kind == obj["kind"]), for_openshift4=True)
    trial = ("create", "--dry-run=server", "--validate=strict", "-o", "jsonpath={.kind} ", "-f", "-")
    assert api.kubectl(*trial, stdin=yaml.safe_dump_all(objects)).stdout.split() == [obj["kind"] for obj in objects]
