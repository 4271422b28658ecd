"""The workload that a Service was probably meant for, when its selector matches no pod."""

from dataclasses import dataclass
from difflib import SequenceMatcher

from shiftwright.diagnosis.traffic.index import Traffic, namespace_of, selector_of
from shiftwright.model.address import Obj
from shiftwright.model.finding import Ref
from shiftwright.model.objects import labels_of, name_of

_MOST_TRIED = 200  # workloads of one namespace
_NAMING = ("app", "app.kubernetes.io/name", "app.kubernetes.io/instance", "deploymentconfig", "deployment", "name")
_PER_POD = ("hash", "pod-name", "pod-index", "generation", "controller-uid")  # these change with a rollout


@dataclass(frozen=True)
class NearMiss:
    workload: Ref
    pods: list[Obj]
    selector: dict[str, str]  # the Service's, corrected for those pods
    differences: tuple[str, ...]  # as in "app=landing" and "no label tier"
    is_likely: bool  # it has the Service's name, or no other Service
    is_only: bool  # no other workload comes as near, or would be selected with it


def near_miss(traffic: Traffic, service: Obj) -> NearMiss | None:
    home, wanted = namespace_of(service), selector_of(service)
    workloads = traffic.workloads.get(home, {})
    ranked = []
    tried = sorted(workloads, key=lambda one: (one.name != name_of(service), bool(traffic.services_of(one))))
    for workload in tried[:_MOST_TRIED]:
        labels = labels_of(workloads[workload][0])
        same = len(wanted.items() & labels.items())
        close = sum(_misspelt(label, labels) is not None for label in wanted.items() - labels.items())
        is_namesake, is_alone = _stem(workload.name) == _stem(name_of(service)), not traffic.services_of(workload)
        if workload.kind != "Job" and (is_namesake or same or close):
            ranked.append(((is_namesake, is_alone, same + close, same), workload))
    if not ranked:
        return None
    rank, workload = max(ranked, key=lambda one: one[0])
    pods = workloads[workload]
    labels = {
        key: value for key, value in labels_of(pods[0]).items() if all(labels_of(p).get(key) == value for p in pods)
    }
    selector, differences = {}, []
    for key, value in wanted.items():
        theirs = key if key in labels else _misspelt((key, value), labels)
        if theirs and not theirs.endswith(_PER_POD):
            selector[theirs] = labels[theirs]
        if labels.get(key) != value:
            differences.append(f"{theirs}={labels[theirs]}" if theirs else f"no label {key}")
    if len(traffic.matching(home, selector)) != len(pods):
        selector |= next(({key: labels[key]} for key in _NAMING if key in labels and key not in selector), {})
    is_only = sum(one[0] == rank for one in ranked) == 1 and len(traffic.matching(home, selector)) == len(pods)
    return NearMiss(workload, pods, selector, tuple(differences), rank[0] or rank[1], is_only)


def is_alike(one: str, other: str) -> bool:
    """Whether one name may be a slip for the other."""
    return _stem(one) == _stem(other) or SequenceMatcher(None, one.lower(), other.lower()).ratio() >= 0.8


def _stem(name: str) -> str:
    return name.removesuffix("-service").removesuffix("-svc").removesuffix("-deployment").removesuffix("-app")


def _misspelt(label: tuple[str, str], labels: dict[str, str]) -> str | None:
    """The key of a label that has nearly the value under the same key, or the same value under another."""
    key, value = label
    if key in labels:
        return key if is_alike(value, labels[key]) else None
    return next((theirs for theirs in labels if labels[theirs] == value and value not in ("", "true")), None)


def labels_text(labels: dict[str, str]) -> str:
    return ",".join(f"{key}={value}" for key, value in sorted(labels.items()))
