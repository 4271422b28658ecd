"""A pod's life: admitted, bound to a node, started, and stopped."""

from collections import Counter

from shiftwright.demo.controllers import placement, volumes
from shiftwright.demo.controllers.reporting import condition, event, report
from shiftwright.demo.controllers.world import World
from shiftwright.demo.objects import Object, dig, holds, is_leaving, labels_of, merged, name_of, namespace_of, owned_by
from shiftwright.demo.selectors import selects
from shiftwright.demo.store import Store


def start_pod(world: World, owner: Object, extra: Object) -> bool:
    """Make a pod from the owner's template with `extra` merged in, unless admission refuses it."""
    store, namespace, prefix = world.store, namespace_of(owner), f"{name_of(owner)}-"
    source = f"{owner['kind'].lower()}-controller"
    pod = merged(owner["spec"]["template"], extra)
    account = pod["spec"].get("serviceAccountName") or "default"
    upstream = placement.upstream_selector(world, namespace)
    injected = placement.project_selector(world, namespace) if upstream is None else upstream
    if not store.find("serviceaccounts", account, namespace):
        refusal = f'error looking up service account {namespace}/{account}: serviceaccount "{account}" not found'
    elif any(injected.get(key, value) != value for key, value in dig(pod, "spec", "nodeSelector", default={}).items()):
        scope = "project" if upstream is None else "namespace"
        refusal = f"pod node label selector conflicts with its {scope} node label selector"
    else:
        admitted = {
            "metadata": {"generateName": prefix, "namespace": namespace, "ownerReferences": owned_by(owner)},
            "spec": {"serviceAccountName": account} | ({"nodeSelector": injected} if injected else {}),
            "status": {"phase": "Pending"},
        }
        pod = store.create("pods", merged(pod, admitted))
        event(store, owner, source, "SuccessfulCreate", f"Created pod: {name_of(pod)}")
        return True
    event(store, owner, source, "FailedCreate", f'Error creating: pods "{prefix}" is forbidden: {refusal}')
    return False


def schedule(world: World, pod: Object) -> None:
    store = world.store
    if pod["spec"].get("nodeName"):
        return
    nodes, residents = store.all("nodes"), _residents(store)
    objections = {name_of(node): _objection(store, pod, node, residents.get(name_of(node), [])) for node in nodes}
    if fitting := [node for node in nodes if not objections[name_of(node)]]:
        node = min(fitting, key=lambda node: len(residents.get(name_of(node), [])))
        volumes.provision(store, pod, node)
        store.patch("pods", pod, {"spec": {"nodeName": name_of(node)}})
        report(store, "pods", pod, condition("PodScheduled", True))
        assigned = f"Successfully assigned {namespace_of(pod)}/{name_of(pod)} to {name_of(node)}"
        event(store, pod, "default-scheduler", "Scheduled", assigned)
    else:
        counted = ", ".join(f"{count} node(s) {why}" for why, count in Counter(objections.values()).items())
        message = f"0/{len(nodes)} nodes are available: {counted}."
        report(store, "pods", pod, condition("PodScheduled", False, "Unschedulable", message), phase="Pending")
        event(store, pod, "default-scheduler", "FailedScheduling", message)


def run(world: World, pod: Object) -> None:
    """The kubelet's part, and the collection of pods whose node is gone."""
    store = world.store
    if not pod["spec"].get("nodeName"):
        return
    node = store.find("nodes", pod["spec"]["nodeName"])
    if not node or is_leaving(pod):
        store.remove("pods", pod)
    elif any(taint["effect"] == "NoExecute" for taint in placement.untolerated(pod["spec"], node)):
        store.delete("pods", pod)
    elif not holds(node, "Ready") and holds(pod, "Ready"):
        report(store, "pods", pod, condition("PodScheduled", True), condition("Ready", False))
    elif holds(node, "Ready") and not holds(pod, "Ready"):
        _start_containers(store, pod, node)


def _residents(store: Store) -> dict[str, list[Object]]:
    by_node: dict[str, list[Object]] = {}
    for pod in store.all("pods"):
        by_node.setdefault(pod["spec"].get("nodeName", ""), []).append(pod)
    return by_node


def _objection(store: Store, pod: Object, node: Object, residents: list[Object]) -> str | None:
    spec = pod["spec"]
    if taint := next(placement.untolerated(spec, node), None):
        return f"had untolerated taint {{{taint['key']}: {taint.get('value', '')}}}"
    if not dig(node, "spec", "taints"):  # OpenShift 3 has no taints for a node's state
        if dig(node, "spec", "unschedulable"):
            return "were unschedulable"
        if not holds(node, "Ready"):
            return "were not ready"
    if not placement.matches(spec, node):
        return "didn't match Pod's node affinity/selector"
    if not volumes.reachable(store, pod, node):
        return "had volume node affinity conflict"
    neighbours = [labels_of(other) for other in residents if namespace_of(other) == namespace_of(pod)]
    apart = dig(spec, "affinity", "podAntiAffinity", "requiredDuringSchedulingIgnoredDuringExecution", default=[])
    if any(selects(term["labelSelector"], labels) for term in apart for labels in neighbours):
        return "didn't match pod anti-affinity rules"
    return None


def _start_containers(store: Store, pod: Object, node: Object) -> None:
    running = bool(dig(pod, "status", "startTime"))
    state = {"running": {"startedAt": store.now()}} if running else {"waiting": {"reason": "ContainerCreating"}}
    host, serial = node["status"]["addresses"][0]["address"], store.version
    own = host if pod["spec"].get("hostNetwork") else f"10.128.{serial // 250 % 250}.{serial % 250 + 2}"
    containers = [
        {"name": c["name"], "image": c["image"], "ready": running, "restartCount": 0, "state": state}
        for c in pod["spec"]["containers"]
    ]
    report(
        store,
        "pods",
        pod,
        condition("PodScheduled", True),
        condition("Initialized", True),
        *(condition(kind, running, "" if running else "ContainersNotReady") for kind in ("ContainersReady", "Ready")),
        phase="Running" if running else "Pending",
        startTime=dig(pod, "status", "startTime", default=store.now()),
        hostIP=host,
        podIP=own if running else None,
        containerStatuses=containers,
    )
    if running:
        event(store, pod, "kubelet", "Started", f"Started container {containers[0]['name']}")
