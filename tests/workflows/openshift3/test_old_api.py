"""Workflows on kube-apiserver 1.17 dressed as OpenShift 3.6. The tests play its controllers."""

import asyncio
import json
from contextlib import asynccontextmanager

import pytest
from aiohttp import web

from tests.builders import api_object
from tests.cluster.api.test_old_server import old  # noqa: F401
from tests.lab.command import ids, shiftwright_json
from tests.lab.control_plane import eventually
from tests.lab.kubeconfigs import cluster_of, one_login
from tests.lab.openshift import define, definition, set_status
from tests.lab.relay import Relay
from tests.workflows.moves.objects import conditions, deployment_config
from tests.workflows.openshift3 import catalog
from tests.workflows.openshift3.catalog import MASTER, NAMESPACE, NODE

APISERVER = f"{NAMESPACE}/apiserver"
VERSIONS = {"/version": catalog.KUBELET, "/version/openshift": "v3.6.136"}


@pytest.fixture
def server(old):  # noqa: F811
    define(old, definition("deploymentconfigs.apps.openshift.io", "DeploymentConfig", namespaced=True))
    return old


@asynccontextmanager
async def as_3_6(server, folder, *options):
    """The relay, and a function that runs shiftwright through it."""

    async def version(request):
        return web.json_response({"gitVersion": VERSIONS[request.path]}) if request.path in VERSIONS else None

    async with Relay(server) as relay:
        relay.fault = version
        kubeconfig = one_login(folder / "kubeconfig", cluster_of(server, server=relay.server))
        yield relay, lambda *words: asyncio.to_thread(shiftwright_json, *words, "--kubeconfig", kubeconfig, *options)


def sync(server, node):
    """What a controller at work does with the DaemonSet."""
    live = server.get("daemonsets.extensions", "apiserver", "-n", NAMESPACE)
    server.create(catalog.pod_of(live, node))
    set_status(server, "pod", "apiserver-1", {"conditions": conditions(Ready=True)}, NAMESPACE)
    counts = dict.fromkeys(("desiredNumberScheduled", "currentNumberScheduled", "numberReady"), 1)
    status = counts | {"observedGeneration": live["metadata"]["generation"]}
    set_status(server, "daemonsets.extensions", "apiserver", status, NAMESPACE)


def account(namespace):
    """With the token that this release's admission waits for."""
    marks = {"annotations": {"kubernetes.io/service-account.name": "default"}}
    return [
        api_object("v1", "ServiceAccount", "default", namespace, secrets=[{"name": "token"}]),
        api_object("v1", "Secret", "token", namespace, metadata=marks, type="kubernetes.io/service-account-token"),
    ]


def install_catalog(server, selector, master=MASTER):
    server.create(
        *catalog.nodes(master), catalog.project(selector)[0], *account(NAMESPACE), catalog.daemonset("apiserver")
    )


@pytest.mark.slow
async def test_no_request_uses_what_came_after_openshift_3(server, api, tmp_path):
    install_catalog(server, "router=enabled")
    router = deployment_config("router", nodeSelector={"role": "node"})
    router["spec"]["replicas"] = 0
    server.create(router, *account("default"))
    set_status(server, "deploymentconfigs", "router", {"observedGeneration": 99})
    server.kubectl("annotate", "namespace", "default", "openshift.io/node-selector=")

    async with as_3_6(server, tmp_path) as (relay, run):
        assert (await run("diagnose", "daemonset", APISERVER))[1]["causes"] == ["namespace-node-selector"]
        code, waiting = await run("run", "diagnose-daemonset", f"--set=daemonset={APISERVER}", "--yes", "--timeout=1")
        assert (code, ids(waiting, "error")) == (1, {"timeout"}), waiting["findings"]
        sync(server, MASTER)
        assert (await run("resume", waiting["run"], "--timeout=120"))[0] == 0
        code, moved = await run("run", "move-router", "--set=selector=router=enabled", "--yes")
        assert (code, moved["status"]) == (0, "done"), moved["findings"]
        assert (await run("undo", moved["run"], "--yes"))[0] == 0
        inputs = (f"--set=projects={NAMESPACE}", f"--set=to={tmp_path / 'export'}")
        assert (await run("run", "export-projects", *inputs, "--yes"))[0] == 0
        assert NODE not in json.dumps((await run("diagnose"))[1]["findings"])

    sent = {f"{request.method} {request.raw_path} {request.content_type}" for request in relay.requests}
    patch = f"PATCH /apis/extensions/v1beta1/namespaces/{NAMESPACE}/daemonsets/apiserver"
    assert any(line.startswith(patch) for line in sent)
    assert any(line.startswith("POST /api/v1/namespaces/kube-system/configmaps") for line in sent)
    too_new = ("dryRun", "apply-patch", "force=", "coordination.k8s.io", "/leases")
    assert [line for line in sent if any(word in line for word in too_new)] == []

    api.kubectl("apply", "--validate=strict", "-f", str(tmp_path / "export" / NAMESPACE))
    assert api.get("daemonsets.v1.apps", "apiserver", "-n", NAMESPACE)["spec"]["selector"]["matchLabels"]


@pytest.mark.slow
async def test_a_stale_controller_is_restarted_and_the_run_outlasts_the_api(server, guest, tmp_path):
    install_catalog(server, None, guest.name)
    guest.run("echo 'projectConfig: {defaultNodeSelector: role=node}' >>/etc/origin/master/master-config.yaml")
    guest.write("/usr/local/bin/curl", "#!/bin/sh\nexit 127\n", 0o755)  # the stand-in master has no health endpoint
    guest.start("etcd", "atomic-openshift-master")

    def process():
        return guest.run("systemctl show --value -p ExecMainPID atomic-openshift-master")

    def restart_with(old_process, running):
        eventually(lambda: running.done() or process() != old_process, "the restart", 400)
        server.stop("kube-apiserver")
        server.start_api_server()
        sync(server, guest.name)

    hosts, before = ("-i", guest.inventory("masters", "etcd", "nodes"), "-F", guest.ssh_config), process()
    async with as_3_6(server, tmp_path, *hosts) as (_, run):
        command = ("run", "diagnose-daemonset", f"--set=daemonset={APISERVER}", "--yes")
        code, answer = await run(*command)
        assert (code, ids(answer, "error"), process()) == (1, {"controller-stale"}, before)
        assert "the API goes down with them" in json.dumps(answer["findings"])

        running = asyncio.ensure_future(run(*command, "--set=fix=controller-stale"))
        await asyncio.to_thread(restart_with, before, running)
        code, answer = await running
    assert (code, answer["status"]) == (0, "done"), answer["findings"]
    assert process() != before
    assert (
        server.get("configmaps", "-n", "kube-system", "--field-selector=metadata.name=shiftwright-lock")["items"] == []
    )
