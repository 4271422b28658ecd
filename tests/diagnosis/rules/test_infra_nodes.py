from tests.builders import node, pod, running
from tests.lab.cases import case

INFRA = {"node-role.kubernetes.io/infra": ""}


@case("applications-on-infra", says=["shop/web-0"])
def test_an_application_runs_there():
    return [node("a", labels=INFRA), pod("web-0", running(), of="web", nodeName="a")]


@case()
def test_only_the_platform_runs_there():
    return [
        node("a", labels=INFRA),
        pod("router-0", running(), of="router", namespace="openshift-ingress", nodeName="a"),
    ]
