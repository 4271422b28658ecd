import base64
from datetime import UTC, datetime, timedelta

import trustme

from tests.builders import api_object, condition, ingress, ingress_controller, node, operator, server, service
from tests.lab.cases import case


def secret(days, namespace="shop"):
    issued = trustme.CA().issue_cert("shop.example", not_after=datetime.now(UTC) + timedelta(days=days))
    data = {"tls.crt": base64.b64encode(issued.cert_chain_pems[0].bytes()).decode(), "tls.key": "a2V5"}
    return [node("a"), api_object("v1", "Secret", "front", namespace, type="kubernetes.io/tls", data=data)]


@case("certificate-expired")
def test_one_has_expired():
    return secret(-1)


@case("certificate-expiring")
def test_one_expires_within_a_month():
    return secret(9)


@case()
def test_one_has_long_to_go():
    return secret(99)


def served(host="shop.example", name="front"):
    return [service(), server(), ingress(tls=[{"hosts": [host], "secretName": name}])]


@case()
def test_an_ingress_serves_a_good_one():
    return [*secret(99), *served()]


@case("certificate-expired", says=["Secret shop/front expired on", "It is served by Ingress web"])
def test_an_ingress_serves_an_expired_one():
    return [*secret(-1), *served()]


@case("certificate-mismatch", says=["is for shop.example. It is served by Ingress web for web.example"])
def test_an_ingress_serves_one_for_another_name():
    return [*secret(99), *served("web.example")]


@case("certificate-missing", says=["Secret shop/back, from which Ingress web takes its certificate"])
def test_an_ingress_names_no_secret():
    return [*secret(99), *served(name="back")]


@case("certificate-mismatch", says=["served by IngressController default for *.apps.example"])
def test_the_routers_default_is_no_wildcard():
    return [*secret(99, "openshift-ingress"), ingress_controller(defaultCertificate={"name": "front"})]


def api_server(name):
    named = {"namedCertificates": [{"names": ["shop.example"], "servingCertificate": {"name": name}}]}
    return api_object("config.openshift.io/v1", "APIServer", "cluster", spec={"servingCerts": named})


@case("certificate-expired", says=["It is served by the API server"])
def test_the_api_server_serves_an_expired_one():
    return [*secret(-1, "openshift-config"), api_server("front")]


@case(("certificate-missing", ["operator-degraded"]), says=["openshift-config/fronts", "TLS Secrets there: front"])
def test_the_api_server_names_no_secret():
    degraded = condition("Degraded", True, 'ConfigObservationDegraded: secret "fronts" not found')
    failing = operator("kube-apiserver", condition("Available", True), degraded)
    return [*secret(99, "openshift-config"), api_server("fronts"), failing]


@case()
def test_the_api_server_may_serve_a_secret_of_another_type():
    return [*secret(99, "openshift-config"), api_server("opaque"), operator("kube-apiserver")]
