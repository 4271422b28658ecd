"""The rehearsal, the rule on drains and the remedies, against the real controllers, scheduler and evictions.

The test plays the kubelets and the machine-config operator. SHIFTWRIGHT_SEEDS=50 tries that many random clusters.
"""

import os
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.builders import api_object, node, pod, pod_spec
from tests.diagnosis.upgrade.objects import DRAIN_FAILED, OLD, budget, pool
from tests.lab.command import ids, in_process
from tests.lab.control_plane import eventually
from tests.lab.openshift import define, definition
from tests.lab.operators import Api

pytestmark = pytest.mark.slow

SEEDS = range(int(os.environ.get("SHIFTWRIGHT_SEEDS", "2")))
POOLS = "/apis/machineconfiguration.openshift.io/v1/machineconfigpools"
PATHS = {
    "Node": "/api/v1/nodes",
    "MachineConfigPool": POOLS,
    "Deployment": "/apis/apps/v1/namespaces/default/deployments",
    "ReplicaSet": "/apis/apps/v1/namespaces/default/replicasets",
    "PodDisruptionBudget": "/apis/policy/v1/namespaces/default/poddisruptionbudgets",
    "Pod": "/api/v1/namespaces/default/pods",
}
WORKER, HOST = {"node-role.kubernetes.io/worker": ""}, "kubernetes.io/hostname"
RESERVED = {"key": "reserved", "effect": "NoSchedule"}


class Cluster:
    def __init__(self, plane, capsys):
        self.api, self._plane, self._capsys = Api(plane), plane, capsys

    def asks(self, *arguments):
        return in_process(self._capsys, *arguments, "--kubeconfig", self._plane.kubeconfig())

    def all(self, kind):
        return self.api("GET", PATHS[kind])["items"]

    def create(self, *objects):
        for obj in objects:
            self.api("POST", PATHS[obj["kind"]], obj)
            if obj["kind"] == "Node":  # admission taints it as not ready
                self.patch("Node", obj["metadata"]["name"], spec=obj["spec"])

    def patch(self, kind, name, **fields):
        self.api("PATCH", f"{PATHS[kind]}/{name}", fields)

    def evicts(self, name):
        eviction = api_object("policy/v1", "Eviction", name, "default", deleteOptions={"gracePeriodSeconds": 0})
        return self.api("POST", f"{PATHS['Pod']}/{name}/eviction", eviction, refusals=(429, 500)) is not None

    def delete(self, name):
        self.api("DELETE", f"{PATHS['Pod']}/{name}", {"gracePeriodSeconds": 0})

    def settle(self):
        """Start the bound pods, until the controllers and the scheduler have nothing left to do. Returns the pods."""
        return eventually(self._settled, "a settled cluster", 60)[0]

    def _settled(self):
        pods = [one for one in self.all("Pod") if not one["metadata"].get("deletionTimestamp")]
        new = [one for one in pods if one["spec"].get("nodeName") and one["status"]["phase"] == "Pending"]
        for one in new:
            ready = {"type": "Ready", "status": str("sick" not in one["metadata"]["labels"])}
            status = {"status": {"phase": "Running", "conditions": [ready]}}
            self.api("PATCH", f"{PATHS['Pod']}/{one['metadata']['name']}/status", status)
        wanted = sum(one["spec"]["replicas"] for one in self.all("Deployment"))
        if new or wanted != sum("ownerReferences" in one["metadata"] for one in pods):
            return None
        healthy = [
            app_of(one) for one in pods if one["spec"].get("nodeName") and "sick" not in one["metadata"]["labels"]
        ]
        budgets = self.all("PodDisruptionBudget")
        apps = [one["spec"]["selector"]["matchLabels"]["app"] for one in budgets]
        is_counted = all(
            one["status"].get("observedGeneration")
            and one["status"]["expectedPods"]
            and not one["status"].get("disruptedPods")
            and one["status"]["currentHealthy"] == healthy.count(app)
            for one, app in zip(budgets, apps, strict=True)
            if apps.count(app) == 1  # a pod's change wakes only one of its budgets
        )
        return is_counted and all(one["status"].get("conditions") for one in pods) and (pods,)

    def clear(self):
        for one in self.all("Pod"):
            self.patch("Pod", one["metadata"]["name"], metadata={"finalizers": None})

        def is_empty():
            for path in PATHS.values():
                self.api("DELETE", path, {"gracePeriodSeconds": 0})
            return not any(map(self.all, PATHS))

        eventually(is_empty, "an empty cluster")


@pytest.fixture(scope="module")
def with_pools(plane):
    define(plane, definition("machineconfigpools.machineconfiguration.openshift.io", "MachineConfigPool"))
    return plane


@pytest.fixture
def cluster(with_pools, capsys):
    yield (made := Cluster(with_pools, capsys))
    made.clear()


def app_of(one):
    return one["metadata"]["labels"]["app"]


def deployment(name, replicas, *, labels=None, strategy=None, **spec):
    template = {"metadata": {"labels": {"app": name} | (labels or {})}, "spec": pod_spec(**spec)}
    own = {"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": template, "strategy": strategy}
    return api_object("apps/v1", "Deployment", name, "default", spec=own)


def budget_for(app, name=None, **spec):
    return budget(name or app, namespace="default", selector={"matchLabels": {"app": app}}, **spec)


def random_cluster(seed):
    """Each outcome holds wherever the scheduler puts a pod among the nodes that take it."""
    pick = random.Random(seed)
    names = [f"n{number}" for number in range(pick.randint(3, 4))]
    fast, large = (pick.sample(names, pick.randint(1, 2)) for _ in range(2))
    reserved = pick.choice([name for name in names if name not in fast])
    objects = [pool(size=len(names), maxUnavailable=pick.choice([1, 1, "50%", 2]))]
    for name in names:
        labels = WORKER | {"topology.kubernetes.io/zone": pick.choice("xyz"), "fast": str(name in fast)}
        room = {"cpu": "8" if name in large else "2"}
        objects.append(node(name, labels=labels, allocatable=room, taints=[RESERVED] * (name == reserved)))
    for app in pick.sample(["plain", "picky", "apart", "port", "large", "spread", "sick"], 5):
        term = {"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": HOST}
        anywhere = {"tolerations": [RESERVED | {"operator": "Exists"}]}
        apart = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
        server = pod_spec()["containers"][0] | {"ports": [{"containerPort": 80, "hostPort": 80}]}
        spread = [term | {"maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}]
        replicas, spec = {
            "plain": (pick.randint(1, 3), anywhere),
            "picky": (pick.randint(1, 3), {"nodeSelector": {"fast": "True"}}),
            "apart": (pick.randint(1, len(names) - 1), {"affinity": apart}),
            "port": (pick.randint(1, len(names)), {"containers": [server], **anywhere}),
            "large": (pick.randint(1, len(large)), {"cpu": "5", **anywhere}),
            "spread": (len(names), {"topologySpreadConstraints": spread, **anywhere}),
            "sick": (1, {"labels": {"sick": "yes"}, **anywhere}),
        }[app]
        objects.append(deployment(app, replicas, **spec))
        limits = [{"minAvailable": 1}, {"minAvailable": "50%"}, {"maxUnavailable": 1}, {"maxUnavailable": 0}]
        policy = {"unhealthyPodEvictionPolicy": pick.choice(["AlwaysAllow", "IfHealthyBudget"])}
        objects += [
            budget_for(app, f"{app}-{n}", **pick.choice(limits), **policy) for n in range(pick.choice([0, 1, 1, 1, 2]))
        ]
    return [*objects, *[pod("bare", namespace="default", labels={"app": "bare"})] * pick.randint(0, 1)]


def upgrade_for_real(cluster, order, at_once):
    """Drain and return each node. Where every drain is blocked, note the budgets and delete the pods."""
    blocked, unplaced, waiting, out = set(), set(), list(order), []

    def on_the_way_out():
        pods = cluster.settle()
        unplaced.update(f"default/{app_of(one)}" for one in pods if not one["spec"].get("nodeName"))
        return [one for one in pods if one["spec"].get("nodeName") in out]

    while waiting or out:
        while waiting and len(out) < at_once:
            out.append(waiting.pop(0))
            cluster.patch("Node", out[-1], spec={"unschedulable": True})
        while [one for one in on_the_way_out() if cluster.evicts(one["metadata"]["name"])]:
            pass
        if {one["spec"]["nodeName"] for one in on_the_way_out()} == set(out):
            for one in on_the_way_out():
                blocked.add(app_of(one))
                cluster.delete(one["metadata"]["name"])
        for name in set(out) - {one["spec"]["nodeName"] for one in on_the_way_out()}:
            out.remove(name)
            cluster.patch("Node", name, spec={"unschedulable": False})
        for one in cluster.all("Pod"):  # a new pod is judged at once, and a Pending one only after its back-off
            if not one["spec"].get("nodeName"):
                cluster.delete(one["metadata"]["name"])
        cluster.settle()
    budgets = [one["metadata"]["name"] for one in cluster.all("PodDisruptionBudget")]
    return sorted(f"default/{name}" for name in budgets if name.partition("-")[0] in blocked), sorted(unplaced)


@pytest.mark.parametrize("seed", SEEDS, ids="seed-{}-".format)
def test_the_rehearsal_agrees_with_real_drains(cluster, seed, tmp_path, capsys):
    cluster.create(*random_cluster(seed))
    before = set(map(app_of, cluster.settle()))
    _, answer = cluster.asks("diagnose", "upgrade", "--save", tmp_path / "saved.json")
    assert in_process(capsys, "diagnose", "upgrade", "--from", tmp_path / "saved.json")[1] == answer
    said, workers = answer["rehearsal"], answer["pools"]["worker"]

    assert upgrade_for_real(cluster, workers["order"], workers["max_unavailable"]) == (
        said["blocking"],
        said["unplaced"],
    )
    assert [f"default/{app}" for app in before - set(map(app_of, cluster.settle()))] == said["lost"]


def blocked_drain(cluster, *objects):
    """The pods are on node a, whose drain has failed."""
    cluster.create(node("a", labels=WORKER), *objects)
    pods = cluster.settle()
    noted = {"state": "Degraded", "reason": DRAIN_FAILED.format("a")}
    annotations = {f"machineconfiguration.openshift.io/{key}": value for key, value in noted.items()}
    cluster.patch("Node", "a", metadata={"annotations": annotations}, spec={"unschedulable": True})
    return {app_of(one): one["metadata"]["name"] for one in pods}


def allow(cluster, *flags):
    return cluster.asks("run", "allow-disruption", "--set=budget=default/web", "--yes", *flags)


def test_a_blocked_drain_is_traced_and_one_more_replica_ends_it(cluster):
    others = deployment("lenient", 1), budget_for("lenient", maxUnavailable=1)
    pods = blocked_drain(cluster, deployment("web", 1), budget_for("web", minAvailable=1), *others)
    [found] = cluster.asks("diagnose")[1]["findings"]
    assert (found["subject"], found["remedy"]["workflow"]) == ("default/web", "allow-disruption")
    assert not cluster.evicts(pods["web"])
    assert ids(allow(cluster)[1], "error") == {"no-room-made"}  # there is no other node

    cluster.create(node("b", labels=WORKER))
    with ThreadPoolExecutor() as beside:
        beside.submit(eventually, lambda: len(cluster.settle()) == 3, "the new replica", 30)
        code, done = allow(cluster, "--timeout=30")
    assert (code, cluster.evicts(pods["web"])) == (0, True), done
    assert cluster.asks("undo", done["run"], "--yes")[0] == 0
    assert [one["spec"]["replicas"] for one in cluster.all("Deployment")] == [1, 1]


def test_a_budget_is_relaxed_only_with_a_waiver_and_a_guard_never(cluster):
    recreated = deployment("web", 1, strategy={"type": "Recreate"})
    guarded = deployment("store", 1), budget_for("store", "etcd-quorum", minAvailable=1)
    pods = blocked_drain(cluster, recreated, budget_for("web", maxUnavailable=0), *guarded)
    assert ids(allow(cluster)[1], "error") == {"no-room-made", "replica-unsafe"}
    assert ids(allow(cluster, "--set=how=relax")[1], "error") == {"budget-relaxed"}
    waivers = ("--set=how=relax", "--accept=budget-relaxed", "--accept=budget-protected", "--yes")
    code, refused = cluster.asks("run", "allow-disruption", "--set=budget=default/etcd-quorum", *waivers)
    assert (code, ids(refused, "error")) == (1, {"budget-protected"})

    code, done = allow(cluster, "--set=how=relax", "--accept=budget-relaxed")
    assert (code, cluster.evicts(pods["web"])) == (0, True)
    assert cluster.asks("undo", done["run"], "--yes")[0] == 0
    assert cluster.all("PodDisruptionBudget")[1]["spec"] == budget_for("web", maxUnavailable=0)["spec"]


def test_a_pool_is_unpaused_once_its_controller_answers_and_paused_again(cluster):
    cluster.create(paused := pool(paused=True, has=OLD))
    cluster.api("PATCH", f"{POOLS}/worker/status", {"status": paused["status"] | {"observedGeneration": 1}})
    code, waited = cluster.asks("run", "unpause-pool", "--set=pool=worker", "--yes", "--timeout=1")
    assert (code, waited["status"]) == (1, "failed") and "nodes-reboot" in ids(waited, "warning")

    updating = {"type": "Updating", "status": "True"}
    cluster.api("PATCH", f"{POOLS}/worker/status", {"status": {"observedGeneration": 2, "conditions": [updating]}})
    assert cluster.asks("resume", waited["run"])[1]["status"] == "done"
    assert cluster.asks("undo", waited["run"], "--yes")[0] == 0
    assert cluster.all("MachineConfigPool")[0]["spec"]["paused"] is True
