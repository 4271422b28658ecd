"""MachineSets and Machines, on a Google Cloud that has three zones and the installer's firewall rules."""

import re

from shiftwright.demo.controllers.draining import drain
from shiftwright.demo.controllers.joining import new_node
from shiftwright.demo.controllers.reporting import condition, event, report
from shiftwright.demo.controllers.world import Kubelet, World
from shiftwright.demo.objects import (
    Object,
    annotations_of,
    dig,
    holds,
    is_leaving,
    is_ready,
    merged,
    name_of,
    namespace_of,
    owned_by,
)
from shiftwright.demo.store import Store

M = "machine.openshift.io/"
FINALIZER = "machine.machine.openshift.io"
MASTER = "node-role.kubernetes.io/master"
HOOKS = {"Drainable": ("preDrain", "Drain"), "Terminable": ("preTerminate", "Terminate")}
ZONES = ("us-east1-b", "us-east1-c", "us-east1-d")
MACHINE_TYPE = re.compile(r"[a-z]\d[a-z]?-(?:standard|highmem|highcpu|custom)-(\d+)(?:-\d+)?")


def machine_set(world: World, owner: Object) -> None:
    store, wanted = world.store, owner["spec"].get("replicas", 1)
    if is_leaving(owner):
        return
    machines = [machine for machine in store.children("machines", owner) if not is_leaving(machine)]
    for _ in range(wanted - len(machines)):
        metadata = {"generateName": f"{name_of(owner)}-", "namespace": namespace_of(owner)}
        made = merged(owner["spec"]["template"], {"metadata": metadata | {"ownerReferences": owned_by(owner)}})
        machines.append(store.create("machines", made))
    # Marked machines go first, then broken ones. After those the real default is random; oldest first is as unkind.
    machines.sort(key=lambda m: (f"{M}delete-machine" not in annotations_of(m), _has_ready_node(store, m), _born(m)))
    while len(machines) > wanted:
        store.delete("machines", machines.pop(0))
    ready = sum(_has_ready_node(store, machine) for machine in machines) or None
    report(
        store,
        "machinesets",
        owner,
        observedGeneration=owner["metadata"]["generation"],
        labelSelector=",".join(
            sorted(map("=".join, dig(owner, "spec", "selector", "matchLabels", default={}).items()))
        ),
        replicas=len(machines),
        fullyLabeledReplicas=len(machines) or None,
        readyReplicas=ready,
        availableReplicas=ready,
    )


def machine(world: World, item: Object) -> None:
    phase = dig(item, "status", "phase")
    if phase:
        item = _report(world.store, item)
    if is_leaving(item):
        _retire(world, item)
    elif not phase:
        _look_up(world.store, item)
    elif phase == "Provisioning":
        _launch(world, item)
    elif phase == "Provisioned" and (node := world.store.find("nodes", name_of(item))):
        _link(world.store, item, node)


def _report(store: Store, item: Object, *changed: Object, **status: object) -> Object:
    """Update the status. Conditions are kept by type, and those of the lifecycle hooks are always there."""
    conditions = {one["type"]: one for one in (*dig(item, "status", "conditions", default=[]), *changed)}
    for kind, (stage, operation) in HOOKS.items():
        hooks = dig(item, "spec", "lifecycleHooks", stage, default=[])
        listed = " ".join(f"{{Name:{hook['name']} Owner:{hook['owner']}}}" for hook in hooks)
        blocked = _warning(kind, "HookPresent", f"{operation} operation currently blocked by: [{listed}]")
        conditions[kind] = blocked if hooks else condition(kind, True)
    if status:
        status["lastUpdated"] = store.now()
    return report(store, "machines", item, *(conditions[kind] for kind in sorted(conditions)), **status)


def _warning(kind: str, reason: str, message: str) -> Object:
    return condition(kind, False, reason, message) | {"severity": "Warning"}


def _born(item: Object) -> str:
    return str(item["metadata"]["creationTimestamp"])


def _provider(item: Object) -> Object:
    return dict(dig(item, "spec", "providerSpec", "value", default={}))


def _has_ready_node(store: Store, item: Object) -> bool:
    node = store.find("nodes", dig(item, "status", "nodeRef", "name", default=""))
    return bool(node and is_ready(node))


def _look_up(store: Store, item: Object) -> None:
    store.patch("machines", item, {"metadata": {"finalizers": [FINALIZER]}})
    if (zone := _provider(item).get("zone")) in ZONES:
        absent = _warning("InstanceExists", "InstanceNotCreated", "Instance has not been created")
        _report(store, item, absent, phase="Provisioning")
    else:
        # From 4.13 on, this condition is the only trace: there is no errorMessage and no event.
        message = f"Failed to check if machine exists: {zone}: Zone does not exist"
        unknown = condition("InstanceExists", None, "ErrorCheckingProvider", message)
        _report(store, item, unknown, phase="Failed")


def _launch(world: World, item: Object) -> None:
    store, name, provider = world.store, name_of(item), _provider(item)
    kind, region, zone = provider.get("machineType", ""), provider["region"], provider["zone"]
    if not (size := MACHINE_TYPE.fullmatch(kind)):
        message = f"error launching instance: googleapi: Error 400: Machine type '{kind}' does not exist in '{zone}'"
        store.patch("machines", item, {"metadata": {"annotations": {f"{M}instance-state": "Unknown"}}})
        _report(store, item, phase="Failed", errorReason="InvalidConfiguration", errorMessage=message)
        event(store, item, "gcpcontroller", "FailedCreate", message)
        return
    identity = {"providerID": f"gce://{provider['projectID']}/{zone}/{name}"}
    labels = {f"{M}instance-type": kind, f"{M}region": region, f"{M}zone": zone}
    state = {f"{M}instance-state": "RUNNING"}
    store.patch("machines", item, {"metadata": {"labels": labels, "annotations": state}, "spec": identity})
    taken = {dig(other, "status", "addresses", default=[{}])[0].get("address") for other in store.all("machines")}
    address = next(free for n in range(2, 16000) if (free := f"10.0.{128 + n // 250}.{n % 250}") not in taken)
    names = [f"{name}.{zone}.c.{provider['projectID']}.internal", name]
    _report(
        store,
        item,
        condition("InstanceExists", True),
        phase="Provisioned",
        addresses=[{"type": "InternalIP", "address": address}, *({"type": "InternalDNS", "address": n} for n in names)],
        providerStatus={"instanceId": name, "instanceState": "RUNNING"},
    )
    event(store, item, "gcpcontroller", "FailedCreate", f"{name}: reconciler failed to Create machine: requeue in: 20s")
    cluster = item["metadata"]["labels"][f"{M}cluster-api-cluster"]
    # Only these tags get through the firewall to Ignition. Any other machine runs, and is never heard from.
    roles = {f"{cluster}-worker": ("worker",), f"{cluster}-control-plane": ("master", "control-plane")}
    if role := next((roles[tag] for tag in provider.get("tags", []) if tag in roles), None):
        labels = {f"node-role.kubernetes.io/{one}": "" for one in role} | {
            "node.kubernetes.io/instance-type": kind,
            "topology.kubernetes.io/region": region,
            "topology.kubernetes.io/zone": zone,
        }
        spec = identity | ({"taints": [{"key": MASTER, "effect": "NoSchedule"}]} if MASTER in labels else {})
        node = new_node(world, name, address, int(size[1]), {"metadata": {"labels": labels}, "spec": spec})
        world.kubelets[name] = Kubelet(node, approved_for_it=True)


def _link(store: Store, item: Object, node: Object) -> None:
    """The Machine's labels and taints reach the Node only now, after it has registered."""
    link = {"annotations": {f"{M}machine": f"{namespace_of(item)}/{name_of(item)}"}}
    taints = dig(node, "spec", "taints", default=[]) + dig(item, "spec", "taints", default=[])
    metadata = merged(dig(item, "spec", "metadata"), link)
    store.patch("nodes", node, {"metadata": metadata, "spec": {"taints": taints or None}})
    reference = {"kind": "Node", "name": name_of(node), "uid": node["metadata"]["uid"]}
    _report(store, item, phase="Running", nodeRef=reference)


def _retire(world: World, item: Object) -> None:
    store, node = world.store, world.store.find("nodes", name_of(item))
    if dig(item, "status", "phase") != "Deleting":
        _report(store, item, phase="Deleting")
    elif not holds(item, "Drained"):
        if drained := drain(store, item, node):
            _report(store, item, drained)
    elif not holds(item, "Terminable"):
        return
    elif world.kubelets.pop(name_of(item), None) and node:
        store.delete("nodes", node)
    else:
        others = [name for name in item["metadata"]["finalizers"] if name != FINALIZER]
        store.patch("machines", item, {"metadata": {"finalizers": others}})
