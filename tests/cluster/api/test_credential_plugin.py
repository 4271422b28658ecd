"""Exec plugins and the OIDC provider, with kubectl as the referee."""

import asyncio
import base64
import json
import sys
import time

import pytest
from aiohttp import web

from shiftwright.cluster.api.failures import LoginExpired
from shiftwright.cluster.api.login import exec_plugin
from shiftwright.model.address import Address
from tests.lab.kubeconfigs import agree, certificate_user, cluster_of, connected, inline, one_login
from tests.lab.relay import Relay

V1 = "client.authentication.k8s.io/v1"
NAMESPACES = Address("namespaces")


def plugin(folder, script, **settings):
    """A user whose plugin is this Python text, which may call `grant(...)`."""
    preamble = (
        f"#!{sys.executable} -S\nimport json, os, sys, time\n"
        f"def grant(**status): print(json.dumps(dict(apiVersion='{V1}', kind='ExecCredential', status=status)))\n"
    )
    (folder / "plugin").write_text(preamble + script)
    (folder / "plugin").chmod(0o700)
    return {"exec": {"apiVersion": V1, "command": "./plugin", "interactiveMode": "Never", "args": None} | settings}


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
    monkeypatch.setattr(exec_plugin, "TIMEOUT", 0.5)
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
