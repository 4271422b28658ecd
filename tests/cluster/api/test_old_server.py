"""Against Kubernetes 1.17, which can still serve DaemonSets as OpenShift 3 does."""

import asyncio

import pytest

from shiftwright.cluster.api.failures import Conflict
from shiftwright.cluster.live.subscription import Reflectors
from shiftwright.cluster.live.watch import Phase, Watch
from shiftwright.cluster.slim.rows import NODES
from shiftwright.model.address import Access, Address
from shiftwright.model.platform import Flavour, Platform
from tests.lab import control_plane
from tests.lab.kubeconfigs import connected
from tests.lab.parts import part


@pytest.fixture
def old(tmp_path, monkeypatch):
    monkeypatch.setattr(
        control_plane, "part", lambda name: part(name, "old" if name == "kube-apiserver" else "current")
    )
    flags = {"insecure-port": 0, "runtime-config": "apps/v1=false,extensions/v1beta1/daemonsets=true"}
    with control_plane.ControlPlane(tmp_path / "plane", controllers=False, api_flags=flags) as started:
        yield started


@pytest.mark.slow
async def test_discovery_writes_and_a_watch(old):
    address = Address("daemonsets.apps", "default", "agent")
    template = {"metadata": {"labels": {"a": "b"}}, "spec": {"containers": [{"name": "a", "image": "a"}]}}
    agent = {
        "apiVersion": "apps/v1",
        "kind": "DaemonSet",
        "metadata": {"name": "agent"},
        "spec": {"template": template},
    }
    async with connected(old.kubeconfig()) as kube:
        assert await kube.platform() == Platform(Flavour.KUBERNETES, "v1.17.5")
        assert await kube.whoami() == "operator"
        assert await kube.served_as(address.resource) == "extensions/v1beta1"
        assert await kube.allowed(Access("patch", address))
        await kube.create(address, agent)
        await kube.patch(address, {"spec": {"minReadySeconds": 3}})
        assert [found["spec"]["minReadySeconds"] for found in await kube.read(address.collection)] == [3]
        with pytest.raises(Conflict):
            await kube.delete(address, uid="another")
        await kube.delete(address)
        assert await kube.read(address) == []

        watch = Watch(Reflectors(kube), Address("nodes"), NODES)
        running = asyncio.create_task(watch.run())
        while watch.state.phase is Phase.LOADING:
            await asyncio.sleep(0.05)
        await kube.create(Address("nodes"), {"metadata": {"name": "a"}})
        while watch.state.phase is Phase.LIVE and not watch.rows:
            await asyncio.sleep(0.05)
        running.cancel()
        assert list(watch.rows) == [("", "a")]
