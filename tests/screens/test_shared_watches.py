"""The panes and the rules share one watch for each resource and each host."""

from collections import Counter

from shiftwright.cluster.live import reflector
from tests.builders import account, crashing, namespace, node, pod, put, running
from tests.lab.openshift import set_status
from tests.lab.pilot import operating
from tests.lab.played_hosts import PlayedHost, PlayedHosts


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
