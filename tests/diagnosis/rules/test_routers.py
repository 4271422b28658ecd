from tests.builders import condition, crashing, ingress_controller, node, operator, pod, running, unschedulable, waiting
from tests.lab.cases import case

LABEL = "ingresscontroller.operator.openshift.io/deployment-ingresscontroller"
DEGRADED = condition("Degraded", True)
INGRESS = operator("ingress", condition("Available", True), condition("Degraded", True, "It is degraded"))


def router(suffix, status, controller="default", **spec):
    container = {"name": "main", "image": "router", "ports": [{"containerPort": 80, "hostPort": 80}]}
    given = {"namespace": "openshift-ingress", "labels": {LABEL: controller, "pod-template-hash": "1"}}
    own = f"router-{controller}-1"
    return pod(f"{own}-{suffix}", status, of=("ReplicaSet", own), containers=[container], **given, **spec)


SERVING = [node("a"), router("x", running(), nodeName="a")]


@case()
def test_one_serves():
    unmanaged = condition("DNSManaged", False), condition("DNSReady", False)
    return [*SERVING, ingress_controller("default", *unmanaged, replicas=1)]


@case(
    ("router-replicas", ["operator-degraded"]),
    "host-port",
    says=["IngressController default wants 2 replicas, but only 1 node can take a router", "--replicas=1"],
)
def test_more_replicas_than_nodes():
    return [*SERVING, router("y", unschedulable()), ingress_controller(replicas=2), INGRESS]


@case(("node-not-ready", ["taint"]))
def test_the_second_node_is_only_down():
    return [*SERVING, node("b", ready=False), router("y", unschedulable()), ingress_controller(replicas=2)]


@case(("router-replicas", ["router-down"]), "host-port", says=["IngressController default hold its host ports on a"])
def test_two_controllers_want_the_same_ports():
    return [*SERVING, router("y", unschedulable(), "inner"), ingress_controller(), ingress_controller("inner")]


@case(("router-replicas", ["router-down"]), "node-selector", says=["on nodes with role=edge, and no node has that"])
def test_the_placement_selects_no_node():
    controller = ingress_controller(nodePlacement={"nodeSelector": {"matchLabels": {"role": "edge"}}})
    return [node("a"), router("x", unschedulable(), nodeSelector={"role": "edge"}), controller]


@case(("crash-loop", [("router-down", ["operator-degraded"])]), says=["none of its Routes answers"])
def test_every_router_crashes():
    return [node("a"), router("x", crashing(), nodeName="a"), ingress_controller(), INGRESS]


@case("router-down", says=["has 0 replicas"])
def test_the_default_is_scaled_to_zero_and_so_is_a_shard():
    return [node("a"), ingress_controller(replicas=0), ingress_controller("inner", replicas=0)]


@case("certificate-missing", "pod-stuck", says=["names the default certificate openshift-ingress/wildcard"])
def test_the_default_certificate_does_not_exist():
    stuck = router("y", waiting("ContainerCreating"), nodeName="b")
    return [*SERVING, node("b"), stuck, ingress_controller(defaultCertificate={"name": "wildcard"})]


@case(
    ("ingress-controller", ["operator-degraded"]), says=["canary Route: error sending", "*.apps.example has to resolve"]
)
def test_the_wildcard_does_not_resolve():
    said = (
        "Canary route checks for the default ingress controller are failing. Last 1 error messages:\n"
        "error sending canary HTTP request: DNS error: lookup canary.apps.example: no such host (x9 over 8m0s)"
    )
    return [
        *SERVING,
        ingress_controller("default", DEGRADED, condition("CanaryChecksSucceeding", False, said)),
        INGRESS,
    ]
