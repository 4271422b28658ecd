"""The `oc` commands in RESTORE.md, CHECKLIST.md and a step's instructions, on a real API server."""

import json
import re
from importlib.resources import files

import pytest

from shiftwright.workflows.catalogue import built_in
from tests.commands.real_oc import shell
from tests.lab.command import in_process
from tests.lab.machine_api import node
from tests.lab.openshift import define, definition
from tests.workflows.backup.saved_masters import SavedMasters

OPERATORS = {
    "etcds": "Etcd",
    "kubeapiservers": "KubeAPIServer",
    "kubecontrollermanagers": "KubeControllerManager",
    "kubeschedulers": "KubeScheduler",
}
OVERRIDE = "useUnsupportedUnsafeNonHANonProductionUnstableEtcd"
WAIT = "oc adm wait-for-stable-cluster"


@pytest.fixture(scope="module")
def operated(api):
    define(api, *(definition(f"{plural}.operator.openshift.io", kind) for plural, kind in OPERATORS.items()))
    return api


@pytest.mark.parametrize(("minor", "overrides"), [(16, None), (20, None), (20, {"other": True})])
def test_a_restore_turns_the_guard_off_and_leaves_the_overrides_as_they_were(operated, minor, overrides):
    spec = {"managementState": "Managed"} | ({"unsupportedConfigOverrides": overrides} if overrides else {})
    head = {"apiVersion": "operator.openshift.io/v1", "metadata": {"name": "cluster"}, "spec": spec}
    operated.kubectl("delete", ",".join(OPERATORS), "--all")
    operated.create(*(head | {"kind": kind} for kind in OPERATORS.values()))
    cluster = SavedMasters(minor)
    cluster.objects["etcds.operator.openshift.io"] = [head]
    seen = []
    for command in re.findall(r"^oc .*?(?= &&$|$)", cluster.guide(), re.MULTILINE):
        # It watches real operators for minutes, so only its name is checked.
        said = shell(f"{command} --help" if command == WAIT else command, operated.kubeconfig())
        assert command != WAIT or f"{WAIT} [flags]" in said
        seen.append(operated.get("etcd", "cluster")["spec"].get("unsupportedConfigOverrides"))
    assert (seen[0], seen[-1]) == ((overrides or {}) | {OVERRIDE: True}, overrides)
    redeployed = ["forceRedeploymentReason" in one["spec"] for one in operated.get(",".join(OPERATORS))["items"]]
    assert redeployed == [minor < 18] * 4


def test_the_checklist_brings_an_exported_project_back(api, capsys, tmp_path):
    pod = {"containers": [{"name": "app", "image": "app"}]}
    selecting = {"selector": {"matchLabels": {"app": "a"}}, "template": {"metadata": {"labels": {"app": "a"}}}}
    selecting["template"]["spec"] = pod
    job = {"template": {"spec": pod | {"restartPolicy": "Never"}}}
    specs = {
        ("apps/v1", "Deployment"): selecting | {"replicas": 3},
        ("apps/v1", "DaemonSet"): selecting,
        ("batch/v1", "CronJob"): {"schedule": "0 3 * * *", "jobTemplate": {"spec": job}},
        ("batch/v1", "Job"): job,
    }
    api.kubectl("create", "namespace", "shop")
    metadata = {"name": "a", "namespace": "shop"}
    api.create(*({"apiVersion": v, "kind": k, "metadata": metadata, "spec": spec} for (v, k), spec in specs.items()))

    def workloads():
        return [one["spec"] for one in api.get("deployments,daemonsets,cronjobs", "-n", "shop")["items"]]

    before, inputs = workloads(), ("--set=projects=shop", f"--set=to={tmp_path}")
    assert in_process(capsys, "run", "export-projects", *inputs, "--yes", "--kubeconfig", api.kubeconfig())[0] == 0
    api.kubectl("delete", "deployments,daemonsets,cronjobs,jobs", "--all", "-n", "shop")
    for command in re.findall(r"`(oc [^`]*)`", (tmp_path / "shop/CHECKLIST.md").read_text("utf-8")):
        shell(f"cd {tmp_path}/shop && {command}", api.kubeconfig())
    assert (workloads(), len(api.get("jobs", "-n", "shop")["items"])) == (before, 1)


@pytest.mark.parametrize("minor", [5, 16, 20])
def test_the_instructions_for_a_new_host(api, minor):
    flow = built_in("add-node")
    steps = flow.plan(flow.inputs(host="worker-9", addresses=("127.0.0.9",)), SavedMasters(minor))
    commands = [command for step in steps for command in re.findall(r"^ +(oc .*)", step.note or "", re.MULTILINE)]
    if minor >= 17:
        # These pull the release image, so only their flags are checked. `--help` does not excuse an unknown one.
        assert [" node-image " in shell(f"{command} --help", api.kubeconfig()) for command in commands] == [True] * 2
        return
    secret, namespace = "worker-user-data" + "-managed" * (minor > 5), "openshift-machine-api"
    api.kubectl("create", "namespace", namespace, check=False)
    api.kubectl("create", "secret", "generic", secret, "-n", namespace, '--from-literal=userData={"ignition":{}}')
    [command] = commands
    assert json.loads(shell(f"{command} && cat worker.ign", api.kubeconfig())) == {"ignition": {}}


def test_the_instructions_of_the_shipped_runbooks(api):
    api.create(node("worker-1"))
    texts = (path.read_text("utf-8") for path in files("shiftwright.assets").joinpath("runbooks").iterdir())
    commands = [command for text in texts for command in re.findall(r"`(oc [^`]*)`", text)]
    assert commands
    for command in commands:
        shell(command.replace("${node}", "worker-1"), api.kubeconfig())
