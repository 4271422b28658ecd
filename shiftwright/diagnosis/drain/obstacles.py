"""What blocks the drain of a node, and what would be lost."""

from collections.abc import Iterator, Sequence

from shiftwright.diagnosis.ids import DISRUPTION_BUDGET, NOT_APPLICABLE, NOT_CHECKED
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.objects import (
    annotations_of,
    controller_of,
    dig,
    holds,
    is_deleting,
    labels_of,
    name_of,
    qualified_name,
)
from shiftwright.model.resources import DISRUPTION_BUDGETS
from shiftwright.model.selectors import selects
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.text import quote, some

POD_LOCAL_DATA = declare("pod-local-data", "A drain deletes the data in the emptyDir volumes of the node's pods.")
POD_UNMANAGED = declare(
    "pod-unmanaged",
    "A drain would evict a pod that has no controller, so nothing would replace it. It blocks unless waived.",
)

# By namespace: the static pod for which library-go's guard controller keeps a guard pod on each master.
_GUARDED = {
    "openshift-etcd": "etcd",
    "openshift-kube-apiserver": "kube-apiserver",
    "openshift-kube-controller-manager": "kube-controller-manager",
    "openshift-kube-scheduler": "kube-scheduler",
}


def evictable_pods(cluster: Snapshot, node: str) -> list[Obj]:
    return list(filter(is_evictable, cluster.all(Address("pods", fields=f"spec.nodeName={node}"))))


def is_evictable(pod: Obj) -> bool:
    """Whether a drain moves the pod. DaemonSet and mirror pods would only come back, and finished ones run nothing."""
    return (
        dig(controller_of(pod), "kind") not in ("DaemonSet", "Node")
        and "kubernetes.io/config.mirror" not in annotations_of(pod)
        and dig(pod, "status", "phase") not in ("Succeeded", "Failed")
    )


def serves_static_pod(pod: Obj) -> bool:
    """Whether it is a guard, installer or pruner pod. It has no controller, but its operator makes it again."""
    return pod["metadata"].get("namespace") in _GUARDED and labels_of(pod).get("app") in (
        "guard",
        "installer",
        "pruner",
    )


def is_unmanaged(pod: Obj) -> bool:
    """Whether nothing replaces the pod. Before Kubernetes 1.6 a pod named its controller in an annotation."""
    return not (controller_of(pod) or "kubernetes.io/created-by" in annotations_of(pod) or serves_static_pod(pod))


def budgets_in_the_way(cluster: Snapshot, node: str, pods: Sequence[Obj]) -> Iterator[Finding]:
    """An error for each PodDisruptionBudget for which the API server would refuse to evict one of the pods."""
    budgets = cluster.all(DISRUPTION_BUDGETS)
    pods = [pod for pod in pods if dig(pod, "status", "phase") != "Pending"]
    holding = [
        (budget, held)
        for budget in budgets
        if (held := [qualified_name(pod) for pod in pods if covers(budget, pod) and refuses(budget, pod)])
    ]
    # One master that is out uses up the budget of each of its guard pods. The first, etcd's, stands for them all.
    of_guards = [budget for budget, _ in holding if budget["metadata"]["namespace"] in _GUARDED]
    for budget, held in holding:
        if budget not in of_guards[1:]:
            name, status = qualified_name(budget), budget.get("status") or {}
            summary = f"PodDisruptionBudget {name} allows 0 disruptions, and covers {some(held, 3)} on {node}"
            evidence = (f"Healthy pods: {status.get('currentHealthy', 0)}; wanted: {status.get('desiredHealthy', 0)}",)
            about = Ref.of("PodDisruptionBudget", budget)
            yield Finding(
                DISRUPTION_BUDGET, Severity.ERROR, name, summary, evidence, budget_advice(budget), True, about=about
            )
    for pod in pods:
        if len(names := [qualified_name(budget) for budget in budgets if covers(budget, pod)]) > 1:
            summary = f"{qualified_name(pod)} cannot be evicted: more than one PodDisruptionBudget covers it"
            fix = f"Ask their owner to make the selectors of {some(names)} disjoint."
            yield Finding(
                DISRUPTION_BUDGET, Severity.ERROR, qualified_name(pod), summary, (), fix, True, about=Ref.of("Pod", pod)
            )


def unmanaged(node: str, pods: Sequence[Obj]) -> Iterator[Finding]:
    """An error for each pod that nothing would replace. Each is waived on its own."""
    for pod in (pod for pod in pods if is_unmanaged(pod) and not is_deleting(pod)):
        summary = f"Pod {qualified_name(pod)} on {node} has no controller, so nothing would replace it"
        save = f"oc get pod {quote(name_of(pod))} -n {quote(pod['metadata']['namespace'])} -o yaml"
        fix = f"Save what is needed to create it again: {save}"
        yield Finding(
            POD_UNMANAGED,
            Severity.ERROR,
            qualified_name(pod),
            summary,
            fix=fix,
            waivable=True,
            about=Ref.of("Pod", pod),
        )


def obstacles(cluster: Snapshot, node: str, pods: Sequence[Obj]) -> Iterator[Finding]:
    yield from unmanaged(node, pods)
    if local := [pod for pod in pods if any("emptyDir" in one for one in dig(pod, "spec", "volumes", default=[]))]:
        summary = f"Draining {node} deletes the data in the emptyDir volumes of {some(map(qualified_name, local))}"
        yield Finding(POD_LOCAL_DATA, Severity.WARNING, node, summary, about=Ref("Node", node))
    if not cluster.serves(DISRUPTION_BUDGETS):
        summary = f"This cluster has no eviction API, so {node} cannot be drained safely"
        fix = "Move its pods yourself, then plan again: oadm manage-node NODE --evacuate"
        yield Finding(NOT_APPLICABLE, Severity.ERROR, node, summary, fix=fix)
    yield from _budgets_if_readable(cluster, node, pods)


def _budgets_if_readable(cluster: Snapshot, node: str, pods: Sequence[Obj]) -> Iterator[Finding]:
    """As `budgets_in_the_way`, but only a warning if they cannot be read: the API server enforces them anyway."""
    if isinstance(budgets := cluster.attempt(cluster.all, DISRUPTION_BUDGETS), Unread):
        summary = f"PodDisruptionBudgets cannot be read, and one may block the drain of {node}"
        yield Finding(NOT_CHECKED, Severity.WARNING, node, summary, (budgets.finding.summary,))
    else:
        yield from budgets_in_the_way(cluster, node, pods)


def refuses(budget: Obj, pod: Obj) -> bool:
    """Whether the eviction would be refused. Mirrors kubernetes/pkg/registry/core/pod/storage/eviction.go."""
    status = budget.get("status") or {}
    if not holds(pod, "Ready"):
        is_whole = status.get("currentHealthy", 0) >= status.get("desiredHealthy", 0) > 0
        if is_whole or dig(budget, "spec", "unhealthyPodEvictionPolicy") == "AlwaysAllow":
            return False
    return bool(status.get("disruptionsAllowed", 0) < 1)


def budget_advice(budget: Obj) -> str:
    namespace, status = budget["metadata"]["namespace"], budget.get("status") or {}
    look = f"oc get pods -n {quote(namespace)} -o wide"
    if guarded := _GUARDED.get(namespace):
        return (
            f"On another master, {guarded} is down or the node is drained. Bring it back first, and leave the "
            f"PodDisruptionBudget alone. To see which: {look}"
        )
    spec = budget.get("spec") or {}
    if spec.get("maxUnavailable") in (0, "0%") or spec.get("minAvailable") == "100%":
        return "It allows no eviction at any number of replicas. Ask its owner how the pod may be stopped."
    if status.get("currentHealthy", 0) < status.get("expectedPods", 0):
        return f"Some of its pods are not Ready. Find out why first: {look}"
    if namespace.startswith("openshift-"):
        return f"Its operator sets this PodDisruptionBudget. Find out why it has too few pods: {look}"
    return "All its pods are Ready, so waiting will not help. Ask its owner to add a replica on another node."


def covers(budget: Obj, pod: Obj) -> bool:
    selector = dig(budget, "spec", "selector")
    if not selector and budget.get("apiVersion") == "policy/v1beta1":  # there an empty selector matches nothing
        return False
    return budget["metadata"].get("namespace") == pod["metadata"].get("namespace") and selects(selector, labels_of(pod))
