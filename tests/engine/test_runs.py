"""Planning, applying, resuming and undoing, on a real API server."""

import asyncio
import itertools
import os
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from shiftwright.engine.changes.api import Create, Patch
from shiftwright.engine.changes.ask import Ask
from shiftwright.engine.conditions.objects import Gone
from shiftwright.engine.journal.records import Intent, Observed
from shiftwright.engine.journal.run_state import read_run
from shiftwright.engine.step import Step
from shiftwright.engine.workflow import guards_data
from shiftwright.model.finding import Finding, Severity
from tests.engine.scenario import apply, approved, config_map, plan, resume, three_changes, undo_plan, workflow
from tests.lab.control_plane import ControlPlane
from tests.lab.parts import part

BEFORE = {"old": (None, None), "settings": (None, {"level": "2", "legacy": "on", "other": "x"})}
AFTER = {"added": (None, {"a": "1"}), "settings": ({"example.com/selector": ""}, {"level": "4", "other": "x"})}


def contents(api, ns):
    maps = api.get("configmaps", "-n", ns)["items"]
    return {m["metadata"]["name"]: (m["metadata"].get("annotations"), m.get("data")) for m in maps}


def set_data(api, ns, key, value):
    api.kubectl("patch", "configmap", "settings", "-n", ns, "-p", f'{{"data":{{"{key}":"{value}"}}}}')


def lock(api):
    return api.get("configmaps", "-n", "kube-system", "--field-selector=metadata.name=shiftwright-lock")["items"]


def ids(holder, severity=Severity.ERROR):
    return {finding.id for finding in holder.findings if finding.severity is severity}


def stuck(ns):
    patch = Patch(patch=f"{ns}/configmaps/settings", merge={"data": {"level": "4"}})
    return workflow(Step(title="Patch", do=patch, until=[Gone(gone=f"{ns}/configmaps/old")]))


async def test_a_plan_writes_nothing_and_its_run_and_undo_do_what_it_says(api, ns):
    flow, config, seen = three_changes(ns), api.kubeconfig(), len(api.audit())
    planned = await plan(config, flow)
    assert api.writes(seen) == []
    assert [step.preview.undo for step in planned.steps] == ["possible", "possible", "impossible"]

    journal, state = await apply(config, planned)
    assert (state.status, contents(api, ns), lock(api)) == ("done", AFTER, [])
    assert stat.S_IMODE(journal.path.stat().st_mode) == 0o600

    way_back = await undo_plan(config, flow, journal)
    assert ids(way_back, Severity.WARNING) == {"no-inverse"}
    assert (await apply(config, way_back))[1].status == "done"
    assert contents(api, ns) == {"settings": BEFORE["settings"]}
    assert ids(await undo_plan(config, flow, journal)) == {"undone"}


async def test_the_printed_commands_have_the_same_effect(api, ns, tmp_path):
    (tmp_path / "oc").symlink_to(part("kubectl"))
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "KUBECONFIG": str(api.kubeconfig()), "HOME": str(tmp_path)}
    for step in (await plan(api.kubeconfig(), three_changes(ns))).steps:
        subprocess.run(["sh", "-c", step.preview.command], env=env, check=True)
    assert contents(api, ns) == AFTER


@pytest.mark.slow
async def test_a_runner_killed_around_each_journal_line_resumes_to_the_same_end(api, fresh_namespace):
    config = api.kubeconfig()
    for moment in itertools.count():
        ns = fresh_namespace()
        journal, seen = approved(config, await plan(config, three_changes(ns))), len(api.audit())
        runner = [sys.executable, "-m", "tests.engine.scenario", str(config), journal.run, str(moment)]
        if (code := subprocess.run(runner, cwd=Path(__file__).parents[2]).returncode) == 0:
            break
        assert code == -signal.SIGKILL
        if read_run(journal).status != "done":
            assert read_run(journal).status == "interrupted"
            assert (await resume(config, journal)).status == "done"
        assert (contents(api, ns), lock(api)) == (AFTER, [])
        assert [write.split()[0] for write in api.writes(seen) if ns in write] == ["patch", "create", "delete"]
    assert moment == 22


async def test_undo_finds_a_write_that_the_journal_never_saw_finish(api, ns):
    flow, config = three_changes(ns), api.kubeconfig()
    journal = approved(config, await plan(config, flow))
    runner = [sys.executable, "-m", "tests.engine.scenario", str(config), journal.run, "4"]
    subprocess.run(runner, cwd=Path(__file__).parents[2])
    assert isinstance(journal.records()[-1], Intent) and contents(api, ns)["settings"] == AFTER["settings"]

    assert (await apply(config, await undo_plan(config, flow, journal)))[1].status == "done"
    assert (contents(api, ns), lock(api)) == (BEFORE, [])
    assert ids(await resume(config, journal)) == {"undone"}


async def test_a_touched_field_that_changed_since_the_plan_stops_the_run(api, ns):
    planned = await plan(api.kubeconfig(), three_changes(ns))
    set_data(api, ns, "level", "9")
    _, state = await apply(api.kubeconfig(), planned)
    assert (state.status, ids(state), lock(api)) == ("failed", {"drift"}, [])
    assert contents(api, ns)["settings"][1]["level"] == "9"
    assert {'-  level: "2"', '-  level: "9"'} <= set(state.findings[0].evidence)


async def test_other_peoples_changes_survive_the_run_and_its_undo(api, ns):
    flow, config = three_changes(ns), api.kubeconfig()
    planned = await plan(config, flow)
    set_data(api, ns, "other", "y")
    journal, state = await apply(config, planned)
    api.kubectl("annotate", "configmap", "settings", "-n", ns, "owner=team")
    await apply(config, await undo_plan(config, flow, journal))
    assert state.status == "done"
    assert contents(api, ns)["settings"] == ({"owner": "team"}, {"level": "2", "legacy": "on", "other": "y"})


async def test_undo_blocks_waivably_on_a_later_change(api, ns):
    flow, config = three_changes(ns), api.kubeconfig()
    journal, _ = await apply(config, await plan(config, flow))
    set_data(api, ns, "level", "9")
    assert ids(await undo_plan(config, flow, journal)) == {"drift"}
    await apply(config, await undo_plan(config, flow, journal, accept=["drift"]))
    assert contents(api, ns)["settings"] == BEFORE["settings"]


async def test_undo_leaves_a_later_object_of_the_same_name(api, ns):
    flow, config = three_changes(ns), api.kubeconfig()
    journal, _ = await apply(config, await plan(config, flow))
    api.kubectl("delete", "configmap", "added", "-n", ns)
    api.create(config_map(ns, "added", a="1"))
    _, state = await apply(config, await undo_plan(config, flow, journal, accept=["drift"]))
    assert "added" in contents(api, ns) and "a newer one has its name" in state.steps[0].observed.text


async def test_undo_blocks_on_deleting_a_namespace(api):
    manifest = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "made"}}
    flow = workflow(Step(title="Create", do=Create(create="namespaces/made", manifest=manifest)))
    journal, _ = await apply(api.kubeconfig(), await plan(api.kubeconfig(), flow))
    assert ids(await undo_plan(api.kubeconfig(), flow, journal)) == {"deletes-data"}


async def test_an_accepted_write_is_not_done_until_its_effect_is_seen(api, ns):
    journal, state = await apply(api.kubeconfig(), await plan(api.kubeconfig(), stuck(ns)), timeout=0.1)
    assert (state.status, ids(state), lock(api)) == ("failed", {"timeout"}, [])
    assert "is still there" in state.findings[0].summary
    api.kubectl("delete", "configmap", "old", "-n", ns)
    assert (await resume(api.kubeconfig(), journal)).status == "done"


async def test_a_misspelt_field_fails_instead_of_being_dropped(api, ns):
    flow = workflow(Step(title="Patch", do=Patch(patch=f"{ns}/configmaps/settings", merge={"dta": {"a": "1"}})))
    journal, state = await apply(api.kubeconfig(), await plan(api.kubeconfig(), flow))
    assert state.status == "failed" and "dta" in str(state.findings)
    assert (await undo_plan(api.kubeconfig(), flow, journal)).steps == ()


async def test_stop_pauses_a_waiting_run_and_frees_the_lock(api, ns):
    journal = approved(api.kubeconfig(), await plan(api.kubeconfig(), stuck(ns)))

    def stop_when_waiting(state, record):
        if isinstance(record, Observed):
            assert read_run(journal).status == "running" and lock(api)[0]["data"]["run"] == journal.run
            journal.ask_to_stop()

    state = await resume(api.kubeconfig(), journal, on_record=stop_when_waiting)
    assert (state.status, state.steps[0].status, lock(api)) == ("paused", "paused", [])


async def test_a_question_pauses_the_run_until_it_is_answered_yes(api, ns):
    flow = workflow(Step(title="Ask", do=Ask(ask="Is the balancer ready?")), *three_changes(ns).plan(None, None))
    journal, state = await apply(api.kubeconfig(), await plan(api.kubeconfig(), flow))
    assert (state.status, state.question.prompt) == ("paused", "Is the balancer ready?")
    assert (await resume(api.kubeconfig(), journal, answers={state.question.key: "no"})).status == "paused"
    assert contents(api, ns) == BEFORE
    assert (await resume(api.kubeconfig(), journal, answers={state.question.key: "yes"})).status == "done"


async def test_of_five_racers_one_gets_the_lock_and_the_others_are_told_who(api, ns):
    planned = await plan(api.kubeconfig(), stuck(ns))
    journals = [approved(api.kubeconfig(), planned) for _ in range(5)]
    racers = [asyncio.create_task(resume(api.kubeconfig(), journal)) for journal in journals]
    losers = [await loser for loser in itertools.islice(asyncio.as_completed(racers), 4)]
    winner = lock(api)[0]["data"]["run"]
    assert all(state.status == "blocked" and winner in state.findings[0].summary for state in losers)
    api.kubectl("delete", "configmap", "old", "-n", ns)
    assert [state.run for state in await asyncio.gather(*racers) if state.status == "done"] == [winner]


async def test_someone_elses_lock_is_only_taken_over_explicitly(api, ns):
    api.create(config_map("kube-system", "shiftwright-lock", holder="ops@bastion-2", run="earlier"))
    blocked = await plan(api.kubeconfig(), three_changes(ns), accept=["no-lock"])
    assert ids(blocked) == {"locked"} and "ops@bastion-2" in blocked.findings[0].summary
    planned = await plan(api.kubeconfig(), three_changes(ns), accept=["locked"])
    journal, state = await apply(api.kubeconfig(), planned, no_lock=True)
    assert (state.status, contents(api, ns)) == ("blocked", BEFORE)
    assert (await resume(api.kubeconfig(), journal, take_over=True)).status == "done"


async def test_a_runner_whose_lock_is_taken_writes_no_more(api, ns):
    def take_lock(state, record):
        if record.event == "verified":
            api.kubectl("patch", "configmap", "shiftwright-lock", "-n", "kube-system", "-p", '{"data":{"run":"other"}}')

    _, state = await apply(api.kubeconfig(), await plan(api.kubeconfig(), three_changes(ns)), on_record=take_lock)
    assert (state.status, ids(state)) == ("failed", {"lock-lost"})
    assert "added" not in contents(api, ns) and lock(api)[0]["data"]["run"] == "other"


async def test_rights_are_derived_from_the_changes_and_the_lock_can_be_waived(api, ns):
    tenant, flow = api.kubeconfig("tenant"), three_changes(ns)
    unread = await plan(tenant, flow)
    assert unread.blocked and (ids(unread), ids(unread, Severity.UNKNOWN)) == (set(), {"forbidden"})

    for role, verbs in (("reader", "get,list"), ("writer", "create,patch,delete")):
        api.kubectl("create", "role", role, "-n", ns, f"--verb={verbs}", "--resource=configmaps")
        api.kubectl("create", "rolebinding", role, "-n", ns, f"--role={role}", "--user=tenant")
        assert ids(await plan(tenant, flow)) == ({"permission", "no-lock"} if role == "reader" else {"no-lock"})
    _, state = await apply(tenant, await plan(tenant, flow, accept=["no-lock"]))
    assert (state.status, state.without_lock, contents(api, ns)) == ("done", True, AFTER)


async def test_read_only_blocks_the_plan(api, ns):
    assert ids(await plan(api.kubeconfig(), three_changes(ns), accept=["read-only"], read_only=True)) == {"read-only"}


async def test_every_check_is_reported_and_an_unknown_blocks_only_where_data_is_at_stake(api):
    def unreadable(given, cluster):
        """Reads what it may not."""
        yield from cluster.all("secrets")

    def firm(given, cluster):
        """Cannot be waived."""
        yield Finding("firm", Severity.ERROR, "x", "no")

    viewer, wait = api.kubeconfig("viewer"), Step(title="Wait")
    assert not (await plan(viewer, workflow(wait, checks=[unreadable]))).blocked
    assert (await plan(viewer, workflow(checks=[unreadable]))).blocked
    both = workflow(wait, checks=[firm, guards_data(unreadable)])
    assert ids(await plan(viewer, both)) == {"firm", "data-at-risk"}
    assert ids(await plan(viewer, both, accept=["firm", "data-at-risk"])) == {"firm"}


async def test_the_plan_names_the_tool_that_owns_an_object(api, ns):
    api.kubectl("annotate", "configmap", "settings", "-n", ns, "argocd.argoproj.io/tracking-id=shop:/ConfigMap:a/b")
    [warning] = [f for f in (await plan(api.kubeconfig(), three_changes(ns))).findings if f.id == "managed-elsewhere"]
    assert "Argo CD application shop" in warning.summary and "Git" in warning.fix


async def test_secret_data_is_in_no_preview_and_no_journal_line(api, ns):
    api.kubectl("create", "secret", "generic", "db", "-n", ns, "--from-literal=dsn=old-value")
    flow = workflow(Step(title="Patch", do=Patch(patch=f"{ns}/secrets/db", merge={"data": {"dsn": "bmV3LXZhbHVl"}})))
    journal, state = await apply(api.kubeconfig(), await plan(api.kubeconfig(), flow))
    back, _ = await apply(api.kubeconfig(), await undo_plan(api.kubeconfig(), flow, journal))
    lines = journal.path.read_text("utf-8") + back.path.read_text("utf-8")
    assert state.status == "done" and "bmV3LXZhbHVl" not in lines and "b2xkLXZhbHVl" not in lines
    assert api.get("secret", "db", "-n", ns)["data"] == {"dsn": "b2xkLXZhbHVl"}
    assert {stat.S_IMODE(path.stat().st_mode) for path in journal.folder.iterdir()} == {0o600}


@pytest.mark.slow
async def test_a_run_never_goes_on_in_another_cluster(api, ns, tmp_path):
    flow = three_changes(ns)
    journal = approved(api.kubeconfig(), await plan(api.kubeconfig(), flow))
    with ControlPlane(tmp_path / "other", controllers=False) as other:
        assert ids(await resume(other.kubeconfig(), journal)) == {"wrong-cluster"}
        assert ids(await undo_plan(other.kubeconfig(), flow, journal)) == {"wrong-cluster"}
        assert other.writes() == []
