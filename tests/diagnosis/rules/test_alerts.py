from shiftwright.model.sources import FiringAlerts
from tests.builders import LONG_AGO, crashing, node, pod
from tests.lab.cases import case


def alert(name, severity="warning", **labels):
    notes = {"summary": "Something is wrong.", "runbook_url": f"https://runbooks.example/{name}"}
    return {"labels": {"alertname": name, "severity": severity, **labels}, "annotations": notes, "activeAt": LONG_AGO}


def firing(*alerts):
    return FiringAlerts(), list(alerts)


@case("alert-firing", says=["Alert NodeRAIDDegraded is firing for a, b", "https://runbooks.example/NodeRAIDDegraded"])
def test_the_instances_of_an_alert_are_one_finding():
    return [node("a"), firing(*(alert("NodeRAIDDegraded", instance=name, pod="exporter") for name in "ab"))]


@case()
def test_noise():
    noise = alert("Watchdog", "none"), alert("AlertmanagerReceiversNotConfigured"), alert("UpdateAvailable", "info")
    return [node("a"), firing(*noise)]


@case(("crash-loop", ["alert-firing"]))
def test_an_alert_on_a_pod_goes_beneath_its_finding():
    return [
        node("a"),
        pod("db-0", crashing(), of="db", nodeName="a"),
        firing(alert("KubePodCrashLooping", namespace="shop", pod="db-0")),
    ]


@case("crash-loop", "alert-firing")
def test_the_pod_of_any_other_alert_is_only_its_exporter():
    return [
        node("a"),
        pod("db-0", crashing(), of="db", nodeName="a"),
        firing(alert("QueueIsLong", namespace="shop", pod="db-0")),
    ]


@case(("node-not-ready", ["alert-firing"]))
def test_an_alert_on_a_lost_node():
    return [node("a", ready=False), firing(alert("KubeNodeNotReady", node="a"))]


@case(("alert-firing", ["alert-firing"]), says=["Alert etcdHighFsyncDurations"])
def test_slow_disks_explain_a_slow_api():
    return [node("a"), firing(alert("KubeAPIErrorBudgetBurn", "critical"), alert("etcdHighFsyncDurations", "critical"))]
