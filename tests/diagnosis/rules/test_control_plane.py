from tests.builders import crashing
from tests.diagnosis.rules.control_plane import STATE, degraded, nodes, static_pod, unavailable
from tests.lab.cases import case

NOT_READY = (
    'NodeControllerDegraded: The master nodes not ready: node "m1" not ready since 2020-01-01 00:00:00 +0000 UTC '
    "because NodeStatusUnknown (Kubelet stopped posting node status.)"
)
SHORT = "APIServerDeploymentDegraded: {} of 3 requested instances are unavailable for apiserver.openshift-apiserver ()"
NO_OPERAND = "GuardControllerDegraded: Missing operand on node m1"


def blaming():
    missing = unavailable("control-plane-machine-set", "Missing 1 available replica(s)")
    return [missing, degraded("kube-apiserver", NOT_READY), degraded("openshift-apiserver", SHORT.format(1))]


FOLLOWING = ["operator-unavailable", "operator-degraded", "operator-degraded"]


@case(("master-not-ready", FOLLOWING), says=["node m1 is NotReady: Kubelet stopped posting node status"])
def test_operators_alone_show_which_master_is_down():
    return blaming()


@case(("node-not-ready", FOLLOWING))
def test_the_node_itself_is_the_finding_where_it_was_read():
    return [*nodes(ready=False), *blaming()]


@case("operator-degraded")
def test_a_master_that_is_ready_again_is_not_blamed():
    return [*nodes(), degraded("kube-apiserver", NOT_READY)]


@case("node-not-ready", "operator-degraded")
def test_one_lost_master_does_not_explain_three_missing_instances():
    return [*nodes(ready=False), degraded("openshift-apiserver", SHORT.format(3))]


@case(("master-cordoned", ["operator-degraded"]), says=["shiftwright run uncordon-node --set node=m1"])
def test_a_master_that_was_left_cordoned():
    done = {"annotations": {STATE: "Done"}}
    return [*nodes(unschedulable=True, metadata=done), degraded("openshift-apiserver", SHORT.format(1))]


@case()
def test_a_cordoned_master_whose_pods_still_run():
    return nodes(unschedulable=True)


@case(("static-pod-missing", ["operator-degraded"] * 2), says=["m1 does not start the static pod of etcd, kube-sched"])
def test_one_kubelet_starts_no_static_pod():
    late = (
        'MissingStaticPodControllerDegraded: static pod lifecycle failure - static pod: "etcd" in namespace: '
        '"openshift-etcd" for revision: 14 on node: "m1" didn\'t show up, waited: 3m0s'
    )
    return [*nodes(), degraded("etcd", late), degraded("kube-scheduler", NO_OPERAND)]


@case(("crash-loop", ["controller-down"]), says=["no new pod gets a node"])
def test_the_scheduler_runs_nowhere():
    return [*nodes(), *(static_pod("kube-scheduler", on, crashing()) for on in ("m0", "m1", "m2"))]


@case("crash-loop")
def test_one_scheduler_of_three_is_enough():
    return [*nodes(), static_pod("kube-scheduler", "m0", crashing()), static_pod("kube-scheduler", "m1")]
