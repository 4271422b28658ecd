from tests.builders import LONG_AGO, machine, node
from tests.lab.cases import case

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
