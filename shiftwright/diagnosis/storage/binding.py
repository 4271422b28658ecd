"""Why a PVC is Pending. Mirrors the persistent volume controller."""

from dataclasses import dataclass
from datetime import timedelta

from shiftwright.diagnosis.events import events_of, gist, without_ids
from shiftwright.diagnosis.scheduling.volumes import SELECTED_NODE, class_of, mismatches
from shiftwright.diagnosis.storage.drivers import provisioner_workload
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Ref
from shiftwright.model.objects import annotations_of, created_at, dig, name_of
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import quote, some

STORAGE_CLASSES = "storageclasses.storage.k8s.io"
_PROVISIONING = timedelta(minutes=2)
_DEFAULT = ("storageclass.kubernetes.io/is-default-class", "storageclass.beta.kubernetes.io/is-default-class")
_ANEW = "A PVC's class cannot be changed, but one that was never bound holds no data, and can be made anew."


@dataclass(frozen=True)
class Unbound:
    why: str
    fix: str
    key: str = ""  # what PVCs with the same cause have in common, where that is not `why`
    caused_by: tuple[Ref, ...] = ()


def is_new(cluster: Snapshot, pvc: Obj) -> bool:
    """Whether it may rightly still be Pending."""
    made = created_at(pvc)
    return made is not None and cluster.now - made <= _PROVISIONING


def why_unbound(cluster: Snapshot, pvc: Obj) -> Unbound | None:
    """None for one that is new, or waits for its first pod."""
    if is_new(cluster, pvc):
        return None
    if wanted := dig(pvc, "spec", "volumeName"):
        volume = cluster.get(Address("persistentvolumes", name=wanted))
        wrong = ", and ".join(mismatches(volume, pvc)) if volume else "does not exist"
        fix = "Correct the PersistentVolume, or make the PVC anew with another volumeName."
        return Unbound(f"PersistentVolume {wanted}, its volumeName, {wrong}", fix) if wrong else None
    classes, name = {name_of(one): one for one in cluster.all(STORAGE_CLASSES)}, class_of(pvc)
    known = f"The cluster has {some(classes)}." if classes else "The cluster has no StorageClass."
    if not name and dig(pvc, "spec", "storageClassName") is None:
        if any(annotations_of(one).get(key) == "true" for one in classes.values() for key in _DEFAULT):
            return Unbound("no StorageClass is named, as the default one came later", f"{known} {_ANEW}")
        fix = f"{known} Name one in the PVC, or mark one with {_DEFAULT[0]}=true, which holds for the whole cluster."
        return _no_volume(cluster, pvc) or Unbound("no StorageClass is named, and the cluster has no default one", fix)
    if name and name not in classes:
        fix = f"{known} Create the class, or use another. {_ANEW}"
        return _no_volume(cluster, pvc) or Unbound(f"StorageClass {name} does not exist", fix)
    storage = classes.get(name, {})
    if storage.get("volumeBindingMode") == "WaitForFirstConsumer" and SELECTED_NODE not in annotations_of(pvc):
        # After some failures, the provisioner takes the node off again.
        return _failure(cluster, pvc, storage)
    if not name or storage.get("provisioner") == "kubernetes.io/no-provisioner":
        what = f"StorageClass {name} has no provisioner" if name else 'storageClassName is ""'
        fix = "Create a PersistentVolume that suits it, or use a class that provisions."
        return _no_volume(cluster, pvc) or Unbound(f"{what}, and no PersistentVolume is free for it", fix)
    return _failure(cluster, pvc, storage) or _no_answer(cluster, storage)


def _no_volume(cluster: Snapshot, pvc: Obj) -> Unbound | None:
    """What is wrong with the unbound PersistentVolume of its class that comes nearest."""
    volumes = cluster.once(_unbound_volumes).get(class_of(pvc), ())[:50]
    wrong, name = min(
        ((mismatches(one, pvc), name_of(one)) for one in volumes), key=lambda pair: len(pair[0]), default=([], "")
    )
    fix = "Create a PersistentVolume that suits the PVC, or make the PVC anew to suit this one. "
    fix += "A Released one still holds the data of its last PVC."
    return Unbound(f"no PersistentVolume suits it: {name} {', and '.join(wrong)}", fix) if wrong else None


def _unbound_volumes(cluster: Snapshot) -> dict[str, list[Obj]]:
    volumes = cluster.attempt(cluster.all, "persistentvolumes")
    by_class: dict[str, list[Obj]] = {}
    for volume in volumes if isinstance(volumes, list) else ():
        if dig(volume, "status", "phase") != "Bound":
            by_class.setdefault(class_of(volume), []).append(volume)
    return by_class


def _failure(cluster: Snapshot, pvc: Obj, storage: Obj) -> Unbound | None:
    for event in events_of(cluster, "PersistentVolumeClaim", pvc, "ProvisioningFailed"):
        error = gist(event["message"].split(f'StorageClass "{name_of(storage)}": ')[-1])
        whose = f"the provisioner {storage.get('provisioner')} of StorageClass {name_of(storage)}"
        fix = (
            "Correct what it names: in the PVC, the class's parameters or the storage system. It tries again by itself."
        )
        return Unbound(f"{whose} fails: {error}", fix, whose + without_ids(error, pvc))
    return None


def _no_answer(cluster: Snapshot, storage: Obj) -> Unbound:
    provisioner = str(storage.get("provisioner"))
    why = f"the provisioner {provisioner} of StorageClass {name_of(storage)} has made no volume"
    if not (found := cluster.once(provisioner_workload, provisioner)):
        return Unbound(why, "See whether that provisioner is installed and running, and is spelt so in the class.")
    kind, workload = found
    ref = Ref.of(kind, workload)
    where = f"{kind.lower()}/{quote(ref.name)} -n {quote(ref.namespace)}"
    if dig(workload, "spec", "replicas") == 0:
        return Unbound(
            f"{why}, and {kind} {ref} is scaled to 0", f"If that was not meant: oc scale {where} --replicas=1"
        )
    if not dig(workload, "status", "readyReplicas"):
        return Unbound(f"{why}, and {kind} {ref} has no Ready pod", "Bring that up first.", caused_by=(ref,))
    return Unbound(why, f"By its name, {kind} {ref} provisions it. Read its log: oc logs {where} --all-containers")
