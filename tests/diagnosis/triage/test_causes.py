"""One fault is one top finding. The clusters here are data."""

import base64
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
import trustme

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
    crashing,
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


@pytest.mark.parametrize(("made", "expected"), [(1, [("quota", "error", "shop/web")]), (3, [])])
def test_refused_pods_are_a_fault_while_they_are_lacking(made, expected):
    deployment = {"kind": "Deployment", "name": "web", "controller": True}
    metadata = {"name": "web-5d", "namespace": "shop", "uid": "one", "ownerReferences": [deployment]}
    replica_set = {"kind": "ReplicaSet", "metadata": metadata, "spec": {"replicas": 3}, "status": {"replicas": made}}
    findings = found(node("a"), replica_set, failed_create(replica_set))
    assert [(f["id"], f["severity"], f["subject"]) for f in findings] == expected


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


def test_a_lost_node_is_not_blamed_for_a_pod_that_it_would_not_take():
    pods = replicas("db", unschedulable(), nodeSelector=FAST)
    assert tree(found(node("a"), node("b", ready=False), *pods)) == ["node-not-ready", "node-selector"]


def test_a_pending_pod_is_explained_for_each_node():
    tainted = node("b", taints=[{"key": "dedicated", "value": "gpu", "effect": "NoSchedule"}])
    hog = pod("hog", running(), cpu="3", nodeName="a")
    (finding,) = found(node("a"), tainted, hog, pod("big", unschedulable(), cpu="2"))
    evidence = "\n".join(finding["evidence"])
    assert finding["id"] == "resources" and "shop/hog" in evidence and "dedicated=gpu:NoSchedule" in evidence


def test_pressure_is_the_cause_of_its_evictions():
    evicted = replicas("web", {"phase": "Failed", "reason": "Evicted"}, nodeName="a")
    assert tree(found(node("a", said("DiskPressure", True)), *evicted)) == [("node-pressure", ["pods-evicted"])]


def test_a_crash_loop_is_one_finding_however_many_replicas():
    (finding,) = found(node("a"), *replicas("web", crashing("OOMKilled"), 30, nodeName="a"))
    assert (finding["id"], finding["subject"]) == ("crash-loop", "shop/web") and "out of memory" in finding["summary"]


def test_a_silent_registry_is_one_finding_and_a_wrong_tag_another():
    silent, absent = waiting("ErrImagePull", "dial tcp: no such host"), waiting("ImagePullBackOff", "not found")
    pods = [pod(name, silent, of=name, image=f"gone.example/{name}", nodeName="a") for name in ("web", "cart")]
    first, second = found(node("a"), *pods, pod("db", absent, image="images.example/db:lates", nodeName="a"))
    assert "2 images from gone.example" in first["summary"] and "images.example/db:lates" in second["summary"]


def test_an_upgrade_fails_because_an_operator_is_degraded_because_its_pods_crash():
    version = {"kind": "ClusterVersion", "metadata": {"name": "version"}}
    version["status"] = {"conditions": [said("Failing", True, "Cluster operator dns is degraded")]}
    pods = replicas("dns", crashing(), namespace="openshift-dns", nodeName="a")
    findings = found(node("a"), version, operator("dns", said("Degraded", True)), *pods)
    assert tree(findings) == [("crash-loop", [("operator-degraded", ["version-failing"])])]


def test_a_degraded_pool_is_the_cause_of_its_operator():
    pool = {"kind": "MachineConfigPool", "metadata": {"name": "worker"}, "spec": {}}
    pool["status"] = {"conditions": [said("RenderDegraded", True, "bad ignition")]}
    findings = found(node("a"), pool, operator("machine-config", said("Degraded", True)))
    assert tree(findings) == [("pool-degraded", ["operator-degraded"])]


def test_a_request_that_nobody_answers_is_named():
    request = {"kind": "CertificateSigningRequest", "metadata": {"name": "ann", "creationTimestamp": ago(hours=1)}}
    (finding,) = found(node("a"), request | {"spec": {"username": "ann", "signerName": "example.com/people"}})
    assert (finding["id"], finding["severity"]) == ("csr-pending", "warning")


@pytest.mark.parametrize(("days", "ids"), [(-1, ["certificate-expired"]), (9, ["certificate-expiring"]), (99, [])])
def test_certificates_in_secrets(days, ids):
    issued = trustme.CA().issue_cert("shop.example", not_after=datetime.now(UTC) + timedelta(days=days))
    data = {"tls.crt": base64.b64encode(issued.cert_chain_pems[0].bytes()).decode()}
    secret = {"kind": "Secret", "metadata": {"name": "front", "namespace": "shop"}, "data": data}
    assert tree(found(node("a"), secret)) == ids
