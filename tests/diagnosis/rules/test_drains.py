from shiftwright.model.sources import ContainerLog
from tests.builders import ago, condition, crashing, pod, replica, running
from tests.diagnosis.upgrade.objects import DRAIN_FAILED, budget, draining, member, pool, undrained, web
from tests.lab.cases import case

SPARE = member("spare")
OPERATORS = "openshift-machine-config-operator"


@case(
    ("drain-blocked", ["pool-degraded"]),
    says=[
        "PodDisruptionBudget shop/web allows 0 disruptions of 2 pods of Deployment shop/web (minAvailable is 2, 2 of 2",
        "so 2 nodes cannot be drained",
        "Run one more replica: shiftwright run allow-disruption --set budget=shop/web",
    ],
)
def test_one_budget_holds_two_nodes():
    degraded = pool(condition("NodeDegraded", True, f'Node a is reporting: "{DRAIN_FAILED.format("a")}"'))
    pods = [web("1", "a"), web("2", "b")]
    return [SPARE, undrained("a"), undrained("b"), degraded, *pods, budget(healthy=2, expected=2, wanted=2)]


@case("drain-blocked", says=["at any number of replicas", "how=relax"], never=["one more replica"])
def test_a_budget_that_no_replica_would_satisfy():
    return [SPARE, undrained("a"), web("1", "a"), budget(maxUnavailable=0)]


@case("drain-blocked", says=["leave the PodDisruptionBudget alone"], never=["allow-disruption"])
def test_etcds_guard_is_never_relaxed():
    guard = pod("etcd-guard-a", running(), namespace="openshift-etcd", labels={"app": "web"}, nodeName="a")
    return [SPARE, undrained("a"), guard, budget("etcd-guard-pdb", namespace="openshift-etcd", healthy=2, wanted=2)]


@case(("crash-loop", ["drain-blocked"]), never=["allow-disruption"])
def test_a_crashing_replica_uses_up_the_budget():
    return [undrained("a"), SPARE, web("1", "a"), web("2", "spare", crashing()), budget(expected=2)]


@case("drain-blocked", "crash-loop", says=["unhealthyPodEvictionPolicy"])
def test_a_crashing_pod_is_held_by_its_own_budget():
    return [SPARE, undrained("a"), web("1", "a", crashing()), budget(healthy=0)]


@case("drain-blocked", says=["shop/first and shop/second cover the same pods"])
def test_two_budgets_for_one_pod():
    return [SPARE, undrained("a"), web("1", "a"), budget("first", wanted=0), budget("second", wanted=0)]


@case("drain-blocked", "node-updating", says=["so a cannot be drained"])
def test_a_budget_is_named_before_the_hour_is_over():
    return [SPARE, draining("a", minutes=15), web("1", "a"), budget()]


@case("node-updating")
def test_a_drain_that_has_just_begun():
    return [SPARE, draining("a", minutes=2), web("1", "a"), budget()]


@case()
def test_a_full_budget_with_no_drain():
    return [SPARE, member("a", cordoned=90), web("1", "a"), budget()]


@case("drain-blocked", says=["held in Terminating by the finalizer backup.example/flush, so a cannot be drained"])
def test_a_finalizer_holds_an_evicted_pod():
    deleted = {"deletionTimestamp": ago(minutes=5), "finalizers": ["backup.example/flush"]}
    return [SPARE, undrained("a"), web("1", "a", metadata=deleted)]


@case("drain-blocked", says=["has 5h of terminationGracePeriodSeconds left"])
def test_a_pod_with_a_long_grace_period():
    return [SPARE, undrained("a"), web("1", "a", metadata={"deletionTimestamp": ago(minutes=-330)})]


@case("drain-blocked", says=["The eviction of pod shop/web-5d8f-1 is refused", 'webhook "vm.example" denied'])
def test_the_controllers_log_names_a_webhook():
    name = "machine-config-controller"
    controller = replica(name, "7", "x", running(), namespace=OPERATORS, nodeName="spare")
    line = (
        'E0101 drain_controller.go:153] error when evicting pods/"web-5d8f-1" -n "shop" (will retry after 5s): '
        'admission webhook "vm.example" denied the request: it cannot be migrated'
    )
    return [
        undrained("a"),
        SPARE,
        web("1", "a"),
        controller,
        (ContainerLog(OPERATORS, f"{name}-7-x", name), [line]),
    ]
