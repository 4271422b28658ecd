"""Kind by kind, the practice cluster writes no field, condition or event that real OpenShift does not."""

import re
import tarfile

import pytest
import yaml

from tests.demo.played import MASTERS, Played
from tests.lab.real_data import real_cluster, recording

pytestmark = pytest.mark.slow

GATHERED = re.compile(
    r"/cluster-scoped-resources/(core/nodes/|config.openshift.io/(clusteroperators|clusterversions|infrastructures)\.yaml"
    r"|machineconfiguration.openshift.io/machineconfigpools/|operator.openshift.io/etcds/)"
    r"|/namespaces/(default|openshift-(etcd|kube-apiserver|monitoring|machine-api|ingress|ingress-operator|dns))"
    r"/(core/(pods|events)|apps/|policy/|machine.openshift.io/|operator.openshift.io/)"
)
KINDS = [
    *("Node", "Pod", "PodDisruptionBudget", "DaemonSet", "Deployment", "ReplicaSet", "StatefulSet", "Event"),
    *("Machine", "MachineSet", "MachineConfigPool", "Etcd", "Infrastructure", "ClusterVersion", "ClusterOperator"),
    *("Config", "IngressController"),
]
FREE_KEYS = {"labels", "annotations", "nodeSelector", "matchLabels", "requests"}
# What no recording happens to show, by the source in which it was read.
FROM_SOURCE = {}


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
    for name, wanted in (("healthy-4.18-gcp", GATHERED), ("upgrade-sick-master", re.compile("-(co|mcp|node)"))):
        with tarfile.open(real_cluster(name), "r|xz") as archive:
            for member in archive:
                if member.name.endswith(".yaml") and wanted.search(member.name):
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
    assert sorted(practised[kind] - real[kind] - FROM_SOURCE.get(kind, set())) == []
