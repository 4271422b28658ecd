"""Saved plans, exports and --verify, through the command line on a real API server, with the real kubectl."""

import json
from base64 import b64encode

import pytest
import yaml

from shiftwright.engine.approval.plan_file import digest_of
from tests.builders import api_object
from tests.engine.scenario import config_map
from tests.lab.command import ids, in_process
from tests.lab.exporting import check_export, essence
from tests.lab.openshift import define, definition

PASSWORD = "correct-horse-battery"


class Desk:
    def __init__(self, api, ns, capsys, folder):
        self.api, self.ns, self.capsys, self.folder = api, ns, capsys, folder
        self.file, self.out = folder / "plan.json", folder / "out"

    def ask(self, *arguments, user="operator"):
        code, answer = in_process(self.capsys, *arguments, "--kubeconfig", self.api.kubeconfig(user))
        assert "internal-error" not in ids(answer), answer["findings"]
        return code, answer

    def runbook(self, *actions, **more):
        steps = [
            {"title": f"Step {n}"} | (a if "do" in a or "instructions" in a else {"do": a})
            for n, a in enumerate(actions, 1)
        ]
        path = self.folder / "change.yaml"
        path.write_text(yaml.safe_dump({"version": 1, "id": "change", "steps": steps} | more, sort_keys=False), "utf-8")
        return path

    def patch(self, target="configmaps/settings", **merge):
        return {"patch": f"{self.ns}/{target}", "merge": merge}

    def save(self, *actions, flags=(), **more):
        code, answer = self.ask("run", self.runbook(*actions, **more), "--plan", "--save-plan", self.file, *flags)
        assert code == 0, answer["findings"]
        return answer

    def export(self, *actions, flags=(), **more):
        code, answer = self.ask("run", self.runbook(*actions, **more), "--plan", "--export", self.out, *flags)
        assert code == 0, answer["findings"]
        return answer

    def refusal(self, *flags):
        """The exit code and the errors of an apply, which must have written nothing."""
        audited = len(self.api.audit())
        code, answer = self.ask("apply", self.file, "--yes", *flags)
        assert (self.api.writes(audited), answer["status"]) == ([], "blocked")
        return code, json.dumps([finding for finding in answer["findings"] if finding["severity"] != "info"])

    def merge(self, target, **patch):
        self.api.kubectl("patch", target, "-n", self.ns, "--type=merge", "-p", json.dumps(patch))

    def get(self, target="configmap/settings"):
        return self.api.get(target, "-n", self.ns)

    def rewrite(self, change):
        """Edit the file, and give it the digest that fits."""
        change(data := json.loads(self.file.read_bytes()))
        self.file.write_text(json.dumps(data | {"digest": digest_of(data)}), "utf-8")

    def exported(self):
        return "".join(path.read_text("utf-8") for path in self.out.rglob("*") if path.is_file())


@pytest.fixture
def desk(api, ns, capsys, tmp_path):
    return Desk(api, ns, capsys, tmp_path)


def test_a_plan_outlasts_other_changes_and_windows_and_is_applied_once(desk):
    digest = desk.save(desk.patch(data={"level": "4", "legacy": None}, metadata={"labels": {"c": "d"}}))["digest"]
    desk.merge("configmap/settings", metadata={"labels": {"a": "b"}}, data={"other": "y"})
    indented = json.dumps(json.loads(desk.file.read_bytes()), indent=8, sort_keys=True)
    desk.file.write_bytes(indented.replace("\n", "\r\n").encode("utf-8-sig"))
    code, done = desk.ask("apply", desk.file, "--yes", "--reviewed", digest)
    assert (code, done["status"], desk.get()["data"]) == (0, "done", {"level": "4", "other": "y"})
    assert f"**Saved plan:** {digest}" in desk.ask("report", done["run"])[1]["report"]
    assert "has nothing left to change" in desk.refusal()[1]


def test_a_plan_is_the_same_after_a_tool_has_written_its_numbers_another_way(desk):
    desk.save(desk.patch(metadata={"generation": 7}))
    desk.file.write_text(json.dumps(json.loads(desk.file.read_bytes(), parse_int=float)), "utf-8")
    assert "saved-plan" in ids(desk.ask("apply", desk.file)[1], "info")


def test_a_changed_field_is_drift_with_the_difference_and_cannot_be_waived(desk):
    desk.save(desk.patch(data={"level": "4"}))
    desk.merge("configmap/settings", data={"level": "3"})
    code, said = desk.refusal("--accept=drift")
    assert code == 1 and '"drift"' in said and r"-    level: \"2\"" in said and r"+    level: \"3\"" in said


def test_an_object_that_the_approver_did_not_see_is_not_deleted(desk):
    desk.merge("configmap/old", metadata={"labels": {"stale": "yes"}})
    desk.save({"delete": f"{desk.ns}/configmaps/*?labels=stale=yes"})
    desk.merge("configmap/settings", metadata={"labels": {"stale": "yes"}})
    code, said = desk.refusal()
    assert code == 1 and '"drift"' in said and "configmaps/settings" in said


def test_another_cluster_at_the_same_address_is_refused_and_so_is_one_that_cannot_be_told(desk):
    desk.save(desk.patch(data={"level": "4"}))
    code, unsure = desk.ask("apply", desk.file, "--yes", user="viewer")
    assert code == 3 and "Nothing confirms that this is the plan's cluster" in unsure["findings"][0]["summary"]
    desk.rewrite(lambda plan: plan["cluster"].update(uid="of-the-cluster-that-was-here-before"))
    code, said = desk.refusal()
    assert code == 1 and '"wrong-cluster"' in said and "Another cluster answers at that address" in said


def test_an_edited_file_is_refused_and_with_a_new_digest_still_writes_nothing_of_its_own(desk):
    digest = desk.save(desk.patch(data={"level": "4"}))["digest"]
    saved = desk.file.read_text("utf-8")
    for text, why in (
        (saved.replace('"4"', '"9"'), "was edited or damaged"),
        (saved[:200], "is damaged"),
        (saved.replace('"workflow":', '"workflow": "move-router", "workflow":'), "a key is there twice"),
        (saved.replace('"format": 1', '"format": 2'), "Use the newer shiftwright"),
    ):
        desk.file.write_text(text, "utf-8")
        code, said = desk.refusal()
        assert code == 2 and why in said
    desk.file.write_text(saved, "utf-8")
    desk.rewrite(lambda plan: plan["steps"][0]["change"]["merge"]["data"].update(level="9"))
    assert '"drift"' in desk.refusal()[1]
    assert "is not the plan that was approved" in desk.refusal("--reviewed", digest)[1]
    desk.file.write_text(saved, "utf-8")
    desk.rewrite(lambda plan: plan["steps"][0].update(diff=["+nothing much"]))
    assert '"drift"' in desk.refusal()[1]


def test_a_waiver_covers_only_what_the_approver_saw(desk):
    def claim(name):
        wish = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
        desk.api.create(api_object("v1", "PersistentVolumeClaim", name, desk.ns, spec=wish))

    claim("first")
    desk.save({"delete": f"namespaces/{desk.ns}"}, flags=["--accept=deletes-data"])
    code, covered = desk.ask("apply", desk.file, "--plan")
    assert (code, ids(covered, "warning")) == (0, {"deletes-data"})
    desk.api.kubectl("create", "configmap", "shiftwright-lock", "-n", "kube-system", "--from-literal=run=another")
    desk.rewrite(lambda plan: plan["accepted"].append("locked"))
    assert '"locked", "severity": "error"' in desk.refusal()[1]
    claim("second")
    code, said = desk.refusal()
    assert code == 1 and '"deletes-data", "severity": "error"' in said


def test_no_secret_is_saved_or_exported_yet_a_changed_one_is_drift(desk):
    desk.api.kubectl("create", "secret", "generic", "db", "-n", desk.ns, "--from-literal=password=the-earlier-one")
    action, given = desk.patch("secrets/db", stringData={"password": "${password}"}), f"--set=password={PASSWORD}"
    desk.save(action, inputs={"password": {}}, flags=[given])
    exported = desk.export(action, inputs={"password": {}}, flags=[given])
    assert "manual-step" in ids(exported) and exported["files"] == ["CHANGE-REQUEST.md", "plan.json"]
    written = desk.file.read_text("utf-8") + desk.exported()
    for value in (PASSWORD, "the-earlier-one"):
        assert value not in written and b64encode(value.encode()).decode()[:16] not in written
    assert desk.ask("run", desk.folder / "change.yaml", given, "--verify", "--timeout=0.1")[1]["status"] == "failed"
    assert "has to be given again" in desk.refusal()[1]
    desk.merge("secret/db", stringData={"password": "a-rotated-one"})
    assert "a hidden value differs" in desk.refusal(given)[1]
    desk.merge("secret/db", stringData={"password": "the-earlier-one"})
    assert desk.ask("apply", desk.file, "--yes", given)[0] == 0
    assert desk.get("secret/db")["data"]["password"] == b64encode(PASSWORD.encode()).decode()
    assert desk.ask("run", desk.folder / "change.yaml", given, "--verify")[1]["status"] == "done"


def deployment(namespace, *containers):
    template = {"metadata": {"labels": {"a": "b"}}, "spec": {"containers": containers, "nodeSelector": {"disk": "ssd"}}}
    spec = {"replicas": 2, "selector": {"matchLabels": {"a": "b"}}, "template": template}
    return api_object("apps/v1", "Deployment", "web", namespace, spec=spec)


@pytest.fixture(scope="module")
def widgets(api):
    define(api, definition("widgets.example.com", "Widget", namespaced=True))


@pytest.mark.parametrize("made_by", ["apply", pytest.param("create", marks=pytest.mark.slow)])
def test_kubectl_leaves_what_the_run_leaves_and_takes_nothing_else_away(desk, widgets, made_by):
    app = {"name": "app", "image": "app:1", "env": [{"name": "LEVEL", "value": "2"}]}
    widget = api_object("example.com/v1", "Widget", "w", desk.ns, spec={"keep": 1, "map": {"a": "1"}, "list": [1, 2]})
    for obj in (deployment(desk.ns, app | {"command": ["broken"]}), widget):
        desk.api.kubectl(made_by, "-f", "-", stdin=json.dumps(obj))
    desk.merge("deployment/web", spec={"replicas": 5})  # as an autoscaler would, behind the annotation's back
    pod = {"nodeSelector": {"disk": None, "role": ""}, "containers": [app | {"image": "app:2"}]}
    runbook = desk.runbook(
        desk.patch("deployments.apps/web", spec={"template": {"spec": pod}}),
        desk.patch("widgets.example.com/w", spec={"map": {"a": None, "b": "on"}, "list": [2]}),
        desk.patch(data={"legacy": None}, metadata={"annotations": {"selector": ""}}),
        desk.patch(data={"level": "4"}),
        {"create": f"{desk.ns}/configmaps/new", "manifest": config_map(desk.ns, "new", y="n")},
    )

    def read():
        return [essence(obj) for obj in desk.get("deployments,widgets,configmaps")["items"]]

    assert ids(check_export(desk.api, desk.capsys, desk.out, [runbook], read), "warning") == set()
    request = (desk.out / "CHANGE-REQUEST.md").read_text("utf-8").splitlines()
    headings = [line[3:] for line in request if line.startswith("## ")]
    assert headings == ["Purpose", "Impact", "Checks", "Steps", "Verification", "Rollback"] and len(request) <= 60


def test_what_no_manifest_can_do_is_a_manual_step_and_later_manifests_wait_for_it(desk):
    app, helper = ({"name": name, "image": name} for name in ("app", "helper"))
    desk.api.create(deployment(desk.ns, app, helper))
    desk.merge("configmap/settings", metadata={"annotations": {"note": "x"}})
    exported = desk.export(
        desk.patch(data={"level": "4"}),
        {"delete": f"{desk.ns}/configmaps/old"},
        desk.patch(data={"other": "z"}),
        desk.patch(metadata={"annotations": {"note": None}}),
        desk.patch("deployments.apps/web", spec={"template": {"spec": {"containers": [app]}}}),
    )
    manual = [finding["subject"] for finding in exported["findings"] if finding["id"] == "manual-step"]
    assert manual == ["Step 2", "Step 4", "Step 5"] and "export-order" in ids(exported)
    assert "oc delete configmaps old" in (desk.out / "CHANGE-REQUEST.md").read_text("utf-8")
    desk.api.kubectl("apply", "-k", desk.out)
    assert desk.get()["data"] == {"level": "4", "legacy": "on", "other": "x"}
    desk.api.kubectl("apply", "-k", desk.out / "stage-3")
    assert desk.get()["data"] == {"level": "4", "legacy": "on", "other": "z"}
    code, partly = desk.ask("run", desk.folder / "change.yaml", "--verify", "--against", desk.out, "--timeout=0.1")
    assert (code, [step["status"] for step in partly["steps"]]) == (1, ["done", "failed", "done", "failed", "failed"])
    assert f"Step 2: {desk.ns}/configmaps/old is still there" in partly["findings"][0]["evidence"]


def test_an_export_overwrites_nothing_and_is_advised_for_what_argo_cd_owns(desk):
    desk.merge("configmap/settings", metadata={"labels": {"argocd.argoproj.io/instance": "shop"}})
    runbook = desk.runbook(desk.patch(data={"level": "4"}))
    assert "--export DIR" in desk.ask("run", runbook, "--plan")[1]["findings"][0]["fix"]
    desk.out.mkdir()
    (theirs := desk.out / "kustomization.yml").write_text("resources: []\n", "utf-8")
    code, refused = desk.ask("run", runbook, "--export", desk.out)
    assert (code, ids(refused), list(desk.out.iterdir())) == (2, {"bad-input"}, [theirs])
    assert desk.ask("run", runbook, "--yes", "--save-plan", desk.file)[0] == 2
    assert desk.get()["data"]["level"] == "2"


def test_what_a_later_step_removes_gets_no_manifest(desk):
    exported = desk.export(desk.patch(data={"level": "4"}), {"delete": f"{desk.ns}/configmaps/settings"})
    assert exported["files"] == ["CHANGE-REQUEST.md", "plan.json"]
