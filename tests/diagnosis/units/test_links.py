"""What a host's findings carry as data, and which of them explain a NotReady node."""

from datetime import timedelta

import pytest

from shiftwright.probes.certificates import Certificate
from tests.builders import node, tree
from tests.diagnosis.triage.test_causes import found
from tests.diagnosis.units import recorded

AN_HOUR_AGO = recorded.NOW - timedelta(hours=1)


def errors(tmp_path, box):
    hosts = recorded.Recorded(tmp_path, {"m1": recorded.master(), "n1": box})
    return [one for one in found(node("m1"), node("n1", ready=False), hosts=hosts) if one["severity"] == "error"]


def expired(path):
    return (Certificate(path, "CN=n1", AN_HOUR_AGO - timedelta(days=700), AN_HOUR_AGO),)


@pytest.mark.parametrize("load", ["loaded", "masked"])
def test_a_stopped_unit_has_its_object_time_and_remedy(tmp_path, load):
    (top,) = errors(tmp_path, recorded.node().stop(recorded.NODE, since=AN_HOUR_AGO, load=load))
    assert top["object"] == {"kind": "Unit", "namespace": None, "name": f"n1/{recorded.NODE}"}
    assert top["since"] == "2018-03-01T11:00:00Z"
    named = {"units": recorded.NODE} if load == "masked" else {}
    assert top["remedy"] == {"workflow": "repair-units", "inputs": {"host": "n1"} | named}
    assert tree(top["consequences"]) == ["node-not-ready"]


@pytest.mark.parametrize(
    ("field", "value", "id"),
    [("free", 0, "disk-full"), ("certificates", expired("/etc/origin/node/server.crt"), "certificate-expired")],
)
def test_what_the_node_needs_is_its_cause(tmp_path, field, value, id):
    box = recorded.node()
    setattr(box, field, value)
    assert tree(errors(tmp_path, box)) == [(id, ["node-not-ready"])]


@pytest.mark.parametrize(
    ("field", "value", "id"),
    [("ahead", 900, "clock-skew"), ("certificates", expired("/etc/etcd/peer.crt"), "certificate-expired")],
)
def test_another_error_of_the_host_is_only_related(tmp_path, field, value, id):
    box = recorded.node()
    setattr(box, field, value)
    first, second = errors(tmp_path, box)
    assert tree([first, second]) == [id, "node-not-ready"]
    assert f"May be related: {first['summary']}" in second["evidence"]
