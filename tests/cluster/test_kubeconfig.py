"""A kubeconfig means what it means to kubectl, which is asked each time."""

import asyncio
import base64
import json
import os
import ssl
import sys
import tempfile
import time
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import pytest
import trustme
from aiohttp import web
from yarl import URL

from shiftwright.cluster import credential_plugin
from shiftwright.cluster.failures import BadCertificate, LoginExpired, Unreachable
from shiftwright.cluster.kubeconfig import NoKubeconfig, load_target
from shiftwright.cluster.options import Options
from shiftwright.cluster.proxies import proxy_for
from shiftwright.diagnosis.address import Address
from shiftwright.diagnosis.finding import BadInput, Problem
from tests.lab.control_plane import eventually, free_port
from tests.lab.kubeconfigs import cluster_of, connected, inline, one_login, write_kubeconfig
from tests.lab.parts import part
from tests.lab.relay import Relay

V1 = "client.authentication.k8s.io/v1"
NAMESPACES = Address("namespaces")
TOKENS = {name: {"token": f"{name}-token"} for name in ("operator", "viewer", "tenant")}


async def kubectl_is(kubeconfig=None, context=None):
    """Whom the server takes kubectl for; None when kubectl fails."""
    flags = [f"--{flag}={value}" for flag, value in (("kubeconfig", kubeconfig), ("context", context)) if value]
    pipes = {"stdin": asyncio.subprocess.DEVNULL, "stdout": asyncio.subprocess.PIPE}
    process = await asyncio.create_subprocess_exec(part("kubectl"), *flags, "auth", "whoami", "-ojson", **pipes)
    output, _ = await process.communicate()
    return None if process.returncode else json.loads(output)["status"]["userInfo"]["username"]


async def agree(expected, kubeconfig=None, context=None):
    """Both act as the user `expected`; or both fail, shiftwright with the Problem `expected`."""
    assert await kubectl_is(kubeconfig, context) == (expected if isinstance(expected, str) else None)
    try:
        async with connected(kubeconfig, context=context, read_only=True) as kube:
            assert await kube.whoami() == expected
    except Problem as problem:
        assert type(problem) is expected, problem.finding
        assert problem.finding.fix
        return problem.finding


def certificate_user(plane, name="carol", **validity):
    issued = plane.ca.issue_cert("client.example", common_name=name, **validity)
    return {
        "client-certificate-data": inline(issued.cert_chain_pems[0]),
        "client-key-data": inline(issued.private_key_pem),
    }


def plugin(folder, script, **settings):
    """A user whose plugin is this Python text, which may call `grant(...)`."""
    preamble = (
        f"#!{sys.executable} -S\nimport json, os, sys, time\n"
        f"def grant(**status): print(json.dumps(dict(apiVersion='{V1}', kind='ExecCredential', status=status)))\n"
    )
    (folder / "plugin").write_text(preamble + script)
    (folder / "plugin").chmod(0o700)
    return {"exec": {"apiVersion": V1, "command": "./plugin", "interactiveMode": "Never", "args": None} | settings}


@pytest.fixture
def config(tmp_path):
    return tmp_path / "kubeconfig"


async def test_of_several_files_the_first_to_say_something_wins(api, tmp_path, monkeypatch):
    nowhere = cluster_of(api, server=f"https://127.0.0.1:{free_port()}")
    first = write_kubeconfig(tmp_path / "first", users={"me": TOKENS["viewer"]}, clusters={"lab": cluster_of(api)})
    second = write_kubeconfig(tmp_path / "second", contexts={"mine": ("lab", "me")}, current="mine")
    third = write_kubeconfig(
        tmp_path / "third",
        clusters={"lab": nowhere},
        users={"me": TOKENS["operator"] | {"as": "somebody"}, "other": TOKENS["tenant"]},
        contexts={"mine": ("lab", "other"), "theirs": ("lab", "other")},
        current="theirs",
    )
    (tmp_path / "empty").touch()
    monkeypatch.setenv("KUBECONFIG", f"{tmp_path}/absent::{tmp_path}/empty:{first}:{second}:{third}:{first}")
    await agree("viewer")
    await agree("tenant", context="theirs")
    await agree("operator", api.kubeconfig())


async def test_the_usual_file_serves_when_none_is_named(api, monkeypatch):
    one_login(Path.home() / ".kube/config", cluster_of(api), "viewer")
    monkeypatch.setenv("KUBECONFIG", "")
    await agree("viewer")


async def test_paths_are_relative_to_the_file_that_holds_them(api, tmp_path, monkeypatch):
    users = {
        "token": {"tokenFile": "token"},
        "certificate": {"client-certificate": "carol.pem", "client-key": "../users/carol.pem"},
    }
    cluster = {"server": api.server, "certificate-authority": "ca.crt"}
    write_kubeconfig(tmp_path / "users/config", users=users)
    write_kubeconfig(
        tmp_path / "lab/config", clusters={"lab": cluster}, contexts={name: ("lab", name) for name in users}
    )
    api.ca.cert_pem.write_to_path(tmp_path / "lab/ca.crt")
    (tmp_path / "users/token").write_text("viewer-token\n")
    carol = api.ca.issue_cert("client.example", common_name="carol")
    carol.private_key_and_cert_chain_pem.write_to_path(tmp_path / "users/carol.pem")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KUBECONFIG", "users/config:lab/config")
    await agree("viewer", context="token")
    await agree("carol", context="certificate")


@pytest.mark.parametrize(
    ("user", "expected"),
    [
        (TOKENS["operator"] | {"as": "dave"}, "dave"),
        (TOKENS["operator"] | {"as": "dave", "as-groups": ["a", "b"], "as-user-extra": {"x.io/why": ["1"]}}, "dave"),
        (TOKENS["operator"] | {"as-groups": ["a"]}, BadInput),
        (TOKENS["operator"] | {"username": "a", "password": "b"}, BadInput),
        (TOKENS["operator"] | {"tokenFile": "token"}, "viewer"),
        (TOKENS["operator"] | {"tokenFile": "absent"}, "operator"),
        (TOKENS["operator"] | {"exec": {"apiVersion": V1, "command": "false", "interactiveMode": "Never"}}, "operator"),
        ({"tokenFile": "absent"}, BadInput),
        ({"token": "revoked"}, LoginExpired),
        ({"token": "operator-token\nX: y"}, BadInput),
        ({"client-certificate": "token"}, BadInput),
        ({"client-certificate": "token", "client-key": "token"}, BadInput),
        ({"client-certificate-data": "?", "client-key-data": "?"}, BadInput),
        ({"auth-provider": {"name": "gcp"}}, LoginExpired),
        ({"exec": {"apiVersion": V1, "command": "no-such-plugin", "interactiveMode": "Never"}}, LoginExpired),
        ({}, LoginExpired),
    ],
)
async def test_user_entries(api, config, user, expected):
    (config.parent / "token").write_text("viewer-token")
    await agree(expected, one_login(config, cluster_of(api), user))


async def test_impersonation_gives_only_the_other_user_s_rights(api, config):
    user = TOKENS["operator"] | {"as": "dave", "as-groups": ["a", "b"]}
    may_list = ("auth", "can-i", "list", "namespaces", "--as=dave", "--as-group=b")
    async with connected(one_login(config, cluster_of(api), user)) as kube:
        with pytest.raises(Problem, match="dave may not list"):
            await kube.read(NAMESPACES)
        api.kubectl("create", "clusterrolebinding", "b", "--clusterrole=cluster-admin", "--group=b")
        await asyncio.to_thread(eventually, lambda: "yes" in api.kubectl(*may_list, check=False).stdout)
        assert await kube.read(NAMESPACES)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"certificate_authority_data": None}, BadCertificate),
        ({"certificate_authority_data": inline(trustme.CA().cert_pem)}, BadCertificate),
        ({"certificate_authority_data": None, "insecure_skip_tls_verify": True}, "operator"),
        ({"insecure_skip_tls_verify": True}, BadInput),
        ({"certificate_authority_data": "bm90IFBFTQ=="}, BadInput),
        ({"certificate_authority_data": None, "certificate_authority": "absent"}, BadInput),
        ({"tls_server_name": "localhost"}, "operator"),
        ({"tls_server_name": "other.example"}, BadCertificate),
        ({"proxy_url": "ftp://127.0.0.1:1"}, BadInput),
    ],
)
async def test_cluster_entries(api, config, settings, expected):
    await agree(expected, one_login(config, cluster_of(api, **settings)))


async def test_an_intermediate_authority_is_enough_and_an_expired_certificate_is_named(api, config):
    intermediate = trustme.CA().create_child_ca()
    trust = {"certificate_authority_data": inline(intermediate.cert_pem)}
    async with Relay(api, intermediate.issue_cert("127.0.0.1")) as relay:
        await agree("operator", one_login(config, cluster_of(api, server=f"{relay.server}/", **trust)))
    async with Relay(api, intermediate.issue_cert("127.0.0.1", not_after=datetime(2020, 1, 1, tzinfo=UTC))) as relay:
        finding = await agree(BadCertificate, one_login(config, cluster_of(api, server=relay.server, **trust)))
    assert "has expired" in finding.summary


async def test_an_expired_client_certificate_is_named(api, config):
    user = certificate_user(api, not_after=datetime(2020, 1, 1, tzinfo=UTC))
    finding = await agree(LoginExpired, one_login(config, cluster_of(api), user))
    assert "The client certificate expired at 2020-01-01 00:00 UTC." in finding.evidence


@pytest.mark.skipif(not hasattr(os, "memfd_create"), reason="only Linux has files in memory")
async def test_an_inline_key_needs_no_file_and_shows_in_no_repr(api, config, monkeypatch):
    user = certificate_user(api)
    monkeypatch.setattr(tempfile, "tempdir", str(config.parent / "absent"))
    await agree("carol", one_login(config, cluster_of(api), user))
    target = load_target(Options(kubeconfig=config))
    assert target.uses_certificate
    assert user["client-key-data"][-40:] not in repr(target) + repr(target.user_entry)


async def test_a_plugin_gets_its_arguments_variables_and_cluster(api, config):
    script = (
        "spec = json.loads(os.environ['KUBERNETES_EXEC_INFO'])['spec']\n"
        "print(json.dumps(spec), file=open(os.environ['LOG'], 'a'))\n"
        "grant(token=sys.argv[1])"
    )
    log = config.parent / "log"
    settings = {"args": ["viewer-token"], "env": [{"name": "LOG", "value": str(log)}], "provideClusterInfo": True}
    cluster = cluster_of(api, extensions=[{"name": "client.authentication.k8s.io/exec", "extension": {"a": 1}}])
    await agree("viewer", one_login(config, cluster, plugin(config.parent, script, **settings)))
    for_kubectl, for_us = map(json.loads, log.read_text().splitlines())
    assert for_us == for_kubectl


async def test_a_plugin_may_give_a_certificate(api, config):
    certificate, key = (base64.b64decode(data).decode() for data in certificate_user(api).values())
    user = plugin(config.parent, f"grant(clientCertificateData={certificate!r}, clientKeyData={key!r})")
    await agree("carol", one_login(config, cluster_of(api), user))


@pytest.mark.parametrize(
    ("script", "said"),
    [("sys.exit('vault is sealed')", "vault is sealed"), ("print('sha256~x')", "ExecCredential"), ("grant()", "token")],
)
async def test_a_plugin_that_fails_stops_everything(api, config, script, said):
    async with Relay(api) as relay:
        one_login(config, cluster_of(api, server=relay.server), plugin(config.parent, script))
        finding = await agree(LoginExpired, config)
        assert not relay.requests
    assert said in str(finding) and "sha256~x" not in str(finding)


async def test_a_plugin_that_hangs_is_ended(api, config, monkeypatch):
    monkeypatch.setattr(credential_plugin, "PATIENCE", 0.5)
    async with connected(one_login(config, cluster_of(api), plugin(config.parent, "time.sleep(600)"))) as kube:
        with pytest.raises(LoginExpired, match="did not finish"):
            await kube.read(NAMESPACES)


@pytest.mark.parametrize(
    "first", ["token='revoked'", "token='tenant-token', expirationTimestamp='2020-01-01T00:00:00Z'"]
)
async def test_a_plugin_runs_again_only_when_its_grant_has_ended(api, config, first):
    script = (
        "log = open(sys.argv[0] + '.log', 'a')\n"
        f"grant(token='operator-token') if log.tell() else grant({first})\n"
        "log.write('x')"
    )
    async with connected(one_login(config, cluster_of(api), plugin(config.parent, script))) as kube:
        assert all(await asyncio.gather(*(kube.read(NAMESPACES) for _ in range(5))))
        config.touch()
        assert await kube.whoami() == "operator"
    assert (config.parent / "plugin.log").read_text() == "xx"


async def test_an_expired_oidc_token_is_renewed_and_a_rotated_refresh_token_is_kept(api, config):
    def token(end):
        return "e30." + base64.urlsafe_b64encode(json.dumps({"exp": end}).encode()).decode().rstrip("=") + ".x"

    good, unused = token(int(time.time()) + 3600), ["refresh-1"]

    async def provider(request):
        if request.path == "/.well-known/openid-configuration":
            return web.json_response({"token_endpoint": f"{relay.server}/token"})
        if request.path == "/token":
            if (await request.post())["refresh_token"] not in unused:
                return web.json_response({"error": "invalid_grant"}, status=400)
            unused[:] = ["refresh-2"]
            return web.json_response({"access_token": "a", "id_token": good, "refresh_token": "refresh-2"})
        assert request.headers["Authorization"] == f"Bearer {good}"
        async with await relay.forward(request.clone(headers={"Authorization": "Bearer viewer-token"})) as real:
            return web.json_response(await real.json())

    async with Relay(api) as relay:
        relay.fault = provider
        settings = {
            "idp-issuer-url": relay.server,
            "client-id": "oc",
            "id-token": token(5),
            "refresh-token": "refresh-1",
        }
        settings["idp-certificate-authority-data"] = inline(api.ca.cert_pem)
        login = (config, cluster_of(api, server=relay.server), {"auth-provider": {"name": "oidc", "config": settings}})
        async with connected(one_login(*login)) as kube:
            assert await kube.served_as("pods") == "v1"
        assert "refresh-2" in config.read_text() and good in config.read_text()
        async with connected(one_login(*login)) as kube:
            with pytest.raises(LoginExpired, match="did not renew"):
                await kube.served_as("pods")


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


async def test_a_new_login_is_taken_up_but_another_cluster_never(api, config):
    lab, other = cluster_of(api), cluster_of(api, server=f"https://127.0.0.1:{free_port()}")

    def log_in(current, **users):
        contexts = {name: ("other" if name == "elsewhere" else "lab", name) for name in users}
        write_kubeconfig(config, clusters={"lab": lab, "other": other}, users=users, contexts=contexts, current=current)

    log_in("first", first={"token": "expired"})
    async with connected(config) as kube, connected(config, context="first") as fixed:
        with pytest.raises(LoginExpired):
            await kube.whoami()
        log_in("first", first=TOKENS["viewer"])
        assert await kube.whoami() == "viewer"
        log_in("second", first=TOKENS["viewer"], second=TOKENS["tenant"])
        assert (await kube.whoami(), await fixed.whoami()) == ("tenant", "viewer")
        log_in("elsewhere", first=TOKENS["viewer"], second=TOKENS["tenant"], elsewhere=TOKENS["operator"])
        assert await kube.whoami() == "tenant"
        log_in("elsewhere", unchosen=TOKENS["operator"], elsewhere=TOKENS["operator"])
        assert await kube.whoami() == "tenant"
        one_login(config, other, "operator")
        assert await kube.whoami() == "tenant"
        config.write_text("{half written")
        assert await kube.whoami() == "tenant"
        config.unlink()
        assert await kube.served_as("pods") == "v1"


async def test_another_cluster_s_token_is_not_sent_even_under_the_same_names(api, config):
    other = cluster_of(api, server=f"https://127.0.0.1:{free_port()}")
    async with connected(one_login(config, cluster_of(api), "viewer")) as kube:
        write_kubeconfig(
            config,
            clusters={"lab": cluster_of(api), "other": other},
            users={"me": TOKENS["operator"]},
            contexts={"lab": ("lab", "me"), "other": ("other", "me")},
            current="other",
        )
        assert await kube.whoami() == "viewer"
        one_login(config, cluster_of(api, certificate_authority_data=inline(trustme.CA().cert_pem)), "operator")
        assert await kube.whoami() == "viewer"


async def test_a_rotated_token_file_is_taken_up(api, config):
    (config.parent / "token").write_text("viewer-token")
    async with connected(one_login(config, cluster_of(api), {"tokenFile": "token"})) as kube:
        assert await kube.whoami() == "viewer"
        (config.parent / "token").write_text("operator-token")
        assert await kube.whoami() == "operator"


def test_a_run_finds_its_own_cluster_whichever_is_current(config):
    clusters = {"a": {"server": "https://A.example:443/"}, "b": {"server": "https://b.example"}}
    write_kubeconfig(config, clusters=clusters, contexts={"a": ("a", "u"), "b": ("b", "u")}, current="b")
    assert load_target(Options(kubeconfig=config, server="https://a.example")).context == "a"
    for options in ({"server": "https://c.example"}, {"server": "https://a.example", "context": "b"}):
        with pytest.raises(BadInput, match="for the run's cluster"):
            load_target(Options(kubeconfig=config, **options))


def test_nothing_configured_differs_from_a_mistake(config):
    with pytest.raises(NoKubeconfig):
        load_target(Options())
    with pytest.raises(BadInput, match="No such file"):
        load_target(Options(kubeconfig=config))
    write_kubeconfig(config, contexts={"production": ("gone", "me")})
    with pytest.raises(BadInput, match="no current context"):
        load_target(Options(kubeconfig=config))
    with pytest.raises(BadInput, match="'gone', which is not defined"):
        load_target(Options(kubeconfig=config, context="production"))
    with pytest.raises(BadInput) as raised:
        load_target(Options(kubeconfig=config, context="prodution"))
    assert raised.value.finding.fix == "Did you mean production?"


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (b"users:\n- user: {token: 'sha256~secret\n", "line 3"),
        (b"sha256~secret", "not a mapping"),
        (b"kind: Pod", "kind Config"),
        (b"users: {a: b}", "Expected `array`"),
        (b"users: [{name: a, user: {token: [sha256~secret]}}]", "user a"),
        (b"users: [{name: a}, {name: a}]", "twice"),
        (b"\x80\x01", "byte"),
        (b"[" * 100_000, "nest"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_is_explained_without_being_quoted(config, text, why):
    config.write_bytes(text)
    with pytest.raises(BadInput, match=why) as raised:
        load_target(Options(kubeconfig=config))
    assert "secret" not in raised.value.finding.summary.removeprefix(str(config))
