"""Done means that it still holds, and undo takes back only the run's own writes. On a real API server."""

import json
from contextlib import contextmanager
from dataclasses import replace

import pytest

from shiftwright.cluster.options import Options
from shiftwright.cluster.session import Session
from shiftwright.engine.changes.api import Create, Delete, Patch
from shiftwright.engine.changes.marks import Mark
from shiftwright.engine.changes.run_workflow import RunWorkflow
from shiftwright.engine.conditions.objects import Gone, Shows
from shiftwright.engine.inputs import Inputs
from shiftwright.engine.planner import PlanOptions, make_plan, preview_steps
from shiftwright.engine.step import Step
from shiftwright.engine.workflow import Workflow
from shiftwright.model.finding import Severity
from tests.engine.scenario import apply, config_map, plan, resume, undo_plan, workflow
from tests.engine.test_recheck import create, patch, remove
from tests.engine.test_runs import BEFORE, contents, ids, set_data
from tests.lab.control_plane import eventually, free_port


def waiting(ns, step=None):
    return (step or Step(title="Wait")).model_copy(update={"until": (Gone(gone=f"{ns}/configmaps/old"),)})


def meddling(api, ns, meddle):
    """Once the run waits, meddle and then let it go on."""
    done = []

    def on_record(state, record):
        if record.event == "waiting" and not done:
            done.append(meddle())
            api.kubectl("delete", "configmap", "old", "-n", ns)

    return on_record


def as_argo(api, ns, *arguments):
    return lambda: api.kubectl(*arguments, "-n", ns, "--field-manager=argocd-controller")


def sync(api, ns):
    return as_argo(api, ns, "patch", "configmap", "settings", "-p", '{"data": {"level": "2"}}')


@pytest.mark.parametrize(
    "steps",
    [lambda ns: [waiting(ns, patch(ns, level="4"))], lambda ns: [patch(ns, level="4"), waiting(ns)]],
    ids=["its own wait", "a later wait"],
)
async def test_a_write_that_is_put_back_during_a_wait_is_not_done(api, ns, steps):
    planned = await plan(api.kubeconfig(), workflow(*steps(ns)))
    state = (await apply(api.kubeconfig(), planned, on_record=meddling(api, ns, sync(api, ns))))[1]
    assert (state.status, ids(state)) == ("failed", {"change-not-kept"})
    assert "the field manager argocd-controller" in state.findings[0].summary


async def test_nothing_is_deleted_on_the_strength_of_a_write_that_is_gone(api, ns):
    api.create(config_map(ns, "fallback"))
    planned = await plan(api.kubeconfig(), workflow(patch(ns, level="4"), waiting(ns), remove(ns, "fallback")))
    state = (await apply(api.kubeconfig(), planned, on_record=meddling(api, ns, sync(api, ns))))[1]
    assert ids(state) == {"change-not-kept"} and "fallback" in contents(api, ns)


async def test_a_deleted_object_that_is_created_again_is_not_done(api, ns):
    planned = await plan(api.kubeconfig(), workflow(remove(ns, "settings"), waiting(ns)))
    again = as_argo(api, ns, "create", "configmap", "settings", "--from-literal=level=2")
    state = (await apply(api.kubeconfig(), planned, on_record=meddling(api, ns, again)))[1]
    assert ids(state) == {"change-not-kept"} and "argocd-controller" in state.findings[0].summary


async def test_a_created_object_is_known_by_its_uid(api, ns):
    def replace_it():
        api.kubectl("delete", "configmap", "added", "-n", ns)
        api.create(config_map(ns, "added", a="1"))

    planned = await plan(api.kubeconfig(), workflow(create(ns, "added"), waiting(ns)))
    state = (await apply(api.kubeconfig(), planned, on_record=meddling(api, ns, replace_it)))[1]
    assert ids(state) == {"change-not-kept"}


async def test_changes_to_other_fields_and_ends_that_the_run_waits_for_are_no_fault(api, ns):
    def operate():
        api.kubectl("patch", "configmap", "settings", "-n", ns, "-p", '{"data": {"request": null, "other": "y"}}')
        api.kubectl("delete", "configmap", "job", "-n", ns)

    taken = Shows(shows=f"{ns}/configmaps/settings", fields={"data": {"request": None}})
    ends = Step(title="Wait", until=[taken, Gone(gone=f"{ns}/configmaps/job")])
    planned = await plan(
        api.kubeconfig(), workflow(patch(ns, level="4"), patch(ns, request="1"), create(ns, "job"), ends)
    )
    state = (await apply(api.kubeconfig(), planned, on_record=meddling(api, ns, operate)))[1]
    assert (state.status, state.findings) == ("done", [])


@contextmanager
def dead_webhook(api, ns):
    hook = {
        "name": "dead.example.com",
        "clientConfig": {"url": f"https://127.0.0.1:{free_port()}/"},
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": ns}},
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["configmaps"]}],
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
    }
    typed = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration"}

    def is_refused():
        return api.kubectl("create", "configmap", "probe", "-n", ns, "--dry-run=server", check=False).returncode

    api.create(typed | {"metadata": {"name": "dead"}, "webhooks": [hook]})
    eventually(is_refused)
    yield
    api.kubectl("delete", "validatingwebhookconfiguration", "dead")
    eventually(lambda: not is_refused())


@pytest.mark.parametrize(("theirs", "status", "errors"), [("2", "failed", {"drift"}), ("1", "done", set())])
async def test_what_someone_else_made_after_a_failed_create_is_never_removed(api, ns, theirs, status, errors):
    flow, config = workflow(create(ns, "added")), api.kubeconfig()
    with dead_webhook(api, ns):
        journal, state = await apply(config, await plan(config, flow))
    assert ids(state) == {"rejected"}
    api.create(config_map(ns, "added", a=theirs))
    assert (await undo_plan(config, flow, journal, accept=["drift"])).steps == ()

    state = await resume(config, journal)
    assert (state.status, ids(state)) == (status, errors)
    assert (await undo_plan(config, flow, journal, accept=["drift"])).steps == ()


async def test_a_create_that_admission_rewrites_gets_a_warning(api, ns):
    api.create({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default", "namespace": ns}})
    spec = {"containers": [{"name": "a", "image": "a"}], "tolerations": [{"key": "a", "operator": "Exists"}]}
    manifest = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a", "namespace": ns}, "spec": spec}
    flow = workflow(Step(title="Create", do=Create(create=f"{ns}/pods/a", manifest=manifest)), create(ns, "added"))
    state = (await apply(api.kubeconfig(), await plan(api.kubeconfig(), flow)))[1]
    assert state.status == "done"
    assert [(found.id, found.subject) for found in state.findings] == [("changed-by-admission", f"{ns}/pods/a")]


@pytest.mark.parametrize("before_the_plan", [True, False])
async def test_undo_keeps_a_created_object_that_someone_has_added_data_to(api, ns, before_the_plan):
    flow, config = workflow(create(ns, "added")), api.kubeconfig()
    journal, _ = await apply(config, await plan(config, flow))
    api.kubectl("label", "configmap", "added", "-n", ns, "team=shop")
    way_back = await undo_plan(config, flow, journal)
    assert not way_back.blocked
    api.kubectl("patch", "configmap", "added", "-n", ns, "-p", '{"data": {"theirs": "x"}}')
    assert ids(await undo_plan(config, flow, journal) if before_the_plan else (await apply(config, way_back))[1]) == {
        "drift"
    }
    assert "added" in contents(api, ns)


async def test_undo_does_not_patch_a_later_object_of_the_same_name_unasked(api, ns):
    flow, config = workflow(patch(ns, level="4")), api.kubeconfig()
    journal, _ = await apply(config, await plan(config, flow))
    api.kubectl("delete", "configmap", "settings", "-n", ns)
    api.create(config_map(ns, "settings", level="4"))
    assert ids(await undo_plan(config, flow, journal)) == {"drift"}


ROLE = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "rules": []}
AGGREGATED = ROLE | {"aggregationRule": {"clusterRoleSelectors": [{"matchLabels": {"a": "b"}}]}}
RULES = {"rules": [{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]}
ACCOUNT = {"apiVersion": "v1", "kind": "ServiceAccount"}


@pytest.mark.parametrize(
    ("manifest", "added", "errors"),
    [
        (AGGREGATED, RULES, set()),
        (ROLE, RULES, {"drift"}),
        (ACCOUNT, {"imagePullSecrets": [{"name": "NAME-dockercfg-x7k2p"}]}, set()),
        (ACCOUNT, {"imagePullSecrets": [{"name": "theirs"}]}, {"drift"}),
    ],
)
async def test_what_a_controller_fills_in_is_nobodys_work(api, ns, manifest, added, errors):
    is_role, config = manifest["kind"] == "ClusterRole", api.kubeconfig()
    at = f"clusterroles.rbac.authorization.k8s.io/{ns}" if is_role else f"{ns}/serviceaccounts/{ns}"
    flow = workflow(Step(title="Create", do=Create(create=at, manifest=manifest | {"metadata": {"name": ns}})))
    journal, _ = await apply(config, await plan(config, flow))
    api.kubectl("patch", manifest["kind"], ns, "-n", ns, "--type=merge", "-p", json.dumps(added).replace("NAME", ns))
    assert ids(await undo_plan(config, flow, journal)) == errors


@pytest.mark.parametrize(("ttl", "errors"), [({"ttlSecondsAfterFinished": 0}, set()), ({}, {"change-not-kept"})])
async def test_a_job_may_go_when_its_time_to_live_is_over(api, ns, ttl, errors):
    pod = {"spec": {"restartPolicy": "Never", "containers": [{"name": "a", "image": "a"}]}}
    job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "a"}, "spec": {"template": pod} | ttl}
    flow = workflow(Step(title="Create", do=Create(create=f"{ns}/jobs.batch/a", manifest=job)), waiting(ns))
    expire = meddling(api, ns, lambda: api.kubectl("delete", "job", "a", "-n", ns))
    assert ids((await apply(api.kubeconfig(), await plan(api.kubeconfig(), flow), on_record=expire))[1]) == errors


async def test_an_undone_run_is_not_undone_again_over_a_newer_one(api, ns):
    flow, config = workflow(patch(ns, level="4")), api.kubeconfig()
    first, _ = await apply(config, await plan(config, flow))
    way_back = await undo_plan(config, flow, first)
    await apply(config, way_back)
    await apply(config, await plan(config, flow))

    assert ids(await undo_plan(config, flow, first, accept=["undone"])) == {"undone"}
    assert ids((await apply(config, way_back))[1]) == {"undone"}
    assert contents(api, ns)["settings"][1]["level"] == "4"


async def test_a_second_undo_does_not_repeat_what_an_unfinished_one_did(api, ns):
    own_way_back = Patch(patch=f"{ns}/configmaps/old", merge={"data": {"undone": "yes"}})
    flow = workflow(patch(ns, level="4"), patch(ns, other="y").model_copy(update={"undo": own_way_back}))
    config = api.kubeconfig()
    journal, _ = await apply(config, await plan(config, flow))
    way_back = await undo_plan(config, flow, journal)
    set_data(api, ns, "level", "9")
    assert ids((await apply(config, way_back))[1]) == {"drift"}
    again = await undo_plan(config, flow, journal, accept=["drift"])
    assert [planned.step.do.subject for planned in again.steps] == [f"{ns}/configmaps/settings"]


async def test_undo_goes_on_past_an_object_that_is_gone(api, ns):
    other = Step(title="Patch old", do=Patch(patch=f"{ns}/configmaps/old", merge={"data": {"a": "1"}}))
    flow, config = workflow(patch(ns, level="4"), other), api.kubeconfig()
    journal, _ = await apply(config, await plan(config, flow))
    api.kubectl("delete", "configmap", "old", "-n", ns)
    assert ids(await undo_plan(config, flow, journal)) == {"not-found"}
    assert (await apply(config, await undo_plan(config, flow, journal, accept=["not-found"])))[1].status == "done"
    assert contents(api, ns) == {"settings": BEFORE["settings"]}


class Labelled(Inputs):
    """Its input looks like a secret, and is not valid once redacted."""

    selector: str

    def model_post_init(self, _):
        if "<" in self.selector:
            raise ValueError("not a label")


async def test_inputs_that_the_journal_redacts_still_serve_closing_checks_and_undo(api, ns):
    seen, config, selector = [], api.kubeconfig(), "zone.example.com/top-secret=true"
    checks = {"closing": [lambda given, *_: seen.append(given.selector) or ()]}
    flow = Workflow("scenario", "Scenario", Labelled, lambda *_: [patch(ns, level="4")], **checks)
    async with Session(Options(config)) as session:
        planned = await make_plan(session, flow, Labelled(selector=selector), PlanOptions())
    journal, state = await apply(config, planned, flow)
    assert (state.findings, seen) == ([], [selector])
    assert ids(await undo_plan(config, flow, journal)) == set()

    # As the last release wrote it, with the redacted inputs alone.
    first, *rest = journal.path.read_text("utf-8").splitlines(keepends=True)
    old = json.loads(first) | {"inputs": {"selector": "top-secret=<redacted>"}, "real_inputs": None}
    journal.path.write_text("".join([json.dumps(old) + "\n", *rest]), "utf-8")
    way_back = await undo_plan(config, flow, journal, accept=["not-checked"])
    assert ids(way_back, Severity.WARNING) == {"not-checked"}
    assert (await apply(config, way_back))[1].status == "done" and contents(api, ns) == BEFORE


def nesting(*steps, first=()):
    """A workflow whose last step is a workflow of these steps, and the inner one."""

    def outer(given, cluster):
        for step in first:
            cluster = step.do.simulate(cluster)
        change = RunWorkflow(run_workflow="scenario", inputs={}, part=1).with_planned_steps(
            preview_steps(steps, cluster)[0]
        )
        return [*first, Step(title="Nested", do=change)]

    return replace(workflow(), plan=outer), workflow(*steps)


def cache(ns, name):
    manifest = config_map(ns, name)
    manifest["metadata"]["labels"] = {"kind": "cache"}
    return Step(title=f"Create {name}", do=Create(create=f"{ns}/configmaps/{name}", manifest=manifest))


def mark(ns, name, kind):
    return Step(title=f"Mark {kind}", do=Mark(mark=f"{ns}/configmaps/{name}", labels={"kind": kind}))


def remove_caches(ns):
    return Step(title="Remove caches", do=Delete(delete=f"{ns}/configmaps/*?labels=kind=cache"))


async def test_a_plan_shows_all_that_its_own_earlier_steps_bring_under_a_selector(api, ns):
    steps = [cache(ns, "one"), cache(ns, "two"), mark(ns, "old", "spare"), mark(ns, "old", "cache"), remove_caches(ns)]
    planned = await plan(api.kubeconfig(), workflow(*steps))
    assert planned.steps[-1].shown.split() == [f"-{ns}/configmaps/{name}" for name in ("old", "one", "two")]
    assert (await apply(api.kubeconfig(), planned))[1].status == "done" and set(contents(api, ns)) == {"settings"}


async def test_a_created_object_that_someone_brings_under_a_selector_is_not_deleted_unasked(api, ns):
    planned = await plan(api.kubeconfig(), workflow(create(ns, "added"), waiting(ns), remove_caches(ns)))
    label = as_argo(api, ns, "label", "configmap", "added", "kind=cache")
    state = (await apply(api.kubeconfig(), planned, on_record=meddling(api, ns, label)))[1]
    assert ids(state) == {"not-in-plan"} and "added" in contents(api, ns)


@pytest.mark.parametrize("is_replaced", [True, False])
async def test_a_nested_workflow_deletes_only_the_very_objects_that_were_reviewed(api, ns, is_replaced):
    outer, inner = nesting(remove(ns, "added"), remove(ns, "old"), first=[create(ns, "added")])
    planned = await plan(api.kubeconfig(), outer)
    if is_replaced:
        api.kubectl("delete", "configmap", "old", "-n", ns)
        api.create(config_map(ns, "old", theirs="x"))
    journal, state = await apply(api.kubeconfig(), planned, inner)
    if is_replaced:
        assert ids(state) == {"not-in-plan"} and "old" in contents(api, ns)
        state = await resume(api.kubeconfig(), journal, inner, answers={state.question.key: "waive"})
    assert state.status == "done" and set(contents(api, ns)) == {"settings"}


async def test_a_nested_diff_is_not_taken_for_a_reviewed_one_that_starts_like_it(api, ns):
    outer, _ = nesting(patch(ns, level="v45"))
    state = (await apply(api.kubeconfig(), await plan(api.kubeconfig(), outer), workflow(patch(ns, level="v4"))))[1]
    assert state.status == "paused" and contents(api, ns) == BEFORE


async def test_a_waiver_in_the_undo_of_a_nested_workflow_does_not_cover_data_that_came_later(api, ns):
    (outer, inner), config = nesting(create(ns, "added")), api.kubeconfig()
    journal, _ = await apply(config, await plan(config, outer), inner)
    api.kubectl("patch", "configmap", "added", "-n", ns, "-p", '{"data": {"seen": "x"}}')
    way_back = await undo_plan(config, inner, journal, accept=["drift"])
    api.kubectl("patch", "configmap", "added", "-n", ns, "-p", '{"data": {"later": "x"}}')
    undo, state = await apply(config, way_back, inner)
    assert state.status == "paused" and "added" in contents(api, ns)
    assert (await resume(config, undo, inner, answers={state.question.key: "waive"})).status == "done"


async def test_an_object_that_was_gone_at_its_step_and_is_created_again_is_not_done(api, ns):
    planned = await plan(api.kubeconfig(), workflow(remove(ns, "settings"), waiting(ns)))
    api.kubectl("delete", "configmap", "settings", "-n", ns)
    again = as_argo(api, ns, "create", "configmap", "settings")
    assert ids((await apply(api.kubeconfig(), planned, on_record=meddling(api, ns, again)))[1]) == {"change-not-kept"}


@pytest.mark.parametrize("is_nested", [False, True])
async def test_undo_needs_no_waiver_for_an_object_that_the_run_itself_deleted(api, ns, is_nested):
    first, config = [mark(ns, "old", "spare"), patch(ns, level="4")], api.kubeconfig()
    outer, inner = nesting(remove(ns, "old"), first=first) if is_nested else [workflow(*first, remove(ns, "old"))] * 2
    journal, _ = await apply(config, await plan(config, outer), inner)
    way_back = await undo_plan(config, inner, journal)
    assert ids(way_back) == set() and (await apply(config, way_back, inner))[1].status == "done"
    assert contents(api, ns) == {"settings": BEFORE["settings"]}


@pytest.mark.parametrize(
    ("theirs", "status", "errors"),
    [
        ({"data": {"theirs": "x"}}, "done", {"drift"}),
        ({"data": {"a": "2"}}, "failed", {"drift"}),
        ({"metadata": {"labels": {"team": "shop"}}}, "done", set()),
    ],
)
async def test_what_someone_wrote_into_a_created_object_before_its_record_is_not_the_runs(
    api, ns, theirs, status, errors
):
    flow, config = workflow(create(ns, "added")), api.kubeconfig()
    journal, _ = await apply(config, await plan(config, flow))
    lines = journal.path.read_text("utf-8").splitlines(keepends=True)
    journal.path.write_text("".join(lines[:3]), "utf-8")  # as a runner leaves it that dies just after the write
    as_argo(api, ns, "patch", "configmap", "added", "-p", json.dumps(theirs))()
    assert ids(await undo_plan(config, flow, journal)) == errors
    assert (await resume(config, journal)).status == status
    assert ids(await undo_plan(config, flow, journal)) == errors
