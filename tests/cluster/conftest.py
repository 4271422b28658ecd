import pytest

from tests.lab.kubeconfigs import cluster_of, connected, one_login


@pytest.fixture
async def relayed(api, relay, tmp_path):
    """The relay, and a connection to the API server through it."""
    async with connected(one_login(tmp_path / "kubeconfig", cluster_of(api, server=relay.server))) as kube:
        yield relay, kube


@pytest.fixture
def config(tmp_path):
    return tmp_path / "kubeconfig"
