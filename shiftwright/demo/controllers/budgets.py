"""PodDisruptionBudgets: their status, and the evictions that they refuse."""

import math

from shiftwright.demo.controllers.reporting import condition, report
from shiftwright.demo.controllers.world import World
from shiftwright.demo.objects import Object, dig, is_leaving, is_ready, labels_of, name_of, namespace_of, share_of
from shiftwright.demo.refusal import Refusal
from shiftwright.demo.selectors import selects
from shiftwright.demo.store import Store

BUDGETS = "poddisruptionbudgets"


def count(world: World, budget: Object) -> None:
    _counted(world.store, budget)


def admit_eviction(store: Store, pod: Object) -> None:
    """Raise the API server's refusal if a budget forbids this eviction."""
    budgets = [budget for budget in store.all(BUDGETS, namespace_of(pod)) if _covers(budget, pod)]
    if not budgets or is_leaving(pod) or dig(pod, "status", "phase") != "Running":
        return
    if len(budgets) > 1:
        message = "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support."
        raise Refusal("InternalError", message)
    budget = _counted(store, budgets[0])
    healthy, desired = budget["status"]["currentHealthy"], budget["status"]["desiredHealthy"]
    spared = budget["spec"].get("unhealthyPodEvictionPolicy") == "AlwaysAllow" or healthy >= desired > 0
    if not budget["status"]["disruptionsAllowed"] and (is_ready(pod) or not spared):
        why = f"The disruption budget {name_of(budget)} needs {desired} healthy pods and has {healthy} currently"
        message = "Cannot evict pod as it would violate the pod's disruption budget."
        raise Refusal("TooManyRequests", message, causes=[{"reason": "DisruptionBudget", "message": why}])


def _covers(budget: Object, pod: Object) -> bool:
    selector = dig(budget, "spec", "selector")
    return selector is not None and selects(selector, labels_of(pod))


def _counted(store: Store, budget: Object) -> Object:
    spec, generation = budget["spec"], budget["metadata"]["generation"]
    pods = [pod for pod in store.all("pods", namespace_of(budget)) if _covers(budget, pod)]
    expected = len(pods) if isinstance(spec.get("minAvailable"), int) else _scale(store, pods)
    if "maxUnavailable" in spec:
        desired = max(0, expected - share_of(spec["maxUnavailable"], expected, math.ceil))
    else:
        desired = share_of(spec.get("minAvailable", 0), expected, math.ceil)
    healthy = sum(map(is_ready, pods))
    allowed = max(0, healthy - desired) if expected else 0
    said = condition("DisruptionAllowed", allowed > 0, "SufficientPods" if allowed else "InsufficientPods")
    return report(
        store,
        BUDGETS,
        budget,
        said | {"message": "", "observedGeneration": generation},
        observedGeneration=generation,
        expectedPods=expected,
        desiredHealthy=desired,
        currentHealthy=healthy,
        disruptionsAllowed=allowed,
    )


def _scale(store: Store, pods: list[Object]) -> int:
    """Sum the replicas that the pods' topmost controllers want."""
    tops = {top["metadata"]["uid"]: top for pod in pods if (top := _top(store, pod)) is not pod}
    return sum(dig(top, "spec", "replicas", default=0) for top in tops.values())


def _top(store: Store, item: Object) -> Object:
    for reference in item["metadata"].get("ownerReferences", []):
        if owner := store.find(f"{reference['kind'].lower()}s", reference["name"], namespace_of(item)):
            return _top(store, owner)
    return item
