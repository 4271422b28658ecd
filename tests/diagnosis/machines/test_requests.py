"""Judging a host's certificate requests."""

import base64

import pytest
import yaml
from cryptography import x509

from shiftwright.diagnosis.csr.joining_host import JoiningHost, objections
from shiftwright.diagnosis.csr.requests import Request
from shiftwright.engine.condition import Written
from shiftwright.engine.conditions.nodes import HostAsks, HostServes
from shiftwright.model.finding import Problem
from tests.diagnosis.machines.samples import BOOTSTRAP_GROUPS, HERE, NOW, ago, request, snapshot
from tests.lab.machine_api import node

ADDRESSES = ("10.0.2.15", "fd00::7", "worker1.example.com")
NODE_GROUPS = ["system:nodes", "system:authenticated"]


def judge(csr):
    return objections(Request.of(csr), "worker1", ADDRESSES)


def with_pem(change):
    csr = request("client", "worker1")
    csr["spec"]["request"] = base64.b64encode(change(base64.b64decode(csr["spec"]["request"]))).decode()
    return csr


def renamed_after_signing(pem):
    der = base64.b64decode(b"".join(pem.splitlines()[1:-1])).replace(b"worker1", b"worker2")
    return b"\n".join([pem.splitlines()[0], base64.b64encode(der), pem.splitlines()[-1]])


@pytest.mark.parametrize("purpose", ["client", "serving"])
def test_a_real_kubelets_requests_pass(purpose):
    csr = yaml.safe_load((HERE / f"kubelet-{purpose}-request.yaml").read_text("utf-8"))
    assert (Request.of(csr).purpose, judge(csr)) == (purpose, [])


@pytest.mark.parametrize(
    "csr",
    [
        request("client", "worker1", usages=["digital signature", "key encipherment", "client auth"]),
        request("serving", "worker1", "Worker1.Example.com", "fd00:0::7"),
        request("client", "worker1", signerName=None),
        request("serving", "worker1", "worker1", signerName=None),
    ],
    ids=["rsa key", "other spellings", "client before signers", "serving before signers"],
)
def test_harmless_variants_pass(csr):
    assert judge(csr) == []


FORGED = {
    "for the node worker10": request("client", "worker10"),
    "extra group system:masters": request("client", "worker1", organizations=("system:nodes", "system:masters")),
    "lacks the group system:nodes": request("serving", "worker1", "worker1", organizations=()),
    "sender has the extra group x": request(
        "client", "worker1", groups=[*BOOTSTRAP_GROUPS, "system:authenticated", "x"]
    ),
    "sender has the extra group y": request("serving", "worker1", "worker1", groups=[*NODE_GROUPS, "y"]),
    "sender lacks the group": request("serving", "worker1", "worker1", groups=["system:authenticated"]),
    "sent by mallory": request("client", "worker1", username="mallory"),
    "sent by system:node:worker2": request("serving", "worker1", "worker1", username="system:node:worker2"),
    "signer is": request("client", "worker1", signerName="kubernetes.io/kube-apiserver-client"),
    "extra usage client auth": request(
        "serving", "worker1", "worker1", usages=["digital signature", "server auth", "client auth"]
    ),
    "lacks the usage": request("client", "worker1", usages=["client auth"]),
    "client certificate does not have: worker1": request("client", "worker1", "worker1"),
    "a@example.com": request("serving", "worker1", "worker1", "a@example.com"),
    "spiffe://x": request("serving", "worker1", "worker1", "spiffe://x"),
    "names 10.0.2.1,": request("serving", "worker1", "10.0.2.15", "10.0.2.1"),
    "names *.example.com": request("serving", "worker1", "*.example.com"),
    "names no address": request("serving", "worker1"),
    "not CN=system:node:NAME": request("client", ""),
    "certificate authority": request("client", "worker1", extension=x509.BasicConstraints(True, None)),
    "exactly one PEM": with_pem(lambda pem: pem * 2),
    "cannot be read": with_pem(lambda pem: pem[:90] + pem[150:]),
    "signature is not valid": with_pem(renamed_after_signing),
}


@pytest.mark.parametrize(("words", "csr"), FORGED.items(), ids=FORGED)
def test_a_forged_request_is_reported_and_never_due(words, csr):
    assert words in " ".join(judge(csr))
    applicant = JoiningHost(snapshot(csr), "worker1", ADDRESSES)
    assert applicant.due("client") is applicant.due("serving") is None
    assert [(f.id, f.subject) for f in applicant.mismatches()] == [("csr-mismatch", csr["metadata"]["name"])]


@pytest.mark.parametrize("state", ["Approved", "Denied", "Failed"])
def test_an_older_request_is_not_due_once_the_newest_is_answered(state):
    cluster = snapshot(request("client", "worker1", age=20), request("client", "worker1", state=state))
    assert JoiningHost(cluster, "worker1", ()).due("client") is None


def test_a_request_from_before_the_node_joined_is_left_alone():
    joined = node("worker1")
    joined["metadata"]["creationTimestamp"] = ago(100)
    assert JoiningHost(snapshot(joined, request("client", "worker1", age=120)), "worker1", ()).has_joined
    assert not JoiningHost(snapshot(joined, request("client", "worker1", age=20)), "worker1", ()).has_joined


def test_a_flood_does_not_hide_the_request_in_the_hosts_name():
    own = request("client", "worker1", username="mallory", age=9)
    flood = (request("client", f"other{number}") for number in range(60))
    findings = JoiningHost(snapshot(own, *flood), "worker1", ()).mismatches()
    assert (findings[0].subject, len(findings)) == (own["metadata"]["name"], 41)


def returned(*requests, minutes):
    """A node that has been Ready again for some minutes, with a new client certificate."""
    back = node("worker1")
    back["metadata"]["creationTimestamp"] = ago(9000)
    back["status"]["conditions"][0]["lastTransitionTime"] = ago(minutes)
    return snapshot(back, request("client", "worker1", state="Approved", age=20), *requests)


def serving(**options):
    return request("serving", "worker1", "worker1", "10.0.2.15", **options)


RETURNS = {
    "the cluster approved it": (returned(serving(state="Approved"), minutes=0), True),
    "it asks for none": (returned(minutes=3), True),
    "it may yet ask": (returned(minutes=1), False),
    "its request is pending": (returned(serving(), minutes=3), False),
    "its request is denied": (returned(serving(state="Denied"), minutes=3), False),
    "approved before it was reinstalled": (returned(serving(state="Approved", age=40), minutes=1), False),
}


@pytest.mark.parametrize(("cluster", "is_done"), RETURNS.values(), ids=RETURNS)
def test_whether_a_returning_node_with_no_addresses_given_has_its_serving_certificate(cluster, is_done):
    for wait in (HostAsks(host_asks="serving", host="worker1"), HostServes(host_serves="worker1")):
        assert wait.observe(cluster, Written(NOW)).met == is_done


def test_a_new_node_has_to_ask_for_a_serving_certificate():
    cluster = returned(minutes=9)
    cluster.one("nodes/worker1")["metadata"]["creationTimestamp"] = ago(10)
    assert not HostServes(host_serves="worker1").observe(cluster, Written(NOW)).met


def test_the_wait_ends_when_nobody_approves_addresses_that_were_not_given():
    with pytest.raises(Problem, match=r"names 10\.0\.2\.15, and no addresses were given"):
        HostAsks(host_asks="serving", host="worker1").observe(returned(serving(age=6), minutes=9), Written(NOW))
