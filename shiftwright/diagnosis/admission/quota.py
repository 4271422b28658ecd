"""A namespace's quotas. Mirrors the ResourceQuota plugin and its pod evaluator."""

from collections.abc import Iterator

from shiftwright.diagnosis.admission.references import PRIORITY_CLASSES
from shiftwright.diagnosis.admission.review import Refusal, Review
from shiftwright.diagnosis.causes import QUOTA
from shiftwright.diagnosis.scheduling.node_index import required_terms
from shiftwright.diagnosis.scheduling.pods import containers_of, limits_of, requests_of
from shiftwright.model.address import Address, Obj
from shiftwright.model.objects import dig, name_of
from shiftwright.model.quantity import ONE, Amounts, amounts, spell
from shiftwright.model.selectors import meets
from shiftwright.text import count, quote

_COMPUTE = ("cpu", "memory")


def quotas(review: Review) -> Iterator[Refusal]:
    for quota in review.cluster.all(Address("resourcequotas", review.namespace)):
        if not all(_in_scope(review, scope) for scope in _scopes(quota)):
            continue
        name, namespace = name_of(quota), review.namespace
        hard = amounts(dig(quota, "status", "hard") or dig(quota, "spec", "hard"))
        if undeclared := tuple(_undeclared(review.pod, hard)):
            rule = f"Pods are refused: ResourceQuota {namespace}/{name} tracks amounts that they do not declare"
            fix = "Declare them for every container in the pod template, or add a LimitRange with defaults."
            yield Refusal(QUOTA, rule, fix, undeclared)
        if exceeded := tuple(_exceeded(review, hard, amounts(dig(quota, "status", "used")))):
            rule = f"Pods are refused: {review.copies} more would exceed ResourceQuota {namespace}/{name}"
            command = f"oc edit resourcequota {quote(name)} -n {quote(namespace)}"
            fix = f"Ask for less in the pod template, or raise the quota: {command}"
            yield Refusal(QUOTA, rule, fix, exceeded)


def is_best_effort(pod: Obj) -> bool:
    return not any(
        amounts(dig(holder, "resources", side)).get(resource)
        for holder in (pod["spec"], *containers_of(pod))
        for side in ("requests", "limits")
        for resource in _COMPUTE
    )


def _undeclared(pod: Obj, hard: Amounts) -> Iterator[str]:
    if any(dig(pod, "spec", "resources", side) for side in ("requests", "limits")):
        return
    for tracked in hard:
        side, _, resource = tracked.rpartition(".")
        for container in containers_of(pod) if resource in _COMPUTE and side in ("", "requests", "limits") else ():
            if resource not in dig(container, "resources", side or "requests", default={}):
                kind = "container" if container in pod["spec"]["containers"] else "init container"
                yield f"{kind} {container['name']} sets no {side or 'requests'}.{resource}"


def _exceeded(review: Review, hard: Amounts, used: Amounts) -> Iterator[str]:
    requests, limits = requests_of(review.pod), limits_of(review.pod)
    usage = {"pods": ONE, "count/pods": ONE}
    usage |= {name: value for name, value in requests.items() if "/" not in name}
    usage |= {f"requests.{name}": value for name, value in requests.items()}
    usage |= {f"limits.{name}": value for name, value in limits.items() if name in (*_COMPUTE, "ephemeral-storage")}
    for name, most in hard.items():
        more = usage.get(name, 0) * review.copies
        if more and used.get(name, 0) + more > most:
            each = f"{count(review.copies, 'pod')} at {spell(name, usage[name])}"
            yield f"{name}: {spell(name, used.get(name, 0))} used + {each} is over the {spell(name, most)} allowed"


def _scopes(quota: Obj) -> list[Obj]:
    plain = [{"scopeName": name, "operator": "Exists"} for name in dig(quota, "spec", "scopes", default=[])]
    return [*plain, *dig(quota, "spec", "scopeSelector", "matchExpressions", default=[])]


def _in_scope(review: Review, scope: Obj) -> bool:
    match scope.get("scopeName"):
        case "Terminating" | "NotTerminating" as name:
            return (review.spec.get("activeDeadlineSeconds") is not None) is (name == "Terminating")
        case "BestEffort" | "NotBestEffort" as name:
            return is_best_effort(review.pod) is (name == "BestEffort")
        case "PriorityClass":
            priority = review.spec.get("priorityClassName") or _default_priority(review)
            return meets(scope | {"key": "class"}, {"class": priority} if priority else {})
        case "CrossNamespacePodAffinity":
            return any(term.get("namespaces") or "namespaceSelector" in term for term in _affinity_terms(review.pod))
    return False


def _default_priority(review: Review) -> str | None:
    return next((name_of(each) for each in review.cluster.all(PRIORITY_CLASSES) if each.get("globalDefault")), None)


def _affinity_terms(pod: Obj) -> Iterator[Obj]:
    for kind in ("podAffinity", "podAntiAffinity"):
        yield from required_terms(pod, kind)
        preferred = dig(pod, "spec", "affinity", kind, "preferredDuringSchedulingIgnoredDuringExecution", default=[])
        yield from (each["podAffinityTerm"] for each in preferred)
