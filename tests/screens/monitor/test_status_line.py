"""`monitor --status-line`. The benchmark has its time; here it has to end while the cluster never does."""

import asyncio
import socket
import time

import pytest
import yaml

from shiftwright.cluster.options import Options
from shiftwright.commands.status_line import read
from shiftwright.commands.status_text import Status
from tests.builders import condition, operator
from tests.lab.command import ids, shiftwright, shiftwright_json
from tests.lab.control_plane import eventually, free_port
from tests.lab.openshift import define, definition, set_status
from tests.lab.played_hosts import PlayedHost, PlayedHosts


def line(namespace=None, **options):
    """With all the time that a busy machine may need."""
    status = Status()
    status.expect("pod")
    read(status, Options(read_only=True, **options), namespace, time.monotonic() + 120)
    return str(status)


def kubeconfig(folder, port, user=None, name="lab"):
    config = {
        "clusters": [{"name": name, "cluster": {"server": f"https://127.0.0.1:{port}"}}],
        "users": [{"name": "me", "user": user or {"token": "mine"}}],
        "contexts": [{"name": "it", "context": {"cluster": name, "user": "me"}}],
        "current-context": "it",
    }
    (path := folder / "kubeconfig").write_text(yaml.safe_dump(config), "utf-8")
    return path


def test_it_counts_what_is_unhealthy_and_names_a_run(shop, start_run):
    assert line(kubeconfig=shop.kubeconfig()) == "lab: UNHEALTHY 1/2 pods"
    runner = start_run()
    assert line("default", kubeconfig=shop.kubeconfig()) == "default@lab: 0 pods healthy | run await-window by alice"
    runner.kill()
    runner.wait()
    assert line("default", kubeconfig=shop.kubeconfig()) == "default@lab: 0 pods healthy"


def test_a_running_pod_that_is_not_ready_is_not_well(shop):
    """As on a lost node, where its containers keep their last good state."""
    set_status(shop, "pods", "web", {"conditions": [{"type": "Ready", "status": "False"}]}, "shop")
    try:
        assert line("shop", kubeconfig=shop.kubeconfig()) == "shop@lab: UNHEALTHY 2/2 pods"
    finally:
        set_status(shop, "pods", "web", {"conditions": [{"type": "Ready", "status": "True"}]}, "shop")


def test_what_may_not_be_read_is_never_well(shop):
    assert line(kubeconfig=shop.kubeconfig("tenant")).endswith("(forbidden)")


def test_pods_beyond_the_user_s_namespaces_are_not_well(shop):
    shop.kubectl("create", "clusterrole", "counter", "--verb=list", "--resource=nodes,namespaces")
    shop.kubectl("create", "clusterrolebinding", "counter", "--clusterrole=counter", "--user=viewer")
    shop.kubectl("create", "rolebinding", "counter", "--clusterrole=cluster-admin", "--user=viewer", "-n=default")
    try:
        eventually(lambda: line("default", kubeconfig=shop.kubeconfig("viewer")) == "default@lab: 0 pods healthy")
        assert line(kubeconfig=shop.kubeconfig("viewer")) == "lab: UNKNOWN pods (forbidden)"
    finally:
        shop.kubectl("delete", "clusterrolebinding/counter", "rolebinding/counter", "-n=default")


def test_a_mistyped_namespace_is_not_well(shop):
    assert line("shpo", kubeconfig=shop.kubeconfig()) == "shpo@lab: UNKNOWN pods (no namespace)"


def test_an_operator_that_is_silent_or_retrying_counts_as_it_does_for_diagnose(api):
    define(api, definition("clusteroperators.config.openshift.io", "ClusterOperator"))
    api.create(operator("dns"))
    assert line(kubeconfig=api.kubeconfig()) == "lab: UNKNOWN operators (operator silent)"
    refused = [condition("Available", True), condition("Progressing", True, reason="Error")]
    set_status(api, "ClusterOperator", "dns", {"conditions": refused})
    assert line(kubeconfig=api.kubeconfig()) == "lab: UNHEALTHY 1/1 operator"


async def test_hosts_still_count_while_the_api_is_down(tmp_path):
    host = PlayedHost("node1.example.com")
    host.change("docker.service", ActiveState="failed", SubState="failed")
    async with PlayedHosts(tmp_path, [host]) as hosts:
        options = {"inventory": hosts.inventory, "ssh_config": hosts.ssh_config}
        said = await asyncio.to_thread(line, kubeconfig=kubeconfig(tmp_path, free_port()), **options)
    assert said == "lab: UNHEALTHY 1/4 units | UNKNOWN nodes, operators, pods (API unreachable)"


@pytest.mark.parametrize("hanging", ["server", "login"])
def test_it_does_not_wait_for_what_hangs(tmp_path, hanging):
    plugin = {"apiVersion": "client.authentication.k8s.io/v1", "interactiveMode": "Never"}
    user = {"exec": plugin | {"command": "sleep", "args": ["60"]}} if hanging == "login" else None
    with socket.create_server(("127.0.0.1", 0)) as silent:
        config = kubeconfig(tmp_path, silent.getsockname()[1], user)
        code, answer = shiftwright_json("monitor", "--status-line", "--kubeconfig", config)
    assert (code, ids(answer)) == (3, {"no-answer"})
    assert answer["line"].endswith(": UNKNOWN (no answer in time)")


def test_a_name_cannot_give_tmux_a_command(tmp_path):
    config = kubeconfig(tmp_path, free_port(), name="#(id)#[fg=red]%\x1b[2J")
    assert line(kubeconfig=config) == "__id___fg_red____2J: UNKNOWN (API unreachable)"


def test_without_a_cluster_it_is_still_one_line():
    done = shiftwright("monitor", "--status-line")
    assert done.returncode == 3 and done.stdout.count("\n") == 1 and "UNKNOWN" in done.stdout
