from tests.builders import ago, api_object, condition, crashing, node, route, running, server, service
from tests.lab.cases import case


def deployment(replicas):
    template = {"metadata": {"labels": {"app": "web"}}}
    spec = {"replicas": replicas, "selector": {"matchLabels": {"app": "web"}}, "template": template}
    return api_object("apps/v1", "Deployment", "web", "shop", spec=spec)


@case()
def test_a_route_leads_to_a_ready_pod():
    return [node("a"), route(), service(), server()]


@case(
    "service-selector",
    says=[
        "Service shop/web selects app=front, which no pod has. The pods of Deployment web have app=web",
        "Requests from Route shop/web fail",
        "fix-service --set service=shop/web --set selector=app=web",
    ],
)
def test_a_selector_has_the_wrong_value():
    return [node("a"), route(), service("web", {"app": "front"}), server(), server("wiki"), service("wiki")]


@case("service-selector", says=["have no label track", "--set selector=app=web,tier=front"])
def test_a_selector_has_a_key_too_many_and_the_rest_would_select_other_pods():
    pods = [server(name, labels={"tier": "front"}) for name in ("web", "wiki")]
    return [node("a"), service("web", {"tier": "front", "track": "new"}), *pods]


@case("service-selector", says=["No pod of the namespace has similar labels"], never=["fix-service"])
def test_the_workload_behind_a_route_is_gone():
    return [node("a"), route(), service(), server("ledger"), service("ledger")]


@case()
def test_a_service_that_nothing_uses_and_one_for_replicas_that_there_are_none_of():
    replicas = service("web-replicas", {"app": "web", "role": "replica"})
    return [node("a"), service("old"), service(), replicas, server(labels={"role": "primary"})]


@case()
def test_a_service_that_was_just_created():
    return [node("a"), route(), service(metadata={"creationTimestamp": ago(seconds=1)})]


@case()
def test_an_idled_service():
    idled = {"annotations": {"idling.alpha.openshift.io/idled-at": ago(days=1)}}
    return [node("a"), route(), service(metadata=idled), deployment(0)]


@case()
def test_scaled_to_zero_with_no_route():
    return [node("a"), service(), deployment(0)]


@case("service-scaled-down", says=["Deployment web is scaled to 0"], never=["Requests from"])
def test_scaled_to_zero_behind_a_route():
    return [node("a"), route(), service(), deployment(0)]


@case()
def test_the_other_service_of_a_route_serves():
    both = route(alternateBackends=[{"kind": "Service", "name": "blue", "weight": 50}])
    return [node("a"), both, service(), deployment(0), service("blue"), server("blue")]


@case(("crash-loop", ["service-not-ready"]), says=["Requests from Route shop/web fail"])
def test_the_pods_crash():
    return [node("a"), route(), service(), server(status=crashing())]


@case("service-not-ready", never=["Requests from"])
def test_the_pods_are_starting():
    ready = condition("Ready", False) | {"lastTransitionTime": ago(seconds=20)}
    return [node("a"), route(), service(), server(status=running(ready=False) | {"conditions": [ready]})]


@case("service-selector", says=["has no selector and no endpoints"])
def test_a_service_has_lost_its_selector():
    return [node("a"), route(), service("web", {}), server()]


@case()
def test_endpoints_that_are_written_by_hand():
    endpoints = api_object("v1", "Endpoints", "web", "shop", subsets=[{"addresses": [{"ip": "127.0.0.9"}]}])
    return [node("a"), route(), service("web", {}), endpoints]
