"""Default service accounts, the taints of a node's state, and garbage."""

from shiftwright.demo.controllers.reporting import report
from shiftwright.demo.controllers.world import World
from shiftwright.demo.objects import Object, dig, holds, is_leaving, name_of, namespace_of, owner_uids

CORDONED, NOT_READY = "node.kubernetes.io/unschedulable", "node.kubernetes.io/not-ready"


def furnish(world: World, namespace: Object) -> None:
    store, name = world.store, name_of(namespace)
    if world.scenario.release > 3:
        store.patch("namespaces", namespace, {"metadata": {"labels": {"kubernetes.io/metadata.name": name}}})
    report(store, "namespaces", namespace, phase="Active")
    if not store.find("serviceaccounts", "default", name):
        store.create("serviceaccounts", {"metadata": {"name": "default", "namespace": name}})


def taint_by_state(world: World, node: Object) -> None:
    if world.scenario.release == 3:
        return
    states = {CORDONED: dig(node, "spec", "unschedulable"), NOT_READY: not holds(node, "Ready")}
    taints = [taint for taint in dig(node, "spec", "taints", default=[]) if taint["key"] not in states]
    taints += [{"key": key, "effect": "NoSchedule"} for key, applies in states.items() if applies]
    world.store.patch("nodes", node, {"spec": {"taints": taints or None}})


def collect_garbage(world: World) -> None:
    store = world.store
    everything = [(plural, item) for plural in store.resources for item in store.all(plural)]
    staying = {item["metadata"]["uid"] for _, item in everything if not _waits_for_dependents(item)}
    owners = {uid for _, item in everything for uid in owner_uids(item)}
    for plural, item in everything:
        if namespace_of(item) and not store.find("namespaces", namespace_of(item)):
            store.remove(plural, item)
        elif _waits_for_dependents(item) and item["metadata"]["uid"] not in owners:
            others = [name for name in item["metadata"]["finalizers"] if name != "foregroundDeletion"]
            store.patch(plural, item, {"metadata": {"finalizers": others}})
        elif owner_uids(item) and staying.isdisjoint(owner_uids(item)):
            store.delete(plural, item)


def _waits_for_dependents(item: Object) -> bool:
    return is_leaving(item) and "foregroundDeletion" in item["metadata"].get("finalizers", [])
