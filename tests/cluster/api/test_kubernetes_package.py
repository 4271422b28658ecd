"""The same kubeconfigs, loaded by our loader and by the `kubernetes` package.

They agree on ordinary files. Where they differ, ours does what kubectl does (see test_kubeconfig.py).
"""

import pytest
from kubernetes.client import Configuration
from kubernetes.config import list_kube_config_contexts, load_kube_config

from shiftwright.cluster.api.login.kubeconfig import load_target
from shiftwright.cluster.options import Options
from tests.lab.kubeconfigs import one_login, write_kubeconfig

ONE, TWO = {"server": "https://127.0.0.1:6443"}, {"server": "https://127.0.0.2:8443"}
FILES = {"client-certificate": "me.crt", "client-key": "keys/me.key"}


def theirs(files, context=None):
    loaded = Configuration()
    load_kube_config(":".join(map(str, files)), context, loaded, persist_config=False)
    return loaded


@pytest.fixture
def ours(monkeypatch):
    def load(files, context=None):
        monkeypatch.setenv("KUBECONFIG", ":".join(map(str, files)))
        return load_target(Options(context=context))

    return load


def assert_same(target, loaded):
    cluster, user = target.cluster_entry, target.user_entry
    assert target.server == loaded.host
    assert [f"Bearer {token}" for token in [user.token] if token] == list(loaded.api_key.values())
    assert (user.client_certificate, user.client_key) == (loaded.cert_file or "", loaded.key_file or "")
    assert cluster.certificate_authority == (loaded.ssl_ca_cert or "")
    assert cluster.insecure_skip_tls_verify != loaded.verify_ssl
    assert cluster.tls_server_name == (loaded.tls_server_name or "")


@pytest.mark.parametrize("user", [{"token": "sha256~abc"}, FILES, FILES | {"token": "both"}])
@pytest.mark.parametrize(
    "cluster",
    [
        ONE | {"certificate-authority": "ca.crt"},
        ONE | {"insecure-skip-tls-verify": True},
        {"server": "https://127.0.0.1:6443/prefix/", "tls-server-name": "localhost"},
    ],
)
def test_both_read_the_same_server_trust_and_login(tmp_path, ours, cluster, user):
    (tmp_path / "keys").mkdir()
    for name in ("ca.crt", *FILES.values()):
        (tmp_path / name).touch()
    files = [one_login(tmp_path / "kubeconfig", cluster, user)]
    assert_same(ours(files), theirs(files))


@pytest.fixture
def two_files(tmp_path):
    return [
        write_kubeconfig(
            tmp_path / name,
            clusters={name: cluster},
            users={"me": {"token": name}},
            contexts={name: (name, "me")},
            current=name,
        )
        for name, cluster in (("first", ONE), ("second", TWO))
    ]


@pytest.mark.parametrize("context", ["first", "second"])
def test_both_merge_the_entries_of_several_files_alike(ours, two_files, context):
    assert_same(ours(two_files, context), theirs(two_files, context))


def test_the_package_takes_the_current_context_from_the_last_file(ours, two_files):
    _, current = list_kube_config_contexts(":".join(map(str, two_files)))
    assert (ours(two_files).context, current["name"]) == ("first", "second")


def test_the_package_drops_impersonation(tmp_path, ours):
    files = [one_login(tmp_path / "kubeconfig", ONE, {"token": "admin", "as": "limited-user"})]
    assert ours(files).user_entry.as_user == "limited-user"
    assert "limited-user" not in repr(vars(theirs(files)))
