"""What other workflows use of the scheduling rules. The filters themselves meet the real scheduler elsewhere."""

import random
from copy import deepcopy
from datetime import UTC, datetime

import pytest

from shiftwright.diagnosis.scheduling import NodeIndex, obstacles, place, pod_from
from shiftwright.model.address import Address
from shiftwright.model.finding import BadInput
from shiftwright.model.quantity import amount, spell
from shiftwright.model.snapshot import Snapshot, Unread
from tests.diagnosis.daemonset import stage

WEB = {"matchLabels": {"app": "web"}}
ZONE = "topology.kubernetes.io/zone"


def cluster_with(pods):
    cluster = Snapshot(datetime(2026, 1, 1, tzinfo=UTC))
    cluster.record(Address("nodes"), stage.NODES)
    if pods is not None:
        cluster.record(Address("pods"), pods)
    return cluster


def web(**spec):
    return pod_from(stage.pod("shop", "web", {"app": "web"}, **spec), "shop")


@pytest.mark.parametrize(
    ("text", "thousandths"),
    [
        ("1500m", 1500),
        (".5", 500),
        (2, 2000),
        ("1n", 1),
        ("1Ki", 1_024_000),
        ("1.5k", 1_500_000),
        ("1e3", 10**6),
        ("1E", 10**21),
    ],
)
def test_quantities(text, thousandths):
    assert amount(text) == thousandths


@pytest.mark.parametrize("text", ["", "1K", "1 Gi", "Mi", "1e99999"])
def test_what_is_no_quantity(text):
    with pytest.raises(BadInput):
        amount(text)


def test_amounts_are_spelt_as_operators_write_them():
    spelt = [spell("memory", amount(text)) for text in ("2560Mi", "2048Mi", "1G", "261104Mi", "0")]
    assert spelt == ["2560Mi", "2Gi", "953.7Mi", "255.0Gi", "0"]


def test_replicas_that_shun_each_other_fit_once_the_old_pods_are_gone():
    term = {"topologyKey": "kubernetes.io/hostname", "labelSelector": WEB}
    pod = web(affinity={"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}})
    old = stage.pod("shop", "web-1", {"app": "web"}, nodeName="worker-a")
    crowded = place(NodeIndex(cluster_with([old])), pod, 3)
    assert (sorted(crowded.nodes), crowded.unplaced) == (["worker-arm", "worker-small"], 1)
    assert "pod shop/web-1 is on worker-a" in {obstacle.found for obstacle in crowded.obstacles}
    assert place(NodeIndex(cluster_with([old]), ignoring=[old]), pod, 3).unplaced == 0


@pytest.mark.parametrize("seed", range(10))
def test_an_index_without_some_pods_is_as_one_that_never_had_them(seed):
    chance = random.Random(seed)
    term = {"topologyKey": "kubernetes.io/hostname", "labelSelector": WEB}
    apart = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}

    def spec():
        resources = {"requests": {"cpu": chance.choice(("1", "12"))}}
        return {"affinity": chance.choice((apart, {})), "container": {"resources": resources}}

    names = [node["metadata"]["name"] for node in stage.NODES]
    pods = [stage.pod("shop", f"web-{n}", {"app": "web"}, nodeName=chance.choice(names), **spec()) for n in range(9)]
    cluster, gone, new = cluster_with(pods), deepcopy(chance.sample(pods, 5)), web(**spec())
    whole = NodeIndex(cluster)
    before = obstacles(whole, new)
    assert place(whole.without(gone), new, 3) == place(NodeIndex(cluster, ignoring=gone), new, 3)
    assert obstacles(whole, new) == before


def test_placed_replicas_use_up_room_for_later_ones():
    fleet, pod = NodeIndex(cluster_with([])), web(container={"resources": {"limits": {"cpu": "30"}}})
    assert sorted(place(fleet, pod, 2).nodes) == ["worker-a", "worker-arm"]
    assert place(fleet, pod, 2).nodes == ("worker-a",)


def test_a_zone_with_only_a_tainted_node_holds_the_spread_back():
    spread = {"topologyKey": ZONE, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule", "labelSelector": WEB}
    assert place(NodeIndex(cluster_with([])), web(topologySpreadConstraints=[spread]), 4).unplaced == 2
    honouring = web(topologySpreadConstraints=[spread | {"nodeTaintsPolicy": "Honor"}])
    assert place(NodeIndex(cluster_with([])), honouring, 4).unplaced == 0


def test_a_cordon_stops_an_ordinary_pod():
    pod = web(tolerations=[{"key": "node-role.kubernetes.io/master", "operator": "Exists"}])
    found = obstacles(NodeIndex(cluster_with([])), pod)
    assert (found["master-0"], [each.rule for each in found["master-1"]]) == ([], ["The node is cordoned"])


def test_unread_pods_are_not_taken_for_empty_nodes():
    with pytest.raises(Unread):
        obstacles(NodeIndex(cluster_with(None)), web())
