"""PVCs that are Pending, Lost, or deleted and still there."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from shiftwright.diagnosis import links
from shiftwright.diagnosis.events import EVENTS
from shiftwright.diagnosis.namespaces import objects_in
from shiftwright.diagnosis.pods.unready import FINALIZER_ADVICE
from shiftwright.diagnosis.pods.workloads import about, is_older, listed, naming
from shiftwright.diagnosis.scheduling import is_finished, node_of
from shiftwright.diagnosis.storage.binding import STORAGE_CLASSES, Unbound, why_unbound
from shiftwright.diagnosis.storage.drivers import PROVISIONERS
from shiftwright.diagnosis.storage.users import users_of
from shiftwright.diagnosis.triage import needs
from shiftwright.diagnosis.triage.rule import Layer, rule
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, FindingId, Ref, Severity, declare
from shiftwright.model.needs import read, watch
from shiftwright.model.objects import created_at, dig, is_deleting, moment, name_of, qualified_name
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.text import quote, some

PVC_PENDING = declare(
    "pvc-pending",
    "A PVC has had no volume for 2 minutes. The finding names the StorageClass, provisioner or PersistentVolume at "
    "fault. A warning until a pod waits for it.",
)
PVC_LOST = declare("pvc-lost", "A PVC's PersistentVolume has gone, or is bound to another PVC.")
PVC_DELETING = declare(
    "pvc-deleting",
    "A PVC was deleted. An error while a running pod uses it; a warning when a finalizer or a finished pod has held "
    "it for 10 minutes.",
)

_PROTECTION = "kubernetes.io/pvc-protection"
_RETAIN = """'{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}'"""


@rule(
    Layer.STORAGE,
    watch("persistentvolumeclaims", "spec", "status.phase"),
    read("persistentvolumes", "spec", "status"),
    read(STORAGE_CLASSES, "provisioner", "volumeBindingMode"),
    needs.PODS,
    EVENTS,
    *PROVISIONERS,
    namespaced=True,
    optional="PVCs",
)
def pvcs(cluster: Snapshot, namespace: str | None) -> Iterator[Finding]:
    found = objects_in(cluster, "persistentvolumeclaims", namespace)
    yield from found.gaps
    pending: dict[str, tuple[Unbound, list[Obj]]] = {}
    for pvc in found.objects:
        if is_deleting(pvc):
            yield from _deleted(cluster, namespace, pvc)
        elif (phase := dig(pvc, "status", "phase")) == "Lost":
            yield _lost(pvc)
        elif phase == "Pending":
            unbound = cluster.attempt(why_unbound, cluster, pvc)
            if isinstance(unbound, Unread):
                yield unbound.finding
            elif unbound:
                pending.setdefault(unbound.key or unbound.why, (unbound, []))[1].append(pvc)
    for unbound, alike in pending.values():
        names = some(map(qualified_name, alike), 3)
        summary = (f"{len(alike)} PVCs ({names}) are" if alike[1:] else f"PVC {names} is") + f" Pending: {unbound.why}"
        finding = _finding(PVC_PENDING, Severity.WARNING, alike[0], summary, unbound.fix)
        began = min(filter(None, map(created_at, alike)), default=None)
        yield replace(finding, since=began, breaks=tuple(map(_ref, alike)), caused_by=unbound.caused_by)


def _ref(pvc: Obj) -> Ref:
    return links.pvc(pvc["metadata"].get("namespace", ""), name_of(pvc))


def _finding(id: FindingId, severity: Severity, pvc: Obj, summary: str, fix: str) -> Finding:
    return Finding(id, severity, qualified_name(pvc), summary, fix=fix, about=_ref(pvc), breaks=(_ref(pvc),))


def _lost(pvc: Obj) -> Finding:
    volume = dig(pvc, "spec", "volumeName")
    summary = f"PVC {qualified_name(pvc)} is Lost: PersistentVolume {volume} has gone, or is bound to another PVC"
    fix = (
        "The data may still be on the storage system. Keep the PVC. "
        "It binds again to a PersistentVolume of that name that points to the data."
    )
    return _finding(PVC_LOST, Severity.ERROR, pvc, summary, fix)


def _deleted(cluster: Snapshot, scope: str | None, pvc: Obj) -> Iterator[Finding]:
    namespace, stamp = pvc["metadata"].get("namespace", ""), pvc["metadata"]["deletionTimestamp"]
    holders = [pod for pod in users_of(cluster, scope, namespace, name_of(pvc)) if node_of(pod)]
    running = [pod for pod in holders if not is_finished(pod) and not is_deleting(pod)]
    if not is_older(cluster, stamp, timedelta(minutes=1 if running else 10)):
        return
    what, severity = f"PVC {qualified_name(pvc)} was deleted", Severity.WARNING
    if running:
        summary = f"{what} while in use by {naming(running)}. No new pod can use it"
        severity, fix = Severity.ERROR, _saving(cluster, pvc)
    elif holders:
        summary, fix = (
            f"{what}, and is held by {naming(holders)}",
            "It goes once no pod object names it, even a finished one.",
        )
    elif others := [one for one in pvc["metadata"].get("finalizers") or () if one != _PROTECTION]:
        summary, fix = f"{what}, and is held by the finalizer {some(others)}", FINALIZER_ADVICE
    else:
        summary, fix = f"{what}, and is held for a pod that was not seen", _saving(cluster, pvc)
    finding = _finding(PVC_DELETING, severity, pvc, summary, fix)
    yield replace(
        finding,
        evidence=(listed(holders),) if holders else (),
        since=moment(stamp),
        breaks=(*finding.breaks, links.deletion_in(namespace)),
        caused_by=() if running else tuple(about([pod]) for pod in holders if is_deleting(pod)),
    )


def _saving(cluster: Snapshot, pvc: Obj) -> str:
    """How to keep the data. The deletion itself cannot be taken back."""
    name = dig(pvc, "spec", "volumeName", default="")
    volume = cluster.attempt(cluster.get, Address("persistentvolumes", name=name)) if name else None
    after = f"stop the pod, remove the claimRef of the volume, and make the PVC anew with volumeName {name}."
    if dig(volume, "spec", "persistentVolumeReclaimPolicy") == "Retain":
        return f"The deletion cannot be taken back, but the volume is retained. Save the PVC's manifest, {after}"
    return (
        "When its last pod stops the PVC goes, and its data too unless the volume's reclaim policy is Retain. "
        f"Keep that pod running, and first set that: oc patch pv {quote(name)} -p {_RETAIN}\n"
        f"Then save the PVC's manifest, {after}"
    )
