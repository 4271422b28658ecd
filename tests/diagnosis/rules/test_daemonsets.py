from tests.builders import account, daemonset, node, pod, running
from tests.lab.cases import case


def counted(number):
    keys = ("desiredNumberScheduled", "currentNumberScheduled", "numberReady")
    return dict.fromkeys(keys, number) | {"numberMisscheduled": 0, "observedGeneration": 1}


@case("taint", says=["DESIRED 0", "shiftwright run diagnose-daemonset --set daemonset=shop/agent"])
def test_a_taint_keeps_it_off_every_node():
    tainted = node("a", taints=[{"key": "dedicated", "value": "gpu", "effect": "NoSchedule"}])
    return [tainted, account("shop"), daemonset("agent", counted(0), metadata={"generation": 1})]


@case()
def test_it_has_its_pods():
    its_pod = pod("agent-x", running(), of=("DaemonSet", "agent"), labels={"app": "agent"}, nodeName="a")
    return [node("a"), account("shop"), daemonset("agent", counted(1), metadata={"generation": 1}), its_pod]
