"""`diagnose upgrade` on objects as data. test_live.py holds it against the real controllers."""

import cProfile
import json

import pytest

from shiftwright.cli import main
from shiftwright.diagnosis.drain.on_paper import Turns
from shiftwright.diagnosis.upgrade.outlook import outlook
from shiftwright.diagnosis.upgrade.rehearsal import rehearse
from shiftwright.workflows import unpause_pool
from tests.builders import APART, ago, condition, node, operator, pod, running
from tests.diagnosis.upgrade.objects import budget, draining, member, pool, undrained, upgrading, version, web
from tests.lab.cases import Objects, text_of

ZONE = "topology.kubernetes.io/zone"


def seen(*objects):
    found = outlook(Objects(objects))
    return found, [(one.id, one.severity) for one in found.findings], text_of([f.as_json() for f in found.findings])


def workers(names="ab"):
    return [pool(size=len(names)), *map(member, names)]


def test_nodes_go_by_zone_and_then_by_age():
    nodes = [
        member("no-zone"),
        member("east-young", labels={ZONE: "east"}, created=ago(days=1)),
        member("west", labels={ZONE: "west"}),
        member("east-z-old", labels={ZONE: "east"}),
    ]
    found, findings, _ = seen(pool(), *nodes)
    assert (found.pools["worker"]["order"], findings) == (["east-z-old", "east-young", "west", "no-zone"], [])


def test_a_spread_application_under_a_budget_is_quiet():
    assert seen(*workers(), web("1", "a"), web("2", "b"), budget(healthy=2, expected=2))[1] == []


def test_a_single_replica_blocks_under_a_budget_and_goes_down():
    _, findings, text = seen(*workers(), web("1", "b"), budget())
    assert findings == [("drain-would-block", "error"), ("goes-down", "warning")]
    assert "so the drain of b would never end" in text and "allow-disruption --set budget=shop/web" in text


def test_a_budget_runs_out_when_the_replacement_fits_nowhere():
    pods = [web(suffix, "a", nodeSelector={"kubernetes.io/hostname": "a"}) for suffix in "12"]
    _, findings, text = seen(*workers(), *pods, budget(healthy=2, expected=2))
    assert findings == [("drain-would-block", "error"), ("nowhere-to-run", "warning")]
    assert "could not start again" in text and "nodeSelector wants kubernetes.io/hostname=a" in text


@pytest.mark.parametrize(("minutes", "severity"), [(1, "info"), (60, "error")])
def test_a_budget_that_waits_for_a_new_pod_is_no_error_at_first(minutes, severity):
    new = web("2", "b", running(ready=False), metadata={"creationTimestamp": ago(minutes=minutes)})
    found = dict(seen(*workers(), web("1", "a"), new, budget(expected=2))[1])
    assert found == {"drain-would-block": severity, "goes-down": "warning"}


def test_two_nodes_at_once_take_turns_under_one_budget():
    pods = [web("1", "a", affinity=APART), web("2", "b", affinity=APART)]
    found, *_ = seen(pool(maxUnavailable=2), member("a"), member("b"), *pods, budget(healthy=2, expected=2))
    assert found.rehearsal == {"blocking": [], "unplaced": ["shop/web"], "lost": [], "down": []}


def test_a_pod_whose_node_has_lost_its_label_never_runs_again():
    assert "even when all nodes are back" in seen(*workers(), web("1", "a", nodeSelector={"disk": "fast"}))[2]


def test_guard_pods_come_back_with_their_master_and_a_bare_pod_does_not():
    etcd, masters = "openshift-etcd", [member(name, roles=["master"]) for name in "abc"]
    guards = [pod(f"guard-{n}", running(), namespace=etcd, labels={"app": "guard"}, nodeName=n) for n in "abc"]
    its = {"selector": {"matchLabels": {"app": "guard"}}, "minAvailable": 2}
    guarding = budget("etcd-guard-pdb", namespace=etcd, healthy=3, expected=3, wanted=2, **its)
    found, *_ = seen(pool(name="master"), *masters, *guards, guarding, pod("debug", running(), nodeName="a"))
    assert found.rehearsal == {"blocking": [], "unplaced": [], "lost": ["shop/debug"], "down": []}


@pytest.mark.parametrize(("masters", "at_once", "warns"), [("abc", 1, False), ("abc", 2, True), ("abcde", 2, False)])
def test_the_master_pool_may_not_take_more_than_etcd_can_spare(masters, at_once, warns):
    nodes = [member(name, roles=["master"]) for name in masters]
    _, findings, _ = seen(pool(name="master", size=len(nodes), maxUnavailable=at_once), *nodes)
    assert findings == ([("pool-too-fast", "warning")] if warns else [])


@pytest.mark.parametrize("kind", ["Degraded", "NodeDegraded", "RenderDegraded"])
@pytest.mark.parametrize("is_so", [True, False])
def test_a_degraded_pool_is_not_unpaused_without_a_waiver(kind, is_so):
    cluster = Objects([pool(condition(kind, is_so), paused=True)])
    found = unpause_pool.pool_is_healthy(unpause_pool.UnpausePool(pool="worker"), cluster)
    assert [(one.id, one.severity, one.waivable) for one in found] == [("pool-unhealthy", "error", True)] * is_so


def test_gates_paused_pools_and_cordoned_nodes():
    gate = "Kubernetes 1.35 removes an API. Read the article."
    gated = version(condition("Upgradeable", False, gate), condition("UpgradeableAdminAckRequired", False, gate))
    olm = operator("olm", condition("Available", True), condition("Upgradeable", False, "kettle.v1 blocks 4.21"))
    _, findings, text = seen(gated, olm, pool(paused=True), member("a", cordoned=5), member("b"))
    assert [id for id, _ in findings] == ["pool-would-stall", "not-upgradeable", "not-upgradeable", "pool-paused"]
    assert "admin-acks" in text and "olm is Upgradeable=False (kettle.v1 blocks 4.21)" in text


def test_a_single_node_is_not_drained():
    assert seen(*workers("a"), web("1", "a"), budget())[1] == [("goes-down", "warning")]


def printed(capsys, tmp_path, *objects):
    (tmp_path / "saved.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))
    return main(["diagnose", "upgrade", "--from", str(tmp_path / "saved.json")]), capsys.readouterr().out


def test_a_running_upgrade_shows_its_progress_and_what_holds_it(capsys, tmp_path):
    beating = condition("Ready", True) | {"lastTransitionTime": ago(seconds=0)}
    nodes = [undrained("a"), draining("b", beating, minutes=1)]
    code, text = printed(capsys, tmp_path, upgrading(), operator("dns"), pool(), *nodes, web("1", "a"), budget())
    assert "Upgrading to 4.20.3 for 30m: 0 of 1 operators are at that version. Waiting for machine-config." in text
    assert (code, "[drain-blocked]" in text, "rehearsal" in text) == (1, True, False)


def test_budgets_that_were_not_saved_are_no_all_clear(capsys, tmp_path):
    code, text = printed(capsys, tmp_path, version(), operator("dns"), *workers(), web("1", "a"), web("2", "b"))
    assert (code, "Not collected: poddisruptionbudgets" in text) == (3, True)


def calls_for(size):
    """The function calls for so many nodes, with 40 pods on each in one namespace. A tenth of the pods keep apart."""
    nodes, objects = [f"n{number}" for number in range(size)], []
    for app in range(size * 10):
        own = {"matchLabels": {"app": f"app-{app}"}}
        term = {"labelSelector": own, "topologyKey": "kubernetes.io/hostname"}
        apart = {} if app % 10 else {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
        objects.append(budget(f"app-{app}", healthy=4, expected=4, wanted=3, selector=own, maxUnavailable=1))
        given = {"of": f"app-{app}", "labels": own["matchLabels"], "affinity": apart}
        objects += [pod(f"app-{app}-{n}", running(), nodeName=nodes[(4 * app + n) % size], **given) for n in range(4)]
    cluster = Objects([*map(node, nodes), *objects])
    with cProfile.Profile() as profile:
        assert rehearse(cluster, [Turns(tuple(nodes), 1)]).findings == []
    return sum(entry.callcount for entry in profile.getstats())


def test_the_work_grows_with_the_input():
    assert calls_for(40) < 10 * calls_for(8)
