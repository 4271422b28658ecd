"""Workloads and storage under the real controller manager and scheduler. The test reports for the kubelet."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from shiftwright.cluster.options import Options
from shiftwright.cluster.reader import Reader
from shiftwright.cluster.session import Session
from shiftwright.diagnosis.triage import triage
from shiftwright.model.snapshot import Snapshot
from tests.builders import (
    api_object,
    crashing,
    mounting,
    node,
    pod,
    pod_spec,
    pvc,
    running,
    storage_class,
    tree,
    workload,
)
from tests.lab.cases import text_of
from tests.lab.command import ids, in_process, shiftwright_json
from tests.lab.control_plane import eventually
from tests.lab.openshift import set_status

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def cluster(plane):
    plane.create(node("a"), node("small", allocatable={"cpu": "1"}))
    return plane


@pytest.fixture
def project(cluster, request):
    name = request.function.__name__.removeprefix("test_").replace("_", "-")[:40].strip("-")
    cluster.kubectl("create", "namespace", name)
    eventually(lambda: cluster.get("sa", "-n", name)["items"])
    return name


def found(cluster, namespace, *words):
    """The findings on the namespace as of 20 minutes from now, once they say all the words."""

    async def diagnose():
        async with Session(Options(cluster.kubeconfig(), read_only=True)) as session:
            later = Snapshot(datetime.now(UTC) + timedelta(minutes=20), live=True)
            return await Reader(session, bounded=True).evaluate(lambda one: triage(one, namespace), later)

    def said():
        findings = [one.as_json() for one in asyncio.run(diagnose()).findings]
        return all(word in text_of(findings) for word in words) and findings

    return eventually(said, f"findings that say {words}", 40)


def report(cluster, namespace, status_of):
    """Give each bound pod that has no status yet the one for its image. Returns the number of bound pods."""
    pods = [one for one in cluster.get("pods", "-n", namespace)["items"] if one["spec"].get("nodeName")]
    for one in pods:
        if "deletionTimestamp" in one["metadata"]:
            cluster.kubectl("delete", "pod", one["metadata"]["name"], "-n", namespace, "--force", check=False)
        elif one["status"]["phase"] == "Pending":
            set_status(
                cluster, "pod", one["metadata"]["name"], status_of(one["spec"]["containers"][0]["image"]), namespace
            )
    return len(pods)


def test_pvcs(cluster, project):
    classes = storage_class("fast"), storage_class("late", volumeBindingMode="WaitForFirstConsumer")
    claims = (pvc(name, namespace=project, storageClassName=name) for name in ("fast", "fats", "late"))
    cluster.create(
        *classes, *claims, pvc("plain", namespace=project), pod("db", namespace=project, volumes=mounting("fats"))
    )
    findings = found(cluster, project, "fats does not exist", "no default", "has made no volume", "The scheduler says")
    assert tree(findings) == [("pvc-pending", ["volume"]), "pvc-pending", "pvc-pending"]
    assert f"{project}/late" not in text_of(findings)


def test_preemption(cluster, project):
    there = {"namespace": project, "cpu": "700m", "nodeSelector": {"kubernetes.io/hostname": "small"}}
    urgent = api_object("scheduling.k8s.io/v1", "PriorityClass", "urgent", value=1000)
    cluster.create(urgent, workload("Deployment", "cart", terminationGracePeriodSeconds=0, **there))
    eventually(lambda: report(cluster, project, lambda _: running()))
    cluster.create(pod("batch", priorityClassName="urgent", **there))
    (finding,) = found(cluster, project, f"Pod {project}/batch (priority 1000, urgent) preempted it")
    assert finding["object"]["name"] == "cart"


def test_autoscalers_and_jobs(cluster, project):
    def autoscaler(name):
        spec = {"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": name}, "maxReplicas": 3}
        return api_object("autoscaling/v2", "HorizontalPodAutoscaler", name, project, spec=spec)

    def job(name, **spec):
        template = {"spec": pod_spec(restartPolicy="Never", terminationGracePeriodSeconds=0, nodeName="a")}
        return api_object("batch/v1", "Job", name, project, spec={"template": template, **spec})

    targets = (
        workload("Deployment", name, namespace=project, replicas=n, nodeName="a")
        for name, n in (("idle", 0), ("web", 1))
    )
    cluster.create(
        *targets, *map(autoscaler, ("idle", "web", "wbe")), job("slow", activeDeadlineSeconds=1), job("busy")
    )
    findings = found(
        cluster, project, "wbe, does not exist", "metrics.k8s.io/v1beta1 does not", "activeDeadlineSeconds, 1"
    )
    assert "idle" not in text_of(findings) and "busy" not in text_of(findings)


def test_a_deleted_namespace(cluster, project):
    cluster.create(api_object("v1", "ConfigMap", "held", project, metadata={"finalizers": ["backup.example/keep"]}))
    cluster.kubectl("delete", "namespace", project, "--wait=false")
    assert tree(found(cluster, project, "backup.example/keep holds its configmaps")) == ["namespace-terminating"]


def test_a_rollout_is_taken_back_and_that_is_undone(cluster, project, capsys):
    def kubelet():
        return report(cluster, project, lambda image: crashing() if image.endswith(":2") else running())

    def image():
        return cluster.get("deployment", "web", "-n", project)["spec"]["template"]["spec"]["containers"][0]["image"]

    options = ("--kubeconfig", cluster.kubeconfig())
    rollback = ("run", "rollback-deployment", f"--set=deployment={project}/web", *options)
    cluster.create(workload("Deployment", "web", namespace=project, nodeName="a"))
    eventually(kubelet)
    assert ids(in_process(capsys, *rollback, "--plan")[1], "error") == {"not-applicable"}
    cluster.kubectl("set", "image", "deployment/web", "main=images.example/web:2", "-n", project)
    eventually(lambda: kubelet() == 2)
    (finding,) = found(cluster, project, "web:1 -> images.example/web:2", "whose pods still serve")
    assert finding["remedy"]["inputs"] == {"deployment": f"{project}/web", "revision": "1"}
    assert ids(in_process(capsys, *rollback, "--set=revision=2", "--plan")[1], "error") == {"revision-unproven"}

    with ThreadPoolExecutor() as pool:
        run = pool.submit(shiftwright_json, *rollback, "--yes", "--timeout=60")
        eventually(lambda: kubelet() and run.done())
    code, done = run.result()
    assert (code, done["status"], image()) == (0, "done", "images.example/web:1"), done
    assert len(cluster.get("replicasets", "-n", project)["items"]) == 2  # the old one is in use again
    assert (in_process(capsys, "undo", done["run"], "--yes", *options)[0], image()) == (0, "images.example/web:2")
