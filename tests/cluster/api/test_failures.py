"""A bad network or server gives a failure with a next step, and never repeats a write."""

import asyncio

import pytest
from aiohttp import web

from shiftwright.cluster.api import transport
from shiftwright.cluster.api.failures import Throttled, Unreachable
from shiftwright.model.address import Address
from shiftwright.model.finding import Problem, Severity
from tests.lab.control_plane import free_port
from tests.lab.kubeconfigs import cluster_of, connected, one_login
from tests.lab.relay import status

NODES = Address("nodes")


async def test_four_failures_have_four_messages(api, tmp_path):
    logins = {
        "api-unreachable": (cluster_of(api, server=f"https://127.0.0.1:{free_port()}"), "operator"),
        "forbidden": (cluster_of(api), "viewer"),
        "login-expired": (cluster_of(api), {"token": "sha256~revoked"}),
        "bad-certificate": (cluster_of(api, certificate_authority_data=None), "operator"),
    }
    findings = []
    for login in logins.values():
        async with connected(one_login(tmp_path / "kubeconfig", *login)) as kube:
            with pytest.raises(Problem) as raised:
                await kube.read(NODES)
        findings.append(raised.value.finding)
    assert [finding.id for finding in findings] == list(logins)
    assert {finding.severity for finding in findings} == {Severity.UNKNOWN}
    assert len({finding.fix for finding in findings}) == 4
    assert "sha256~" not in str(findings) and "-token" not in str(findings)


@pytest.mark.slow
async def test_a_silent_server_is_waited_for_once(relayed, monkeypatch):
    relay, kube = relayed
    monkeypatch.setattr(transport, "_SILENCE_REMEMBERED", 600)
    relay.speaking.clear()
    with pytest.raises(Unreachable, match="no answer in time"):
        await kube.read(NODES)
    with pytest.raises(Unreachable, match="no answer in time"):
        await kube.platform()
    assert len(relay.requests) == 1


@pytest.mark.parametrize(
    "answer",
    [
        {"text": "<html>Sign in</html>"},
        {"text": "{}"},
        {"text": '{"items": [{"metadata": 3}], "resources": 1}'},
        {"text": '{"items": [], "metadata": {"continue": "again"}}'},
        {"text": "[" * 100_000},
        {"body": b"\xff\xfe"},
        {"text": "{}", "headers": {"Content-Encoding": "gzip"}},
        {"status": 302, "headers": {"Location": "/api/v1/namespaces"}},
        {"status": 404, "text": "not found"},
        {"status": 502, "text": "Bad Gateway"},
    ],
)
@pytest.mark.parametrize("path", ["/api/v1", "/api/v1/nodes"])
async def test_nonsense_is_never_an_empty_list(relayed, path, answer):
    relay, kube = relayed

    async def nonsense(request):
        return web.Response(**answer) if request.path == path else None

    relay.fault = nonsense
    with pytest.raises(Unreachable):
        await kube.read(NODES)
    assert {request.path for request in relay.requests} <= {"/api/v1", "/api/v1/nodes"}


@pytest.mark.parametrize("content", [b"", b"SSH-2.0-OpenSSH_9.9\r\n", b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n{"])
@pytest.mark.parametrize("scheme", ["http", "https"])
async def test_another_service_on_the_port(api, tmp_path, scheme, content):
    heard = []

    async def serve(reader, writer):
        heard.append(await reader.read(4096))
        writer.write(content)
        writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        cluster = cluster_of(api, server=f"{scheme}://127.0.0.1:{server.sockets[0].getsockname()[1]}")
        async with connected(one_login(tmp_path / "kubeconfig", cluster)) as kube:
            with pytest.raises(Unreachable):
                await kube.read(NODES)
    assert heard and b"operator-token" not in b"".join(heard)


async def test_throttling_is_waited_out_within_reason(relayed):
    relay, kube = relayed
    refusals = ["1", "3600"]

    async def throttle(request):
        if request.method == "POST" and refusals:
            return status(429, "Too many requests", {"Retry-After": refusals.pop(0)})
        return None

    relay.fault = throttle
    create = (Address("configmaps", "default"), {"metadata": {"name": "throttled"}})
    with pytest.raises(Throttled) as raised:
        await kube.create(*create)
    assert raised.value.retry_after == 3600
    refusals.append("0")
    assert (await kube.create(*create))["metadata"]["uid"]


@pytest.mark.parametrize("loss", ["cut", "504"])
async def test_a_write_whose_answer_is_lost_is_not_repeated(api, relayed, loss):
    relay, kube = relayed
    address, obj = Address("configmaps", "default", f"lost-{loss}"), {"metadata": {"name": f"lost-{loss}"}}

    async def lose(request):
        if request.method != "GET":
            (await relay.forward(request)).close()
            if loss == "cut":
                relay.cut()
            return status(504, "Timeout", {"Retry-After": "1"})
        return None

    relay.fault, since = lose, len(api.audit())
    for write in (kube.create(address, obj), kube.patch(address, {}), kube.replace(address, obj), kube.delete(address)):
        await kube.read(NODES)  # so that the write goes over a connection that was kept open
        with pytest.raises(Unreachable) as raised:
            await write
        assert "may or may not have been applied" in " ".join(raised.value.finding.evidence)
    assert [write.split()[0] for write in api.writes(since)] == ["create", "patch", "update", "delete"]
