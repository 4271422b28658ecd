"""Kind by kind, the practice cluster writes no field, condition or event that real OpenShift does not."""

import json
import re
import tarfile

import pytest
import yaml

from shiftwright.demo.controllers.beat import settle
from shiftwright.demo.controllers.world import World
from shiftwright.demo.store import Store
from tests.demo.played import MASTERS, Played
from tests.lab.real_data import real_cluster, recording

pytestmark = pytest.mark.slow

GATHERED = re.compile(
    r"/cluster-scoped-resources/(core/nodes/|config.openshift.io/(clusteroperators|clusterversions|infrastructures)\.yaml"
    r"|machineconfiguration.openshift.io/machineconfigpools/|operator.openshift.io/etcds/|imageregistry[^/]+/configs/)"
    r"|/namespaces/(default|openshift-(etcd|kube-apiserver|monitoring|machine-api|ingress|ingress-operator|image-registry|dns))"
    r"/(core/(pods|events)|apps/|policy/|machine.openshift.io/|operator.openshift.io/)"
)
KINDS = [
    *("Node", "Pod", "PodDisruptionBudget", "DaemonSet", "Deployment", "ReplicaSet", "StatefulSet", "Event"),
    *("Machine", "MachineSet", "MachineConfigPool", "Etcd", "Infrastructure", "ClusterVersion", "ClusterOperator"),
    *("Config", "IngressController"),
]
PLACEMENT = ("nodeSelector", "tolerations", "affinity", "topologySpreadConstraints", "terminationGracePeriodSeconds")
ROLLOUT = ("strategy", "progressDeadlineSeconds")
SELECTOR_CASES = [
    *("both", "conflict", "dbleq", "default", "default-zero", "neq", "project", "project-zero"),
    *("kube", "kube-empty", "kube-system", "kube-zero", "kube-zero-p"),
]
FREE_KEYS = {"labels", "annotations", "nodeSelector", "matchLabels", "requests"}
# What the real data happens not to show. Kubernetes' own names, and those read in the operator's source.
UNRECORDED = {
    "Node": {
        *(".spec.taints.timeAdded", ".spec.taints.value", "Ready=False KubeletNotReady"),
        *(f"{kind}=Unknown NodeStatusUnknown" for kind in ("Ready", "DiskPressure", "MemoryPressure", "PIDPressure")),
    },
    "Pod": {
        *(".status.containerStatuses.state.waiting", ".status.containerStatuses.state.waiting.reason"),
        *("Ready=False", "Ready=False ContainersNotReady", "ContainersReady=False ContainersNotReady"),
    },
    "Deployment": {"Available=False MinimumReplicasUnavailable"},
    "StatefulSet": {".spec.volumeClaimTemplates.spec.storageClassName"},
    # machine-api-operator, pkg/controller/machine/drain_controller.go
    "Event": {"Machine Normal DrainSucceeded", "Node Normal NodeNotReady"},
    "Machine": {"Drained=True"},
    # cluster-etcd-operator, pkg/operator/etcdmemberscontroller; library-go, pkg/operator/staticpod/controller/node
    "Etcd": {"EtcdMembersDegraded=True UnhealthyMembers", "NodeControllerDegraded=True MasterNodesReady"},
    # library-go, pkg/operator/status; cluster-monitoring-operator, pkg/operator/operator.go
    "ClusterOperator": {
        "etcd Degraded=True EtcdMembers_UnhealthyMembers::NodeController_MasterNodesReady",
        *("monitoring Available=False InvalidConfiguration", "monitoring Degraded=True InvalidConfiguration"),
    },
}


def fields(value, path=""):
    if isinstance(value, list):
        for member in value:
            yield from fields(member, path)
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield f"{path}.{key}"
            if key not in FREE_KEYS:
                yield from fields(inner, f"{path}.{key}")


def vocabulary(objects):
    """Each kind's field paths, its conditions with their reasons, and the events about it."""
    words = {}
    for item in objects:
        own = words.setdefault(item["kind"], set())
        own.update(fields(item))
        whose = f"{item['metadata']['name']} " if item["kind"] == "ClusterOperator" else ""
        for one in (item.get("status") or {}).get("conditions") or []:
            own.add(f"{whose}{one['type']}={one['status']} {one.get('reason') or ''}".strip())
        if item["kind"] == "Event":
            own.add(f"{item['involvedObject'].get('kind')} {item.get('type')} {item.get('reason')}")
    return words


def objects_in(stream):
    for document in filter(None, yaml.load_all(stream, yaml.CSafeLoader)):
        yield from (document["items"] or []) if "items" in document else [document]


def real_objects():
    for folder in ("registry", "router", "machines", "monitoring"):
        for path in recording(folder).glob("[0-9]*.yaml"):
            yield from objects_in(path.read_bytes())
    for name in ("sa-missing", "sel-both"):
        yield from objects_in(recording(f"daemonsets/{name}.yaml").read_bytes())
    for name in ("healthy-4.18-gcp", "upgrade-sick-master", "upgrade-normal"):
        with tarfile.open(real_cluster(name), "r|xz") as archive:
            for member in archive:
                if member.name.endswith(".yaml") and (name.startswith("upgrade") or GATHERED.search(member.name)):
                    yield from objects_in(archive.extractfile(member).read())


def practised_objects():
    """Every version of every object, through moves, outages and drains."""
    played = Played()
    yield from (item for plural in played.store.resources for item in played.store.all(plural))
    router, sets = "ingresscontrollers/openshift-ingress-operator/default", "machinesets/openshift-machine-api"
    monitoring = "configmaps/openshift-monitoring/cluster-monitoring-config"
    (database,) = played.serving("shop", "orders-db")
    budget = {"minAvailable": 1, "selector": {"matchLabels": {"app": "orders-db"}}}
    unknown_type = {"spec": {"providerSpec": {"value": {"machineType": "huge"}}}}
    for act, *arguments in (
        (played.patch, "configs/cluster", {"spec": {"nodeSelector": {"no": "node"}}}),
        (played.patch, router, {"spec": {"nodePlacement": {"nodeSelector": {"matchLabels": {"no": "node"}}}}}),
        (played.wait, 61),
        (played.patch, "configs/cluster", {"spec": {"nodeSelector": None}}),
        (played.patch, router, {"spec": {"nodePlacement": None}}),
        (played.patch, monitoring, {"data": {"config.yaml": "thanosQuerier: {tolerations: [{operator: Exists}]}"}}),
        (played.patch, monitoring, {"data": {"config.yaml": "grafana: {}"}}),
        (played.power, MASTERS[1], False),
        (played.wait, 301),
        (played.power, MASTERS[1], True),
        (played.create, "poddisruptionbudgets", {"metadata": {"name": "db", "namespace": "shop"}, "spec": budget}),
        (played.delete, f"machines/openshift-machine-api/{database}"),
        (played.wait, 61),
        (played.delete, "poddisruptionbudgets/shop/db"),
        (played.patch, f"{sets}/prac-x7k2p-worker-b", {"spec": {"replicas": 2, "template": unknown_type}}),
    ):
        since = played.store.version
        act(*arguments)
        yield from (change.after for change in played.store.changes_since(since) if change.after)


@pytest.fixture(scope="module")
def real():
    return vocabulary(real_objects())


@pytest.fixture(scope="module")
def practised():
    return vocabulary(practised_objects())


@pytest.mark.parametrize("kind", KINDS)
def test_nothing_is_invented(real, practised, kind):
    assert sorted(practised[kind] - real[kind] - UNRECORDED.get(kind, set())) == []


@pytest.mark.parametrize(
    ("path", "address"),
    [
        ("registry/01-before.yaml", "deployments/openshift-image-registry/image-registry"),
        ("router/20-nodeport-before.yaml", "deployments/openshift-ingress/router-default"),
    ],
)
def test_the_default_placement_is_the_recorded_one(played, path, address):
    def placement(deployment):
        template = deployment["spec"]["template"]
        found = {key: template["spec"].get(key) for key in PLACEMENT} | {
            key: deployment["spec"][key] for key in ROLLOUT
        }
        generation = template["metadata"]["labels"].get("ingresscontroller.operator.openshift.io/hash", "HASH")
        return json.loads(json.dumps(found).replace(generation, "HASH"))

    (recorded,) = [item for item in objects_in(recording(path).read_bytes()) if item["kind"] == "Deployment"]
    assert placement(played.get(address)) == placement(recorded)


@pytest.fixture(scope="module")
def base():
    return list(objects_in(recording("daemonsets/base.yaml").read_bytes()))


@pytest.mark.parametrize("case", SELECTOR_CASES)
def test_a_daemonset_under_a_namespace_selector_gets_the_recorded_pods(played, base, case):
    def outcome(objects):
        (daemonset,) = [item for item in objects if item["kind"] == "DaemonSet"]
        pods = {pod["spec"]["nodeName"]: pod["spec"].get("nodeSelector") for pod in objects if pod["kind"] == "Pod"}
        refusals = {item["message"] for item in objects if item.get("reason") == "FailedCreate"}
        return daemonset["status"]["desiredNumberScheduled"], pods, refusals

    recorded = list(objects_in(recording(f"daemonsets/sel-{case}.yaml").read_bytes()))
    store = Store(played.world.scenario.resources)
    for kind in ("Scheduler", "Node", "Namespace", "ServiceAccount", "DaemonSet"):
        plural, given = f"{kind.lower()}s", [item for item in base + recorded if item["kind"] == kind]
        for (namespace, _), item in {(i["metadata"].get("namespace"), i["metadata"]["name"]): i for i in given}.items():
            if not namespace or store.find("namespaces", namespace):
                store.create(plural, item | ({"status": {}} if kind == "DaemonSet" else {}))
    settle(World(played.world.scenario, store, played.world.authority))
    assert outcome(store.all("daemonsets") + store.all("pods") + store.all("events")) == outcome(recorded)
