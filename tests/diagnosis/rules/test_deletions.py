from tests.builders import ago, condition, namespace, node, pod, running
from tests.lab.cases import case


def deleted(name, minutes=60, **messages):
    conditions = [condition(f"Namespace{kind}", True, message) for kind, message in messages.items()]
    status = {"phase": "Terminating", "conditions": conditions}
    return namespace(name, metadata={"deletionTimestamp": ago(minutes=minutes)}, status=status)


@case("namespace-terminating", says=["2 namespaces", "the API metrics.k8s.io/v1beta1 does not answer"])
def test_an_api_that_is_away_holds_every_namespace():
    said = (
        "Discovery failed for some groups, 1 failing: unable to retrieve the complete list of server APIs: "
        "metrics.k8s.io/v1beta1: stale GroupVersion discovery: metrics.k8s.io/v1beta1"
    )
    return [node("a"), *(deleted(name, DeletionDiscoveryFailure=said) for name in ("one", "two"))]


@case("namespace-terminating", says=["the finalizer queue.example/drain holds its topics.queue.example"])
def test_a_finalizer_holds_its_content():
    content = "Some resources are remaining: topics.queue.example has 2 resource instances"
    held = "Some content in the namespace has finalizers remaining: queue.example/drain in 2 resource instances"
    return [node("a"), deleted("shop", ContentRemaining=content, FinalizersRemaining=held)]


@case(("pod-terminating", ["namespace-terminating"]))
def test_a_pod_that_does_not_go_holds_it():
    stuck = pod("web", running(), nodeName="a", metadata={"deletionTimestamp": ago(minutes=59)})
    return [
        node("a"),
        stuck,
        deleted("shop", ContentRemaining="Some resources are remaining: pods. has 1 resource instances"),
    ]


@case()
def test_a_namespace_that_was_just_deleted():
    return [node("a"), deleted("shop", minutes=1)]
