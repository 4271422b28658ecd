"""Each drill, through the command line: the first finding is the cause, and its remedy ends the incident."""

import pytest

from shiftwright.demo.incidents import incidents
from tests.demo.kubectl import Kubectl
from tests.demo.trainee import Trainee
from tests.lab.command import ids, in_process
from tests.lab.control_plane import eventually

# The first finding, what stands beneath it, its remedy, and the risks that the operator has to accept.
DRILLS = {
    "route-503": ("service-selector", set(), "fix-service", []),
    "renamed-port": ("service-target-port", set(), "fix-service", []),
    "router-pending": ("taint", {"operator-degraded", "rollout-stalled"}, "move-router", []),
    "bad-image": ("image-pull", {"rollout-stalled"}, "rollback-deployment", []),
    "crash-loop": ("crash-loop", {"rollout-stalled"}, "rollback-deployment", []),
    "out-of-memory": ("crash-loop", {"service-not-ready"}, "rollback-deployment", ["revision-unproven"]),
    "dead-webhook": ("webhook-down", {"admission-refused"}, "relax-webhook", ["policy-not-enforced"]),
    "daemonset-at-zero": ("cluster-node-selector", set(), "diagnose-daemonset", []),
    "stuck-upgrade": ("drain-blocked", {"pool-degraded", "version-failing"}, "allow-disruption", []),
    "paused-pool": ("pool-paused", {"operator-degraded", "version-failing"}, "unpause-pool", []),
    "cordoned-master": ("master-cordoned", {"operator-degraded"}, "uncordon-node", []),
    "node-down": ("unit-bad-flag", {"node-not-ready"}, "repair-units", []),
}


def beneath(finding):
    return {id for one in finding["consequences"] for id in (one["id"], *beneath(one))}


@pytest.mark.slow
@pytest.mark.parametrize("incident", incidents())
def test_the_first_finding_is_the_cause_and_its_remedy_ends_the_incident(drill, incident, capsys):
    cause, effects, workflow, risks = DRILLS[incident]
    trainee = Trainee(drill, capsys)
    code, answer = trainee.asks("diagnose")
    assert (code, [one["id"] for one in answer["findings"] if one["severity"] != "info"]) == (1, [cause])
    first = answer["findings"][0]
    assert (effects - beneath(first), first["remedy"]["workflow"]) == (set(), workflow)

    trainee.runs(workflow, *(f"{name}={value}" for name, value in first["remedy"]["inputs"].items()), accept=risks)

    if "version-failing" in effects:
        pools = Kubectl(drill.kubeconfig)
        eventually(lambda: all(is_updated(pools.get("mcp", name)) for name in ("master", "worker")), seconds=40)
        history = pools.get("clusterversion", "version")["status"]["history"]
        assert (history[0]["version"], history[0]["state"]) == ("4.20.3", "Completed")
    eventually(lambda: trainee.asks("diagnose")[0] == 0, "a clean diagnosis", seconds=20)


def is_updated(pool):
    return pool["status"]["configuration"] == pool["spec"]["configuration"]


def test_the_list_has_each_drill_with_its_page(capsys):
    code, answer = in_process(capsys, "demo", "--incident", "list")
    assert (code, [one["name"] for one in answer["incidents"] if one["page"]]) == (0, list(DRILLS))
    _, answer = in_process(capsys, "demo", "--incident", "list", "--openshift", "3")
    assert [(one["name"], one["openshift"]) for one in answer["incidents"]] == [("node-down", 3)]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--incident", "route-502"], "Did you mean route-503?"),
        (["--incident", ""], "There is no incident ''"),
        (["--incident", "node-down", "--openshift", "4"], "is staged on OpenShift 3, not on 4"),
    ],
)
def test_a_wrong_name_or_release_is_a_usage_error(capsys, arguments, said):
    code, answer = in_process(capsys, "demo", *arguments)
    assert (code, ids(answer)) == (2, {"bad-input"})
    assert said in "{summary} {fix}".format_map(answer["findings"][0])


def test_nodes_have_metrics_within_their_capacity(kubectl):
    used = {one["metadata"]["name"]: one["usage"] for one in kubectl.get("nodes.metrics.k8s.io")}
    assert set(used) == set(kubectl.names("nodes"))
    assert all(0 < int(one["cpu"].removesuffix("n")) < 4e9 for one in used.values())
    assert all(0 < int(one["memory"].removesuffix("Ki")) < 16 * 2**20 for one in used.values())
