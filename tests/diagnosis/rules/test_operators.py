import pytest

from shiftwright.diagnosis.triage import triage
from tests.builders import alarms, api_object, condition, crashing, node, operator, pod
from tests.diagnosis.rules.control_plane import degraded, unavailable, upgrading
from tests.lab.cases import Objects, case

AVAILABLE, DEGRADED = condition("Available", True), condition("Degraded", True, "Not all pods are available")


def failing(message):
    status = {"conditions": [condition("Failing", True, message)]}
    return api_object("config.openshift.io/v1", "ClusterVersion", "version", spec={}, status=status)


@case(("crash-loop", [("operator-degraded", ["version-failing"])]))
def test_an_upgrade_fails_because_an_operator_is_degraded_because_its_pods_crash():
    its_pod = pod("dns-0", crashing(), of="dns", namespace="openshift-dns", nodeName="a")
    return [node("a"), failing("Cluster operator dns is degraded"), operator("dns", AVAILABLE, DEGRADED), its_pod]


@case("operator-degraded", "crash-loop", says=["May be related: Pod openshift-ingress/debug"], never=["Leads to"])
def test_a_debug_pod_is_not_the_cause_of_a_degraded_operator():
    debug = pod("debug", crashing(), namespace="openshift-ingress", nodeName="a")
    return [node("a"), operator("ingress", AVAILABLE, DEGRADED), debug]


@case("operator-degraded", "version-failing", never=["Leads to"])
def test_an_operators_name_as_a_word_of_a_message_is_no_certain_link():
    return [node("a"), failing("the network is unreachable"), operator("network", AVAILABLE, DEGRADED)]


@case(("pool-degraded", ["operator-degraded"]))
def test_a_degraded_pool_is_the_cause_of_its_operator():
    status = {"conditions": [condition("RenderDegraded", True, "bad ignition")]}
    pool = api_object("machineconfiguration.openshift.io/v1", "MachineConfigPool", "worker", spec={}, status=status)
    return [node("a"), pool, operator("machine-config", AVAILABLE, DEGRADED)]


@case()
def test_an_operator_that_rolls_out_a_change_is_healthy():
    return [node("a"), operator("dns", AVAILABLE, condition("Progressing", True, reason="Reconciling"))]


ROUTE = 'Get "https://{}.apps.a.example/healthz": dial tcp: lookup {}.apps.a.example on 127.0.0.10:53: no such host'
LOGIN = unavailable("authentication", f"OAuthServerRouteEndpointAccessibleControllerAvailable: {ROUTE}")
CONSOLE = unavailable("console", f"RouteHealthAvailable: failed to GET route: {ROUTE}")
NESTED = (
    'The "default" ingress controller reports Degraded=True: DegradedConditions: One or more other status conditions '
    "indicate a degraded state: DeploymentReplicasAllAvailable=False (DeploymentReplicasNotAvailable: 1/2 of replicas "
    "are available)"
)


@case(("operator-degraded", ["operator-unavailable"] * 2), says=["degraded: Canary route checks", "wildcard DNS"])
def test_login_and_console_follow_a_router_that_cannot_be_reached():
    canary = f", CanaryChecksSucceeding=False (CanaryChecksRepetitiveFailures: Canary route checks fail: {ROUTE})"
    return [node("a"), LOGIN, CONSOLE, degraded("ingress", NESTED + canary)]


@case(("operator-unavailable", ["operator-unavailable"]), "operator-degraded", says=["ClusterOperator authentication"])
def test_one_router_of_two_does_not_explain_them_but_they_fail_alike():
    return [node("a"), LOGIN, CONSOLE, degraded("ingress", NESTED)]


@case(("operator-unavailable", ["operator-degraded"]), says=["ClusterOperator openshift-apiserver"])
def test_an_operator_follows_the_api_that_it_cannot_use():
    refused = "the server is currently unable to handle the request (get routes.route.openshift.io console)"
    down = unavailable("openshift-apiserver", "APIServerDeploymentAvailable: no apiserver pods available on any node.")
    return [node("a"), degraded("console", f"RouteSyncDegraded: {refused}"), down]


@case(("node-not-ready", ["operator-degraded"]))
def test_a_daemonset_cannot_roll_out_on_a_lost_node():
    stalled = 'DaemonSet "/openshift-multus/multus" rollout is not making progress'
    return [node("a"), node("b", ready=False), degraded("network", stalled)]


@case("operator-degraded", says=['degraded: failed to copy: secrets "serving-cert" not found'], never=["Copying"])
def test_the_fatal_line_is_taken_from_an_installers_log():
    lines = ["1 nodes are failing on revision 7:", *["I0101 10:00:00.000001       1 cmd.go:217] Copying"] * 60]
    lines.append('F0101 10:00:09.000001       1 cmd.go:106] failed to copy: secrets "serving-cert" not found')
    return [node("a"), degraded("kube-apiserver", "\n".join(f"NodeInstallerDegraded: {line}" for line in lines))]


def test_a_long_error_keeps_its_end():
    [finding] = triage(Objects([degraded("storage", "could not sync: " * 900 + "the disk is gone")])).findings
    assert len(finding.summary) < 320 and finding.summary.endswith("the disk is gone")


@pytest.mark.parametrize(
    ("version", "minutes", "wanted"),
    [
        (upgrading(), 1, []),
        (upgrading(), 10, ["warning"]),
        (upgrading(), 25, ["error"]),
        (upgrading(is_first=True), 25, []),
        (node("b"), 1, ["error"]),
    ],
)
def test_a_dip_counts_by_its_length_only_during_an_upgrade(version, minutes, wanted):
    findings = triage(Objects([node("a"), version, unavailable("console", "0 replicas", minutes=minutes)])).findings
    assert [severity for _, severity in alarms(one.as_json() for one in findings)] == wanted
