"""A kubeconfig means what it means to kubectl, which is asked each time."""

import asyncio
import os
import tempfile
from datetime import UTC, datetime
from pathlib import Path

import pytest
import trustme

from shiftwright.cluster.api.failures import BadCertificate, LoginExpired
from shiftwright.cluster.api.login.kubeconfig import NoKubeconfig, load_target
from shiftwright.cluster.options import Options
from shiftwright.model.address import Address
from shiftwright.model.finding import BadInput, Problem
from tests.lab.control_plane import eventually, free_port
from tests.lab.kubeconfigs import agree, certificate_user, cluster_of, connected, inline, one_login, write_kubeconfig
from tests.lab.relay import Relay

V1 = "client.authentication.k8s.io/v1"
NAMESPACES = Address("namespaces")
TOKENS = {name: {"token": f"{name}-token"} for name in ("operator", "viewer", "tenant")}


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
