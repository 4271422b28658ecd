import pytest

from tests.lab.kubeconfigs import cluster_of, connected, one_login
from tests.lab.relay import Relay


@pytest.fixture
async def relay(api):
    async with Relay(api) as started:
        yield started


@pytest.fixture
async def relayed(api, relay, tmp_path):
    """The relay, and a connection to the API server through it."""
    async with connected(one_login(tmp_path / "kubeconfig", cluster_of(api, server=relay.server))) as kube:
        yield relay, kube


@pytest.fixture
def config(tmp_path):
    return tmp_path / "kubeconfig"
