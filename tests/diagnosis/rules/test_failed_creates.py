from tests.builders import api_object, failed_create, node, owner, pod_spec
from tests.lab.cases import case


def refused(made):
    metadata = {"uid": "one", "ownerReferences": [owner("Deployment", "web")]}
    template = {"metadata": {"labels": {"app": "web"}}, "spec": pod_spec()}
    spec = {"replicas": 3, "selector": {"matchLabels": {"app": "web"}}, "template": template}
    made = api_object(
        "apps/v1", "ReplicaSet", "web-5d", "shop", metadata=metadata, spec=spec, status={"replicas": made}
    )
    return [node("a"), made, failed_create(made)]


@case("quota", says=["Deployment shop/web lacks 2 pods"])
def test_refused_pods_are_a_fault_while_they_are_lacking():
    return refused(made=1)


@case()
def test_the_event_outlasts_its_cause():
    return refused(made=3)
