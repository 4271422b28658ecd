from shiftwright.model.sources import ContainerLog
from tests.builders import ago, api_object, namespace, node, route, server, service
from tests.lab.cases import case

TIMEOUT = 'Get "http://orders/open": dial tcp 127.0.3.4:80: i/o timeout'
NO_DNS = "dial tcp: lookup orders on 127.0.0.10:53: read udp 127.0.1.2:4000->127.0.0.10:53: i/o timeout"
CORE = {"podSelector": {"matchLabels": {"layer": "core"}}}


def policy(name="guard", app=None, **rules):
    spec = {"podSelector": {"matchLabels": {"app": app}} if app else {}, "policyTypes": [*map(str.title, rules)]}
    new = {"creationTimestamp": ago(hours=1)}
    return api_object("networking.k8s.io/v1", "NetworkPolicy", name, "shop", metadata=new, spec=spec | rules)


def shop(*lines, layer="edge", **container):
    orders = [service("orders", clusterIP="127.0.3.4"), server("orders", labels={"layer": "core"})]
    web = [service(), server(labels={"layer": layer}, **container)]
    return [node("a"), *orders, *web, (ContainerLog("shop", "web-1-x", "main"), list(lines))]


def in_namespaces(**labels):
    return {"namespaceSelector": {"matchLabels": labels}}


@case(
    "network-policy",
    says=[
        "shop/guard keeps Deployment web from Service shop/orders",
        "only pods with layer=core",
        "app=web,layer=edge",
    ],
)
def test_a_caller_lacks_the_label():
    return [*shop(TIMEOUT), policy(app="orders", ingress=[{"from": [CORE]}])]


@case("network-policy", says=["allow ingress on port 8080"])
def test_a_policy_has_the_port_of_the_service():
    return [*shop(TIMEOUT), policy(app="orders", ingress=[{"ports": [{"port": 80}]}])]


@case()
def test_a_second_policy_lets_it_in_by_the_name_of_the_port():
    allowing = policy("allow", ingress=[{"from": [CORE], "ports": [{"port": "http"}]}])
    return [*shop(TIMEOUT, layer="core"), policy(ingress=[]), allowing]


@case()
def test_a_pod_that_does_not_call_is_rightly_kept_out():
    return [*shop("GET /orders timed out"), policy(app="orders", ingress=[{"from": [CORE]}])]


@case("network-policy", says=["The variable ORDERS_URL", "ingress rules allow nothing"])
def test_only_a_setting_shows_the_call():
    return [*shop(env=[{"name": "ORDERS_URL", "value": "http://orders"}]), policy(app="orders", ingress=[])]


@case("network-policy", says=["keeps Deployment web from DNS, so it cannot resolve orders", "port 5353"])
def test_openshift_serves_dns_on_another_port():
    dns = {"to": [{"namespaceSelector": {}}], "ports": [{"port": 53, "protocol": "UDP"}]}
    return [*shop(NO_DNS), policy(egress=[{"to": [CORE]}, dns])]


@case()
def test_dns_is_allowed():
    dns = {"to": [in_namespaces(**{"kubernetes.io/metadata.name": "openshift-dns"})]}
    return [*shop(NO_DNS), policy(egress=[{"to": [CORE]}, dns])]


@case("network-policy", says=["keeps Deployment web from pay.example.com:443"])
def test_a_host_outside_the_cluster():
    anywhere_inside = {"to": [{"namespaceSelector": {}}]}
    return [*shop("connect to pay.example.com:443 timed out"), policy(egress=[anywhere_inside])]


@case("network-policy", says=["keeps the router from Service web, so Route shop/web does not answer"])
def test_only_its_own_namespace_is_let_in():
    return [*shop(), route(), policy(ingress=[{"from": [{"podSelector": {}}]}])]


@case()
def test_the_router_is_let_in():
    routers = in_namespaces(**{"policy-group.network.openshift.io/ingress": ""})
    return [*shop(), route(), policy(ingress=[]), policy("routers", ingress=[{"from": [routers]}])]


@case()
def test_the_router_is_let_in_by_a_label_of_ones_own():
    labelled = namespace("openshift-ingress", labels={"zone": "edge"})
    return [*shop(), route(), labelled, policy(ingress=[{"from": [in_namespaces(zone="edge")]}])]
