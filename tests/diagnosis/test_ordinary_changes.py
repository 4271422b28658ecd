"""No false alarm in the moments after an ordinary change.

The real controller manager, the real scheduler and a stand-in for the kubelets take turns, so that the rules see each
state in between.
"""

import signal
import time
from datetime import UTC, datetime, timedelta

import pytest

from shiftwright.cluster.options import Options
from shiftwright.cluster.reader import Reader
from shiftwright.cluster.session import Session
from shiftwright.diagnosis.triage import triage
from shiftwright.model.objects import is_deleting
from shiftwright.model.snapshot import Snapshot
from tests import builders
from tests.builders import APART, api_object, daemonset, node, service, workload
from tests.lab.control_plane import eventually
from tests.lab.openshift import set_status

CONTROLLERS, SCHEDULER = "kube-controller-manager", "kube-scheduler"
JOB = {"template": {"spec": builders.pod_spec(restartPolicy="Never")}}
BUDGET = {"maxUnavailable": 1, "selector": {"matchLabels": {"app": "web"}}}
CHANGES = {
    "a new DaemonSet": [daemonset("agent")],
    "a new application": [
        workload("Deployment", "web", replicas=2, affinity=APART),
        service("web"),
        api_object("policy/v1", "PodDisruptionBudget", "web", "shop", spec=BUDGET),
    ],
    "a new node": [node("c")],
    "a new StatefulSet and a Job": [
        workload("StatefulSet", "db"),
        service("db"),
        api_object("batch/v1", "Job", "report", "shop", spec=JOB),
    ],
    "more replicas": "scale deployment web --replicas=3",
    "a DaemonSet's rollout": "set image daemonset/agent main=images.example/web:2",
    "a deleted daemon pod": "delete pod -l app=agent --field-selector=spec.nodeName=a --wait=false",
    "fewer replicas": "scale deployment web --replicas=2",
    "a Deployment's rollout": "set image deployment/web main=images.example/web:2",
    "a deleted application": "delete deployment,service,poddisruptionbudget web --wait=false",
}


@pytest.fixture(scope="module")
def held(plane):
    """The control plane, with its controllers and its scheduler stopped."""
    plane.create(builders.namespace("shop"), builders.namespace("ops"), node("a"), node("b"))
    for name in ("shop", "ops"):
        plane.kubectl("wait", "--for=create", "serviceaccount/default", "-n", name, "--timeout=120s")
    for program in (CONTROLLERS, SCHEDULER):
        plane.processes[program].send_signal(signal.SIGSTOP)
    return plane


def take_a_turn(plane, program):
    plane.processes[program].send_signal(signal.SIGCONT)
    time.sleep(0.3)
    plane.processes[program].send_signal(signal.SIGSTOP)


def run_pods(plane, _):
    for pod in plane.get("pods", "-n", "shop", "--field-selector=spec.nodeName!=")["items"]:
        name = pod["metadata"]["name"]
        if is_deleting(pod):
            plane.kubectl("delete", "pod", name, "-n", "shop", "--force", "--wait=false", "--ignore-not-found")
        elif pod["status"]["phase"] == "Pending":
            set_status(plane, "pod", name, builders.running(), "shop")


def has_settled(plane):
    objects = plane.get("nodes,pods,daemonsets,deployments,statefulsets,jobs", "-n", "shop")["items"]
    nodes, pods = ([one for one in objects if one["kind"] == kind] for kind in ("Node", "Pod"))
    wanted = sum(one["kind"] == "Job" for one in objects)
    for one in (one for one in objects if one["kind"] not in ("Node", "Pod", "Job")):
        size, status = one["spec"].get("replicas", len(nodes)), one.get("status", {})
        updated = status.get("updatedReplicas", status.get("updatedNumberScheduled"))
        if (status.get("observedGeneration"), updated) != (one["metadata"]["generation"], size):
            return False
        wanted += size
    are_running = all(pod["status"]["phase"] == "Running" and not is_deleting(pod) for pod in pods)
    return are_running and len(pods) == wanted


async def alarms(plane, now):
    async with Session(Options(plane.kubeconfig(), read_only=True)) as session:
        seen = await Reader(session, bounded=True).evaluate(triage, Snapshot(now, live=True))
    return [(one.id, one.severity, one.summary) for one in seen.findings if one.severity != "info"]


@pytest.mark.slow
async def test_no_state_after_an_ordinary_change_is_an_alarm(held):
    raised = {}
    for name, change in CHANGES.items():
        now = datetime.now(UTC)  # however long the turns take
        if isinstance(change, list):
            held.create(*change)
        else:
            held.kubectl("-n", "shop", *change.split())
        raised[name] = await alarms(held, now)
        while not has_settled(held):
            assert datetime.now(UTC) - now < timedelta(minutes=4), f"gave up waiting after {name}"
            for act, program in ((take_a_turn, CONTROLLERS), (take_a_turn, SCHEDULER), (run_pods, None)):
                act(held, program)
                raised[name] += await alarms(held, now)
    assert {name: set(found) for name, found in raised.items() if found} == {}


@pytest.mark.slow
async def test_a_controller_or_a_scheduler_that_stays_away_is_an_error(held):
    async def in_a_minute():
        found = await alarms(held, datetime.now(UTC) + timedelta(minutes=1))
        return [(id, severity) for id, severity, summary in found if "ops/late" in summary]

    def has_pods():
        take_a_turn(held, CONTROLLERS)
        return held.get("daemonset", "late", "-n", "ops")["status"]["currentNumberScheduled"]

    held.create(daemonset("late", namespace="ops"))
    assert await in_a_minute() == [("controller-stale", "error")]
    eventually(has_pods)
    assert ("scheduler-missing", "error") in await in_a_minute()
