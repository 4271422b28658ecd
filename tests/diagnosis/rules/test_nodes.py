from tests.builders import condition, node, pod, running
from tests.lab.cases import case


@case()
def test_a_cordon_is_no_fault():
    return [node("a", unschedulable=True), pod("web-0", running(), of="web", nodeName="a")]


@case(("node-not-ready", ["pods-stranded"]), says=["shiftwright run node-not-ready --set node=b"])
def test_a_lost_node_strands_its_pods():
    return [node("a"), node("b", ready=False), pod("web-0", running(), of="web", nodeName="b")]


@case(("node-pressure", ["pods-evicted"]), says=["DiskPressure"])
def test_pressure_is_the_cause_of_its_evictions():
    evicted = pod("web-0", {"phase": "Failed", "reason": "Evicted"}, of="web", nodeName="a")
    return [node("a", condition("DiskPressure", True)), evicted]
