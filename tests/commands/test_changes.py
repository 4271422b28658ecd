"""Each kind of change on a real API server: its printed `oc` command leaves the objects as the run does."""

import inspect
import json
import re
import sys

import pytest

from shiftwright.engine.changes.api import Create, Delete, Patch
from shiftwright.engine.changes.certificates import ApproveCsr
from shiftwright.engine.changes.clone import Clone
from shiftwright.engine.changes.eviction import Evict
from shiftwright.engine.changes.marks import Mark
from shiftwright.engine.changes.master_config import ValidateMasterConfig
from shiftwright.engine.changes.removal import AddMachine, DeleteDrained, EmptyNode, ScaleDown
from shiftwright.engine.script import as_script
from shiftwright.engine.step import Step
from shiftwright.engine.workflow import Workflow
from tests import builders
from tests.commands.real_oc import kinds_of_change, shell, write_with_oc
from tests.diagnosis.machines.samples import approved, let_anyone_ask, request, send
from tests.engine import scenario
from tests.lab.machine_api import node

NODE = "master-0"
AWKWARD = {"quotes": 'it\'s "$HOME" `id` \\', "lines": "a: 1\nEND OF MANIFEST\n\n", "y": "on", "time": "12:30 é"}
OLD = scenario.config_map("shop", "settings", level="2", legacy="yes")


def pod(namespace, name, spec=None, **metadata):
    """With no grace period, it goes without a kubelet."""
    spec = {"nodeName": NODE, "terminationGracePeriodSeconds": 0} | (spec or {})
    return builders.pod(name, namespace=namespace, metadata=metadata, **spec)


def owned_by(kind, name):
    return [{"apiVersion": "apps/v1", "kind": kind, "name": name, "uid": f"uid-of-{name}", "controller": True}]


def changes(cluster):
    yield Create(create="shop/configmaps/new", manifest=scenario.config_map("shop", "new", **AWKWARD))
    yield Clone(create="shop/configmaps/copy", manifest=scenario.config_map("shop", "copy", level="3"), clone=OLD)
    yield Patch(patch="shop/configmaps/settings", merge={"data": AWKWARD | {"level": "4", "legacy": None}})
    yield Mark(mark=f"nodes/{NODE}", labels={"node-role.kubernetes.io/infra": ""}, annotations={"note": "a 'b'"})
    yield Delete(delete="shop/configmaps/*?labels=kind=cache")
    yield Patch(patch=f"nodes/{NODE}", merge={"spec": {"unschedulable": True}})
    yield Evict.of(cluster, NODE)
    yield ApproveCsr(approve_csr="client", host="newcomer")


FLOW = Workflow(
    "scenario",
    "Scenario",
    scenario.Nothing,
    lambda given, cluster: [Step(title=change.subject, do=change) for change in changes(cluster)],
)
TRIED = {Create, Clone, Patch, Mark, Delete, Evict, ApproveCsr}
IN_WORKFLOWS = {AddMachine, DeleteDrained, EmptyNode, ScaleDown}  # test_workflows.py runs their commands


@pytest.fixture(scope="module")
def server(api):
    let_anyone_ask(api)
    for namespace in ("shop", "openshift-etcd"):
        api.kubectl("create", "namespace", namespace)
        api.kubectl("create", "serviceaccount", "default", "-n", namespace)
    api.create(builders.daemonset("agent"))
    return api


def stage(server):
    """Start anew, with a master as library-go leaves it: its guard pod has no owner."""
    server.kubectl("delete", "nodes,csr", "--all", "--wait=false")
    server.kubectl("delete", "pods,configmaps", "--all", "-n", "shop", "--wait=false")
    caches = [scenario.config_map("shop", name) for name in ("cache-a", "cache-b")]
    for cache in caches:
        cache["metadata"]["labels"] = {"kind": "cache"}
    scratch = {"volumes": [{"name": "scratch", "emptyDir": {}}]}
    server.create(
        *(node(NODE), OLD, *caches),
        pod("shop", "web", scratch, ownerReferences=owned_by("ReplicaSet", "web")),
        pod("shop", "agent", ownerReferences=owned_by("DaemonSet", "agent")),
        pod("openshift-etcd", f"etcd-guard-{NODE}", labels={"app": "guard"}),
    )
    return send(server, request("client", "newcomer"))


def objects(server):
    listed = server.get("nodes,pods,configmaps", "-A")["items"]
    return {
        f"{obj['kind']} {obj['metadata']['name']}": {
            **{key: obj["metadata"].get(key) for key in ("labels", "annotations")},
            "content": None if obj["kind"] == "Pod" else obj.get("spec", obj.get("data")),
        }
        for obj in listed
        if obj["metadata"].get("namespace") in (None, "shop", "openshift-etcd")
    }


async def there_and_back(server):
    """The objects after the run, and after its undo."""
    csr, kubeconfig = stage(server), server.kubeconfig()
    journal, run = await scenario.apply(kubeconfig, await scenario.plan(kubeconfig, FLOW), FLOW)
    assert (run.status, approved(server)) == ("done", {csr}), run.findings
    after = objects(server)
    _, undo = await scenario.apply(kubeconfig, await scenario.undo_plan(kubeconfig, FLOW, journal), FLOW)
    assert undo.status == "done", undo.findings
    return after, objects(server)


async def test_the_commands_of_a_run_and_its_undo_leave_what_they_leave(server, monkeypatch):
    after, undone = await there_and_back(server)
    assert [name for name in after if name.startswith("Pod")] == ["Pod agent"]
    assert (after["ConfigMap new"]["content"], undone["ConfigMap settings"]["content"]) == (AWKWARD, OLD["data"])

    ran = write_with_oc(monkeypatch, server.kubeconfig())
    assert await there_and_back(server) == (after, undone)
    assert len(ran) == 8 + 5, json.dumps(ran, indent=1)

    csr, plan = stage(server), await scenario.plan(server.kubeconfig(), FLOW)
    assert {type(planned.step.do) for planned in plan.steps} == TRIED
    shell(as_script(plan), server.kubeconfig())
    assert (objects(server), approved(server)) == (after, {csr})


def test_no_other_kind_of_change_prints_an_oc_command():
    """A new kind that does belongs in `changes`. Advice, as in `fix = ...`, is not a step's command."""
    for kind in kinds_of_change() - TRIED - IN_WORKFLOWS - {ValidateMasterConfig}:  # that one runs on a master
        source = inspect.getsource(sys.modules[kind.__module__])
        lines = [line for line in source.splitlines() if re.search(r"\boc\b", line) and "fix" not in line]
        assert (lines, issubclass(kind, tuple(TRIED))) == ([], False), kind
