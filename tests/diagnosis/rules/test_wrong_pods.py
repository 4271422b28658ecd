from tests.builders import node, route, server, service
from tests.lab.cases import case

FRONT = {"tier": "front"}


@case("service-wrong-pods", says=["also matches the pods of Deployment cache. They do not declare port 8080"])
def test_a_selector_is_too_wide():
    cache = server("cache", labels=FRONT, ports=[{"containerPort": 6379}])
    return [node("a"), route(), service("web", FRONT), server(labels=FRONT), cache]


@case()
def test_a_canary_shares_the_requests():
    return [node("a"), route(), service("web", FRONT), server(labels=FRONT), server("canary", labels=FRONT)]


@case("service-wrong-pods", says=["matches the pods of Deployment wiki. No Service selects those of Deployment web"])
def test_a_selector_was_copied_from_another_service():
    return [node("a"), route(), service("web", {"app": "wiki"}), server(), server("wiki")]


@case()
def test_a_service_was_switched_to_a_new_version():
    return [node("a"), route(), service("web", {"app": "web-green"}), server(), server("web-green")]
