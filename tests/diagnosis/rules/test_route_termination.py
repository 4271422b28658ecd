from tests.builders import node, route, server, service
from tests.lab.cases import case


def web(termination, port, scheme):
    pod = server(ports=[{"containerPort": port}], readinessProbe={"httpGet": {"port": port, "scheme": scheme}})
    return [node("a"), route(tls={"termination": termination}), service("web", None, {"port": port}), pod]


@case("route-termination", says=["has edge TLS termination, so it sends plain HTTP to port 8443, which speaks HTTPS"])
def test_edge_before_https():
    return web("edge", 8443, "HTTPS")


@case("route-termination", says=["sends TLS to port 8080, which speaks plain HTTP"])
def test_passthrough_before_http():
    return web("passthrough", 8080, "HTTP")


@case()
def test_https_on_an_unusual_port():
    return web("reencrypt", 8080, "HTTPS")
