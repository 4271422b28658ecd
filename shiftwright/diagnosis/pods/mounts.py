"""Why a pod's volume is not attached or mounted. The messages are those of the kubelet and the attach controller."""

import re

from shiftwright.diagnosis import links
from shiftwright.diagnosis.events import gist, without_ids
from shiftwright.diagnosis.pods.failures import NODES, Failure, Reason
from shiftwright.diagnosis.pods.starts import missing_key, missing_object, named_cause
from shiftwright.diagnosis.pods.workloads import workload_of
from shiftwright.diagnosis.scheduling import is_finished, node_of
from shiftwright.diagnosis.scheduling.volumes import claim_names
from shiftwright.diagnosis.storage.drivers import node_plugin
from shiftwright.diagnosis.storage.users import users_of
from shiftwright.model.address import Address, Obj
from shiftwright.model.objects import controller_of, dig, is_deleting, name_of
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import quote

_NO_DRIVER = re.compile(r"driver name (\S+) not found in the list of registered|does not contain driver (\S+)")
_NO_KEY = re.compile(r"references non-existent (config|secret) key:? (\S+)")
_VOLUME = re.compile(r'for volume "([^"]+)" *:? *(.*)', re.DOTALL)


def why_not_mounted(cluster: Snapshot, one: Failure, whole: Obj, event: Obj) -> Reason | None:
    """None when what the event misses is there by now."""
    message = event["message"]
    said, parts = gist(message, 400), _VOLUME.search(message)
    volume, error = parts.groups() if parts else ("", message)
    if found := re.search(r'configmaps? "([^"]+)" not found', message):
        config_map = cluster.attempt(cluster.get, Address("configmaps", one.namespace, found[1]))
        if isinstance(config_map, dict):
            return None
    if reason := named_cause(one, message):
        return reason
    if found := _NO_KEY.search(message):
        spec: Obj = next((each for each in _volumes(whole) if each.get("name") == volume), {})
        kind, name = ("Secret" if found[1] == "secret" else "ConfigMap"), _source_name(spec)
        return missing_key(
            f"{kind} {one.namespace}/{name}" if name else f"the {kind} of volume {volume}", found[2], said
        )
    if found := _NO_DRIVER.search(message):
        return _no_driver(cluster, found[1] or found[2], said)
    pvc = _claim_of(cluster, one, volume)
    what = f"PVC {one.namespace}/{pvc}" if pvc else f"the volume {volume}" if volume else "its volumes"
    if "Multi-Attach" in message:
        return _attached_elsewhere(cluster, one, pvc, what, said)
    verb = "attach" if event["reason"] == "FailedAttachVolume" else "mount"
    fix = "Check the storage system and the node's way to it. Keep the PVC: the kubelet tries again by itself."
    if is_host_path := "hostPath type check failed" in message:
        fix = "Correct the hostPath in the pod template, or keep the pod to the nodes that have it."
    return Reason(
        f"cannot {verb} {what} on {NODES}: {gist(error.rpartition('Output: ')[2])}",
        fix,
        (said,),
        shared=without_ids(gist(error), one.pod) if parts else None,
        of_template=is_host_path,
        caused_by=tuple(links.pvc(one.namespace, name) for name in ([pvc] if pvc else claim_names(one.pod))),
    )


def without_events(cluster: Snapshot, one: Failure, whole: Obj) -> Reason | None:
    """The first ConfigMap that the pod has to mount, and that does not exist."""
    sources = (volume.get("configMap") or {} for volume in _volumes(whole))
    names = [source["name"] for source in sources if source.get("name") and not source.get("optional")]
    addresses = [Address("configmaps", one.namespace, name) for name in names]
    cluster.want(*addresses)
    absent = next((address.name for address in addresses if cluster.attempt(cluster.get, address) is None), None)
    return missing_object("ConfigMap", one.namespace, absent) if absent else None


def held_elsewhere(cluster: Snapshot, one: Failure) -> Reason | None:
    """A ReadWriteOnce PVC that is in use on another node. The attach controller's event on that comes only once."""
    for name in claim_names(one.pod):
        pvc = cluster.attempt(cluster.get, Address("persistentvolumeclaims", one.namespace, name))
        if dig(pvc, "spec", "accessModes") == ["ReadWriteOnce"] and any(
            dig(pod, "status", "phase") == "Running" for pod in _on_other_nodes(cluster, one, name)
        ):
            said = "No current event says why it waits. The PVC is ReadWriteOnce"
            return _attached_elsewhere(cluster, one, name, f"PVC {one.namespace}/{name}", said)
    return None


def _on_other_nodes(cluster: Snapshot, one: Failure, pvc: str) -> list[Obj]:
    users = users_of(cluster, one.namespace, one.namespace, pvc)
    return [pod for pod in users if node_of(pod) not in ("", node_of(one.pod)) and not is_finished(pod)]


def _volumes(whole: Obj) -> list[Obj]:
    return list(dig(whole, "spec", "volumes", default=[]))


def _source_name(volume: Obj) -> str:
    return str(dig(volume, "configMap", "name") or dig(volume, "secret", "secretName") or "")


def _claim_of(cluster: Snapshot, one: Failure, volume: str) -> str | None:
    """The pod's PVC that is bound to the PersistentVolume. Events name only that."""
    names = claim_names(one.pod)
    pvcs = [cluster.attempt(cluster.get, Address("persistentvolumeclaims", one.namespace, name)) for name in names]
    bound = (name for name, pvc in zip(names, pvcs, strict=True) if dig(pvc, "spec", "volumeName") == volume)
    return next(bound, names[0] if len(names) == 1 and volume.startswith("pvc-") else None)


def _no_driver(cluster: Snapshot, driver: str, said: str) -> Reason:
    says = f"cannot mount a volume: the CSI driver {driver} is not registered on {NODES}"
    if plugin := node_plugin(cluster, driver):
        fix = f"Its pod has to run there. See why it does not: shiftwright diagnose daemonset {quote(plugin)}"
        says += f". It comes from DaemonSet {plugin}"
        return Reason(says, fix, (said,), shared=driver, caused_by=(plugin,))
    fix = "Install the driver, or let its DaemonSet run on that node: it may lack a toleration."
    return Reason(says, fix, (said,), shared=driver)


def _attached_elsewhere(cluster: Snapshot, one: Failure, pvc: str | None, what: str, said: str) -> Reason:
    says = f"cannot attach {what}, which only one node at a time can use (Multi-Attach)"
    others = _on_other_nodes(cluster, one, pvc) if pvc else []
    if not others:
        fix = (
            "It is still attached to an earlier node: oc get volumeattachments\n"
            "Detach it by force only once that node is off. Two nodes that write to it corrupt its data."
        )
        return Reason(says, fix, (said,))
    holder = min(others, key=lambda pod: dig(pod, "status", "phase") != "Running")
    fix = "Give each of them a PVC of its own, as a StatefulSet does, or use storage that is ReadWriteMany."
    if is_deleting(holder):
        fix = "It is freed when that pod has gone. Force nothing while its node may still write to the volume."
    elif workload_of(holder) == workload_of(one.pod) and controller_of(holder) != controller_of(one.pod):
        fix = (
            "The rolling update keeps the old pod until the new one is Ready, so it never ends. "
            "Set the strategy to Recreate. The application is then down during each rollout."
        )
    lost = (links.node_ready(node_of(holder)),)
    return Reason(f"{says}: pod {name_of(holder)} has it on {node_of(holder)}", fix, (said,), caused_by=lost)
