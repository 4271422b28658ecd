import pytest

from shiftwright.diagnosis.extensions.refusals import taken_apart
from tests.builders import api_object, failed_create, node, owner, pod_spec
from tests.diagnosis.rules.test_webhooks import configuration, service
from tests.lab.cases import case


def refused(made, name="web", message=None):
    metadata = {"uid": name, "ownerReferences": [owner("Deployment", name)]}
    template = {"metadata": {"labels": {"app": "web"}}, "spec": pod_spec()}
    spec = {"replicas": 3, "selector": {"matchLabels": {"app": "web"}}, "template": template}
    made = api_object(
        "apps/v1", "ReplicaSet", f"{name}-5d", "shop", metadata=metadata, spec=spec, status={"replicas": made}
    )
    return [made, failed_create(made) | ({"message": message} if message else {})]


@case("quota", says=["Deployment shop/web lacks 2 pods"])
def test_refused_pods_are_a_fault_while_they_are_lacking():
    return [node("a"), *refused(made=1)]


@case()
def test_the_event_outlasts_its_cause():
    return [node("a"), *refused(made=3)]


NO_CALL = (
    'Error creating: Internal error occurred: failed calling webhook "guard.example.com": failed to call webhook: '
    'Post "https://guard.shop.svc:443/?timeout=10s": service "guard" not found'
)


def both(message):
    return [node("a"), *refused(0, "web", message), *refused(1, "cart", message)]


@case("admission-refused", says=['(service "guard" not found), so 2 workloads lack 5 pods', "run relax-webhook"])
def test_one_dead_webhook_is_one_finding():
    return both(NO_CALL)


@case(("webhook-down", ["admission-refused"]))
def test_its_configuration_explains_it():
    return [*both(NO_CALL), configuration()]


@case(("admission-refused", ["webhook-down"]), says=["refuses the pods that would serve it", "run relax-webhook"])
def test_a_webhook_that_refuses_its_own_pods():
    its = service()
    its["spec"]["selector"] = {"app": "web"}
    return [node("a"), *refused(0, "web", NO_CALL.replace("not found", "has no endpoints")), its, configuration()]


@case("scc", says=["no UID range to namespace shop, so 2 workloads"], never=["pod template"])
def test_a_namespace_without_a_uid_range():
    return both('pods "x" is forbidden: unable to find annotation openshift.io/sa.scc.uid-range')


SCC = "unable to validate against any security context constraint: "
UNUSABLE = 'provider "anyuid": Forbidden: not usable by user or serviceaccount'
WORDINGS = {
    "allows fsGroup 1001, runAsUser 1001": f"{SCC}[{UNUSABLE}, provider restricted-v2: .spec.securityContext.fsGroup: "
    "Invalid value: []int64{1001}: 1001 is not an allowed group, provider restricted-v2: .containers[0].runAsUser: "
    f"Invalid value: 1001: must be in the ranges: [1000, 1999], {UNUSABLE}]",
    "allows volumes[0] hostPath, privileged true": f'{SCC}[spec.volumes[0]: Invalid value: "hostPath": hostPath '
    "volumes are not allowed to be used spec.containers[0].securityContext.privileged: Invalid value: true: Privileged "
    "containers are not allowed]",
    "may use no SCC": f"{SCC}[{UNUSABLE}]",
    "ResourceQuota room does not allow limits.cpu 2 more, with 3 of 4 used": "exceeded quota: room, requested: "
    "limits.cpu=2, used: limits.cpu=3, limited: limits.cpu=4",
    "requires each container to set limits.memory": "failed quota: room: must specify limits.memory for: main",
    "ServiceAccount web does not": 'error looking up service account shop/web: serviceaccount "web" not found',
    "webhook guard denies them: no latest tag": 'admission webhook "guard" denied the request: \n\nno latest tag',
    "refuses them: something new": "something new",
}


@pytest.mark.parametrize("words", WORDINGS)
def test_a_refusal_says_what_is_wrong(words):
    assert words in taken_apart(f'Error creating: pods "web-" is forbidden: {WORDINGS[words]}').rule
