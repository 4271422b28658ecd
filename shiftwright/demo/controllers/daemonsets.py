"""The DaemonSet controller, with OpenShift's regard for namespace selectors."""

from shiftwright.demo.controllers import placement
from shiftwright.demo.controllers.pods import start_pod
from shiftwright.demo.controllers.reporting import fingerprint, report
from shiftwright.demo.controllers.world import World
from shiftwright.demo.objects import Object, dig, is_leaving, is_ready, labels_of, name_of, namespace_of
from shiftwright.demo.selectors import expressions_in, satisfies

REVISION = "controller-revision-hash"
ON_DELETE = {"type": "OnDelete"}
TARGET = ("affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms")
ALWAYS_TOLERATED = [
    {"key": f"node.kubernetes.io/{key}", "operator": "Exists", "effect": effect}
    for effect, keys in {
        "NoExecute": ("not-ready", "unreachable"),
        "NoSchedule": ("disk-pressure", "memory-pressure", "pid-pressure", "unschedulable"),
    }.items()
    for key in keys
]


def reconcile(world: World, daemonset: Object) -> None:
    """Sync when something that the controller watches has changed, or while pods are refused.

    It does not watch namespaces, so a new selector there has no effect until the next sync.
    """
    store, uid = world.store, daemonset["metadata"]["uid"]
    watched = (
        [item["metadata"]["resourceVersion"] for item in (daemonset, *store.children("pods", daemonset))],
        [(labels_of(node), dig(node, "spec", "taints")) for node in store.all("nodes")],
        placement.default_selector(world),  # a change of it restarts the controller
    )
    if world.synced.get(uid) != watched:
        world.synced[uid] = watched if _sync(world, daemonset) else None


def _sync(world: World, daemonset: Object) -> bool:
    """Make and delete pods, and tell whether admission took them all."""
    store, template = world.store, daemonset["spec"]["template"]
    spec = template["spec"] | {"tolerations": template["spec"].get("tolerations", []) + ALWAYS_TOLERATED}
    selected = [node for node in store.all("nodes") if _selects(world, daemonset, node)]
    effects = {name_of(node): {taint["effect"] for taint in placement.untolerated(spec, node)} for node in selected}
    wanted = [node for node, against in effects.items() if not against]
    pods = {_node_of(pod): pod for pod in store.children("pods", daemonset)}
    revision = fingerprint(template)
    current = [node for node in wanted if node in pods and labels_of(pods[node])[REVISION] == revision]
    for node, pod in pods.items():
        outdated = labels_of(pod)[REVISION] != revision and dig(daemonset, "spec", "updateStrategy") != ON_DELETE
        if outdated or node not in effects or "NoExecute" in effects[node]:
            store.delete("pods", pod)
    extra = {"metadata": {"labels": {REVISION: revision}}}
    admitted = not any(
        start_pod(world, daemonset, extra | {"spec": _aimed(world, spec, node)}) for node in wanted if node not in pods
    )
    if not admitted and world.scenario.release == 3:
        # Kubernetes 1.6 gives up before it writes the status, which is how DESIRED stays at 0.
        wanted = []
    ready = sum(is_ready(pods[node]) for node in wanted if node in pods)
    report(
        store,
        "daemonsets",
        daemonset,
        observedGeneration=daemonset["metadata"]["generation"] if admitted or world.scenario.release > 3 else None,
        desiredNumberScheduled=len(wanted),
        currentNumberScheduled=sum(node in pods and not is_leaving(pods[node]) for node in wanted),
        numberMisscheduled=len(pods.keys() - set(wanted)),
        numberReady=ready,
        numberAvailable=ready or None,
        numberUnavailable=len(wanted) - ready or None,
        updatedNumberScheduled=len(current) or None,
    )
    return admitted


def _selects(world: World, daemonset: Object, node: Object) -> bool:
    namespace, own = namespace_of(daemonset), placement.matches(daemonset["spec"]["template"]["spec"], node)
    if world.scenario.release == 3:
        return own
    return own and satisfies(labels_of(node), expressions_in(placement.namespace_selector(world, namespace)[1]))


def _aimed(world: World, spec: Object, node: str) -> Object:
    """Up to Kubernetes 1.11 the controller binds the pod itself; later it leaves the scheduler one choice."""
    if world.scenario.release == 3:
        return {"nodeName": node}
    terms = [{"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}]
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}
    return {"tolerations": spec["tolerations"], "affinity": {"nodeAffinity": required}}


def _node_of(pod: Object) -> str:
    return str(pod["spec"].get("nodeName") or dig(pod["spec"], *TARGET)[0]["matchFields"][0]["values"][0])
