from tests.builders import (
    ago,
    api_object,
    event,
    mounting,
    node,
    pod,
    pvc,
    running,
    storage_class,
    unschedulable,
    workload,
)
from tests.lab.cases import case

FAST = storage_class("fast")


def user(status, **spec):
    return pod("db-0", status, of="db", volumes=mounting("data"), **spec)


def volume(phase, size="5Gi", **spec):
    spec = {"capacity": {"storage": size}, "accessModes": ["ReadWriteOnce"], "hostPath": {"path": "/srv"}} | spec
    return api_object("v1", "PersistentVolume", "pv1", spec=spec, status={"phase": phase})


@case(("pvc-pending", ["volume"]), says=["PVC shop/data is Pending: StorageClass fats does not exist", "has fast"])
def test_a_missing_class_is_the_cause_of_a_pending_pod():
    return [node("a"), FAST, pvc("data", "Pending", storageClassName="fats"), user(unschedulable())]


@case("pvc-pending", says=["2 PVCs", "no default"])
def test_no_default_class_is_one_finding():
    return [node("a"), FAST, pvc("data", "Pending"), pvc("logs", "Pending")]


@case("pvc-pending", says=["pv1 has 1Gi where 5Gi is requested"])
def test_a_static_volume_that_is_too_small():
    return [
        node("a"),
        volume("Available", "1Gi", storageClassName="hand"),
        pvc("data", "Pending", storageClassName="hand"),
    ]


@case("pvc-pending", says=["disk.csi.example of StorageClass fast fails: quota exceeded"])
def test_a_provisioner_that_fails():
    claim = pvc("data", "Pending", storageClassName="fast")
    said = 'failed to provision volume with StorageClass "fast": rpc error: code = Internal desc = quota exceeded'
    return [node("a"), FAST, claim, event(claim, "ProvisioningFailed", said)]


@case("pvc-pending", says=["Deployment shop/disk-csi-controller is scaled to 0"])
def test_a_provisioner_that_does_not_run():
    provisioner = workload("Deployment", "disk-csi-controller", replicas=0)
    return [node("a"), FAST, provisioner, pvc("data", "Pending", storageClassName="fast")]


@case()
def test_a_new_pvc_and_one_that_waits_for_its_first_pod():
    new = pvc("new", "Pending", storageClassName="fast", metadata={"creationTimestamp": ago(seconds=5)})
    late = storage_class("late", volumeBindingMode="WaitForFirstConsumer")
    return [node("a"), FAST, late, new, pvc("data", "Pending", storageClassName="late")]


@case("pvc-lost", says=["PersistentVolume pv1 has gone", "Keep the PVC"])
def test_a_lost_pvc():
    return [node("a"), pvc("data", "Lost", volumeName="pv1")]


@case("pvc-deleting", says=["in use by 1 pod of StatefulSet shop/db", "Keep that pod running", "oc patch pv pv1"])
def test_a_pvc_that_was_deleted_while_in_use():
    deleted = {"deletionTimestamp": ago(hours=1), "finalizers": ["kubernetes.io/pvc-protection"]}
    claim = pvc("data", "Bound", volumeName="pv1", metadata=deleted)
    return [node("a"), claim, volume("Bound", persistentVolumeReclaimPolicy="Delete"), user(running(), nodeName="a")]


@case("pvc-deleting", says=["held by the finalizer backup.example/keep"])
def test_a_finalizer_holds_a_pvc():
    deleted = {"deletionTimestamp": ago(hours=1), "finalizers": ["backup.example/keep"]}
    return [node("a"), pvc("data", "Bound", metadata=deleted)]
