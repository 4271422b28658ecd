from tests.builders import api_object, condition, crashing, node, operator, pod
from tests.lab.cases import case

AVAILABLE, DEGRADED = condition("Available", True), condition("Degraded", True, "Not all pods are available")


def failing(message):
    status = {"conditions": [condition("Failing", True, message)]}
    return api_object("config.openshift.io/v1", "ClusterVersion", "version", spec={}, status=status)


@case(("crash-loop", [("operator-degraded", ["version-failing"])]))
def test_an_upgrade_fails_because_an_operator_is_degraded_because_its_pods_crash():
    its_pod = pod("dns-0", crashing(), of="dns", namespace="openshift-dns", nodeName="a")
    return [node("a"), failing("Cluster operator dns is degraded"), operator("dns", AVAILABLE, DEGRADED), its_pod]


@case("operator-degraded", "crash-loop", says=["May be related: Pod openshift-ingress/debug"], never=["Leads to"])
def test_a_debug_pod_is_not_the_cause_of_a_degraded_operator():
    debug = pod("debug", crashing(), namespace="openshift-ingress", nodeName="a")
    return [node("a"), operator("ingress", AVAILABLE, DEGRADED), debug]


@case("operator-degraded", "version-failing", never=["Leads to"])
def test_an_operators_name_as_a_word_of_a_message_is_no_certain_link():
    return [node("a"), failing("the network is unreachable"), operator("network", AVAILABLE, DEGRADED)]


@case(("pool-degraded", ["operator-degraded"]))
def test_a_degraded_pool_is_the_cause_of_its_operator():
    status = {"conditions": [condition("RenderDegraded", True, "bad ignition")]}
    pool = api_object("machineconfiguration.openshift.io/v1", "MachineConfigPool", "worker", spec={}, status=status)
    return [node("a"), pool, operator("machine-config", AVAILABLE, DEGRADED)]


@case()
def test_an_operator_that_rolls_out_a_change_is_healthy():
    return [node("a"), operator("dns", AVAILABLE, condition("Progressing", True, reason="Reconciling"))]
