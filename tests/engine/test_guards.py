"""A run on a cluster that changed after its plan, on a real API server."""

import json

import pytest

from shiftwright.engine.changes.api import Create, Delete, Patch
from shiftwright.engine.changes.eviction import Evict
from shiftwright.engine.conditions.objects import Gone
from shiftwright.engine.journal.file import Journal
from shiftwright.engine.journal.report import report
from shiftwright.engine.step import Step
from shiftwright.model.finding import Severity
from tests import builders
from tests.builders import namespace
from tests.engine.scenario import apply, approved, config_map, plan, resume, workflow
from tests.engine.test_runs import ids, lock
from tests.lab import machine_api
from tests.lab.machine_api import NAMESPACE, node
from tests.lab.masters import budget, master, pod
from tests.lab.openshift import define, definition
from tests.lab.stage import Stage

SETS, MACHINES = (f"{NAMESPACE}/{plural}.machine.openshift.io" for plural in ("machinesets", "machines"))
INFRA = {"node-role.kubernetes.io/infra": ""}


@pytest.fixture(scope="module", autouse=True)
def with_machine_api(api):
    machine_api.install(api)


@pytest.fixture
def stage(api, ns):
    with Stage(api) as staged:
        staged.put(namespace(ns), node("w0"), node("w1"))
        yield staged


def owned_by(kind, name):
    return {"ownerReferences": [{"apiVersion": "v1", "kind": kind, "name": name, "uid": name, "controller": True}]}


def replica(ns, of, suffix, on="w0"):
    return pod(ns, f"{of}-{suffix}", on, {"app": of}, generateName=f"{of}-", **owned_by("ReplicaSet", of))


def claim(ns, name):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    metadata = {"name": name, "namespace": ns, "labels": {"kind": "cache"}}
    return {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": spec}


def machine(name, of=None, role="worker"):
    status = {"phase": "Running", "nodeRef": {"kind": "Node", "name": name}}
    return builders.machine(name, status, of=of, role=role, metadata=owned_by("MachineSet", of) if of else None)


def machineset(name):
    typed = {"apiVersion": "machine.openshift.io/v1beta1", "kind": "MachineSet"}
    return typed | {"metadata": {"name": name, "namespace": NAMESPACE}, "spec": {"replicas": 1}}


def doing(*changes):
    return workflow(*(Step(title=f"Step {number}", do=change) for number, change in enumerate(changes, 1)))


def is_untouched(stage, obj):
    return "deletionTimestamp" not in (stage.get(obj) or {"metadata": {"deletionTimestamp": "gone"}})["metadata"]


async def test_a_bare_pod_that_arrives_after_the_plan_is_not_evicted_without_an_answer(api, stage, ns):
    stage.put(seen := pod(ns, "seen", "w0"))
    planned = await plan(api.kubeconfig(), doing(Evict(evict="w0")), accept=["pod-unmanaged"])
    stage.put(late := pod(ns, "late", "w0"))

    journal, state = await apply(api.kubeconfig(), planned)
    assert (state.status, ids(state), lock(api)) == ("paused", {"pod-unmanaged", "not-in-plan"}, [])
    assert "late" in state.question.prompt and "seen" not in state.question.prompt
    assert is_untouched(stage, late) and is_untouched(stage, seen)

    stage.put(later := pod(ns, "later", "w0"))
    state = await resume(api.kubeconfig(), journal, answers={state.question.key: "waive"})
    assert state.status == "paused" and is_untouched(stage, later)

    state = await resume(api.kubeconfig(), journal, answers={state.question.key: "waive"})
    assert (state.status, stage.get(late), ids(state)) == ("done", None, set())
    assert "**Waivers:** pod-unmanaged, not-in-plan" in report(journal)


@pytest.mark.parametrize(("of", "status"), [("web", "done"), ("web-cache", "paused"), ("db", "paused")])
async def test_only_another_pod_of_a_reviewed_controller_is_evicted_unasked(api, stage, ns, of, status):
    stage.put(replica(ns, "web", "x7k2p"))
    planned = await plan(api.kubeconfig(), doing(Evict(evict="w0")))
    stage.put(late := replica(ns, of, "b4n9q"))
    assert ((await apply(api.kubeconfig(), planned))[1].status, is_untouched(stage, late)) == (status, status != "done")


async def test_a_drain_that_had_nothing_to_do_does_not_take_what_came_later(api, stage, ns):
    planned = await plan(api.kubeconfig(), doing(Evict(evict="w0")))
    stage.put(late := pod(ns, "late", "w0"))
    assert (await apply(api.kubeconfig(), planned))[1].status == "paused" and is_untouched(stage, late)


async def test_a_budget_that_the_runs_own_earlier_drain_used_up_is_waited_for(api, stage, ns):
    stage.put(replica(ns, "web", "aaaaa"), second := replica(ns, "web", "bbbbb", on="w1"))
    stage.put(has_room := budget(ns, "web", "web", healthy=2, wanted=1, expected=2))
    waited = []

    def recover(state, record):
        if record.event == "waiting" and "allows 0 disruptions" in record.text:
            waited.append(record.step)
            stage.put(has_room)

    planned = await plan(api.kubeconfig(), doing(Evict(evict="w0"), Evict(evict="w1")))
    state = (await apply(api.kubeconfig(), planned, on_record=recover))[1]
    assert (state.status, waited, stage.get(second)) == ("done", [1], None)


async def test_a_claim_that_matches_only_after_the_plan_is_not_deleted(api, stage, ns):
    stage.put(claim(ns, "seen"))
    flow = doing(Delete(delete=f"{ns}/persistentvolumeclaims/*?labels=kind=cache"))
    planned = await plan(api.kubeconfig(), flow, accept=["deletes-data"])
    stage.put(late := claim(ns, "late"))
    state = (await apply(api.kubeconfig(), planned))[1]
    assert (state.status, ids(state)) == ("paused", {"deletes-data", "not-in-plan"}) and is_untouched(stage, late)


async def test_what_the_run_has_created_it_may_delete(api, ns):
    at = f"{ns}/configmaps/scratch"
    flow = doing(Create(create=at, manifest=config_map(ns, "scratch")), Delete(delete=at))
    assert (await apply(api.kubeconfig(), await plan(api.kubeconfig(), flow)))[1].status == "done"


async def test_a_waiver_in_a_journal_of_the_last_release_covers_no_later_pod(api, stage, ns):
    stage.put(pod(ns, "seen", "w0"))
    journal = approved(api.kubeconfig(), await plan(api.kubeconfig(), doing(Evict(evict="w0")), ["pod-unmanaged"]))
    first = json.loads(journal.path.read_text("utf-8"))
    del first["real_inputs"], first["steps"][0]["step"]["value"]["do"]["flags"]
    summary = f"Waived: Nothing would bring back 1 pod of w0: {ns}/seen"
    first["findings"] = [{"id": "pod-unmanaged", "severity": "warning", "subject": "w0", "summary": summary}]
    journal.path.write_text(json.dumps(first) + "\n", "utf-8")
    stage.put(late := pod(ns, "late", "w0"))
    assert (await resume(api.kubeconfig(), Journal(journal.run))).status == "paused" and is_untouched(stage, late)


@pytest.fixture
def infra(stage, ns):
    """Two sets of one Machine each, and a router that only their nodes can run."""
    for name in ("a", "b"):
        stage.put(machineset(name), machine(f"{name}-1", name), node(f"{name}-1", INFRA))
    router = replica(ns, "router", "x7k2p", on="a-1")
    stage.put(router | {"spec": router["spec"] | {"nodeSelector": INFRA}})
    return stage


@pytest.mark.parametrize(
    ("changes", "errors"),
    [
        ([Delete(delete=f"{SETS}/a")], set()),
        ([Delete(delete=f"{SETS}/a"), Delete(delete=f"{SETS}/b")], {"nowhere-to-run"}),
        ([Delete(delete=f"{MACHINES}/a-1"), Delete(delete=f"{MACHINES}/b-1")], {"nowhere-to-run"}),
        ([Delete(delete=f"{SETS}/b"), Patch(patch=f"{SETS}/a", merge={"spec": {"replicas": 0}})], {"nowhere-to-run"}),
        ([Delete(delete="nodes/a-1")], {"no-drain"}),
        ([Delete(delete="nodes/b-1")], set()),
    ],
)
async def test_deleting_machines_says_which_pods_would_have_nowhere_to_run(api, infra, changes, errors):
    assert ids(await plan(api.kubeconfig(), doing(*changes))) == errors


async def test_a_machine_is_kept_when_the_other_node_is_lost_after_the_plan(api, infra):
    planned = await plan(api.kubeconfig(), doing(Delete(delete=f"{MACHINES}/a-1")))
    infra.put(node("b-1", INFRA, ready=False))
    state = (await apply(api.kubeconfig(), planned))[1]
    assert (state.status, ids(state)) == ("paused", {"nowhere-to-run"}) and is_untouched(infra, machine("a-1"))


@pytest.mark.parametrize(("is_late", "status"), [(False, "done"), (True, "paused")])
async def test_a_bare_pod_goes_with_its_machine_only_if_the_plan_warned_of_it(api, infra, ns, is_late, status):
    flow, bare = doing(Delete(delete=f"{MACHINES}/b-1")), pod(ns, "bare", "b-1")
    early = await plan(api.kubeconfig(), flow)
    infra.put(bare)
    planned = early if is_late else await plan(api.kubeconfig(), flow)
    assert ids(planned, Severity.WARNING) == (set() if is_late else {"pod-lost"})
    assert (await apply(api.kubeconfig(), planned))[1].status == status


async def test_a_masters_machine_is_not_deleted_unasked(api, stage):
    stage.put(master("m0"), machine("m0", role="master"))
    assert ids(await plan(api.kubeconfig(), doing(Delete(delete=f"{MACHINES}/m0")))) == {"deletes-control-plane"}


async def test_deleting_a_project_or_a_definition_says_what_goes_with_it(api, stage, ns):
    define(api, definition("projects.project.openshift.io", "Project"), definition("orders.example.com", "Order"))
    stage.put({"apiVersion": "project.openshift.io/v1", "kind": "Project", "metadata": {"name": ns}}, claim(ns, "db"))
    project = doing(Delete(delete=f"projects.project.openshift.io/{ns}"))
    assert (
        "everything in it, with PersistentVolumeClaim db" in (await plan(api.kubeconfig(), project)).findings[0].summary
    )

    orders = doing(Delete(delete="customresourcedefinitions.apiextensions.k8s.io/orders.example.com"))
    assert ids(await plan(api.kubeconfig(), orders)) == set()
    stage.put({"apiVersion": "example.com/v1", "kind": "Order", "metadata": {"name": "first"}})
    assert (await plan(api.kubeconfig(), orders)).findings[0].summary.endswith("1 object of that kind: first")


async def test_the_waiver_for_a_namespace_does_not_cover_what_was_put_in_it_later(api, stage, ns):
    planned = await plan(api.kubeconfig(), doing(Delete(delete=f"namespaces/{ns}")), accept=["deletes-data"])
    api.create(config_map(ns, "kube-root-ca.crt"), config_map(ns, "theirs"))
    state = (await apply(api.kubeconfig(), planned))[1]
    assert state.status == "paused" and is_untouched(stage, namespace(ns))
    assert state.findings[0].summary.endswith("with ConfigMap old, ConfigMap settings, ConfigMap theirs")


async def test_a_guard_that_cannot_be_checked_blocks(api, infra):
    rule = ("--verb=get,list,delete", "--resource=machines.machine.openshift.io")
    api.kubectl("create", "role", "machines", "-n", NAMESPACE, *rule)
    api.kubectl("create", "rolebinding", "machines", "-n", NAMESPACE, "--role=machines", "--user=tenant")
    flow = doing(Delete(delete=f"{MACHINES}/a-1"))
    assert ids(await plan(api.kubeconfig("tenant"), flow, accept=["no-lock"])) == {"data-at-risk"}


async def test_a_plan_has_no_check_for_what_it_did_not_examine(api, ns):
    gone = Step(title="Remove", do=Delete(delete=f"{ns}/configmaps/old"), until=[Gone(gone=f"{ns}/configmaps/old")])
    checks = (await plan(api.kubeconfig(), workflow(gone))).checks
    assert [check.title for check in checks if check.severity is Severity.INFO] == [
        "No namespace, volume, custom resource or node in use is among what is deleted",
        "You have the permissions",
        "No other run holds the lock",
    ]
