from tests.builders import LONG_AGO, machine, node
from tests.diagnosis.rules.control_plane import MASTER, WORKER, degraded, master, worker
from tests.lab.cases import case

TOO_FEW = (
    "Failed when progressing towards operator: 4.20.2 because minimum worker replica count (2) not yet met: "
    "current running replicas 0, waiting for [w-a w-b]"
)


@case(("no-workers", ["operator-degraded"]), says=["has no worker node"], never=["label"])
def test_no_worker_has_joined():
    return [master("m"), degraded("ingress", "Some pods are not scheduled: 0/1 nodes are available")]


@case(
    ("machine-failed", [("no-workers", [("operator-degraded", ["machine-api-down"])])]),
    says=["the subnet is full", "1 other Machine: w-b", "says: minimum worker"],
)
def test_the_workers_machines_say_why():
    failed, old = {"phase": "Failed", "errorMessage": "the subnet is full"}, {"creationTimestamp": LONG_AGO}
    machines = [machine(name, failed, metadata=old) for name in ("w-a", "w-b")]
    return [master("m"), degraded("machine-api", TOO_FEW), *machines]


@case()
def test_a_compact_cluster_needs_none():
    return [node("m", labels={MASTER: "", WORKER: ""})]


@case("workers-cordoned", says=["(a, b)", "shiftwright run uncordon-node --set node=a"])
def test_every_worker_is_cordoned():
    return [master("m"), worker("a", unschedulable=True), worker("b", unschedulable=True)]


@case()
def test_one_of_two_is_cordoned():
    return [master("m"), worker("a", unschedulable=True), worker("b")]
