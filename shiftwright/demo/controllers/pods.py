"""A pod's life: admitted, started, and stopped."""

from collections.abc import Iterator

from shiftwright.demo.controllers import containers, placement, webhooks
from shiftwright.demo.controllers.reporting import condition, event, report
from shiftwright.demo.controllers.world import World
from shiftwright.demo.objects import (
    Object,
    condition_of,
    dig,
    holds,
    is_leaving,
    merged,
    name_of,
    namespace_of,
    owned_by,
)
from shiftwright.demo.store import Store

NODE_FAULTS = ("node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable")
# A router serves on for this long after SIGTERM. A real one then waits for open connections, for up to an hour.
ROUTER_SHUTDOWN_SECONDS = 45
LONGEST_RETRY = 1000  # seconds, of a controller whose pod is refused


def start_pod(world: World, owner: Object, extra: Object) -> str | None:
    """Make a pod from the owner's template with `extra` merged in. If admission refuses it, give the error."""
    store, namespace, prefix = world.store, namespace_of(owner), f"{name_of(owner)}-"
    source = f"{owner['kind'].lower()}-controller"
    pod = merged(owner["spec"]["template"], extra)
    account = pod["spec"].get("serviceAccountName") or "default"
    scope, selector = placement.namespace_selector(world, namespace)
    terms = [term.partition("=") for term in selector.split(",") if term]
    injected = {key.strip(): value.strip() for key, _, value in terms}
    if unparsed := next(filter(None, (_parse_error(*term) for term in injected.items())), None):
        refusal = f"unable to parse requirement: {unparsed}"
    elif not store.find("serviceaccounts", account, namespace):
        missing = f'error looking up service account {namespace}/{account}: serviceaccount "{account}" not found'
        refusal = f'pods "{prefix}" is forbidden: {missing}'
    elif any(injected.get(key, value) != value for key, value in dig(pod, "spec", "nodeSelector", default={}).items()):
        refusal = (
            f'pods "{prefix}" is forbidden: pod node label selector conflicts with its {scope} node label selector'
        )
    elif failed := webhooks.refusal(store, namespace, pod):
        refusal = failed
    else:
        admitted = {
            "metadata": {"generateName": prefix, "namespace": namespace, "ownerReferences": owned_by(owner)},
            "spec": {"serviceAccountName": account} | ({"nodeSelector": injected} if injected else {}),
            "status": {"phase": "Pending"},
        }
        if world.scenario.release > 3:
            pod = merged(pod, {"spec": {"tolerations": _with_default_tolerations(pod["spec"])}})
        pod = store.create("pods", merged(pod, admitted))
        in_set = f"create Pod {name_of(pod)} in StatefulSet {name_of(owner)} successful"
        said = in_set if owner["kind"] == "StatefulSet" else f"Created pod: {name_of(pod)}"
        event(store, owner, source, "SuccessfulCreate", said)
        return None
    event(store, owner, source, "FailedCreate", f"Error creating: {refusal}", every=LONGEST_RETRY)
    return refusal


def run(world: World, pod: Object) -> None:
    """The kubelet's part, and what the control plane does to the pods of a node that is down or gone."""
    store = world.store
    if not pod["spec"].get("nodeName"):
        return
    node = store.find("nodes", pod["spec"]["nodeName"])
    if not node or (is_leaving(pod) and _has_stopped(world, pod, node)):
        store.remove("pods", pod)
    elif is_leaving(pod):
        return
    elif any(_evictions(store, pod, node)) or _is_given_up(world, pod, node):
        store.delete("pods", pod)
    elif not holds(node, "Ready") and holds(pod, "Ready"):
        others = [one for one in pod["status"]["conditions"] if one["type"] != "Ready"]
        report(store, "pods", pod, *others, condition("Ready", False))
    elif holds(node, "Ready") and not holds(pod, "Ready"):
        _start_containers(world, pod, node)


def _parse_error(key: str, value: str) -> str | None:
    """Admission takes only `KEY=VALUE`, though the DaemonSet controller understands `!=` and `==` too."""
    if key.endswith("!"):
        return f'label key: Invalid value: "{key}": must match format [ DNS 1123 subdomain / ] DNS 1123 label'
    return "found '=', expected: identifier" if value.startswith("=") else None


def _with_default_tolerations(spec: Object) -> list[Object]:
    """Admission lets a pod stay for five minutes on a node that is down."""
    own, taints = spec.get("tolerations", []), [{"key": key, "effect": "NoExecute"} for key in NODE_FAULTS]
    missing = placement.untolerated(spec, {"spec": {"taints": taints}})
    return [*own, *(taint | {"operator": "Exists", "tolerationSeconds": 300} for taint in missing)]


def _evictions(store: Store, pod: Object, node: Object) -> Iterator[bool]:
    """For each NoExecute taint, whether it ends the pod by now."""
    for taint in dig(node, "spec", "taints", default=[]):
        if taint["effect"] == "NoExecute":
            limits = [one.get("tolerationSeconds") for one in placement.tolerating(pod["spec"], taint)]
            since = taint.get("timeAdded", pod["metadata"]["creationTimestamp"])
            yield None not in limits and store.has_passed(min(filter(None, limits), default=0), since=since)


def _is_given_up(world: World, pod: Object, node: Object) -> bool:
    """OpenShift 3 has no taints for this: its node controller evicts after five minutes, and spares DaemonSets."""
    owners = [owner["kind"] for owner in pod["metadata"].get("ownerReferences", [])]
    if world.scenario.release > 3 or holds(node, "Ready") or "DaemonSet" in owners:
        return False
    return world.store.has_passed(300, since=condition_of(node, "Ready")["lastTransitionTime"])


def _has_stopped(world: World, pod: Object, node: Object) -> bool:
    """Only a running kubelet confirms a pod's end. On OpenShift 3 that wait is not played."""
    if world.scenario.release == 3:
        return True
    metadata, is_router = pod["metadata"], pod["spec"]["containers"][0]["name"] == "router"
    grace = metadata.get("deletionGracePeriodSeconds", 0)
    needed = min(grace, ROUTER_SHUTDOWN_SECONDS * world.pace) if is_router else 0
    return holds(node, "Ready") and world.store.has_passed(needed - grace, since=metadata["deletionTimestamp"])


def _start_containers(world: World, pod: Object, node: Object) -> None:
    store, running = world.store, bool(dig(pod, "status", "startTime"))
    state = {"running": {"startedAt": store.now()}} if running else {"waiting": {"reason": "ContainerCreating"}}
    host, serial = node["status"]["addresses"][0]["address"], store.version
    own = host if pod["spec"].get("hostNetwork") else f"10.128.{serial // 250 % 250}.{serial % 250 + 2}"
    failures = [containers.failure(world, pod, one) if running else None for one in pod["spec"]["containers"]]
    statuses = [
        {"name": c["name"], "image": c["image"], "ready": running and not failed, "restartCount": 0, "state": state}
        | (failed or {})
        for c, failed in zip(pod["spec"]["containers"], failures, strict=True)
    ]
    ready = running and not any(failures)
    have_started = all(one["ready"] or "lastState" in one for one in statuses)
    report(
        store,
        "pods",
        pod,
        condition("PodScheduled", True),
        condition("Initialized", True),
        *(condition(kind, ready, "" if ready else "ContainersNotReady") for kind in ("ContainersReady", "Ready")),
        phase="Running" if have_started else "Pending",
        startTime=dig(pod, "status", "startTime", default=store.now()),
        hostIP=host,
        podIP=dig(pod, "status", "podIP", default=own) if running else None,
        containerStatuses=statuses,
    )
    if have_started:
        event(store, pod, "kubelet", "Started", f"Started container {statuses[0]['name']}")
