import pytest

from shiftwright.diagnosis.traffic.calls import calls_in
from shiftwright.model.sources import ContainerLog
from tests.builders import node, server, service
from tests.lab.cases import Objects, case

UNKNOWN = 'Get "http://stock:8080/": dial tcp: lookup stock on 127.0.0.10:53: no such host'


def web(*lines, **variables):
    env = [{"name": name, "value": value} for name, value in variables.items()]
    return [node("a"), service(), server(env=env), (ContainerLog("shop", "web-1-x", "main"), list(lines))]


@case("service-missing", says=["Service shop/stock does not exist", "Deployment stock are still there", UNKNOWN])
def test_a_service_was_deleted():
    return [*web(UNKNOWN), server("stock")]


@case("service-missing", says=["The variable STOCK of pod web-1-x names stock:80"], never=["hunter2"])
def test_only_a_setting_names_it():
    return [*web(STOCK="http://me:hunter2@stock:80/levels"), server("stock")]


@case()
def test_it_has_been_created_again():
    return [*web(UNKNOWN), server("stock"), service("stock")]


@case()
def test_a_setting_for_a_part_that_was_never_installed():
    return [*web(JAEGER_HOST="jaeger"), server("worker")]


@case("caller-port", says=["Deployment shop/web calls port 8080 of Service shop/stock, which has only 80 (http)"])
def test_the_caller_has_the_target_port():
    return [*web("dial tcp stock:8080: i/o timeout"), server("stock"), service("stock"), server("worker")]


@case("service-selector", says=["Requests from Deployment shop/web fail"])
def test_a_caller_shows_that_a_service_is_needed():
    refused = "dial tcp 127.0.3.4:80: connect: connection refused"
    return [*web(refused), server("stock"), service("stock", {"app": "stok"}, clusterIP="127.0.3.4")]


@pytest.mark.parametrize(
    ("line", "port", "is_unresolved"),
    [
        ("Error: getaddrinfo ENOTFOUND stock", None, True),
        ("java.net.UnknownHostException: stock.shop.svc.cluster.local", None, True),
        ('could not translate host name "stock" to address: Name or service not known', None, True),
        ("curl: (6) Could not resolve host: stock.shop", None, True),
        ('nginx: [emerg] host not found in upstream "stock:80" in /etc/nginx/nginx.conf:9', 80, True),
        ("wget: bad address 'stock-0.stock.shop.svc'", None, True),
        ("HTTPConnectionPool(host='stock', port=80): Temporary failure in name resolution", 80, True),
        ("curl: (28) Failed to connect to stock port 80 after 5001 ms: Timeout was reached", 80, False),
        ('connection to server at "stock" (127.0.3.4), port 5432 failed: timeout expired', None, False),
        ("09:30:01 path=/web Error 111 connecting to stock:6379. Connection refused.", 6379, False),
    ],
)
def test_what_clients_log(line, port, is_unresolved):
    calls = [call for call in calls_in(Objects(web(line)), None) if call.service]
    assert [(call.service, call.port, call.is_unresolved) for call in calls] == [
        (("shop", "stock"), port, is_unresolved)
    ]
