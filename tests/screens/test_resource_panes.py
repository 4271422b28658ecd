"""The panes of operators, pools, alerts and nodes, on a real API server."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from textual.screen import Screen

from shiftwright.cluster.live import shared_alerts
from shiftwright.cluster.options import Options
from shiftwright.cluster.session import Session
from shiftwright.commands.dispatch import crash
from shiftwright.model.finding import Ref
from shiftwright.screens.objects import node_pane
from shiftwright.screens.panes import pane_kinds
from shiftwright.screens.shell import OpenObject
from shiftwright.tui.app import Shiftwright
from tests.builders import ago, api_object, condition, event, namespace, node, operator, pod, running
from tests.lab.pilot import Operator
from tests.lab.stored import define_kinds, stored

MCO = "machineconfiguration.openshift.io"


def pool(name, *conditions, updated=3, **spec):
    status = {"machineCount": 3, "updatedMachineCount": updated, "conditions": list(conditions)}
    return api_object(f"{MCO}/v1", "MachineConfigPool", name, spec=spec, status=status)


def configured(name, state, desired="one"):
    notes = {f"{MCO}/state": state, f"{MCO}/currentConfig": "one", f"{MCO}/desiredConfig": desired}
    return node(name, metadata={"annotations": notes})


def alert(name, severity, **labels):
    return {"labels": {"alertname": name, "severity": severity, **labels}, "activeAt": ago(minutes=30)}


SETUP = {"name": "setup", "image": "any", "resources": {"requests": {"cpu": "2", "memory": "2Gi"}}}
OBJECTS = [
    namespace("shop"),
    configured("a", "Done"),
    configured("b", "Degraded"),
    configured("c", "Done", desired="two"),
    pod("web", running(), cpu="1", nodeName="a"),
    pod("cart", running(), cpu="1", nodeName="a", initContainers=[SETUP]),
    pod("job", {"phase": "Succeeded"}, cpu="1", nodeName="a"),
    event(pod("web"), "BackOff", "Back-off restarting"),
    operator("console"),
    operator("dns", condition("Available", True), condition("Progressing", True, "Rolling out")),
    operator("ingress", condition("Available", False, "No router is ready")),
    operator("silent", condition("Upgradeable", True)),
    pool("master", condition("Updated", True)),
    pool("infra", updated=1, paused=True),
    pool("worker", condition("Degraded", True), condition("NodeDegraded", True, "Node b is reporting"), updated=2),
]


@pytest.fixture(scope="module")
def cluster(api):
    define_kinds(api, OBJECTS)
    with stored(api, OBJECTS):
        yield api


@asynccontextmanager
async def showing(cluster, *names):
    """An app with only those panes, 80 columns wide."""

    class Panes(Screen):
        def compose(self):
            yield from panes

    async with Session(Options(kubeconfig=cluster.kubeconfig(), read_only=True)) as session:
        panes = [pane_kinds()[name].make(None) for name in names]
        async with Shiftwright(session, None, crash, Panes).run_test(size=(80, 40)) as pilot:
            yield Operator(pilot), *panes


def words(screen, first):
    return next(line.split()[2:-1] for line in screen.splitlines() if line.split()[1:2] == [first])


async def test_operators_and_pools_have_the_states_of_the_rules_and_each_row_its_object(cluster):
    async with showing(cluster, "operators", "pools", "pods", "events") as (user, *panes):
        screen = await user.sees(
            "4 operators · live · 2 unhealthy", "3 pools · live · 1 unhealthy", "3 pods", "BackOff"
        )
        states = [words(screen, name)[0] for name in ("ingress", "silent", "dns", "console", "worker", "infra")]
        assert states == ["Unavailable", "Unknown", "Progressing", "Available", "Degraded", "Paused"]
        assert "No router is ready" in screen and "Node b is reporting" in screen
        assert [pane.marked for pane in panes] == [
            Ref("ClusterOperator", "ingress"),
            Ref("MachineConfigPool", "worker"),
            Ref("Pod", "cart", "shop"),
            Ref("Pod", "web", "shop"),
        ]


async def test_nodes_sum_requests_as_the_scheduler_does_and_follow_their_pods(cluster):
    async with showing(cluster, "nodes") as (user, _):
        screen = await user.sees("CPU REQ", "3 nodes · live")
        assert "USED" not in screen
        assert words(screen, "a")[:4] == ["Ready", "75%", "25%", "Done"]
        assert [words(screen, name)[3] for name in "bc"] == ["Degraded", "Updating"]
        with stored(cluster, [pod("more", running(), cpu="2", nodeName="b")]):
            await user.sees("50%")
        await user.sees("75%", without=["50%"])


async def test_metrics_are_read_only_while_the_nodes_are_in_sight(cluster, monkeypatch):
    monkeypatch.setattr(node_pane, "_METRICS_SECONDS", 0.01)
    monkeypatch.setattr(node_pane, "_NO_METRICS_SECONDS", 0.01)
    reads = []

    async def fetch(source):
        reads.append(source)
        return [{"metadata": {"name": "a"}, "usage": {"cpu": "1640000000n", "memory": "7549748Ki"}}]

    async with showing(cluster, "nodes") as (user, pane):
        monkeypatch.setattr(user.app.reader, "fetch", fetch)
        assert words(await user.sees("41%", "75%"), "a")[1:5] == ["75%", "41%", "25%", "90%"]
        await user.app.push_screen(Screen())
        async with asyncio.timeout(20):
            while pane.table.rows["", "a"].used:
                await asyncio.sleep(0.01)
        reads.clear()
        await user.pilot.pause(0.1)
        assert not reads
        await user.app.pop_screen()
        await user.sees("41%")


async def test_alerts_are_read_once_for_the_pane_and_the_rules(cluster, monkeypatch):
    reads = []

    async def firing(_):
        reads.append(1)
        crashes = [alert("KubePodCrashLooping", "critical", namespace="shop", pod=name) for name in ("cart", "web")]
        return [alert("Watchdog", "none"), alert("Hint", "info"), alert("Warm", "warning"), *crashes]

    monkeypatch.setattr(shared_alerts, "firing_alerts", firing)
    async with showing(cluster, "findings", "alerts") as (user, findings, alerts):
        await user.sees("3 alerts · live", "Pod shop/cart", "30m", without=["Watchdog", "Hint", "loading"])
        assert any(line.finding.about == Ref("Alert", "Warm") for line in findings.table.rows.values())
        assert alerts.marked == Ref("Pod", "cart", "shop") and len(reads) == 1
        alerts.table.focus()
        await user.press("enter")
        await user.sees("critical: KubePodCrashLooping", "Pod shop/cart", "namespace=shop, pod=cart", seconds=20)
        await user.press("escape")
        user.app.post_message(OpenObject(Ref("Alert", "Warm")))
        await user.sees("Alert Warm", "1 finding", without=["Reading…"], seconds=20)


async def test_alerts_that_cannot_be_read_say_why(cluster):
    async with showing(cluster, "alerts") as (user, _):
        await user.sees("alerts · stale: never read", "there is no monitoring Route", without=["0 alerts", "is firing"])
