"""The scheduler. It honours selectors, taints, volumes, anti-affinity and topology spread, but not requests."""

from collections import Counter

from shiftwright.demo.controllers import placement, volumes
from shiftwright.demo.controllers.housekeeping import CORDONED
from shiftwright.demo.controllers.reporting import condition, event, report
from shiftwright.demo.controllers.world import World
from shiftwright.demo.objects import Object, dig, holds, is_leaving, labels_of, name_of, namespace_of
from shiftwright.demo.selectors import selects
from shiftwright.demo.store import Store


def schedule(world: World, pod: Object) -> None:
    store = world.store
    if pod["spec"].get("nodeName"):
        return
    nodes = store.all("nodes")
    objections = {name_of(node): _objection(store, pod, node) for node in nodes}
    if fitting := [node for node in nodes if not objections[name_of(node)]]:
        load = Counter(other["spec"].get("nodeName") for other in store.all("pods"))
        node = min(fitting, key=lambda node: load[name_of(node)])
        volumes.provision(store, pod, node)
        store.patch("pods", pod, {"spec": {"nodeName": name_of(node)}})
        report(store, "pods", pod, condition("PodScheduled", True))
        assigned = f"Successfully assigned {namespace_of(pod)}/{name_of(pod)} to {name_of(node)}"
        event(store, pod, "default-scheduler", "Scheduled", assigned)
    else:
        counted = ", ".join(sorted(f"{count} node(s) {why}" for why, count in Counter(objections.values()).items()))
        message = f"0/{len(nodes)} nodes are available: {counted}."
        report(store, "pods", pod, condition("PodScheduled", False, "Unschedulable", message), phase="Pending")
        event(store, pod, "default-scheduler", "FailedScheduling", message)


def _objection(store: Store, pod: Object, node: Object) -> str | None:
    """The first filter that refuses the node, in the real scheduler's order."""
    spec, cordon = pod["spec"], {"key": CORDONED, "effect": "NoSchedule"}
    if dig(node, "spec", "unschedulable") and not placement.tolerating(spec, cordon):
        return "were unschedulable"
    if taint := next(placement.untolerated(spec, node), None):
        return f"had untolerated taint {{{taint['key']}: {taint.get('value', '')}}}"
    if not dig(node, "spec", "taints") and not holds(node, "Ready"):  # OpenShift 3 has no taints for a node's state
        return "were not ready"
    if not placement.matches(spec, node):
        return "didn't match Pod's node affinity/selector"
    if not volumes.reachable(store, pod, node):
        return "had volume node affinity conflict"
    if uneven := _spread_objection(store, pod, node):
        return uneven
    apart = dig(spec, "affinity", "podAntiAffinity", "requiredDuringSchedulingIgnoredDuringExecution", default=[])
    if any(other["spec"].get("nodeName") == name_of(node) for term in apart for other in _peers(store, pod, term)):
        return "didn't match pod anti-affinity rules"
    return None


def _spread_objection(store: Store, pod: Object, node: Object) -> str | None:
    """Tainted and cordoned nodes count as domains. Terminating pods do not count."""
    spread = pod["spec"].get("topologySpreadConstraints", [])
    rules = [rule for rule in spread if rule["whenUnsatisfiable"] == "DoNotSchedule"]
    keys, objection = {rule["topologyKey"] for rule in rules}, "didn't match pod topology spread constraints"
    if not keys <= labels_of(node).keys():
        return f"{objection} (missing required label)"
    for rule in rules:
        domains = {
            name_of(one): labels_of(one)[rule["topologyKey"]]
            for one in store.all("nodes")
            if keys <= labels_of(one).keys() and placement.matches(pod["spec"], one)
        }
        peers = [other for other in _peers(store, pod, rule) if not is_leaving(other)]
        counts = Counter(domains.get(other["spec"].get("nodeName")) for other in peers)
        if counts[domains[name_of(node)]] + 1 - min(counts[domain] for domain in domains.values()) > rule["maxSkew"]:
            return objection
    return None


def _peers(store: Store, pod: Object, term: Object) -> list[Object]:
    return [other for other in store.all("pods", namespace_of(pod)) if selects(term["labelSelector"], labels_of(other))]
