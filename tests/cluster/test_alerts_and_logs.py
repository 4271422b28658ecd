"""Alerts from a real Prometheus, behind a TLS front that checks the token as Thanos's does; and bounded logs."""

import asyncio
import json
import subprocess
from contextlib import suppress
from types import SimpleNamespace
from urllib.request import ProxyHandler, build_opener

import pytest
import trustme
from aiohttp import web

from shiftwright.cluster import alerts, container_log, node_log
from shiftwright.cluster.api.failures import ApiFailure
from shiftwright.cluster.options import Options
from shiftwright.cluster.reader import Reader
from shiftwright.cluster.session import Session
from shiftwright.diagnosis.chain import chain_from
from shiftwright.diagnosis.extensions.firing import PLATFORM_ALERTS
from shiftwright.diagnosis.overview import overview
from shiftwright.diagnosis.triage import triage
from shiftwright.model.finding import Problem, Ref
from shiftwright.model.snapshot import Unread
from shiftwright.model.sources import ContainerLog
from tests.builders import api_object, condition, namespace
from tests.lab.control_plane import eventually, free_port
from tests.lab.kubeconfigs import certificate_user, cluster_of, one_login
from tests.lab.parts import part
from tests.lab.relay import Relay, status
from tests.lab.stored import define_kinds, stored

INGRESS_CA = trustme.CA()
ADMITTED = {"ingress": [{"host": "127.0.0.1", "conditions": [condition("Admitted", True)]}]}
ROUTE = api_object("route.openshift.io/v1", "Route", "thanos-querier", "openshift-monitoring", status=ADMITTED)
BUNDLE = {"ca-bundle.crt": INGRESS_CA.cert_pem.bytes().decode()}
PUBLISHED = api_object("v1", "ConfigMap", "default-ingress-cert", "openshift-config-managed", data=BUNDLE)
RULES = [
    {"alert": "Watchdog", "expr": "vector(1)", "labels": {"severity": "none"}},
    {"alert": "Warm", "expr": "vector(1)", "for": "1h", "labels": {"severity": "critical"}},
    {"alert": "Hot", "expr": "vector(1)", "labels": {"severity": "critical"}, "annotations": {"summary": "Too hot"}},
]
LOG = ContainerLog("shop", "web", "main")


@pytest.fixture(scope="module")
def prometheus(tmp_path_factory):
    """A function that gives its answer for a path."""
    folder, address = tmp_path_factory.mktemp("prometheus"), f"127.0.0.1:{free_port()}"
    (folder / "rules.yml").write_text(json.dumps({"groups": [{"name": "lab", "interval": "1s", "rules": RULES}]}))
    (folder / "prometheus.yml").write_text(json.dumps({"rule_files": ["rules.yml"]}))

    def get(path):
        with suppress(OSError), build_opener(ProxyHandler({})).open(f"http://{address}{path}") as answer:
            return answer.read()
        return b""

    command = [part("prometheus", "prometheus"), f"--web.listen-address={address}"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as process:
        try:
            eventually(lambda: get("/api/v1/alerts").count(b"alertname") == len(RULES), "the alerts")
            yield get
        finally:
            process.kill()


@pytest.fixture(scope="module")
def monitored(api):
    define_kinds(api, [ROUTE])
    with stored(api, [namespace("openshift-monitoring"), namespace("openshift-config-managed"), ROUTE, PUBLISHED]):
        yield api


@pytest.fixture
async def front(request, monitored, prometheus, monkeypatch):
    async def answer(asked):
        if asked.headers.get("Authorization") != "Bearer operator-token":
            return web.Response(status=403)
        return web.Response(body=prometheus(asked.path))

    signers = {"ingress": INGRESS_CA, "kubeconfig": monitored.ca, "stranger": trustme.CA()}
    signer, name = getattr(request, "param", ("ingress", "127.0.0.1"))
    async with Relay(monitored, signers[signer].issue_cert(name)) as relay:
        relay.fault = answer
        monkeypatch.setattr(alerts, "PORT", int(relay.server.rpartition(":")[2]))
        yield relay


async def diagnosed(kubeconfig):
    async with Session(Options(kubeconfig, read_only=True)) as session:
        seen = await Reader(session, bounded=True).evaluate(triage)
    found = [(one.severity, one.summary) for one in seen.findings if one.id == "alert-firing"]
    return SimpleNamespace(found=found, skipped=" ".join(seen.skipped))


@pytest.mark.parametrize("front", [("ingress", "127.0.0.1"), ("kubeconfig", "127.0.0.1")], indirect=True)
async def test_a_firing_alert_is_found_and_a_pending_one_is_not(api, front):
    seen = await diagnosed(api.kubeconfig())
    assert seen.found == [("error", "Alert Hot is firing: Too hot")] and "Watchdog" not in seen.skipped


@pytest.mark.parametrize("front", [("stranger", "127.0.0.1"), ("ingress", "127.0.0.2")], indirect=True)
async def test_no_token_is_sent_to_an_unverified_host(api, front, config):
    careless = cluster_of(api, certificate_authority_data=None, insecure_skip_tls_verify=True)
    assert "cannot be verified" in (await diagnosed(one_login(config, careless))).skipped
    assert front.requests == []


async def test_a_login_without_a_token_or_without_the_role(api, front, config):
    carol = one_login(config, cluster_of(api), certificate_user(api))
    assert "you may not read the Route" in (await diagnosed(carol)).skipped
    api.kubectl("create", "clusterrolebinding", "carol", "--clusterrole=cluster-admin", "--user=carol")
    assert "needs a token" in (await diagnosed(carol)).skipped
    assert front.requests == []
    assert "cluster-monitoring-view" in (await diagnosed(api.kubeconfig("admin"))).skipped


async def test_alerts_without_watchdog_are_shown_and_not_taken_for_all(api, front, prometheus):
    async def of_user_workloads_alone(asked):
        return web.Response(body=prometheus(asked.path).replace(b"Watchdog", b"Mine").replace(b"critical", severity))

    front.fault, severity = of_user_workloads_alone, b"critical"
    seen = await diagnosed(api.kubeconfig())
    assert seen.found == [("error", "Alert Hot is firing: Too hot")] and PLATFORM_ALERTS in seen.skipped
    async with Session(Options(api.kubeconfig(), read_only=True)) as session:
        assert PLATFORM_ALERTS in (await Reader(session, bounded=True).evaluate(overview)).gaps
        with pytest.raises(Unread, match="not even Watchdog"):
            await Reader(session).evaluate(lambda cluster: chain_from(cluster, Ref("Alert", "etcdNoLeader")))
    severity = b"info"
    assert "the platform's Prometheus is down" in (await diagnosed(api.kubeconfig())).skipped


async def test_a_redirect_is_not_followed(api, front):
    async def redirect(_):
        return web.Response(status=302, headers={"Location": f"{front.server}/elsewhere"})

    front.fault = redirect
    assert "HTTP 302" in (await diagnosed(api.kubeconfig())).skipped
    assert [one.path for one in front.requests] == ["/api/v1/alerts"]


async def test_a_silent_route_is_given_up(api, front, monkeypatch):
    monkeypatch.setattr(alerts, "SECONDS", 0.3)
    front.speaking.clear()
    assert "did not answer within" in (await diagnosed(api.kubeconfig())).skipped


@pytest.mark.parametrize(("pieces", "why"), [(1, "was cut short"), (20, "over the limit of 1 MiB")])
async def test_an_answer_that_is_cut_or_too_long_is_named_so(api, front, monkeypatch, pieces, why):
    async def answer(asked):
        await (response := web.StreamResponse()).prepare(asked)
        for _ in range(pieces):
            await response.write(b" " * 2**16)
        asked.transport.close()
        return response

    front.fault = answer
    monkeypatch.setattr(alerts, "MAX_BYTES", 2**20)
    assert why in (await diagnosed(api.kubeconfig())).skipped


async def test_the_kubeconfigs_proxy_is_used(api, front, config):
    asked = []

    async def pipe(reader, writer):
        with suppress(OSError):
            while chunk := await reader.read(2**16):
                writer.write(chunk)
        writer.close()

    async def tunnel(reader, writer):
        asked.append((await reader.readuntil(b"\r\n\r\n")).split()[1].decode())
        back, onward = await asyncio.open_connection("127.0.0.1", asked[-1].rpartition(":")[2])
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await asyncio.gather(pipe(reader, onward), pipe(back, writer))

    async with await asyncio.start_server(tunnel, "127.0.0.1", 0) as proxy:
        address = f"http://127.0.0.1:{proxy.sockets[0].getsockname()[1]}"
        assert (await diagnosed(one_login(config, cluster_of(api, proxy_url=address)))).found
    assert f"127.0.0.1:{alerts.PORT}" in asked


async def test_a_log_of_long_lines_still_gives_its_end_or_says_why_not(relayed, monkeypatch):
    relay, kube = relayed

    async def kubelet(asked):
        lines = [*["x" * 9000] * 500, "the end"][-int(asked.query["tailLines"]) :]
        return web.Response(text="\n".join(lines)[: int(asked.query["limitBytes"])])

    relay.fault = kubelet
    assert (await container_log.container_lines(kube, LOG))[-1] == "the end"
    monkeypatch.setattr(container_log, "MOST_BYTES", 2**15)
    with pytest.raises(Problem, match=r"last 10 lines .* over the limit of 32 KiB"):
        await container_log.container_lines(kube, LOG)


async def test_a_journal_that_lost_its_end_is_not_taken_for_the_latest(relayed):
    relay, kube = relayed
    lines = ["x" * 50_000] * 199

    async def kubelet(_):
        return web.Response(text="\n".join([*lines, "the end"]))

    relay.fault = kubelet
    with pytest.raises(Problem, match=r"crio.service on Node a are over the limit of 8 MiB"):
        await node_log.latest_lines(kube, "a", "crio.service")
    del lines[100:]
    assert (await node_log.latest_lines(kube, "a", "crio.service"))[-1] == "the end"


@pytest.mark.parametrize("seconds", [0, 60])
async def test_a_kubelet_that_refuses_or_hangs_is_no_failure_of_the_api_server(relayed, monkeypatch, seconds):
    relay, kube = relayed

    async def kubelet(_):
        await asyncio.sleep(seconds)
        return status(401)

    relay.fault = kubelet
    monkeypatch.setattr(container_log, "SECONDS", 0.5)
    with pytest.raises(Problem) as raised:
        await container_log.in_time(LOG, container_log.container_lines(kube, LOG))
    assert not isinstance(raised.value, ApiFailure)
