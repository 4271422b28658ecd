import pytest

from shiftwright.diagnosis.daemonset.workload import pinned
from shiftwright.diagnosis.rules.daemonsets import daemonsets
from shiftwright.model.sources import SlimPods
from tests.builders import account, ago, daemonset, namespace, node, pod, running, unschedulable
from tests.lab.cases import Objects, case


def counted(number):
    keys = ("desiredNumberScheduled", "currentNumberScheduled", "numberReady")
    return dict.fromkeys(keys, number) | {"numberMisscheduled": 0, "observedGeneration": 1}


@case("taint", says=["DESIRED 0", "shiftwright run diagnose-daemonset --set daemonset=shop/agent"])
def test_a_taint_keeps_it_off_every_node():
    tainted = node("a", taints=[{"key": "dedicated", "value": "gpu", "effect": "NoSchedule"}])
    return [tainted, account("shop"), daemonset("agent", counted(0), metadata={"generation": 1})]


@case()
def test_it_has_its_pods():
    its_pod = pod("agent-x", running(), of=("DaemonSet", "agent"), labels={"app": "agent"}, nodeName="a")
    return [node("a"), account("shop"), daemonset("agent", counted(1), metadata={"generation": 1}), its_pod]


@pytest.mark.parametrize(
    ("status", "spec", "seconds", "found"),
    [
        ({"phase": "Pending"}, {}, 5, ("scheduler-missing", "info")),
        ({"phase": "Pending"}, {}, 40, ("scheduler-missing", "error")),
        ({"phase": "Pending"}, {"schedulerName": "absent"}, 5, ("scheduler-missing", "error")),
        (unschedulable(), {}, 5, ("unexplained", "info")),
        (unschedulable(), {}, 40, ("unexplained", "error")),
        (unschedulable(), {"cpu": "64"}, 5, ("resources", "error")),
    ],
)
def test_the_scheduler_has_time_for_a_new_pod_that_fits(status, spec, seconds, found):
    made = {"creationTimestamp": ago(seconds=seconds)}
    new = pinned(pod("agent-x", status, of=("DaemonSet", "agent"), labels={"app": "agent"}, metadata=made, **spec), "a")
    agent = daemonset("agent", counted(1), metadata={"generation": 1}, **spec)
    cluster = Objects([namespace("shop"), node("a"), account("shop"), agent, new])
    cluster.record(SlimPods(), [new])
    cluster.live = True
    assert [(one.id, one.severity) for one in daemonsets.check(cluster, None)] == [found]


@pytest.mark.parametrize(
    ("new", "generation", "severity"),
    [
        ("", 1, "error"),
        ("pod", 1, "error"),
        ("edit", 1, "error"),
        ("edit", 2, "info"),
        ("edit pod", 1, "info"),
        ("node", 1, "info"),
    ],
)
def test_the_controller_has_time_only_for_a_change_that_explains_the_missing_pod(new, generation, severity):
    def made(what):
        return ago(seconds=5) if what in new else ago(days=9)

    edits = [{"manager": "oc", "time": made("edit")}]
    metadata = {"generation": generation, "creationTimestamp": ago(days=9), "managedFields": edits}
    agent = daemonset("agent", counted(1) | {"desiredNumberScheduled": 2}, metadata=metadata)
    own = {"of": ("DaemonSet", "agent"), "labels": {"app": "agent"}, "metadata": {"creationTimestamp": made("pod")}}
    other = pod("agent-x", running(), nodeName="a", **own)
    podless = node("b", metadata={"creationTimestamp": made("node")})
    cluster = Objects([namespace("shop"), node("a"), podless, account("shop"), agent, other])
    cluster.record(SlimPods(), [other])
    cluster.live = True
    assert [(one.id, one.severity) for one in daemonsets.check(cluster, None)] == [("controller-stale", severity)]
