from shiftwright.diagnosis.triage import triage
from tests.builders import LONG_AGO, machine, node
from tests.diagnosis.machines.samples import request
from tests.lab.cases import Objects, case

OLD = {"creationTimestamp": LONG_AGO}


@case(("node-not-ready", ["machine-node-not-ready"]))
def test_a_machine_follows_its_lost_node():
    return [node("a", ready=False), machine("a", {"phase": "Running", "nodeRef": {"name": "a"}}, metadata=OLD)]


@case()
def test_a_machine_with_a_ready_node():
    return [node("a"), machine("a", {"phase": "Running", "nodeRef": {"name": "a"}}, metadata=OLD)]


@case(("machine-failed", ["node-not-ready"]))
def test_a_failed_machine_explains_its_lost_node():
    status = {"phase": "Failed", "errorMessage": "the host was retired", "nodeRef": {"name": "a"}}
    return [node("a", ready=False), machine("a", status, metadata=OLD)]


def in_state(state):
    return machine(
        "m", {"phase": "Running", "nodeRef": {"name": "a"}, "providerStatus": {"instanceState": state}}, metadata=OLD
    )


@case(("machine-stopped", ["node-not-ready"]), says=["Machine m is stopped", "start it"], never=["oc delete"])
def test_a_stopped_instance_explains_its_lost_node():
    return [node("a", ready=False), in_state("stopped")]


@case()
def test_an_instance_that_was_started_again_before_its_machine_says_so():
    return [node("a"), in_state("stopped")]


def test_the_expired_certificates_of_many_nodes_are_one_finding():
    names = [f"w{number}" for number in range(40)]
    objects = [*(node(name, ready=False) for name in names), *(request("client", name) for name in names * 2)]
    [finding] = (one for one in triage(Objects(objects)).findings if one.severity == "error")
    assert "has expired" in finding.summary and "39 other CSRs" in finding.summary
    assert [one.id for one in finding.consequences] == ["node-not-ready"] * 40
