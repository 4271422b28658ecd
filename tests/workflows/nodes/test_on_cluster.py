"""The four workflows on the real control plane, with Machines and kubelets played."""

import asyncio
import os
import re
from collections import Counter
from contextlib import suppress

import pytest

from shiftwright.cluster.answers import Answers
from shiftwright.cluster.options import Options
from shiftwright.cluster.session import Session
from shiftwright.diagnosis.machines.sets import members
from shiftwright.engine.effects import effects
from shiftwright.engine.journal.file import Journal
from shiftwright.engine.journal.run_state import read_run
from shiftwright.engine.lock import ClusterLock
from shiftwright.engine.planner import PlanOptions, make_plan
from shiftwright.engine.run.launch import approve
from shiftwright.engine.run.runner import Runner, RunOptions
from shiftwright.model.objects import holds, name_of
from shiftwright.workflows.catalogue import built_in
from tests.diagnosis.machines.conftest import BUDGETS
from tests.engine.model.trial import Killed
from tests.lab.command import ids
from tests.lab.control_plane import eventually
from tests.lab.machine_api import AUTOSCALERS, MACHINES, NODES, SETS, node
from tests.workflows.nodes.conftest import OTHER, SET

WAIT = "--timeout=60"
LARGER = "n2-standard-8"
pytestmark = pytest.mark.slow


def inputs(shop, workflow):
    if workflow.endswith("-node"):
        return {"node": shop.nodes()[-1]}
    return {"machineset": SET} | ({"instance_type": LARGER} if workflow == "resize-machineset" else {})


def planned(shop, workflow, given):
    """Journal a plan without running it. Returns the journal and the plan."""

    async def plan():
        async with Session(Options(shop.plane.kubeconfig()), Answers()) as session:
            found = built_in(workflow)
            plan = await make_plan(session, found, found.inputs.from_text(given), PlanOptions())
            assert not plan.blocked, plan.findings
            journal, claim = approve(session, plan, 60, unattended=True)
            claim.close()
            return journal, plan

    return asyncio.run(plan())


def run_killed_at_each_line(shop, journal, monkeypatch):
    """Kill the runner once just before each line of the journal and once just after, and resume it each time."""
    append, release, tries, is_dead = Journal.append, ClusterLock.release, Counter(), False

    def fatal_append(journal, record):
        nonlocal is_dead
        line = record.event, getattr(record, "step", None), getattr(record, "text", None)
        tries[line] += 1
        is_dead = tries[line] <= 2
        if tries[line] > 1:
            append(journal, record)
        if is_dead:
            raise Killed

    async def release_if_alive(lock):
        return [] if is_dead else await release(lock)

    async def resume():
        nonlocal is_dead
        async with Session(Options(shop.plane.kubeconfig()), Answers()) as session:
            while (state := read_run(journal)).status == "interrupted":
                is_dead = False
                with journal.take_runner_lock(), suppress(Killed):
                    await Runner(session, journal, built_in, RunOptions(), lambda *_: None).run()
            return state

    with monkeypatch.context() as patched:
        patched.setattr(Journal, "append", fatal_append)
        patched.setattr(ClusterLock, "release", release_if_alive)
        patched.setattr(os, "fsync", lambda _: None)
        state = asyncio.run(resume())
    assert all(tries["intent", number, None] == 3 for number, step in enumerate(state.steps) if step.intent)
    return state


def stopped_before(shop, title, monkeypatch, workflow, **given):
    """A run that was stopped just before the step whose title starts so."""
    append = Journal.append

    def stopping(journal, record):
        append(journal, record)
        titles = [step.title for step in journal.records()[0].steps[getattr(record, "step", 0) + 1 :]]
        if record.event == "verified" and titles and titles[0].startswith(title):
            journal.ask_to_stop()

    with monkeypatch.context() as patched:
        patched.setattr(Journal, "append", stopping)
        _, answer = shop.run(workflow, "--yes", WAIT, **given)
    assert answer["status"] == "paused", answer["findings"]
    return answer["run"]


def in_service(nodes, prefix=""):
    usable = (name for name, one in nodes.items() if holds(one, "Ready") and not one["spec"].get("unschedulable"))
    return sum(name.startswith(prefix) for name in usable)


@pytest.mark.parametrize(
    ("workflow", "promise", "new"),
    [("remove-node", 2, 0), ("replace-node", 2, 1), ("resize-machineset", 2, 2), ("retire-machineset", 1, 0)],
)
def test_it_survives_a_kill_at_each_line_and_keeps_its_promise(shop, monkeypatch, workflow, promise, new):
    shop.deploy("web", 3, maxUnavailable=1)
    given, before, states = inputs(shop, workflow), set(shop.names(NODES)), shop.observe()
    going = {given["node"]} if "node" in given else set(shop.nodes())
    journal, plan = planned(shop, workflow, given)
    (said,) = (finding for finding in plan.findings if finding.id == "ready-nodes")
    assert int(re.search(r"at least (\d+)", said.summary)[1]) == promise
    assert all(f"machines/{name}" in effects(plan.steps)["Deletes"] for name in going)

    state = run_killed_at_each_line(shop, journal, monkeypatch)
    assert (state.status, [f for f in state.findings if f.severity == "error"]) == ("done", [])
    history = states()
    assert min(in_service(nodes, SET if new else "") for nodes in history) == promise
    assert max(map(len, history)) == len(before) + bool(new)
    ever = {name for nodes in history for name in nodes}
    assert (len(ever - before), ever - set(shop.names(NODES))) == (new, going)
    assert shop.names(MACHINES) == shop.names(NODES)
    assert [holds(pod, "Ready") and pod["spec"]["nodeName"] not in going for pod in shop.pods()] == [True] * 3
    assert (SET in shop.names(SETS)) == (workflow != "retire-machineset")
    if workflow == "resize-machineset":
        specs = [shop.api("GET", f"{MACHINES}/{name}")["spec"] for name in shop.nodes()]
        assert {spec["providerSpec"]["value"]["machineType"] for spec in specs} == {LARGER}


def test_each_names_the_budget_that_blocks_it_before_any_write(shop):
    shop.deploy("db", 3, minAvailable=3)
    held = next(pod["spec"]["nodeName"] for pod in shop.pods() if pod["spec"]["nodeName"].startswith(SET))
    since = len(shop.plane.audit())
    for workflow in ("remove-node", "replace-node", "resize-machineset", "retire-machineset"):
        given = {"node": held} if workflow.endswith("-node") else inputs(shop, workflow)
        code, answer = shop.run(workflow, "--yes", **given)
        errors = {(f["id"], f["subject"]) for f in answer["findings"] if f["severity"] == "error"}
        assert (code, answer["status"], errors) == (1, "blocked", {("disruption-budget", "default/db")})
    assert shop.plane.writes(since) == []


def test_a_budget_that_came_later_pauses_it_and_undo_removes_the_successor(shop, monkeypatch):
    shop.deploy("db", 3, minAvailable=2)
    before = shop.names(NODES)
    old = next(pod["spec"]["nodeName"] for pod in shop.pods() if pod["spec"]["nodeName"].startswith(SET))
    run = stopped_before(shop, "Drain", monkeypatch, "replace-node", node=old)
    shop.api("PATCH", f"{BUDGETS}/db", {"spec": {"minAvailable": 3}})
    eventually(lambda: shop.api("GET", f"{BUDGETS}/db")["status"]["desiredHealthy"] == 3)
    _, answer = shop.command("resume", run)
    assert (answer["status"], answer["findings"][0]["subject"]) == ("paused", "default/db")

    code, answer = shop.command("undo", run, "--yes", WAIT)
    assert (code, shop.names(NODES), shop.replicas()) == (0, before, 2), answer["findings"]
    assert "unschedulable" not in shop.api("GET", f"{NODES}/{old}")["spec"]


def test_the_old_node_is_not_drained_while_its_successor_is_down(shop, monkeypatch):
    shop.deploy("web", 3, maxUnavailable=1)
    before, pods = shop.nodes(), {pod["metadata"]["uid"] for pod in shop.pods()}
    old = next(pod["spec"]["nodeName"] for pod in shop.pods() if pod["spec"]["nodeName"] in before)
    run = stopped_before(shop, "Cordon", monkeypatch, "replace-node", node=old)
    (new,) = set(shop.nodes()) - set(before)
    shop.set_ready(new, "False")
    _, answer = shop.command("resume", run)
    assert (answer["status"], "ready-nodes" in ids(answer, "error")) == ("paused", True)
    assert {pod["metadata"]["uid"] for pod in shop.pods()} == pods


def test_no_scale_down_is_made_that_might_take_another_machine(shop, monkeypatch):
    other, old = shop.nodes()
    run = stopped_before(shop, "Scale", monkeypatch, "remove-node", node=old)
    marks = {"machine.openshift.io/delete-machine": "yes"}
    shop.api("PATCH", f"{MACHINES}/{other}", {"metadata": {"annotations": marks}})
    _, answer = shop.command("resume", run)
    assert (answer["status"], answer["findings"][0]["id"], shop.replicas()) == ("paused", "wrong-machine", 2)

    shop.api("PATCH", f"{MACHINES}/{other}", {"metadata": {"annotations": None}})
    code, _ = shop.command("resume", run)
    assert (code, shop.nodes()) == (0, [other])
    code, answer = shop.command("undo", run, "--yes", WAIT)
    assert (code, len(shop.nodes()), old in shop.nodes()) == (0, 2, False), answer["findings"]


def test_a_type_that_the_cloud_refuses_costs_no_node(shop):
    before, shop.cloud.fate = shop.names(MACHINES), "quota"
    template = shop.api("GET", f"{SETS}/{SET}")["spec"]
    code, failed = shop.run("resize-machineset", "--yes", WAIT, machineset=SET, instance_type=LARGER)
    assert (code, ids(failed, "error")) == (1, {"machine-quota"})
    code, answer = shop.command("undo", failed["run"], "--yes", WAIT)
    assert (code, shop.names(MACHINES), shop.api("GET", f"{SETS}/{SET}")["spec"]) == (0, before, template), answer


def test_undo_of_a_resize_that_is_halfway_keeps_what_was_replaced(shop, monkeypatch):
    machines = members(shop.api("GET", f"{SETS}/{SET}"), shop.api("GET", MACHINES)["items"])
    (first, second), states = map(name_of, machines), shop.observe()
    run = stopped_before(shop, f"Mark {second}", monkeypatch, "resize-machineset", **inputs(shop, "resize-machineset"))
    *_, successor, surplus = dict.fromkeys(name for nodes in states() for name in nodes)
    code, answer = shop.command("undo", run, "--yes", WAIT)
    assert (code, shop.replicas(), set(shop.nodes())) == (0, 2, {second, successor}), answer["findings"]
    assert {first, surplus}.isdisjoint(shop.names(MACHINES))


def test_undo_of_a_retirement_brings_back_the_set_and_its_autoscaler(shop):
    limits = {"minReplicas": 1, "maxReplicas": 3, "scaleTargetRef": {"kind": "MachineSet", "name": SET}}
    head = {"apiVersion": "autoscaling.openshift.io/v1beta1", "kind": "MachineAutoscaler", "metadata": {"name": "b"}}
    shop.api("POST", AUTOSCALERS, head | {"spec": limits})
    spec = shop.api("GET", f"{SETS}/{SET}")["spec"]
    for name in shop.nodes():  # two Failed Machines rank alike, and need no mark
        shop.cloud.lose_instance(name)
    code, done = shop.run("retire-machineset", "--yes", WAIT, machineset=SET)
    assert (code, shop.names(SETS), shop.names(AUTOSCALERS)) == (0, [OTHER], []), done["findings"]
    code, answer = shop.command("undo", done["run"], "--yes", WAIT)
    assert (code, len(shop.nodes())) == (0, 2), answer["findings"]
    assert (shop.api("GET", f"{SETS}/{SET}")["spec"], shop.api("GET", f"{AUTOSCALERS}/b")["spec"]) == (spec, limits)


def test_a_dead_host_is_removed_although_its_pod_never_ends(shop):
    shop.api("POST", NODES, node("metal-1"))
    shop.set_ready("metal-1", "Unknown")
    metadata = {"name": "stuck", "finalizers": ["example.com/never"]}
    spec = {"nodeName": "metal-1", "containers": [{"name": "c", "image": "images.example/web:1"}]}
    pods = "/api/v1/namespaces/default/pods"
    shop.api("POST", pods, {"metadata": metadata, "spec": spec})
    assert ids(shop.run("remove-node", "--yes", node="metal-1")[1], "error") == {"pod-unmanaged"}
    code, done = shop.run("remove-node", "--yes", "--accept=pod-unmanaged", WAIT, node="metal-1")
    assert (code, "metal-1" in shop.names(NODES), shop.names(pods)) == (0, False, ["stuck"]), done["findings"]
    assert "kubelet-left" in ids(done, "warning")
    shop.api("PATCH", f"{pods}/stuck", {"metadata": {"finalizers": None}})
