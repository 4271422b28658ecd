"""Default service accounts, the taints of a node's state, and garbage."""

from shiftwright.demo.controllers.reporting import report
from shiftwright.demo.controllers.world import World
from shiftwright.demo.objects import Object, condition_of, dig, is_leaving, name_of, namespace_of, owner_uids

CORDONED, NOT_READY, UNREACHABLE = (
    f"node.kubernetes.io/{key}" for key in ("unschedulable", "not-ready", "unreachable")
)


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
    ready, before = condition_of(node, "Ready").get("status"), dig(node, "spec", "taints", default=[])
    wanted = [(CORDONED, "NoSchedule")] if dig(node, "spec", "unschedulable") else []
    if ready != "True":
        wanted += [(UNREACHABLE if ready == "Unknown" else NOT_READY, effect) for effect in ("NoSchedule", "NoExecute")]
    added = {(taint["key"], taint["effect"]): taint.get("timeAdded") for taint in before}
    taints = [taint for taint in before if taint["key"] not in (CORDONED, NOT_READY, UNREACHABLE)]
    taints += [
        {"key": key, "effect": effect, "timeAdded": added.get((key, effect)) or world.store.now()}
        for key, effect in wanted
    ]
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
