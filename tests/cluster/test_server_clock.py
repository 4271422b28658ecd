"""This machine's clock is hours away from the cluster's. A relay moves the times in a real API server's answers."""

import asyncio
import re
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from aiohttp import web

from shiftwright.cluster.gate import ApiRequest
from shiftwright.cluster.options import Options
from shiftwright.cluster.reader import Reader
from shiftwright.cluster.session import Session
from shiftwright.engine.lock import lock_address, lock_is_free
from shiftwright.model.snapshot import Snapshot
from tests import builders
from tests.lab.command import ids, shiftwright_json
from tests.lab.kubeconfigs import cluster_of, one_login

STAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")
HOUR = timedelta(hours=1)


@pytest.fixture(scope="module")
def made(api):
    """When a DaemonSet was made that no controller will ever see."""
    api.create(builders.namespace("shop"), builders.account("shop"), builders.node("a"), builders.daemonset())
    return datetime.fromisoformat(api.get("daemonset", "agent", "-n", "shop")["metadata"]["creationTimestamp"])


def set_clock(relay, ahead, stamps_ahead=timedelta(0)):
    def moved(stamp):
        return f"{datetime.fromisoformat(stamp[0]) + stamps_ahead:%Y-%m-%dT%H:%M:%SZ}"

    async def answer(request):
        async with await relay.forward(request) as real:
            date = {"Date": format_datetime(datetime.now(UTC) + ahead, usegmt=True)}
            text = STAMP.sub(moved, await real.text())
            return web.Response(status=real.status, text=text, content_type=real.content_type, headers=date)

    relay.fault = answer


async def run(command, api, relay, config):
    one_login(config, cluster_of(api, server=relay.server))
    return (await asyncio.to_thread(shiftwright_json, command, "--kubeconfig", config))[1]


@pytest.mark.parametrize(("hours", "minutes_old", "is_error"), [(3, 10, True), (-3, -5, False)])
async def test_a_fault_is_as_old_as_the_api_server_says(api, made, relay, config, hours, minutes_old, is_error):
    """The new DaemonSet lies a few minutes ahead, so that it stays new however slow the test is."""
    set_clock(relay, hours * HOUR, datetime.now(UTC) - made + hours * HOUR - timedelta(minutes=minutes_old))
    answer = await run("diagnose", api, relay, config)
    assert ("controller-stale" in ids(answer, "error")) is is_error


@pytest.mark.parametrize("hours", [3, -3])
async def test_a_workflow_dates_objects_by_the_api_server_and_its_own_records_by_this_machine(
    api, relay, config, hours
):
    """The lock's heartbeat and a step's time are written on a bastion."""
    wrote = datetime.now(UTC)
    lock = {"holder": "ann@bastion", "run": "r", "workflow": "w", "heartbeat": wrote.isoformat()}
    one_login(config, cluster_of(api, server=relay.server))
    set_clock(relay, hours * HOUR)

    def check(cluster):
        cluster.attempt(cluster.all, "namespaces")
        at = lock_address(Options())
        cluster.record(at, [builders.api_object("v1", "ConfigMap", at.name, at.namespace, data=lock)])
        return cluster.now, next(lock_is_free(cluster, at, None))

    async with Session(Options(kubeconfig=config)) as session:
        now, held = await Reader(session).evaluate(check, Snapshot(wrote, live=True))
    assert round((now - wrote) / HOUR) == hours
    assert held.evidence == ("Its last heartbeat was 0s ago.",)


@pytest.mark.parametrize(("hours", "words"), [(3, "ahead of"), (-3, "behind"), (0, None)])
async def test_the_doctor_names_the_difference(api, relay, config, hours, words):
    set_clock(relay, hours * HOUR)
    answer = await run("doctor", api, relay, config)
    said = [one["summary"] for one in answer["findings"] if one["id"] == "clock-skew"]
    assert [words in one for one in said] == ([True] if words else [])
    assert answer["checks"]["kubeconfig"] == ("warning" if words else "ok")


@pytest.mark.parametrize("path", ["/api/v1/nodes/a/proxy/healthz", "/apis/metrics.k8s.io/v1beta1/nodes"])
async def test_the_clock_of_a_kubelet_or_of_an_aggregated_api_is_not_taken(relayed, path):
    relay, kube = relayed

    async def answer(_):
        return web.Response(headers={"Date": format_datetime(datetime.now(UTC) + HOUR, usegmt=True)})

    relay.fault = answer
    await kube.transport.fetch(ApiRequest("GET", path), "a")
    assert not kube.transport.server_ahead
    await kube.transport.fetch(ApiRequest("GET", "/version"), "a")
    assert kube.transport.server_ahead > HOUR / 2
