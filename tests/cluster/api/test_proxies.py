"""Proxies, with kubectl as the referee."""

import asyncio
import base64
import ssl
from contextlib import asynccontextmanager, suppress

import pytest
from yarl import URL

from shiftwright.cluster.api.failures import Unreachable
from shiftwright.cluster.api.proxies import proxy_for
from tests.lab.control_plane import free_port
from tests.lab.kubeconfigs import agree, cluster_of, one_login


@asynccontextmanager
async def tunnel(plane, scheme):
    """A proxy that leads to the control plane whatever it is asked for. Gives its URL and what it was asked."""
    asked = []

    async def copy(source, sink):
        with suppress(OSError):
            while chunk := await source.read(2**16):
                sink.write(chunk)
        sink.close()

    async def serve(reader, writer):
        if scheme == "socks5":
            await reader.read(100)
            writer.write(b"\5\0")
            asked.append(await reader.read(300))
            writer.write(b"\5\0\0\1" + bytes(6))
        else:
            asked.append(await reader.readuntil(b"\r\n\r\n"))
            writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        answers, onward = await asyncio.open_connection("127.0.0.1", plane.port)
        await asyncio.gather(copy(reader, onward), copy(answers, writer))

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    plane.ca.issue_cert("127.0.0.1").configure_cert(tls)
    async with await asyncio.start_server(serve, "127.0.0.1", 0, ssl=tls if scheme == "https" else None) as server:
        yield f"{scheme}://127.0.0.1:{server.sockets[0].getsockname()[1]}", asked


@pytest.mark.parametrize("scheme", ["http", "https", "socks5"])
async def test_proxy_url(api, config, scheme):
    async with tunnel(api, scheme) as (proxy, asked):
        cluster = cluster_of(api, server=f"https://localhost:{free_port()}", proxy_url=proxy)
        await agree("operator", one_login(config, cluster))
    assert all(b"localhost" in request and b"operator-token" not in request for request in asked)
    finding = await agree(Unreachable, config)
    assert f"Through the proxy {proxy}" in finding.evidence


async def test_a_proxy_s_password_is_sent_to_it_and_shown_nowhere(api, config):
    async with tunnel(api, "http") as (proxy, asked):
        await agree("operator", one_login(config, cluster_of(api, proxy_url=proxy.replace("//", "//me:s3cret@"))))
    assert all(base64.b64encode(b"me:s3cret") in request for request in asked)
    assert "s3cret" not in str(await agree(Unreachable, config))


async def test_the_environment_s_proxy_is_not_for_loopback(api, monkeypatch):
    for variable in ("HTTPS_PROXY", "https_proxy", "http_proxy"):
        monkeypatch.setenv(variable, f"http://127.0.0.1:{free_port()}")
    for variable in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(variable, raising=False)
    await agree("operator", api.kubeconfig())


@pytest.mark.parametrize(
    ("host", "no_proxy", "direct"),
    [
        ("api.ocp.example", "", False),
        ("api.ocp.example", "*", True),
        ("api.ocp.example", "other, OCP.example", True),
        ("api.ocp.example", "*.example", True),
        ("api.ocp.example", "cp.example", False),
        ("ocp.example", ".ocp.example", False),
        ("ocp.example", "ocp.example:6443", True),
        ("ocp.example", "ocp.example:443", False),
        ("192.0.2.7", "192.0.2.0/24", True),
        ("192.0.2.7", "2.7,192.0.3.0/24,a/b", False),
        ("[2001:db8::1]", "2001:db8::1", True),
        ("[2001:db8::1]", "[2001:db8::1]:6443", True),
        ("[::1]", "", True),
    ],
)
def test_no_proxy(monkeypatch, host, no_proxy, direct):
    monkeypatch.setenv("HTTPS_PROXY", "proxy.example:3128")
    monkeypatch.setenv("NO_PROXY", no_proxy or ",")
    assert proxy_for(URL(f"https://{host}:6443"), "") == (None if direct else URL("http://proxy.example:3128"))
