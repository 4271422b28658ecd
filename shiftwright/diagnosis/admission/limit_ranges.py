"""Defaults and bounds for requests and limits. Mirrors the LimitRanger plugin."""

from collections.abc import Iterator

from shiftwright.diagnosis.admission.review import Refusal, Review
from shiftwright.diagnosis.causes import LIMIT_RANGE
from shiftwright.diagnosis.scheduling.pods import containers_of, limits_of, requests_of
from shiftwright.model.address import Address, Obj
from shiftwright.model.objects import dig, name_of
from shiftwright.model.quantity import ONE, Amounts, amounts, spell
from shiftwright.text import quote


def limit_ranges(review: Review) -> Iterator[Refusal]:
    ranges = review.cluster.all(Address("limitranges", review.namespace))
    conflicts = {name_of(each): list(_apply_defaults(review, each)) for each in ranges}
    for limit_range in ranges:
        name = name_of(limit_range)
        if broken := (*conflicts[name], *_violations(review.pod, limit_range)):
            command = f"oc edit limitrange {quote(name)} -n {quote(review.namespace)}"
            fix = f"Set resources in the pod template to suit it, or: {command}"
            yield Refusal(LIMIT_RANGE, f"Pods are refused by LimitRange {review.namespace}/{name}", fix, broken)


def _apply_defaults(review: Review, limit_range: Obj) -> Iterator[str]:
    """Fill in the containers, and yield each default that makes one invalid."""
    limits: dict[str, str] = {}
    requests: dict[str, str] = {}
    for item in _items(limit_range, "Container"):
        default = (item.get("max") or {}) | (item.get("default") or {})
        limits |= default
        requests |= (item.get("min") or {}) | default | (item.get("defaultRequest") or {})
    for container in containers_of(review.pod):
        own_requests, own_limits = (dig(container, "resources", side, default={}) for side in ("requests", "limits"))
        review.defaulted |= dict.fromkeys(requests.keys() - own_requests.keys(), name_of(limit_range))
        container["resources"] = {"requests": requests | own_requests, "limits": limits | own_limits}
        asked, most = _sides(container)
        for resource in limits:
            if resource not in own_limits and asked[resource] > most[resource]:
                yield (
                    f"container {container['name']} requests {spell(resource, asked[resource])} of {resource}, "
                    f"above the default limit of {limits[resource]}"
                )


def _violations(pod: Obj, limit_range: Obj) -> Iterator[str]:
    for item in _items(limit_range, "Container"):
        for container in containers_of(pod):
            yield from (f"container {container['name']}: {text}" for text in _out_of_bounds(item, *_sides(container)))
    without_overhead = {"spec": pod["spec"] | {"overhead": None}}
    for item in _items(limit_range, "Pod"):
        sides = requests_of(without_overhead), limits_of(without_overhead)
        yield from (f"the whole pod: {text}" for text in _out_of_bounds(item, *sides))


def _out_of_bounds(item: Obj, requests: Amounts, limits: Amounts) -> Iterator[str]:
    def has(resource: str) -> str:
        request, limit = (
            spell(resource, side[resource]) if resource in side else "none" for side in (requests, limits)
        )
        return f"{resource} request {request}, limit {limit}"

    for resource, least in amounts(item.get("min")).items():
        if resource not in requests or min(requests[resource], limits.get(resource, least)) < least:
            yield f"{has(resource)}; the minimum is {spell(resource, least)}"
    for resource, most in amounts(item.get("max")).items():
        if resource not in limits or max(limits[resource], requests.get(resource, 0)) > most:
            yield f"{has(resource)}; the maximum is {spell(resource, most)}"
    for resource, ratio in amounts(item.get("maxLimitRequestRatio")).items():
        request, limit = requests.get(resource), limits.get(resource)
        if not request or not limit or limit * ONE > request * ratio:
            yield f"{has(resource)}; the limit may be at most {ratio / ONE:g} times the request"


def _items(limit_range: Obj, kind: str) -> list[Obj]:
    return [item for item in dig(limit_range, "spec", "limits", default=[]) if item.get("type") == kind]


def _sides(container: Obj) -> tuple[Amounts, Amounts]:
    return amounts(dig(container, "resources", "requests")), amounts(dig(container, "resources", "limits"))
