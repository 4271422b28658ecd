"""The panes and the rules share one watch for each resource and each host."""

import asyncio
from collections import Counter

import pytest

from shiftwright.cluster.live import live_reader, reflector
from shiftwright.cluster.live.shared_watches import Watches
from shiftwright.cluster.options import Options
from shiftwright.cluster.session import Session
from shiftwright.model.address import Address
from shiftwright.model.resources import NETWORK_POLICIES
from tests.builders import account, crashing, namespace, node, pod, put, running
from tests.lab.kubeconfigs import cluster_of, one_login
from tests.lab.openshift import set_status
from tests.lab.pilot import operating
from tests.lab.played_hosts import PlayedHost, PlayedHosts
from tests.lab.relay import status


async def test_the_home_screen_lists_and_watches_pods_and_nodes_once(api, monkeypatch):
    monkeypatch.setattr(reflector, "WATCH_SECONDS", 600)  # so that no watch is renewed
    put(api, namespace("shop"), account("shop"), node("a"), pod("web-0", running(), of="web", nodeName="a"))
    before = len(api.audit())

    def requests():
        made = ((one["verb"], one.get("objectRef", {}).get("resource")) for one in api.audit()[before:])
        return Counter(request for request in made if request[0] != "get" and request[1] in ("pods", "nodes"))

    async with operating(kubeconfig=api.kubeconfig()) as operator:
        await operator.sees("findings: none · live", "1 pod · live")
        set_status(api, "pod", "web-0", crashing(), "shop")
        await operator.sees("findings: 1 error", "CrashLoopBackOff")
        assert requests() == {("list", "pods"): 1, ("watch", "pods"): 1, ("list", "nodes"): 1, ("watch", "nodes"): 1}

        await operator.press("n")  # a pane that is opened later needs a list, and its watch replaces the first
        await operator.sees("1 node · live", "findings: 1 error · live", "CPU REQ")
        assert requests() == {("list", "pods"): 1, ("watch", "pods"): 1, ("list", "nodes"): 2, ("watch", "nodes"): 2}


async def test_a_host_is_watched_once(tmp_path):
    host = PlayedHost("node1")
    async with (
        PlayedHosts(tmp_path, [host]) as played,
        operating((120, 40), inventory=played.inventory, ssh_config=played.ssh_config) as operator,
    ):
        await operator.sees("findings:", "1 host · live", without=["connecting"])
        await operator.press("u")
        host.change("docker.service", ActiveState="failed", SubState="failed")
        await operator.sees("docker failed", "ERROR")
    assert sum("--follow" in command for command in host.commands) == 1


@pytest.mark.parametrize("code", [403, 500])
async def test_no_namespace_keeps_a_watch_of_its_own_once_the_clusters_is_back(api, relay, tmp_path, monkeypatch, code):
    def rule(cluster):
        cluster.want(NETWORK_POLICIES)
        return None if cluster.wanted else cluster.attempt(cluster.all, Address(NETWORK_POLICIES, "default"))

    async def answer(request):
        return status(code, "not now") if request.path.endswith("/v1/networkpolicies") else None

    def watched():
        return {address for address, _ in watches.reflectors.caches() if address.resource == NETWORK_POLICIES}

    monkeypatch.setattr(live_reader, "_REFUSAL_SECONDS", 0.2)
    monkeypatch.setattr(live_reader, "_CLOCK_SECONDS", 0.2)
    relay.fault, shown = answer, asyncio.Queue()
    kubeconfig = one_login(tmp_path / "kubeconfig", cluster_of(api, server=relay.server))
    async with Session(Options(kubeconfig=kubeconfig)) as session:
        live = live_reader.LiveReader(session, watches := Watches(session), on_loss=lambda: None)
        keeping = asyncio.create_task(live.keep(rule, shown.put_nowait))
        try:
            async with asyncio.timeout(60):
                first = await shown.get()
                assert (Address(NETWORK_POLICIES, "default") in watched()) == (first == []) == (code == 403)
                relay.fault = None
                while await shown.get() != [] or watched() != {Address(NETWORK_POLICIES)}:
                    pass
        finally:
            keeping.cancel()
            live.close()
