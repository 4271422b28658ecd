from tests.builders import ago, api_object, condition, crashing, node, pod, replica, running, workload
from tests.lab.cases import case

SHORT = condition("Available", False, reason="MinimumReplicasUnavailable")
LATE = condition("Progressing", False, reason="ProgressDeadlineExceeded")


def web(*conditions, replicas=1, **counts):
    return workload("Deployment", "web", {"conditions": list(conditions), **counts}, replicas=replicas)


def config(version, *conditions, **spec):
    status = {"latestVersion": version, "conditions": list(conditions)}
    return api_object(
        "apps.openshift.io/v1", "DeploymentConfig", "web", "shop", spec={"replicas": 1, **spec}, status=status
    )


@case(("crash-loop", ["workload-unavailable"]), says=["Deployment shop/web has 0 of 1 pod available"])
def test_a_deployment_is_set_beneath_its_pods():
    return [node("a"), web(SHORT, replicas=1), replica("web", "1", "a", crashing(), nodeName="a")]


@case("workload-unavailable", says=["Its pods are refused", "exceeded quota: room"])
def test_its_condition_outlasts_the_event_of_a_refusal():
    return [node("a"), web(SHORT, condition("ReplicaFailure", True, 'pods "web-x" is forbidden: exceeded quota: room'))]


@case("rollout-stalled", says=["past its progress deadline: 1 of 2 pods new, 2 available"])
def test_a_rollout_past_its_deadline():
    return [node("a"), web(condition("Available", True), LATE, replicas=2, updatedReplicas=1, availableReplicas=2)]


@case()
def test_a_deployment_that_is_scaled_to_0_and_one_that_is_new():
    new = workload("Deployment", "new", {"conditions": [SHORT | {"lastTransitionTime": ago(minutes=1)}]})
    return [node("a"), web(SHORT, LATE, replicas=0), new]


@case("workload-unavailable", says=["waits for the ImageStreamTag web:latest"])
def test_a_deployment_config_without_its_image():
    return [node("a"), config(0, SHORT, triggers=[{"imageChangeParams": {"from": {"name": "web:latest"}}}])]


@case("rollout-stalled", says=["an earlier version serves", "oc logs web-3-deploy"])
def test_a_deployment_config_that_went_back():
    return [node("a"), config(3, condition("Available", True), LATE | {"lastTransitionTime": ago(hours=1)})]


@case()
def test_a_deployment_config_that_went_back_long_ago():
    return [node("a"), config(3, condition("Available", True), LATE)]


@case(("crash-loop", ["rollout-stalled"]), says=["oc delete pod db-0 -n shop"])
def test_a_stateful_set_keeps_a_broken_pod_of_a_revision_that_was_taken_back():
    broken = pod("db-0", crashing(), of="db", labels={"controller-revision-hash": "db-bad"}, nodeName="a")
    status = {"replicas": 1, "currentRevision": "db-good", "updateRevision": "db-good"}
    return [node("a"), workload("StatefulSet", "db", status), broken]


@case()
def test_a_stateful_set_that_is_being_scaled_up():
    status = {"replicas": 1, "readyReplicas": 1}
    return [node("a"), workload("StatefulSet", "db", status, replicas=2), pod("db-0", running(), of="db", nodeName="a")]
