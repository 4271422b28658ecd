"""The next step for a Pending or refused pod destroys and widens nothing."""

import pytest

from shiftwright.diagnosis.triage import triage
from shiftwright.model.platform import Flavour, Platform, WhichPlatform
from tests.builders import APART, LONG_AGO, failed_create, namespace, node, pod, replica, running, unschedulable
from tests.diagnosis.triage.test_causes import Whole

MASTER, WORKER, INFRA = (f"node-role.kubernetes.io/{role}" for role in ("master", "worker", "infra"))
INGRESS, REGISTRY = "openshift-ingress", "openshift-image-registry"


def advice(*objects):
    cluster = Whole([namespace(INGRESS), namespace(REGISTRY), *objects])
    cluster.record(WhichPlatform(), Platform(Flavour.OPENSHIFT4, "v1.33.0", "4.20.0"))
    found = (one for top in triage(cluster).findings for _, one in [(0, top), *top.beneath()])
    (finding,) = (one for one in found if one.about and one.about.namespace and not one.id.startswith("pvc-"))
    return finding.fix


def dedicated(name, role):
    return node(name, labels={role: ""}, taints=[{"key": role, "effect": "NoSchedule"}])


def worker(name="w"):
    return node(name, labels={WORKER: ""})


def router(revision, suffix, status, deployment="router", **spec):
    made = replica(deployment, revision, suffix, status, namespace=INGRESS, **spec)
    made["spec"]["containers"][0]["ports"] = [{"containerPort": 80, "hostPort": 80}]
    return made


@pytest.mark.parametrize(
    ("holder", "wanted"),
    [
        (router("b", "0", running(), nodeName="w"), "fewer replicas"),
        (router("a", "0", running(), nodeName="w"), "maxUnavailable"),
        (router("a", "0", running(), "shard", nodeName="w"), "may be serving"),
    ],
)
def test_the_pod_that_holds_a_host_port_is_left_running(holder, wanted):
    fix = advice(worker(), holder, router("b", "1", unschedulable()))
    assert wanted in fix and "remove" not in fix


def test_replicas_that_keep_apart_need_a_node_and_keep_their_anti_affinity():
    placed = replica("web", "a", "0", running(), nodeName="w", affinity=APART)
    fix = advice(worker(), placed, replica("web", "a", "1", unschedulable(), affinity=APART))
    assert "Add such a node" in fix and "Relax" not in fix


@pytest.mark.parametrize(
    ("key", "may_be_added"),
    [
        ("kubernetes.io/hostname", False),
        ("topology.kubernetes.io/zone", False),
        ("topology.ebs.csi.aws.com/zone", False),
        ("node.openshift.io/os_id", False),
        (INFRA, False),
        ("disk", True),
    ],
)
def test_no_label_is_overwritten_and_only_an_administrators_own_may_be_added(key, may_be_added):
    fix = advice(worker(), pod("web", unschedulable(), nodeSelector={key: "other"}))
    assert f"oc get nodes -L {key}" in fix and "oc label" not in fix
    assert ("add the label" in fix) == may_be_added


@pytest.mark.parametrize("selector", [{}, {WORKER: ""}])
@pytest.mark.parametrize("where", ["shop", INGRESS])
def test_masters_do_not_stand_in_for_missing_workers(selector, where):
    fix = advice(dedicated("m", MASTER), pod("web", unschedulable(), namespace=where, nodeSelector=selector))
    assert fix.startswith("The cluster has no worker node")


def test_an_infra_taint_leads_to_the_move():
    pending = pod("router", unschedulable(), namespace=INGRESS, nodeSelector={INFRA: ""})
    assert advice(worker(), dedicated("i", INFRA), pending).endswith("shiftwright run move-router")


@pytest.mark.parametrize(("state", "may_uncordon"), [("Done", True), ("Working", False), ("Degraded", False)])
def test_a_cordon_is_not_tolerated_nor_lifted_during_an_update(state, may_uncordon):
    cordoned = worker() | {"spec": {"unschedulable": True}}
    cordoned["metadata"]["annotations"] = {"machineconfiguration.openshift.io/state": state}
    fix = advice(cordoned, pod("router", unschedulable(), namespace=INGRESS))
    assert "tolerat" not in fix and ("oc adm uncordon w" in fix) == may_uncordon


@pytest.mark.parametrize(
    ("metadata", "phase", "wanted"),
    [
        ({"deletionTimestamp": LONG_AGO}, "Bound", "Keep that pod running"),
        ({}, "Pending", "provisioner is running"),
        ({}, "Lost", "Keep the PVC"),
    ],
)
@pytest.mark.parametrize("where", ["shop", REGISTRY])
def test_a_volume_is_not_given_up(metadata, phase, wanted, where):
    claim = {"kind": "PersistentVolumeClaim", "metadata": {"name": "data", "namespace": where} | metadata}
    volumes = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
    pending = pod("store", unschedulable(), namespace=where, volumes=volumes)
    fix = advice(worker(), claim | {"spec": {}, "status": {"phase": phase}}, pending)
    assert wanted in fix and "give up" not in fix and "replace" not in fix


@pytest.mark.parametrize(
    ("message", "wanted"),
    [
        ("unable to find annotation openshift.io/sa.scc.uid-range", "cluster-policy-controller"),
        (
            'Internal error occurred: failed calling webhook "check.example": no endpoints',
            "behind the webhook's Service",
        ),
        ("unable to create new content in namespace shop because it is being terminated", "being deleted"),
        ("status unknown for quota: room, resources: pods", "kube-controller-manager"),
    ],
)
def test_the_pod_template_is_not_blamed_for_the_control_plane(message, wanted):
    metadata = {"name": "web-5d", "namespace": "shop", "uid": "one"}
    replica_set = {"kind": "ReplicaSet", "metadata": metadata, "spec": {"replicas": 1}, "status": {}}
    fix = advice(worker(), replica_set, failed_create(replica_set) | {"message": f"Error creating: {message}"})
    assert wanted in fix and "pod template" not in fix
