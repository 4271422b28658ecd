"""A watch says when it is stale, and comes back to exactly the real server's state."""

import asyncio
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

import pytest
from aiohttp import web

from shiftwright.cluster.api import client as kube_module
from shiftwright.cluster.api import etcd_check
from shiftwright.cluster.live import reflector
from shiftwright.cluster.live import watch as watch_module
from shiftwright.cluster.live.subscription import Reflectors
from shiftwright.cluster.live.watch import Phase, Watch
from shiftwright.cluster.slim.rows import MACHINES, NODES, PODS
from shiftwright.cluster.slim.shape import Bound
from shiftwright.model.address import Address
from tests.builders import api_object
from tests.lab.kubeconfigs import cluster_of, connected, one_login
from tests.lab.openshift import define, definition
from tests.lab.relay import status


@pytest.fixture(autouse=True)
def hurry(monkeypatch):
    monkeypatch.setattr(kube_module, "PAGE_SIZE", 2)
    monkeypatch.setattr(watch_module, "PERMISSIONS_SECONDS", 0.5)
    for name, seconds in {"WATCH_SECONDS": 1, "GRACE_SECONDS": 3, "UNSERVED_SECONDS": 0.2, "_LONGEST_PAUSE": 1}.items():
        monkeypatch.setattr(reflector, name, seconds)


async def until(holds):
    async with asyncio.timeout(60):
        while not holds():
            await asyncio.sleep(0.02)


@asynccontextmanager
async def watching(kubeconfig, shape=NODES, address=None):
    """A running watch. At the end, the changes that it announced must add up to its rows."""
    async with connected(kubeconfig, read_only=True) as kube:
        watch, told = Watch(Reflectors(kube), address or Address(shape.resource), shape), {}

        def follow(changes):
            for key, old, new in changes:
                assert told.pop(key, None) == old != new
                told.update({key: new} if new else {})

        watch.subscribe(follow)
        task = asyncio.create_task(watch.run())
        try:
            yield watch
        finally:
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task
        assert told == watch.rows


def names(watch):
    return {name for _, name in watch.rows}


def add_nodes(api, *added):
    api.create(*(api_object("v1", "Node", name) for name in added))


@pytest.fixture
def nodes(api):
    add_nodes(api, "a", "b", "c")
    yield
    api.kubectl("delete", "nodes", "--all", "--wait=false")


@pytest.fixture
async def watched(api, nodes, relay, tmp_path):
    async with watching(one_login(tmp_path / "kubeconfig", cluster_of(api, server=relay.server))) as watch:
        await until(lambda: watch.state.phase is Phase.LIVE)
        yield relay, watch


async def comes_back(api, watch, heal, why):
    await until(lambda: watch.state.phase is Phase.STALE and watch.state.finding.id == why)
    assert names(watch) == {"a", "b", "c"} and watch.state.last_contact
    api.kubectl("delete", "node", "a")
    api.kubectl("cordon", "b")
    add_nodes(api, "d")
    heal()
    await until(lambda: watch.state.phase is Phase.LIVE and names(watch) == {"b", "c", "d"})
    assert watch.rows["", "b"].status == "Unknown,SchedulingDisabled" and watch.state.finding is None


async def test_it_lists_once_and_then_only_renews_the_watch(api, watched, monkeypatch):
    monkeypatch.setattr(reflector, "GRACE_SECONDS", 60)  # kubectl holds up the loop, as a suspension would
    monkeypatch.setattr(etcd_check, "STILL_SECONDS", 600)
    relay, watch = watched
    assert names(watch) == {"a", "b", "c"}
    heard = []
    unsubscribe = watch.subscribe(heard.extend)
    relay.requests.clear()
    api.kubectl("annotate", "node", "a", "unseen=1")
    api.kubectl("delete", "node", "b")
    await until(lambda: len(relay.requests) >= 2 and heard)
    unsubscribe()
    add_nodes(api, "d")
    await until(lambda: "d" in names(watch))
    assert [(key, new) for key, _, new in heard] == [(("", "b"), None)]
    assert all("watch" in request.query for request in relay.requests)


async def test_a_connection_that_goes_silent(api, watched):
    relay, watch = watched
    relay.speaking.clear()
    await comes_back(api, watch, relay.speaking.set, "api-unreachable")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("answer", "why"),
    [
        (lambda: status(503), "api-unreachable"),
        (lambda: status(429, "Slow down", {"Retry-After": "9"}), "throttled"),
        (lambda: status(401), "login-expired"),
        (lambda: status(403, "no"), "forbidden"),
        (lambda: status(410), "gone"),
        (lambda: web.Response(text='{"type":"DELETED","object":{"metadata":{"name":"c","res'), "api-unreachable"),
        (lambda: web.Response(text=""), "api-unreachable"),
    ],
    ids=["503", "429", "401", "403", "410", "cut line", "ends at once"],
)
async def test_a_server_that_fails(api, watched, answer, why):
    relay, watch = watched

    async def fail(_):
        return answer()

    relay.fault = fail
    relay.requests.clear()
    await comes_back(api, watch, lambda: setattr(relay, "fault", None), why)


async def test_what_was_missed_before_a_410_is_made_up_for(api, watched):
    relay, watch = watched
    phases = set()

    async def compacted(request):
        relay.fault = None
        api.kubectl("delete", "node", "a")
        return web.Response(text='{"type":"ERROR","object":{"kind":"Status","status":"Failure","code":410}}\n')

    watch.subscribe(lambda _: phases.add(watch.state.phase))
    relay.requests.clear()
    relay.fault = compacted
    await until(lambda: names(watch) == {"b", "c"} and watch.state.phase is Phase.LIVE)
    assert Phase.LOADING in phases and any("limit" in request.query for request in relay.requests)


@pytest.mark.slow
async def test_an_api_server_restart(api, nodes):
    async with watching(api.kubeconfig()) as watch:
        await until(lambda: watch.state.phase is Phase.LIVE)
        api.stop("kube-apiserver")
        await until(lambda: watch.state.phase is Phase.STALE)
        api.start_api_server()
        api.kubectl("delete", "node", "a")
        await until(lambda: watch.state.phase is Phase.LIVE and names(watch) == {"b", "c"})


async def test_an_expired_login_and_a_new_one(api, nodes, tmp_path):
    config = one_login(tmp_path / "kubeconfig", cluster_of(api))
    async with watching(config) as watch:
        await until(lambda: watch.state.phase is Phase.LIVE)
        one_login(config, cluster_of(api), {"token": "expired"})
        await comes_back(api, watch, lambda: one_login(config, cluster_of(api)), "login-expired")


@pytest.mark.slow
async def test_it_follows_the_user_s_permissions(api, tmp_path):
    for namespace in ("mine", "theirs"):
        api.kubectl("create", "namespace", namespace)
        api.kubectl("create", "serviceaccount", "default", "-n", namespace)
        api.kubectl("run", namespace, "--image=a", "-n", namespace)
    api.kubectl("create", "clusterrole", "pods", "--verb=list,watch", "--resource=pods")
    api.kubectl("create", "clusterrole", "namespaces", "--verb=list", "--resource=namespaces")

    def grant(role, namespace=None):
        binding = ("rolebinding", f"-n={namespace}") if namespace else ("clusterrolebinding",)
        api.kubectl("create", *binding, role, f"--clusterrole={role}", "--user=tenant")

    async def shows(namespaces, pods):
        await until(lambda: (watch.state.phase, watch.state.namespaces, names(watch)) == (Phase.LIVE, namespaces, pods))

    async with watching(one_login(tmp_path / "kubeconfig", cluster_of(api), "tenant", "mine"), PODS) as watch:
        await until(lambda: watch.state.phase is Phase.STALE)
        assert "tenant may not list" in watch.state.finding.summary
        grant("pods", "mine")
        await shows(("mine",), {"mine"})
        grant("namespaces")
        grant("pods", "theirs")
        await shows(("mine", "theirs"), {"mine", "theirs"})
        grant("pods")
        await shows(None, {"mine", "theirs"})
        api.kubectl("delete", "rolebinding", "pods", "-n=mine")
        api.kubectl("delete", "clusterrolebinding", "pods")
        await shows(("theirs",), {"theirs"})
        api.kubectl("delete", "rolebinding", "pods", "-n=theirs")
        await until(lambda: watch.state.phase is Phase.STALE and watch.state.finding.id == "forbidden")


async def test_an_api_that_comes_later(api, monkeypatch):
    monkeypatch.setattr("shiftwright.cluster.api.discovery._ABSENCE_BELIEVED", 0.1)
    async with watching(api.kubeconfig(), MACHINES) as watch:
        await until(lambda: watch.state.phase is Phase.LIVE)
        assert not watch.state.served
        define(api, definition(MACHINES.resource, "Machine", version="v1beta1", namespaced=True))
        metadata = {"name": "infra-a", "labels": {"machine.openshift.io/zone": "a"}}
        api.create({"apiVersion": "machine.openshift.io/v1beta1", "kind": "Machine", "metadata": metadata})
        await until(lambda: watch.rows and watch.state.served)
        row = watch.rows["default", "infra-a"]
        assert (row.zone, row.phase, row.unhealthy) == ("a", "", True)


async def test_a_bounded_shape_keeps_the_highest_and_a_name_narrows(api, nodes):
    shape = replace(NODES, bound=Bound(2, lambda row: ord(row.name)))
    async with (
        watching(api.kubeconfig(), shape) as most,
        watching(api.kubeconfig(), NODES, Address("nodes", name="b")) as one,
    ):
        add_nodes(api, "d")
        await until(lambda: names(most) == {"c", "d"} and names(one) == {"b"})


def test_pauses_grow_to_a_limit_with_jitter(monkeypatch):
    monkeypatch.setattr(reflector, "_LONGEST_PAUSE", 10)
    assert reflector.pause_after(1) <= 0.5 < reflector.pause_after(4) < 5 <= reflector.pause_after(10**6) <= 10
    assert len({reflector.pause_after(3) for _ in range(5)}) > 1
    assert reflector.pause_after(1, retry_after=30) > 30


async def test_a_permission_that_is_refused_for_a_moment_does_not_narrow_the_rows_for_long(
    api, relay, tmp_path, monkeypatch
):
    """As when an API server has started, and has not yet loaded its roles."""
    monkeypatch.setattr(watch_module, "PERMISSIONS_SECONDS", 96)

    async def refuse(request):
        return status(403, "no") if request.path == "/api/v1/pods" else None

    async with watching(one_login(tmp_path / "kubeconfig", cluster_of(api, server=relay.server)), PODS) as watch:
        await until(lambda: watch.state.phase is Phase.LIVE)
        relay.fault = refuse
        await until(lambda: watch.state.namespaces)
        relay.fault = None
        await until(lambda: watch.state.phase is Phase.LIVE and watch.state.namespaces is None)


async def test_only_the_first_list_comes_from_the_cache_and_only_once_etcd_has_answered(watched):
    def lists():
        return [one.query.get("resourceVersion") for one in relay.requests if "limit" in one.query]

    relay, watch = watched
    assert lists() == [None, "0"] and names(watch) == {"a", "b", "c"}
    relay.requests.clear()
    relay.cut()
    await until(lambda: len(lists()) == 2 and watch.state.phase is Phase.LIVE)
    assert lists() == [None, None] and names(watch) == {"a", "b", "c"}


async def test_a_cache_that_answers_without_etcd_is_never_live(api, nodes, relay, tmp_path):
    async def only_the_cache(request):
        return None if "limit" not in request.query or "resourceVersion" in request.query else status(500, "etcd")

    relay.fault = only_the_cache
    async with watching(one_login(tmp_path / "kubeconfig", cluster_of(api, server=relay.server))) as watch:
        await until(lambda: watch.state.phase is not Phase.LOADING)
        assert watch.state.phase is Phase.STALE and not watch.rows
