from tests.builders import api_object, condition, node, operator
from tests.lab.cases import case

FOUND = ("identity-provider", ["operator-degraded"])
OPEN_ID = {"issuer": "https://sso.example", "ca": {"name": "roots"}, "clientSecret": {"name": "client"}}
PROVIDERS = [
    {"name": "local", "type": "HTPasswd", "htpasswd": {"fileData": {"name": "users"}}},
    {"name": "staff", "type": "OpenID", "openID": OPEN_ID},
]


def saying(message):
    degraded = condition("Degraded", bool(message), f"OAuthServerConfigObservationDegraded: {message}")
    oauth = api_object("config.openshift.io/v1", "OAuth", "cluster", spec={"identityProviders": PROVIDERS})
    return [node("a"), oauth, operator("authentication", condition("Available", True), degraded)]


@case()
def test_all_are_applied():
    return saying("")


@case(
    FOUND,
    says=["local is not applied: its Secret openshift-config/users does not exist", "--from-file=htpasswd=<FILE>"],
)
def test_a_secret_is_missing():
    return saying('error validating secret openshift-config/users: secret "users" not found')


@case(FOUND, says=["its ConfigMap openshift-config/roots has no key ca.crt"])
def test_the_ca_is_under_another_key():
    return saying('failed to apply IDP staff config: configmap "openshift-config/roots" has no CA data at key "ca.crt"')


@case(FOUND, says=["CA ConfigMap openshift-config/roots does not hold the CA", "https://sso.example"])
def test_the_ca_does_not_sign():
    return saying("failed to apply IDP staff config: x509: certificate signed by unknown authority")


@case(FOUND, says=["the issuer https://sso.example does not answer (no such host)"])
def test_the_issuer_does_not_resolve():
    return saying("failed to apply IDP staff config: dial tcp: lookup sso.example on 127.0.0.10:53: no such host")


@case(FOUND, says=["gives no OpenID configuration (status 404)"])
def test_the_issuer_has_the_wrong_path():
    url = "https://sso.example/.well-known/openid-configuration"
    return saying(f"failed to apply IDP staff config: couldn't get {url}: unexpected response status 404")
