from tests.builders import ago, api_object, condition, node
from tests.lab.cases import case


def request(**status):
    spec = {"username": "ann", "signerName": "example.com/people", "request": ""}
    given = {"metadata": {"creationTimestamp": ago(hours=1)}, "spec": spec, "status": status}
    return [node("a"), api_object("certificates.k8s.io/v1", "CertificateSigningRequest", "ann", **given)]


@case("csr-pending", says=["ann"])
def test_a_csr_that_nobody_answers_is_named():
    return request()


@case()
def test_one_that_was_denied_is_answered():
    return request(conditions=[condition("Denied", True)])
