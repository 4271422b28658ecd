import base64
from datetime import UTC, datetime

from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tests.builders import ago, api_object, condition, crashing, node, pod, pod_spec, running
from tests.lab.cases import case

LABELS = {"app": "guard"}


def configuration(name="guard", *, policy="Fail", covers="pods", metadata=None, namespace="shop", port=443, **client):
    entry = {
        "name": f"{name}.example.com",
        "failurePolicy": policy,
        "clientConfig": {"service": {"namespace": namespace, "name": name, "port": port}, **client},
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": [covers]}],
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
        # A test's API server must never call it.
        "namespaceSelector": {"matchLabels": {"guarded-by": name}},
    }
    kind = "admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration"
    return api_object(*kind, name, metadata=metadata, webhooks=[entry])


def service(name="guard", namespace="shop"):
    return api_object("v1", "Service", name, namespace, spec={"selector": LABELS, "ports": [{"port": 443}]})


def served(status=None):
    return [node("a"), service(), pod("guard-0", status or running(), of="guard", labels=LABELS, nodeName="a")]


def authority(year):
    key, name = Ed25519PrivateKey.generate(), x509.Name.from_rfc4514_string("CN=guard")
    made = x509.CertificateBuilder(
        name, name, key.public_key(), 1, *(datetime(y, 1, 1, tzinfo=UTC) for y in (2000, year))
    )
    return made.sign(key, None).public_bytes(serialization.Encoding.PEM)


def bundle(*years):
    return base64.b64encode(b"".join(map(authority, years))).decode()


@case("webhook-down", says=["Service shop/guard does not exist. Requests for pods are refused", "run relax-webhook"])
def test_a_webhook_left_behind():
    return [node("a"), configuration()]


@case("webhook-down", says=["pass unchecked"], never=["relax-webhook"])
def test_one_that_fails_open():
    return [node("a"), configuration(policy="Ignore")]


@case("webhook-down", never=["relax-webhook"])
def test_one_that_is_being_installed():
    return [node("a"), configuration(metadata={"creationTimestamp": ago(seconds=5)})]


@case(("crash-loop", [("service-not-ready", ["webhook-down"])]))
def test_its_pods_crash():
    return [*served(crashing()), configuration()]


@case("webhook-down", says=["Deployment shop/guard is scaled to 0"])
def test_its_deployment_was_scaled_down():
    template = {"metadata": {"labels": LABELS}, "spec": pod_spec()}
    spec = {"replicas": 0, "selector": {"matchLabels": LABELS}, "template": template}
    return [node("a"), service(), api_object("apps/v1", "Deployment", "guard", "shop", spec=spec), configuration()]


@case("webhook-down", says=["has no port 8443"])
def test_a_port_that_the_service_lacks():
    return [*served(), configuration(port=8443)]


@case("webhook-down", says=["expired on 2020-01-01"])
def test_an_expired_ca():
    return [*served(), configuration(caBundle=bundle(2020))]


@case("webhook-down", says=["no CA was injected"])
def test_a_ca_that_was_never_injected():
    return [*served(), configuration(metadata={"annotations": {"cert-manager.io/inject-ca-from": "shop/guard"}})]


@case()
def test_a_healthy_webhook_whose_bundle_still_holds_its_old_ca():
    return [*served(), configuration(caBundle=bundle(2020, 2090))]


def api_service(reason, **when):
    spec = {"group": "metrics.example", "version": "v1", "groupPriorityMinimum": 1, "versionPriority": 1}
    spec["service"] = {"namespace": "shop", "name": "guard", "port": 443}
    status = {"conditions": [condition("Available", reason == "Passed", reason=reason) | when]}
    return api_object("apiregistration.k8s.io/v1", "APIService", "v1.metrics.example", spec=spec, status=status)


@case("apiservice-down", says=["Service shop/guard does not exist", "oc delete apiservice v1.metrics.example"])
def test_an_api_left_behind():
    return [node("a"), api_service("ServiceNotFound")]


@case(("crash-loop", [("service-not-ready", ["apiservice-down"])]), never=["oc delete apiservice"])
def test_an_api_whose_pods_crash():
    return [*served(crashing()), api_service("MissingEndpoints")]


@case()
def test_an_api_that_has_only_just_gone():
    return [node("a"), api_service("ServiceNotFound", lastTransitionTime=ago(seconds=1))]
