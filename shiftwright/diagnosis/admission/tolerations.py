"""A namespace's default and allowed tolerations. Mirrors PodTolerationRestriction."""

import json
from collections.abc import Iterator

from shiftwright.diagnosis.admission.quota import is_best_effort
from shiftwright.diagnosis.admission.review import Refusal, Review, namespace_object
from shiftwright.diagnosis.causes import NAMESPACE_TOLERATIONS
from shiftwright.diagnosis.scheduling import toleration_text
from shiftwright.model.address import Obj
from shiftwright.model.objects import annotations_of
from shiftwright.text import quote

DEFAULTS = "scheduler.alpha.kubernetes.io/defaultTolerations"
WHITELIST = "scheduler.alpha.kubernetes.io/tolerationsWhitelist"
_MEMORY_PRESSURE = {"key": "node.kubernetes.io/memory-pressure", "operator": "Exists", "effect": "NoSchedule"}


def listed(namespace: Obj, annotation: str) -> list[Obj] | None:
    """The tolerations in an annotation; None when it does not hold a JSON list of them."""
    try:
        tolerations = json.loads(annotations_of(namespace).get(annotation) or "null")
    except ValueError:
        return None
    if tolerations is None:
        return []
    return tolerations if isinstance(tolerations, list) and all(map(_is_toleration, tolerations)) else None


def outside_whitelist(review: Review) -> list[Obj]:
    allowed = listed(namespace_object(review.cluster, review.namespace), WHITELIST)
    held = review.spec.get("tolerations") or []
    return [each for each in held if not any(_covers(wider, each) for wider in allowed)] if allowed else []


def namespace_tolerations(review: Review) -> Iterator[Refusal]:
    namespace = namespace_object(review.cluster, review.namespace)
    edit = f"oc edit namespace {quote(review.namespace)}"
    for annotation in (DEFAULTS, WHITELIST):
        if listed(namespace, annotation) is None:
            rule = f"Pods are refused: the annotation {annotation} is not a JSON list of tolerations"
            yield Refusal(NAMESPACE_TOLERATIONS, rule, f"Correct the annotation: {edit}")
    defaults, own = listed(namespace, DEFAULTS) or [], review.spec.get("tolerations") or []
    added = [*defaults, *([] if is_best_effort(review.pod) else [_MEMORY_PRESSURE])]
    review.spec["tolerations"] = own + [each for each in added if not any(_covers(held, each) for held in own)]
    if refused := outside_whitelist(review):
        allowed = ", ".join(map(toleration_text, listed(namespace, WHITELIST) or []))
        notes = (f"{WHITELIST} allows {allowed}", *(_refused_text(each, defaults) for each in refused))
        rule = f"Pods are refused: they have tolerations that the whitelist of namespace {review.namespace} lacks"
        fix = f"If every pod of the namespace may have them, add them to the annotation {WHITELIST}: {edit}"
        yield Refusal(NAMESPACE_TOLERATIONS, rule, fix, notes)


def _refused_text(toleration: Obj, defaults: list[Obj]) -> str:
    origin = ""
    if toleration in defaults:
        origin = f" (from the annotation {DEFAULTS})"
    elif str(toleration.get("key")).startswith("node.kubernetes.io/"):
        origin = " (Kubernetes adds this one by itself)"
    return f"not allowed: {toleration_text(toleration)}{origin}"


def _is_toleration(value: object) -> bool:
    return (
        isinstance(value, dict)
        and all(isinstance(value.get(field), str | None) for field in ("key", "operator", "value", "effect"))
        and isinstance(value.get("tolerationSeconds"), int | None)
    )


def _covers(wider: Obj, toleration: Obj) -> bool:
    """Whether `wider` includes the toleration. Mirrors isSuperset, where only its missing operator means Equal."""
    ours, theirs = (
        {field: each.get(field) or "" for field in ("key", "operator", "value", "effect")}
        for each in (wider, toleration)
    )
    limit, seconds = wider.get("tolerationSeconds"), toleration.get("tolerationSeconds")
    if ours == theirs and limit == seconds:
        return True
    exists = ours["operator"] == "Exists"
    return (
        (ours["key"] == theirs["key"] or (exists and not ours["key"]))
        and ours["effect"] in ("", theirs["effect"])
        and (ours["effect"] != "NoExecute" or limit is None or (seconds is not None and seconds <= limit))
        and (exists or (theirs["operator"] == "Equal" and ours["value"] == theirs["value"]))
    )
