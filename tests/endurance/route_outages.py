"""What can befall the monitoring Route. Each lasts for an `async with` block."""

import asyncio
from contextlib import asynccontextmanager

import trustme
from aiohttp import web

from tests.endurance.openshift import ROUTES
from tests.endurance.outages import answering

_NOTHING_FIRES = b'{"status": "success", "data": {"alerts": []}}'


def _always(monitor, **response):
    async def answer(_):
        return web.Response(**response)

    return answering(monitor.openshift.thanos, answer)


@asynccontextmanager
async def route_down(monitor):
    await monitor.openshift.thanos.stop()
    yield
    await monitor.openshift.thanos.start()


def route_hangs(monitor):
    return answering(monitor.openshift.thanos, lambda _: asyncio.Event().wait())


def route_403(monitor):
    return _always(monitor, status=403)


def route_503(monitor):
    return _always(monitor, status=503, body=_NOTHING_FIRES)


def route_garbage(monitor):
    return _always(monitor, body=b"<html>Log in \xff")


def route_cut(monitor):
    async def answer(request):
        await (response := web.StreamResponse()).prepare(request)
        await response.write(_NOTHING_FIRES)
        request.transport.close()
        return response

    return answering(monitor.openshift.thanos, answer)


def no_watchdog(monitor):
    return _always(monitor, body=_NOTHING_FIRES)


@asynccontextmanager
async def route_stranger(monitor):
    async with route_down(monitor):
        await monitor.openshift.thanos.start(signer=trustme.CA())
        yield
        await monitor.openshift.thanos.stop()


@asynccontextmanager
async def route_deleted(monitor):
    await monitor.admin.send("DELETE", f"{ROUTES}/thanos-querier")
    yield
    await monitor.openshift.admit_route()


REASONS = {
    route_down: "cannot be reached",
    route_hangs: "did not answer within",
    route_403: "cluster-monitoring-view",
    route_503: "HTTP 503",
    route_garbage: "no list of alerts",
    route_cut: "cut short",
    no_watchdog: "not even Watchdog fires",
    route_stranger: "cannot be verified",
    route_deleted: "there is no monitoring Route",
}
"""With what the alert pane has to say of each."""
