"""One fault is one top finding. The clusters here are data."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from shiftwright.diagnosis.hosts import SshToNodes
from shiftwright.diagnosis.triage import triage
from shiftwright.inventory.model import TheInventory
from shiftwright.model.address import Address
from shiftwright.model.platform import Flavour, Platform, ServedAs, WhichPlatform
from shiftwright.model.resources import CLUSTER_OPERATORS, CLUSTER_VERSIONS, POOLS
from shiftwright.model.snapshot import Snapshot
from shiftwright.model.sources import SlimPods, TlsCertificates
from tests.builders import (
    ago,
    failed_create,
    namespace,
    node,
    operator,
    pod,
    running,
    said,
    tree,
    unschedulable,
    waiting,
)
from tests.diagnosis.units import recorded

RESOURCES = {"ClusterOperator": CLUSTER_OPERATORS, "MachineConfigPool": POOLS, "ClusterVersion": CLUSTER_VERSIONS}
RESOURCES |= {"CertificateSigningRequest": "certificatesigningrequests.certificates.k8s.io"}
RESOURCES |= {"ReplicaSet": "replicasets.apps", "Job": "jobs.batch"}
RESOURCES |= {"Infrastructure": "infrastructures.config.openshift.io"}
FAST = {"disk": "fast"}


class Whole(Snapshot):
    """A cluster that holds these objects and no others."""

    def __init__(self, objects, hosts=None):
        super().__init__(recorded.NOW if hosts else datetime.now(UTC))
        self.objects, self.hosts = [namespace("shop"), *objects], hosts
        self.record(TheInventory(), hosts and replace(hosts.answers[TheInventory()], findings=()))
        self.record(SshToNodes(), False)
        self.record(WhichPlatform(), Platform(Flavour.KUBERNETES, "v1.34.3"))
        self.record(TlsCertificates(), self._of("secrets"))

    def read(self, source):
        if isinstance(source, Address):
            self.record(Address(source.resource), self._of(source.resource))
        elif isinstance(source, ServedAs):
            self.record(source, "v1" if self._of(source.resource) else None)
        elif not isinstance(source, SlimPods) and hasattr(source, "host"):
            self.record(source, self.hosts.boxes[source.host].answer(source))
        return super().read(source)

    def _of(self, resource):
        return [obj for obj in self.objects if RESOURCES.get(obj["kind"], f"{obj['kind'].lower()}s") == resource]


def found(*objects, hosts=None):
    return [finding.as_json() for finding in triage(Whole(objects, hosts)).findings]


def replicas(name, status, number=3, **spec):
    return [pod(f"{name}-{index}", status, of=name, **spec) for index in range(number)]


@pytest.mark.parametrize(
    ("spec", "status", "lacking"),
    [
        ({}, {}, "1 pod"),
        ({"parallelism": 4, "completions": 9}, {"succeeded": 6, "active": 1}, "2 pods"),
        ({"parallelism": 4, "completions": 9}, {"succeeded": 8, "active": 1}, None),
        ({"parallelism": 4}, {"succeeded": 1}, None),
        ({"parallelism": 0}, {}, None),
        ({"suspend": True}, {}, None),
        ({"completions": 1}, {"conditions": [said("Failed", True)]}, None),
    ],
)
def test_a_job_lacks_only_the_pods_that_it_would_start_now(spec, status, lacking):
    cron_job = {"kind": "CronJob", "name": "nightly", "controller": True}
    metadata = {"name": "nightly-29", "namespace": "shop", "uid": "one", "ownerReferences": [cron_job]}
    job = {"kind": "Job", "metadata": metadata, "spec": spec, "status": status}
    summaries = [finding["summary"].partition(". ")[0] for finding in found(node("a"), job, failed_create(job))]
    assert summaries == ([f"CronJob shop/nightly lacks {lacking}"] if lacking else [])


@pytest.mark.parametrize("conditions", [[], [{"type": "Available", "status": "Unknown"}], [said("Progressing", True)]])
def test_an_operator_that_does_not_report_is_not_taken_for_healthy(conditions):
    (finding,) = found(node("a"), operator("dns") | {"status": {"conditions": conditions}})
    assert (finding["id"], finding["severity"], finding["subject"]) == ("operator-silent", "unknown", "dns")


def test_a_healthy_cluster_is_quiet():
    done = pod("job", {"phase": "Succeeded"}, nodeName="a")
    cordoned = node("b", taints=[{"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}])
    assert found(node("a"), cordoned, done, operator("dns"), *replicas("web", running(), nodeName="a")) == []


def test_a_pod_that_is_only_young_is_no_finding():
    starting = pod("starting", waiting("ContainerCreating"), nodeName="a")
    starting["status"]["conditions"][1]["lastTransitionTime"] = ago(seconds=20)
    new = pod("new", {"phase": "Pending"})
    new["metadata"]["creationTimestamp"] = ago(seconds=2)
    assert found(node("a"), starting, new) == []


def test_pods_are_pending_because_a_node_is_lost_because_its_unit_rejects_a_flag(tmp_path):
    broken = recorded.node("--master=x").fail(recorded.NODE, "unknown flag: --master", *recorded.USAGE)
    hosts = recorded.Recorded(tmp_path, {"m1": recorded.master(), "n1": broken})
    pods = [*replicas("db", unschedulable(), 40, nodeSelector=FAST), *replicas("web", running(), nodeName="n1")]
    (top,) = found(node("m1"), node("n1", ready=False, labels=FAST), *pods, hosts=hosts)
    assert tree([top]) == [("unit-bad-flag", [("node-not-ready", ["taint", "pods-stranded"])])]
    assert "repair-units --set host=n1" in top["fix"]
    assert any(line.startswith("Leads to: 40 pods of StatefulSet shop/db are Pending") for line in top["evidence"])


def test_a_node_is_lost_because_its_runtime_is_down(tmp_path):
    broken = recorded.node().fail(recorded.DOCKER, "no such storage driver").stop(recorded.NODE)
    hosts = recorded.Recorded(tmp_path, {"m1": recorded.master(), "n1": broken})
    errors = [one for one in found(node("m1"), node("n1", ready=False), hosts=hosts) if one["severity"] == "error"]
    assert tree(errors) == [("unit-failed", [("unit-dependency-down", ["node-not-ready"])])]
    assert errors[0]["subject"] == "docker.service on n1"
