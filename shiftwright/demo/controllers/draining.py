"""The Machine API's drain controller."""

from shiftwright.demo.controllers.budgets import admit_eviction
from shiftwright.demo.controllers.reporting import condition, event
from shiftwright.demo.objects import Object, annotations_of, condition_of, dig, is_leaving, name_of, namespace_of
from shiftwright.demo.refusal import Refusal
from shiftwright.demo.store import Store

SOURCE = "machine-drain-controller"
SECONDS_PER_ATTEMPT = 20


def drain(store: Store, machine: Object, node: Object | None) -> Object | None:
    """Go on with the drain of a deleted Machine, and give its Drained condition once that is true.

    A drain that is held leaves no condition. Its only trace is a Normal event.
    """
    if not node or "machine.openshift.io/exclude-node-draining" in annotations_of(machine):
        event(store, machine, SOURCE, "DrainSkipped", "Node drain skipped")
        return condition("Drained", True, "", "Node drain skipped")
    if dig(machine, "spec", "lifecycleHooks", "preDrain"):
        event(store, machine, SOURCE, "DrainBlocked", "Drain blocked by pre-drain hook")
        return None
    event(store, machine, SOURCE, "DrainProceeds", "Node drain proceeds")
    if not (errors := evict_all(store, node)):
        event(store, machine, SOURCE, "DrainSucceeded", "Node drain succeeded")
        return condition("Drained", True, "", "Drain finished successfully")
    if store.has_passed(SECONDS_PER_ATTEMPT, since=machine["metadata"]["deletionTimestamp"]):
        listed = errors[0] if len(errors) == 1 else f"[{', '.join(errors)}]"
        event(store, machine, SOURCE, "DrainRequeued", f"Node drain requeued: {listed}", every=SECONDS_PER_ATTEMPT)
    return None


def evict_all(store: Store, node: Object) -> list[str]:
    """One attempt to cordon and drain a node. There is an error for each pod that has not gone yet."""
    store.patch("nodes", node, {"spec": {"unschedulable": True}})
    unreachable = condition_of(node, "Ready").get("status") == "Unknown"
    pods = [pod for pod in store.all("pods") if pod["spec"].get("nodeName") == name_of(node) and not _stays(pod)]
    return [_evict(store, pod) for pod in pods if not (unreachable and is_leaving(pod))]


def _stays(pod: Object) -> bool:
    owners = [owner["kind"] for owner in pod["metadata"].get("ownerReferences", [])]
    return "DaemonSet" in owners or "kubernetes.io/config.mirror" in annotations_of(pod)


def _evict(store: Store, pod: Object) -> str:
    """Ask for the eviction, and give the error that the attempt ends with if the pod is still there by then."""
    name, namespace, timeout = name_of(pod), namespace_of(pod), f"global timeout reached: {SECONDS_PER_ATTEMPT}s"
    try:
        admit_eviction(store, pod)
    except Refusal as refusal:
        return f'error when evicting pods/"{name}" -n "{namespace}": {timeout if refusal.code == 429 else refusal}'
    store.delete("pods", pod)
    return f'error when waiting for pod "{name}" in namespace "{namespace}" to terminate: {timeout}'
