from shiftwright.model.sources import ContainerLog
from tests.builders import node, route, server, service
from tests.lab.cases import case

LOG = ContainerLog("shop", "web-1-x", "main")
DOUBT = "Nothing shows whether this one does"


def leading_to(target, *others):
    return service("web", None, {"name": "http", "port": 80, "targetPort": target}, *others)


@case("service-target-port", says=["targetPort web, but", "declare only 8080 (http)", "--set target_port=8080"])
def test_no_container_has_the_named_port():
    return [node("a"), route(), leading_to("web"), server()]


@case()
def test_an_unused_second_port_has_no_container():
    return [node("a"), route(), leading_to("http", {"name": "metrics", "port": 90, "targetPort": "metrics"}), server()]


@case("service-target-port", says=[DOUBT], never=["Requests from"])
def test_a_number_alone_is_only_a_doubt():
    return [node("a"), route(), leading_to(9090), server()]


@case("service-target-port", says=["passes its probe on port 8080", "Requests from Route shop/web fail"], never=[DOUBT])
def test_the_pod_passes_its_probe_on_the_declared_port():
    return [node("a"), route(), leading_to(9090), server(readinessProbe={"httpGet": {"port": "http"}})]


@case("service-target-port", says=["Its log says: Listening on 0.0.0.0:8080"], never=[DOUBT])
def test_the_log_names_the_declared_port():
    return [node("a"), leading_to(9090), server(), (LOG, ["Listening on 0.0.0.0:8080"])]


@case()
def test_the_log_names_the_undeclared_port():
    return [node("a"), route(), leading_to(9090), server(), (LOG, ["Tomcat started on port(s): 9090 (http)"])]


@case()
def test_the_pod_declares_only_a_port_for_metrics():
    return [node("a"), route(), service(), server(ports=[{"name": "metrics", "containerPort": 9100}])]
