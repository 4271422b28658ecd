"""Several shapes on one list and one watch of a real API server."""

import asyncio
from contextlib import asynccontextmanager, closing

import pytest
from aiohttp import web

from shiftwright.cluster.live.rule_lists import FollowedList
from shiftwright.cluster.live.shared_watches import Watches
from shiftwright.cluster.live.watch import Phase
from shiftwright.cluster.options import Options
from shiftwright.cluster.session import Session
from shiftwright.cluster.slim.rows import NODES, PODS
from shiftwright.cluster.slim.shape import Shape, Slim
from shiftwright.model.address import Address
from shiftwright.model.finding import Problem
from tests.builders import account, namespace, node, pod, put, running
from tests.cluster.live.test_watch import hurry, names, until  # noqa: F401
from tests.lab.kubeconfigs import cluster_of, one_login
from tests.lab.relay import status

NAMES = Shape("nodes", Slim, lambda obj: {"name": obj.metadata.name})
ALL_NODES = Address("nodes")


@asynccontextmanager
async def watches_of(kubeconfig):
    async with Session(Options(kubeconfig=kubeconfig, read_only=True)) as session:
        yield Watches(session)


@pytest.fixture
async def watches(api, relay, tmp_path):
    put(api, *map(node, "abc"))
    async with watches_of(one_login(tmp_path / "kubeconfig", cluster_of(api, server=relay.server))) as opened:
        yield opened
    api.kubectl("delete", "nodes", "--all", "--wait=false")


def following(watches, shape=NAMES, address=ALL_NODES):
    return closing(FollowedList(watches.reflectors, address, shape, lambda _: None, lambda: None))


async def listed(followed):
    return "".join(obj["name"] for obj in await followed.objects())


def lists(relay):
    return sum(one.path == "/api/v1/nodes" and one.query.keys() == {"limit"} for one in relay.requests)


async def test_a_shape_that_subscribes_during_a_delay_shares_the_list(api, relay, watches):
    with watches.following(ALL_NODES, NODES) as (watch, _):
        with watches.turns.delaying_lists():
            await asyncio.sleep(1)
            subscribed = following(watches)
        with subscribed as followed:
            before = await followed.objects()
            assert await listed(followed) == "abc" and names(watch) == {"a", "b", "c"}
            await asyncio.to_thread(api.kubectl, "cordon", "a")
            await until(lambda: "SchedulingDisabled" in watch.rows["", "a"].status)
            assert await followed.objects() is before
            await asyncio.to_thread(api.kubectl, "delete", "node", "b")
            await until(lambda: names(watch) == {"a", "c"})
            assert await listed(followed) == "ac" and len(before) == 3
    assert lists(relay) == 1


@pytest.mark.parametrize("rows_so_far", [2, 3], ids=["between two pages", "after the list"])
async def test_a_late_shape_gets_every_object_and_outlives_the_first(api, relay, watches, rows_so_far):
    may_go_on = asyncio.Event()

    async def hold_the_second_page(request):
        if request.query.get("resourceVersion") == "0":  # as a server with no cache for the resource
            first = await relay.forward(request.clone(rel_url=request.rel_url.without_query_params("resourceVersion")))
            return web.json_response(await first.json())
        if "continue" in request.query and rows_so_far == 2:
            await may_go_on.wait()
        return None

    relay.fault = hold_the_second_page
    with watches.following(ALL_NODES, NODES) as (watch, _):
        await until(lambda: len(watch.rows) == rows_so_far)
        late = following(watches).thing
        may_go_on.set()
        assert await listed(late) == "abc"
        assert names(watch) == {"a", "b", "c"} and watch.state.phase is Phase.LIVE
    with closing(late):
        await asyncio.to_thread(api.kubectl, "delete", "node", "a")
        async with asyncio.timeout(60):
            while await listed(late) != "bc":
                await asyncio.sleep(0.02)
    assert lists(relay) == 2
    await asyncio.sleep(0.2)
    relay.requests.clear()
    await asyncio.sleep(2)
    assert not relay.requests


async def test_a_shape_that_joins_a_stale_watch_is_stale_too_and_both_recover(api, relay, watches):
    async def fail(_):
        return status(503)

    with watches.following(ALL_NODES, NODES) as (watch, _):
        await until(lambda: watch.state.phase is Phase.LIVE)
        relay.fault = fail
        await until(lambda: watch.state.phase is Phase.STALE)
        with following(watches) as late:
            with pytest.raises(Problem):
                await late.objects()
            assert watch.state.phase is Phase.STALE and late.subscription.last_contact is None
            api.kubectl("delete", "node", "a")
            relay.fault = None
            await until(lambda: watch.state.phase is Phase.LIVE)
            assert await listed(late) == "bc" and names(watch) == {"b", "c"}


async def test_a_bug_in_one_shape_leaves_the_other_live(api, watches):
    broken = Shape("nodes", Slim, lambda obj: {}[obj.metadata.name])
    with following(watches, broken) as followed, watches.following(ALL_NODES, NODES) as (watch, _):
        with pytest.raises(KeyError):
            await followed.objects()
        api.kubectl("delete", "node", "a")
        await until(lambda: watch.state.phase is Phase.LIVE and names(watch) == {"b", "c"})


async def test_a_user_of_one_namespace_shares_the_watch_of_that_namespace(api, tmp_path):
    put(api, namespace("shop"), account("shop"), pod("web-0", running()))
    api.kubectl("create", "role", "pods", "-n=shop", "--verb=list,watch", "--resource=pods")
    api.kubectl("create", "rolebinding", "pods", "-n=shop", "--role=pods", "--user=tenant")
    async with watches_of(one_login(tmp_path / "kubeconfig", cluster_of(api), "tenant", "shop")) as watches:
        with (
            watches.following(Address("pods"), PODS) as (watch, _),
            following(watches, address=Address("pods")) as everywhere,
            following(watches, address=Address("pods", "shop")) as in_shop,
        ):
            with pytest.raises(Problem, match="may not list"):
                await everywhere.objects()
            await until(lambda: watch.state.phase is Phase.LIVE)
            assert watch.state.namespaces == ("shop",) and names(watch) == {await listed(in_shop)} == {"web-0"}
            assert len(watches.reflectors.of(Address("pods", "shop")).subscriptions) == 2
