"""Lists that are read in parts, from the real API server."""

import asyncio
from contextlib import aclosing
from typing import Any

import pytest
from aiohttp import web

from shiftwright.cluster.api import client, listing
from shiftwright.cluster.api.failures import ApiFailure
from shiftwright.model.address import Address
from tests.builders import api_object, pod_spec
from tests.lab.kubeconfigs import cluster_of, connected, one_login
from tests.lab.relay import status

SETS = Address("statefulsets.apps", "default")
NAMES = [f"set-{number}" for number in range(9)]


@pytest.fixture(scope="module", autouse=True)
def stateful_sets(api):
    """The text between two items also stands between two of their claim templates, and in an annotation."""
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    spec = {
        "selector": {"matchLabels": {"app": "db"}},
        "template": {"metadata": {"labels": {"app": "db"}}, "spec": pod_spec()},
        "volumeClaimTemplates": [{"metadata": {"name": name}, "spec": claim} for name in "abc"],
    }
    note = {"annotations": {"note": '[{},{"metadata":{"name":"x"}}]'}}
    api.create(*(api_object("apps/v1", "StatefulSet", name, "default", metadata=note, spec=spec) for name in NAMES))


@pytest.fixture
async def kube(api, relay, tmp_path):
    async with connected(one_login(tmp_path / "kubeconfig", cluster_of(api, server=relay.server))) as opened:
        yield opened


async def test_a_list_is_the_same_wherever_it_is_cut(api, kube, monkeypatch):
    monkeypatch.setattr(client, "PAGE_SIZE", 5)
    served, whole = await kube.discovery.find(SETS.resource), api.get("statefulsets", "--show-managed-fields")["items"]
    for size in range(100, 5000, 170):
        monkeypatch.setattr(listing, "_PART", size)
        parts = [part async for part in kube.parts(served, SETS, dict[str, Any])]
        items = [{"apiVersion": "apps/v1", "kind": "StatefulSet"} | one for part in parts for one in part.items]
        assert items == whole and len(parts) > 2


@pytest.mark.parametrize("share", [0.3, 0.6, 0.999])
async def test_a_list_that_is_cut_short_is_a_failure(kube, relay, monkeypatch, share):
    async def cut_short(request):
        if request.path.endswith("/statefulsets"):
            body = await (await relay.forward(request)).read()
            return web.Response(body=body[: int(len(body) * share)], content_type="application/json")
        return None

    monkeypatch.setattr(listing, "_PART", 3000)
    relay.fault = cut_short
    with pytest.raises(ApiFailure):
        await kube.read(SETS)


async def test_the_next_page_is_asked_for_meanwhile_and_dropped_with_its_reader(kube, relay, monkeypatch):
    monkeypatch.setattr(client, "PAGE_SIZE", 2)
    async with aclosing(kube.parts(await kube.discovery.find(SETS.resource), SETS, dict[str, Any])) as parts:
        await anext(parts)
        async with asyncio.timeout(20):
            while "continue" not in relay.requests[-1].query:
                await asyncio.sleep(0.01)
    assert sum("limit" in one.query for one in relay.requests) == 2
    assert not [task for task in asyncio.all_tasks() if "all_pages" in task.get_coro().__qualname__]


async def test_a_kubelet_that_fails_is_asked_once(kube, relay):
    async def failing(request):
        return status(500, "connection refused")

    relay.fault = failing
    with pytest.raises(ApiFailure):
        await kube.text("/api/v1/namespaces/default/pods/web/log")
    assert len(relay.requests) == 1
