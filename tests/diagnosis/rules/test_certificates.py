import base64
from datetime import UTC, datetime, timedelta

import trustme

from tests.builders import api_object, node
from tests.lab.cases import case


def secret(days):
    issued = trustme.CA().issue_cert("shop.example", not_after=datetime.now(UTC) + timedelta(days=days))
    data = {"tls.crt": base64.b64encode(issued.cert_chain_pems[0].bytes()).decode(), "tls.key": "a2V5"}
    return [node("a"), api_object("v1", "Secret", "front", "shop", type="kubernetes.io/tls", data=data)]


@case("certificate-expired")
def test_one_has_expired():
    return secret(-1)


@case("certificate-expiring")
def test_one_expires_within_a_month():
    return secret(9)


@case()
def test_one_has_long_to_go():
    return secret(99)
