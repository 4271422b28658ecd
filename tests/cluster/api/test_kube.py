"""Reading and writing, against the real API server."""

import pytest
from aiohttp import web

from shiftwright.cluster.api import client as kube_module
from shiftwright.cluster.api.failures import (
    Conflict,
    Forbidden,
    NotFound,
    Rejected,
    RequestFailed,
    Throttled,
    Unreachable,
)
from shiftwright.cluster.gate import Refused
from shiftwright.model.address import Access, Address
from shiftwright.model.finding import BadInput
from shiftwright.model.platform import Flavour, Platform
from tests.lab.control_plane import eventually
from tests.lab.kubeconfigs import connected
from tests.lab.openshift import become_openshift, define, definition
from tests.lab.relay import status


@pytest.fixture
async def kube(api):
    async with connected(api.kubeconfig()) as opened:
        yield opened


def settings(name, **metadata):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "namespace": "default"} | metadata}


def at(name):
    return Address("configmaps", "default", name)


async def test_a_list_is_paged_and_equals_kubectl_s(api, kube, monkeypatch):
    monkeypatch.setattr(kube_module, "PAGE_SIZE", 2)
    api.create(*(settings(f"paged-{n}", labels={"paged": str(n < 5)}) for n in range(7)))
    listed = await kube.read(Address("configmaps", labels="paged=True"))
    assert listed == api.get("configmaps", "-A", "-l", "paged=True")["items"]
    assert len(listed) == 5
    assert len(await kube.read(Address("configmaps", "default", fields="metadata.name=paged-6"))) == 1


async def test_what_does_not_exist_is_empty_but_what_is_forbidden_is_not(api, kube):
    for absent in (at("absent"), Address("pods", "nowhere", "a"), Address("widgets.example.com"), Address("widgets")):
        assert await kube.read(absent) == []
    async with connected(api.kubeconfig("viewer")) as viewer:
        for address in (at("absent"), Address("nodes")):
            with pytest.raises(Forbidden, match="viewer may not"):
                await viewer.read(address)
        assert not await viewer.allowed(Access("list", Address("nodes")))
        assert await viewer.visible_namespaces() == ["default"]
    assert await kube.allowed(Access("create", Address("pods", "default", "a"), "eviction"))


async def test_the_life_of_an_object(api, kube):
    first = await kube.create(at("life"), settings("life") | {"data": {"a": "1", "b": "2"}})
    with pytest.raises(Conflict, match="already exists"):
        await kube.create(at("life"), settings("life"))
    patched = await kube.patch(at("life"), {"data": {"a": None, "c": "3"}})
    assert api.get("configmap", "life")["data"] == {"b": "2", "c": "3"}
    assert await kube.read(at("life")) == [patched] and patched["metadata"]["managedFields"]
    with pytest.raises(Rejected, match='unknown field "dta"'):
        await kube.patch(at("life"), {"dta": {}})
    with pytest.raises(Conflict):
        await kube.replace(at("life"), first)
    assert (await kube.replace(at("life"), patched | {"data": {"d": "4"}}))["data"] == {"d": "4"}
    for stale in ({"uid": "another"}, {"resource_version": first["metadata"]["resourceVersion"]}):
        with pytest.raises(Conflict):
            await kube.delete(at("life"), **stale)
    await kube.delete(at("life"), uid=first["metadata"]["uid"])
    with pytest.raises(NotFound):
        await kube.delete(at("life"))


async def test_an_object_is_written_in_its_own_version(kube):
    spec = {
        "maxReplicas": 2,
        "targetCPUUtilizationPercentage": 50,
        "scaleTargetRef": {"kind": "Deployment", "name": "a"},
    }
    scaler = {
        "apiVersion": "autoscaling/v1",
        "kind": "HorizontalPodAutoscaler",
        "metadata": {"name": "a"},
        "spec": spec,
    }
    spec["scaleTargetRef"]["apiVersion"] = "apps/v1"
    assert await kube.served_as("horizontalpodautoscalers.autoscaling") == "autoscaling/v2"
    created = await kube.create(Address("horizontalpodautoscalers.autoscaling", "default"), scaler)
    assert created["apiVersion"] == "autoscaling/v1"


async def test_a_blocked_eviction_is_tried_once(api, kube):
    api.kubectl("create", "serviceaccount", "default")
    api.kubectl("run", "guarded", "--image=a")
    api.kubectl("create", "poddisruptionbudget", "guard", "--selector=run=guarded", "--min-available=1")
    pod = Address("pods", "default", "guarded")
    await kube.patch(
        pod, {"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}, "status"
    )
    since = len(api.audit())
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "guarded"}}
    with pytest.raises(Throttled, match="disruption budget"):
        await kube.post(pod, "eviction", eviction)
    assert len(api.writes(since)) == 1


@pytest.mark.parametrize("name", [None, "", "..", "a/../b", "a%2Fb", "a\nb"])
async def test_a_name_cannot_reach_another_path(api, kube, name):
    since = len(api.audit())
    with pytest.raises(BadInput):
        await kube.delete(at(name))
    assert api.writes(since) == []


async def test_odd_names_stay_names(kube):
    assert await kube.read(at('a?watch=1#"b\\ é')) == []
    assert await kube.read(Address("clusterroles.rbac.authorization.k8s.io", name="system:discovery"))
    with pytest.raises(BadInput, match="needs a namespace"):
        await kube.read(Address("pods", name="a"))


async def test_read_only_sends_no_write(api):
    since = len(api.audit())
    async with connected(api.kubeconfig(), read_only=True) as kube:
        assert await kube.allowed(Access("delete", at("a")))
        for write in (
            kube.create(at("a"), settings("a")),
            kube.patch(at("a"), {}),
            kube.replace(at("a"), settings("a")),
            kube.delete(at("a")),
            kube.post(Address("pods", "default", "a"), "eviction", {}),
            kube.text("/api/v1/namespaces/default/pods/a/exec", {}),
        ):
            with pytest.raises(Refused):
                await write
    assert api.writes(since) == []


async def test_logs_and_text_are_bounded(relayed, monkeypatch):
    relay, kube = relayed

    async def kubelet(request):
        if "/log" in request.path:
            return web.Response(body=b"one\r\n\xff\n" + b"x" * 1_000_000 + b"\nlast")
        return None

    relay.fault = kubelet
    monkeypatch.setattr(kube_module, "MAX_TEXT", 3)
    lines = [line async for line in kube.log(Address("pods", "default", "a"), "main", tail=5)]
    assert lines == ["one", "\ufffd", "x" * kube_module.MAX_LOG_LINE, "last"]
    assert relay.requests[-1].query == {"tailLines": "5", "follow": "true", "container": "main"}
    assert await kube.text("/api/v1/nodes/a/proxy/logs/journal", {"unit": "crio"}) == "one"


async def test_openshift_3_is_known_by_its_legacy_api(relayed):
    relay, kube = relayed
    resources = [{"name": "deploymentconfigs", "kind": "DeploymentConfig", "namespaced": True}]
    documents = {
        "/version": {"gitVersion": "v1.5.2+43a9be4"},
        "/version/openshift": {"gitVersion": "v3.5.5.31+abc1234"},
        "/apis": {"groups": [{"name": "extensions", "versions": [{"version": "v1beta1"}]}]},
        "/apis/extensions/v1beta1": {"resources": [{"name": "daemonsets", "kind": "DaemonSet", "namespaced": True}]},
        "/oapi/v1": {"resources": [*resources, {"name": "users", "kind": "User"}]},
        "/oapi/v1/users/~": {"metadata": {"name": "system:admin"}},
        "/oapi/v1/namespaces/default/deploymentconfigs": {"items": [{"metadata": {"name": "router"}}]},
    }

    async def origin(request):
        return web.json_response(documents[request.path]) if request.path in documents else None

    relay.fault = origin
    assert await kube.platform() == Platform(Flavour.OPENSHIFT3, "v1.5.2+43a9be4", "3.5.5.31")
    assert await kube.whoami() == "system:admin"
    assert await kube.served_as("daemonsets.apps") == "extensions/v1beta1"
    assert await kube.served_as("machines.machine.openshift.io") is None
    [router] = await kube.read(Address("deploymentconfigs.apps.openshift.io", "default"))
    assert (router["apiVersion"], router["kind"]) == ("v1", "DeploymentConfig")


async def test_a_broken_aggregated_api_is_a_failure_of_its_own_group(api, kube):
    spec = {"group": "metrics.example.com", "version": "v1", "groupPriorityMinimum": 1, "versionPriority": 1}
    spec |= {"service": {"namespace": "default", "name": "absent"}, "insecureSkipTLSVerify": True}
    service = {"metadata": {"name": "v1.metrics.example.com"}, "spec": spec}
    await kube.create(Address("apiservices.apiregistration.k8s.io"), service)
    eventually(lambda: "metrics.example.com" in api.kubectl("get", "--raw", "/apis").stdout)
    kube.discovery.forget()
    with pytest.raises(RequestFailed, match=r"the server behind metrics\.example\.com/v1 does not"):
        await kube.read(Address("pods.metrics.example.com"))
    assert await kube.served_as("daemonsets.apps") == "apps/v1"


async def test_a_404_from_something_else_is_not_absence(relayed):
    relay, kube = relayed

    async def gateway(request):
        if "/configmaps" in request.path:
            return web.Response(status=404, text=f"<h1>{request.path} was not found</h1>")
        return None

    relay.fault = gateway
    for address in (at("a"), at("a").collection):
        with pytest.raises(Unreachable, match="not a Kubernetes API"):
            await kube.read(address)


async def test_a_list_that_expires_between_pages_is_read_again(api, relayed, monkeypatch):
    relay, kube = relayed
    monkeypatch.setattr(kube_module, "PAGE_SIZE", 2)

    async def expired(request):
        if "continue" in request.query:
            relay.fault = None
            return status(410, "too old")
        return None

    relay.fault = expired
    assert await kube.read(Address("namespaces")) == api.get("namespaces")["items"]
    assert relay.fault is None


async def test_projects_show_where_a_user_may_look(api, kube):
    assert "kube-system" in await kube.visible_namespaces()
    define(api, definition("projects.project.openshift.io", "Project"))
    api.create({"apiVersion": "project.openshift.io/v1", "kind": "Project", "metadata": {"name": "shop"}})
    kube.discovery.forget()
    assert await kube.visible_namespaces() == ["shop"]
    api.kubectl("delete", "crd", "projects.project.openshift.io")
    eventually(lambda: "project.openshift.io" not in api.kubectl("get", "--raw", "/apis").stdout)
    assert await kube.read(Address("projects.project.openshift.io")) == []


async def test_the_flavour_does_not_depend_on_rights(api):
    async def platform_for(user):
        async with connected(api.kubeconfig(user)) as kube:
            return await kube.platform()

    assert await platform_for("operator") == await platform_for("viewer") == Platform(Flavour.KUBERNETES, "v1.34.3")
    become_openshift(api, "4.20.2")
    assert await platform_for("operator") == Platform(Flavour.OPENSHIFT4, "v1.34.3", "4.20.2")
    assert await platform_for("viewer") == Platform(Flavour.OPENSHIFT4, "v1.34.3", None)
