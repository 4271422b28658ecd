"""What stands in the way of emptying a node, and what would be lost."""

from collections.abc import Iterator, Sequence

from shiftwright.diagnosis.address import Address, Obj
from shiftwright.diagnosis.finding import Finding, Severity
from shiftwright.diagnosis.objects import annotations_of, controller_of, dig, holds, labels_of, qualified_name
from shiftwright.diagnosis.selectors import selects
from shiftwright.diagnosis.snapshot import Snapshot
from shiftwright.text import count, some

BUDGETS = "poddisruptionbudgets.policy"


def tenants(cluster: Snapshot, node: str) -> list[Obj]:
    """The pods that a drain moves. DaemonSet and mirror pods would only come back, and finished ones run nothing."""
    return [
        pod
        for pod in cluster.all(Address("pods", fields=f"spec.nodeName={node}"))
        if dig(controller_of(pod), "kind") != "DaemonSet"
        and "kubernetes.io/config.mirror" not in annotations_of(pod)
        and dig(pod, "status", "phase") not in ("Succeeded", "Failed")
    ]


def budgets_in_the_way(cluster: Snapshot, node: str, pods: Sequence[Obj]) -> Iterator[Finding]:
    for budget in cluster.all(BUDGETS):
        covered = [qualified_name(pod) for pod in pods if _covers(budget, pod)]
        if covered and dig(budget, "status", "disruptionsAllowed", default=0) < 1:
            name, status = qualified_name(budget), budget.get("status") or {}
            summary = f"The disruption budget {name} lets no pod go, and covers {some(covered, 3)} on {node}"
            evidence = (f"Healthy pods: {status.get('currentHealthy', 0)}; wanted: {status.get('desiredHealthy', 0)}",)
            fix = "Add a replica on another node, or ask its owner to relax the budget."
            yield Finding("disruption-budget", Severity.ERROR, name, summary, evidence, fix, waivable=True)


def obstacles(cluster: Snapshot, node: str, pods: Sequence[Obj]) -> Iterator[Finding]:
    # Before Kubernetes 1.6 a pod named its controller in an annotation.
    if bare := [p for p in pods if not controller_of(p) and "kubernetes.io/created-by" not in annotations_of(p)]:
        summary = f"Nothing would bring back {count(len(bare), 'pod')} of {node}: {some(map(qualified_name, bare))}"
        fix = "Save what is needed to create them again: oc get pod NAME -n NAMESPACE -o yaml"
        yield Finding("pod-unmanaged", Severity.ERROR, node, summary, fix=fix, waivable=True)
    if local := [pod for pod in pods if any("emptyDir" in one for one in dig(pod, "spec", "volumes", default=[]))]:
        summary = f"Leaving {node} empties the emptyDir volumes of {some(map(qualified_name, local))}"
        yield Finding("pod-local-data", Severity.WARNING, node, summary)
    if not cluster.serves(BUDGETS):
        summary = f"This cluster has no eviction API, so {node} cannot be drained safely"
        fix = "Move its pods yourself, then plan again: oadm manage-node NODE --evacuate"
        yield Finding("not-applicable", Severity.ERROR, node, summary, fix=fix)
    # A pod that is not Ready usually costs its budget nothing.
    yield from budgets_in_the_way(cluster, node, [pod for pod in pods if holds(pod, "Ready")])


def _covers(budget: Obj, pod: Obj) -> bool:
    selector = dig(budget, "spec", "selector")
    if not selector and budget.get("apiVersion") == "policy/v1beta1":  # there an empty selector matches nothing
        return False
    return budget["metadata"].get("namespace") == pod["metadata"].get("namespace") and selects(selector, labels_of(pod))
