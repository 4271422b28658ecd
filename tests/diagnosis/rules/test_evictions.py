from tests.builders import ago, condition, node, replica
from tests.lab.cases import case

OVER = 'Usage of EmptyDir volume "cache" exceeds the limit "1Gi". '
LOW = "The node was low on resource: memory. Container main was using 6Gi, request is 0, has larger consumption."


def evicted(message, minutes=5, suffix="a"):
    ready = condition("Ready", False) | {"lastTransitionTime": ago(minutes=minutes)}
    status = {"phase": "Failed", "reason": "Evicted", "message": message, "conditions": [ready]}
    return replica("web", "1", suffix, status, nodeName="a")


@case("workload-evicted", says=["3 pods of Deployment shop/web were evicted", '"cache" exceeds the limit "1Gi"'])
def test_pods_that_break_their_own_limit():
    return [node("a"), *(evicted(OVER, suffix=suffix) for suffix in "abc")]


@case("workload-evicted", says=["a ran low on memory, and container main of shop/web used 6Gi with a request of 0"])
def test_a_shortage_that_has_passed_names_who_used_the_memory():
    return [node("a"), evicted(LOW)]


@case()
def test_an_eviction_of_yesterday():
    return [node("a"), evicted(LOW, minutes=1500)]
