"""What can befall a monitor. Each lasts for an `async with` block."""

import asyncio
import signal
from contextlib import asynccontextmanager

from aiohttp import web

from tests.lab.relay import status


@asynccontextmanager
async def answering(server, answer):
    server.fault = answer
    try:
        yield
    finally:
        server.fault = None


@asynccontextmanager
async def silence(monitor):
    monitor.relay.speaking.clear()
    yield
    monitor.relay.speaking.set()


def server_errors(monitor):
    async def answer(_):
        return status(503, "etcdserver: leader changed")

    return answering(monitor.relay, answer)


def throttling(monitor):
    async def answer(_):
        return status(429, "Too many requests, please try again later.", {"Retry-After": "2"})

    return answering(monitor.relay, answer)


def cut_lines(monitor):
    async def answer(_):
        return web.Response(text='{"type":"DELETED","object":{"metadata":{"namespace":"shop","na')

    return answering(monitor.relay, answer)


@asynccontextmanager
async def expired_token(monitor):
    await monitor.revoke_token()
    monitor.relay.cut()  # until the server ends a watch, the watch still tells the truth
    yield
    await monitor.log_in()


@asynccontextmanager
async def rights_taken(monitor):
    await monitor.take_rights()
    yield
    await monitor.grant_rights()


@asynccontextmanager
async def api_restart(monitor):
    async def pass_on_the_refusal(request):
        try:
            (await asyncio.open_connection("127.0.0.1", monitor.plane.port))[1].close()
        except OSError:
            monitor.relay.cut()
            return status(502)

    async with monitor.shop.still, answering(monitor.relay, pass_on_the_refusal):
        monitor.plane.stop("kube-apiserver")
        yield
        await asyncio.to_thread(monitor.plane.start_api_server)


@asynccontextmanager
async def suspension(monitor):
    """It wakes with its connections gone, and with the history that it missed compacted away."""
    monitor.signal(signal.SIGSTOP)
    try:
        monitor.relay.cut()
        yield
        await monitor.admin.compact()
    finally:
        monitor.signal(signal.SIGCONT)


@asynccontextmanager
async def kubelet_restart(monitor):
    await monitor.openshift.kubelet.stop()
    yield
    await monitor.openshift.kubelet.start()


NOTICED = (silence, server_errors, api_restart, throttling, expired_token, cut_lines, rights_taken)
