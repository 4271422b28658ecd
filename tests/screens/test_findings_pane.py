"""The live findings, against a real API server."""

import asyncio

import pytest
from aiohttp import web

from shiftwright.cluster.live import live_reader, pace, reflector
from shiftwright.model.finding import Ref
from shiftwright.screens.findings.situation import _Follower
from shiftwright.screens.objects import pod_log
from shiftwright.screens.shell import OpenObject
from tests.builders import account, crashing, failed_create, namespace, node, pod, put, running, said
from tests.lab.kubeconfigs import cluster_of, one_login
from tests.lab.openshift import set_status
from tests.lab.pilot import operating
from tests.lab.relay import status

QUIET = "Nothing wrong was found in 1 node, 1 pod."
NOON = "2026-01-01T12:00:00Z"


@pytest.fixture(scope="module")
def filled(api):
    put(api, namespace("shop"), account("shop"), node("a"), pod("web-0", running(), of="web", nodeName="a"))
    return api


@pytest.fixture
def cluster(filled):
    set_status(filled, "node", "a", node("a")["status"])
    set_status(filled, "pod", "web-0", running(), "shop")
    return filled


@pytest.fixture
def relayed(api, relay, tmp_path):
    return one_login(tmp_path / "kubeconfig", cluster_of(api, server=relay.server))


async def test_a_fault_comes_and_goes_by_itself(cluster):
    async with operating(kubeconfig=cluster.kubeconfig()) as operator:
        await operator.sees("findings: none", QUIET)
        set_status(cluster, "pod", "web-0", crashing(), "shop")
        await operator.sees("findings: 1 error", "1 ERROR", "1 pod of StatefulSet shop/web is in a crash")
        await operator.press("f", "enter")
        await operator.sees("9 restarts", "oc logs web-0 -n shop -c main --previous")
        await operator.press("escape")
        set_status(cluster, "pod", "web-0", running(), "shop")
        await operator.sees(QUIET, "NO ERRORS", "nodes 1/1")
        assert [entry.change for entry in operator.app.situation.timeline] == ["broke", "recovered"]


async def test_refused_pods_show_and_clear_though_no_pod_ever_changes(cluster, monkeypatch):
    monkeypatch.setattr(live_reader, "_READ_SECONDS", 0.05)
    async with operating(kubeconfig=cluster.kubeconfig()) as operator:
        await operator.sees(QUIET)
        cluster.kubectl("create", "job", "report", "-n", "shop", "--image=images.example/report")
        cluster.create(failed_create(cluster.get("job", "report", "-n", "shop")))
        await operator.sees("findings: 1 error", "Job shop/report lacks 1 pod")
        cluster.kubectl("delete", "job", "report", "-n", "shop")
        await operator.sees(QUIET)


async def test_enter_on_a_finding_opens_the_workflow_for_it(cluster):
    set_status(cluster, "node", "a", {"conditions": [said("Ready", False, "[red]PLEG[/] \x1b[2J is not healthy")]})
    async with operating(kubeconfig=cluster.kubeconfig()) as operator:
        screen = await operator.sees("Node a is NotReady: [red]PLEG[/]", "→ 1 pod is on the NotReady node a")
        assert "\x1b" not in screen
        await operator.press("f", "enter")
        await operator.sees("Revive a NotReady node", "[Checks]", "node=a")


async def test_an_idle_cluster_sees_only_watches(cluster, monkeypatch):
    def requests():
        return [entry["requestURI"] for entry in cluster.audit() if entry["verb"] != "watch"]

    async def rounds(number):
        wanted = len(told) + number
        while len(told) < wanted:
            await asyncio.sleep(0.05)

    told, show = [], _Follower._publish
    monkeypatch.setattr(_Follower, "_publish", lambda *given: (told.append(given), show(*given)))
    monkeypatch.setattr(live_reader, "_CLOCK_SECONDS", 0.05)
    monkeypatch.setattr(pace, "LEAST_PAUSE", 0.05)
    async with operating(kubeconfig=cluster.kubeconfig()) as operator:
        await operator.sees(QUIET, "Workflows", without=["Loading…"])
        await rounds(5)
        before = requests()
        set_status(cluster, "node", "a", {"conditions": [said("Ready", True) | {"lastHeartbeatTime": NOON}]})
        await rounds(10)
        assert [uri for uri in requests()[len(before) :] if "/configmaps" not in uri] == []


async def test_a_log_that_ends_while_its_container_runs_is_followed_again(cluster, relay, relayed, monkeypatch):
    async def restarting_kubelet(request):
        return web.Response(text=f"{next(lines, 'later')} words\n") if "follow" in request.query else None

    monkeypatch.setattr(pod_log, "_STATUS_SECONDS", 0)
    lines, relay.fault = iter(["first"]), restarting_kubelet
    async with operating(kubeconfig=relayed) as user:
        user.app.post_message(OpenObject(Ref("Pod", "web-0", "shop"), "log"))
        await user.sees("later words", without=["· ended"], seconds=30)


async def test_a_log_that_no_kubelet_served_is_read_soon_though_nothing_changes(cluster, relay, relayed, monkeypatch):
    async def answer(request):
        if not request.path.endswith("/log"):
            return None
        return failures.pop() if failures else web.Response(text="FATAL: no vault\n")

    monkeypatch.setattr(live_reader, "_FAILURE_SECONDS", 0.2)
    monkeypatch.setattr(pace, "LEAST_PAUSE", 0.05)
    set_status(cluster, "pod", "web-0", crashing(), "shop")
    failures, relay.fault = [status(500, "connection refused") for _ in range(4)], answer
    async with operating(kubeconfig=relayed) as user:
        await user.sees("no vault", seconds=90)
    assert not failures


async def test_a_log_that_was_refused_with_a_list_is_read_when_that_is(cluster, relay, relayed, monkeypatch):
    async def answer(request):
        if request.path.endswith(tuple(refused)):
            return status(403, "not now")
        return web.Response(text="FATAL: no vault\n") if request.path.endswith("/log") else None

    monkeypatch.setattr(live_reader, "_FAILURE_SECONDS", 0.2)
    monkeypatch.setattr(reflector, "WATCH_SECONDS", 1)
    set_status(cluster, "pod", "web-0", crashing(), "shop")
    refused, relay.fault = ["/log"], answer
    async with operating(kubeconfig=relayed) as user:
        await user.sees("1 ERROR", "crash")
        refused.append("/nodes")
        await user.sees("STALE", "not now", seconds=30)
        refused.clear()
        await user.sees("no vault", seconds=30)


async def test_without_permissions_it_never_says_that_all_is_healthy(cluster):
    async with operating(kubeconfig=cluster.kubeconfig("viewer")) as operator:
        await operator.sees(
            "findings: 1 unknown",
            "UNKNOWN",
            "nodes unknown",
            "You may not read",
            without=["Nothing wrong", "NO ERRORS"],
        )


@pytest.mark.slow
async def test_it_says_stale_while_the_server_is_away_and_then_catches_up(cluster):
    async with operating(kubeconfig=cluster.kubeconfig()) as operator:
        await operator.sees(QUIET)
        cluster.stop("kube-apiserver")
        await operator.sees("findings: unknown · stale", "STALE", without=["Nothing wrong", "NO ERRORS", "nodes 1/1"])
        await asyncio.to_thread(cluster.start_api_server)
        set_status(cluster, "pod", "web-0", crashing(), "shop")
        await operator.sees("findings: 1 error · live")
