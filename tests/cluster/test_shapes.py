"""Telling the kind of cluster."""

from datetime import UTC, datetime

import pytest

from shiftwright.diagnosis.topology import DEDICATED, INFRASTRUCTURE, Topology, managed_service, topology
from shiftwright.model.address import Address
from shiftwright.model.platform import Flavour, Platform, WhichPlatform
from shiftwright.model.snapshot import Snapshot
from tests.lab.kubeconfigs import connected
from tests.lab.machine_api import node
from tests.lab.masters import master
from tests.lab.openshift import define, definition


def openshift4(status, *nodes):
    cluster = Snapshot(datetime.now(UTC))
    cluster.record(WhichPlatform(), Platform(Flavour.OPENSHIFT4))
    cluster.record(INFRASTRUCTURE, [{"metadata": {"name": "cluster"}, "status": status}])
    cluster.record(Address("nodes"), list(nodes))
    return cluster


@pytest.mark.parametrize(
    ("mode", "workers", "wanted"),
    [
        ("HighlyAvailable", 2, Topology.STANDARD),
        (None, 2, Topology.STANDARD),
        ("HighlyAvailable", 0, Topology.COMPACT),
        ("SingleReplica", 1, Topology.SINGLE_NODE),
        ("HighlyAvailableArbiter", 0, Topology.ARBITER),
        ("DualReplica", 0, Topology.TWO_NODE),
        ("External", 2, Topology.HOSTED),
    ],
)
def test_the_topology(mode, workers, wanted):
    nodes = [master("m0"), *(node(f"w{number}") for number in range(workers))]
    assert topology(openshift4({"controlPlaneTopology": mode}, *nodes)) is wanted


@pytest.mark.parametrize(("key", "wanted"), [("red-hat-managed", DEDICATED), ("team-managed", None)])
def test_a_managed_service_tags_what_it_runs(key, wanted):
    status = {"platformStatus": {"aws": {"resourceTags": [{"key": key, "value": "true"}]}}}
    assert managed_service(openshift4(status)) == wanted


async def test_microshift_is_told_from_kubernetes_with_openshifts_crds(api):
    async def platform():
        async with connected(api.kubeconfig()) as kube:
            return await kube.platform()

    define(api, definition("securitycontextconstraints.security.openshift.io", "SecurityContextConstraints"))
    assert (await platform()).flavour is Flavour.KUBERNETES
    api.kubectl("create", "configmap", "microshift-version", "-n", "kube-public", "--from-literal=version=4.20.1")
    assert str(await platform()) == "MicroShift 4.20.1"
