"""OpenShift 4 without SSH: a Node and its logs stand in for the units.

The relay plays the kubelets, since the API server refuses to pass a request on to loopback.
"""

import asyncio
import re

import pytest
from aiohttp import web

from shiftwright.cluster import node_log
from tests.lab.command import shiftwright_json
from tests.lab.kubeconfigs import cluster_of, one_login
from tests.lab.openshift import become_openshift
from tests.lab.pilot import operating
from tests.lab.played_hosts import PlayedHost, PlayedHosts
from tests.lab.relay import Relay
from tests.screens.monitor.scene import node


def entry(unit, message):
    return f"Dec 01 10:00:00.000000 worker {unit}[812]: {message}"


@pytest.fixture(scope="module", autouse=True)
def openshift(api):
    become_openshift(api)


@pytest.fixture
async def kubelets(api, monkeypatch, tmp_path):
    """A kubeconfig, and the journals by unit. They are served for every Node but `mute` and `dead`."""
    monkeypatch.setattr(node_log, "_POLL_SECONDS", 0.1)
    journals = {"kubelet": [entry("kubenswrapper", "Started kubelet")], "crio": [entry("crio", "Starting CRI-O")]}

    async def serve(request):
        asked = re.fullmatch(r"/api/v1/nodes/([^/]+)/proxy/logs/journal", request.path)
        if not asked or asked[1] in ("mute", "dead"):
            return None
        lines = journals[request.query["unit"]]
        heading = f"-- Logs begin at boot, end at entry {len(lines)}. --"
        return web.Response(text="\n".join([heading, *lines[-int(request.query["tail"]) :], ""]))

    async with Relay(api) as relay:
        relay.fault = serve
        yield one_login(tmp_path / "kubeconfig", cluster_of(api, server=relay.server)), journals
    api.kubectl("delete", "nodes", "--all", "--wait=false")


async def diagnosed(kubeconfig):
    code, answer = await asyncio.to_thread(shiftwright_json, "diagnose", "hosts", "--kubeconfig", kubeconfig)
    units = {host: sorted(state["units"]) for host, state in answer["hosts"].items()}
    return code, {finding["subject"]: finding for finding in answer["findings"]}, units


async def test_a_unit_counts_as_running_only_with_a_log_and_a_ready_node(api, kubelets):
    kubeconfig, journals = kubelets
    api.create(node("well"), node("mute"))
    code, findings, units = await diagnosed(kubeconfig)
    assert code == 3
    assert {subject: finding["id"] for subject, finding in findings.items()} == {
        "mute": "node-log-unreadable",
        "hosts": "ssh-not-allowed",
    }
    assert units == {"well": ["crio.service", "kubelet.service"], "mute": []}

    journals["crio"] += [entry("crio", f'level=error msg="{why}"') for why in ("an old fault", "no space left")]
    api.create(node("sick", "False"), node("dead", "Unknown"))
    code, findings, units = await diagnosed(kubeconfig)
    assert (code, findings["sick"]["id"], findings["dead"]["id"]) == (1, "node-not-ready", "node-not-ready")
    [error] = findings["sick"]["evidence"]
    assert "crio" in error and "no space left" in error
    assert "serves no log" in findings["dead"]["evidence"][0]
    assert (units["sick"], units["dead"]) == (["kubelet.service"], [])


async def test_the_page_of_a_unit_follows_the_log_and_owns_up_to_a_gap(api, kubelets):
    kubeconfig, journals = kubelets
    api.create(node("worker"))
    async with operating((120, 40), kubeconfig=kubeconfig) as operator:
        await operator.sees("Workflows", "1 node")
        await operator.press("u")
        await operator.sees("crio node Ready")
        await operator.press("down", "enter")
        await operator.sees("journal, through the API · following", "Starting CRI-O")
        journals["crio"].append(entry("crio", "one more"))
        screen = await operator.sees("one more", without=["Logs begin", "may be missing"])
        assert screen.count("Starting CRI-O") == 1
        journals["crio"] += [entry("crio", f"flood {number}") for number in range(300)]
        await operator.sees("flood 299")
        await operator.press("tab", "home")
        await operator.sees("one more", "some may be missing", "flood 100", without=["flood 99", "came too fast"])


@pytest.mark.parametrize("is_node", [True, False])
async def test_with_sshd_away_only_a_node_falls_back_on_the_api(api, kubelets, tmp_path, is_node):
    kubeconfig, _ = kubelets
    host = PlayedHost("worker", ["kubelet"])
    api.create(node("worker" if is_node else "another"))
    async with PlayedHosts(tmp_path, [host]) as played:
        options = {"kubeconfig": kubeconfig, "inventory": played.inventory, "ssh_config": played.ssh_config}
        async with operating((120, 40), **options) as operator:
            await operator.sees("kubelet active", "OpenShift 4", without=["loading"])
            await operator.press("u", "down", "enter")
            await operator.sees("kubelet.service on worker", "journal · following", "news")
            played.stop_sshd(host)
            await operator.sees("stale · kubelet.service")
            if is_node:
                await operator.sees("journal, through the API · following", "Started kubelet")
            else:
                await operator.sees("journal · stale", "news", without=["through the API"])
