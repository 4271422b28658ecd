from tests.builders import api_object, ingress, node, route, server, service
from tests.lab.cases import case

WEB = [node("a"), service(), server()]
NGINX = api_object("networking.k8s.io/v1", "IngressClass", "nginx", spec={"controller": "k8s.io/ingress-nginx"})


@case("service-missing", says=["Route shop/one, Route shop/two send requests to Service webs", "If Service web is"])
def test_two_routes_name_a_missing_service():
    return [*WEB, route("one", to="webs"), route("two", to="webs")]


@case()
def test_a_missing_service_has_no_weight():
    return [*WEB, route(alternateBackends=[{"kind": "Service", "name": "green", "weight": 0}])]


@case("backend-port", says=["names port https of Service web, which has only 80 (http)"])
def test_a_route_names_another_port():
    return [*WEB, route(port={"targetPort": "https"})]


@case("backend-port", says=["has the targetPort 80, but Service web leads only to 8080"])
def test_a_route_has_the_number_of_the_service_port():
    return [*WEB, route(port={"targetPort": 80})]


@case("backend-port", says=["Ingress shop/web names port 8080", "Set the backend's port to http"])
def test_an_ingress_has_the_number_of_the_target_port():
    return [*WEB, ingress(port=8080)]


@case()
def test_each_has_the_right_number():
    return [*WEB, route(port={"targetPort": 8080}), ingress(ingressClassName="nginx"), NGINX]


@case("ingress-class", says=["IngressClass traefik does not exist", "The IngressClasses: nginx"])
def test_the_class_does_not_exist():
    return [*WEB, ingress(ingressClassName="traefik"), NGINX]
