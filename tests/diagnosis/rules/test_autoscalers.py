import json

from tests.builders import api_object, condition, node
from tests.lab.cases import case

COMPUTE = "the HPA was unable to compute the replica count: failed to get cpu utilization: "


def autoscaler(kind, status, reason, message="", name="web", version="v2"):
    spec = {"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": name}, "maxReplicas": 4}
    conditions = [condition(kind, status, message, reason)]
    body = {"status": {"conditions": conditions}}
    if version == "v1":
        body = {"metadata": {"annotations": {"autoscaling.alpha.kubernetes.io/conditions": json.dumps(conditions)}}}
    return api_object(f"autoscaling/{version}", "HorizontalPodAutoscaler", name, "shop", spec=spec, **body)


@case("autoscaler-inactive", says=["container main of Deployment shop/web has no cpu request"])
def test_a_container_without_a_request():
    said = f"{COMPUTE}missing request for cpu in container main of Pod web-1-a"
    return [node("a"), autoscaler("ScalingActive", False, "FailedGetResourceMetric", said)]


@case("autoscaler-inactive", says=["2 HorizontalPodAutoscalers", "metrics.k8s.io/v1beta1 does not answer"])
def test_no_metrics_are_one_finding():
    said = f"{COMPUTE}unable to fetch metrics from resource metrics API: the server is currently unable to handle "
    said += "the request (get pods.metrics.k8s.io)"
    return [node("a"), *(autoscaler("ScalingActive", False, "FailedGetResourceMetric", said, name) for name in "ab")]


@case("autoscaler-inactive", says=["its target, Deployment shop/web, does not exist"])
def test_a_missing_target_in_the_first_api_version():
    return [node("a"), autoscaler("AbleToScale", False, "FailedGetScale", 'deployments "web" not found', version="v1")]


@case("autoscaler-at-maximum", says=["needs more than those 4 pods"])
def test_at_its_maximum():
    return [node("a"), autoscaler("ScalingLimited", True, "TooManyReplicas")]


@case()
def test_at_its_minimum_or_with_a_target_that_is_scaled_to_0():
    idle = autoscaler("ScalingActive", False, "ScalingDisabled", name="idle")
    return [node("a"), autoscaler("ScalingLimited", True, "TooFewReplicas"), idle]
