from datetime import UTC, datetime, timedelta

import trustme

from tests.builders import condition, ingress_controller, namespace, node, route, server, service
from tests.lab.cases import case

WEB = [node("a"), service(), server()]
PUBLIC = {"matchLabels": {"type": "public"}}


def rejected(reason, message):
    return "default", condition("Admitted", False, message, reason)


def unseen(name="web", **more):
    return route(name, to="web", **more) | {"status": {}}


def with_certificate(name, days):
    now = datetime.now(UTC)
    issued = trustme.CA().issue_cert(name, not_before=now - timedelta(days=365), not_after=now + timedelta(days=days))
    return route(tls={"termination": "edge", "certificate": issued.cert_chain_pems[0].bytes().decode()})


@case("route-rejected", says=["its host web.apps.example is already claimed by Route shop/web"])
def test_an_older_route_has_the_host():
    claimed = rejected("HostAlreadyClaimed", "route web already exposes web.apps.example and is older")
    return [*WEB, route(), route("new", claimed, to="web", host="web.apps.example")]


@case("route-rejected", says=["its private key does not match its certificate"], never=["redacted"])
def test_the_key_is_of_another_certificate():
    said = '\n  - spec.tls.key: Invalid value: "redacted key data": tls: private key does not match public key'
    return [*WEB, route("web", rejected("ExtendedValidationFailed", said))]


@case()
def test_one_router_rejects_it_and_another_serves_it():
    return [*WEB, route("web", rejected("RouteNotAdmitted", "no"), ("public", condition("Admitted", True)))]


@case("route-not-admitted", says=["IngressController default takes only Routes with type=public", "1 other Route"])
def test_no_shard_takes_them():
    return [*WEB, unseen(), unseen("other"), ingress_controller(routeSelector=PUBLIC)]


@case("route-not-admitted", says=["has a host in apps.example", "takes only namespaces with type=public"])
def test_the_host_is_in_the_domain_of_another_shard():
    shards = [ingress_controller(namespaceSelector=PUBLIC), ingress_controller("inner", domain="inner.example")]
    return [*WEB, route("web", ("inner", condition("Admitted", True))), *shards]


@case()
def test_its_shard_takes_it():
    return [*WEB, route(), namespace("shop", labels={"type": "public"}), ingress_controller(namespaceSelector=PUBLIC)]


@case("certificate-expired", says=["Route shop/web serves a certificate that expired on"])
def test_its_certificate_has_expired():
    return [*WEB, with_certificate("web.apps.example", -1)]


@case("certificate-expiring")
def test_its_certificate_expires_soon():
    return [*WEB, with_certificate("web.apps.example", 9)]


@case("certificate-mismatch", says=["for *.shop.example, which is not valid for its host web.apps.example"])
def test_its_certificate_is_for_another_name():
    return [*WEB, with_certificate("*.shop.example", 99)]


@case()
def test_a_wildcard_covers_its_host():
    return [*WEB, with_certificate("*.apps.example", 99)]
