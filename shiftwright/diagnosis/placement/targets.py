"""The nodes that a component is to move to, and what it takes to run on them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from shiftwright.diagnosis.address import Obj
from shiftwright.diagnosis.finding import Finding, Severity
from shiftwright.diagnosis.objects import condition, dig, is_deleting, labels_of, name_of
from shiftwright.diagnosis.scheduling import taint_text, tolerates
from shiftwright.diagnosis.scheduling.node_labels import has_label, unmatched
from shiftwright.diagnosis.scheduling.taints import CONTROL_PLANE_KEYS, is_condition
from shiftwright.diagnosis.snapshot import Snapshot
from shiftwright.text import count, some

# Marks that a controller puts on a node while it starts, updates, repairs or removes it.
_PASSING = re.compile(
    r"(ToBeDeletedBy|DeletionCandidateOf)ClusterAutoscaler|UpdateInProgress|kubevirt\.io/drain"
    r"|(node\.alpha\.kubernetes\.io|node\.cluster\.x-k8s\.io|karpenter\.sh|medik8s\.io)/.*"
    r"|.*cluster-autoscaler\.kubernetes\.io/.*|.*/(agent-not-ready|network-unavailable)"
)


def labels_text(selector: Mapping[str, str]) -> str:
    return ",".join(f"{key}={value}" for key, value in selector.items())


@dataclass(frozen=True)
class Targets:
    selector: dict[str, str]
    matching: list[Obj]

    @classmethod
    def of(cls, cluster: Snapshot, selector: dict[str, str]) -> "Targets":
        return cls(selector, [node for node in cluster.all("nodes") if not unmatched(selector, node)])

    def __str__(self) -> str:
        return labels_text(self.selector)

    @cached_property
    def left_out(self) -> dict[str, str]:
        """Why a matching node does not count as room, by its name."""
        reasons = {name_of(node): reason for node in self.matching if (reason := _trouble(node))}
        # The control plane's taint is lifted only for an operator who chose those nodes and no others.
        if not all(map(is_control_plane, self.matching)):
            for node in self.matching:
                if any(taint.get("key") in CONTROL_PLANE_KEYS for taint in _taints(node)):
                    reasons[name_of(node)] = "is kept for the control plane"
        return reasons

    @cached_property
    def usable(self) -> list[Obj]:
        return [node for node in self.matching if name_of(node) not in self.left_out]

    @cached_property
    def taints(self) -> list[Obj]:
        """The taints that someone put on the usable nodes on purpose."""
        found = {taint_text(taint): taint for node in self.usable for taint in _taints(node) if not _is_passing(taint)}
        return [{key: found[text][key] for key in ("key", "value", "effect") if found[text].get(key)} for text in found]


def is_control_plane(node: Obj) -> bool:
    return any(key in labels_of(node) for key in CONTROL_PLANE_KEYS)


def joined(tolerations: Iterable[Obj], taints: Iterable[Obj]) -> list[Obj]:
    """The tolerations, and one more for each taint that they do not tolerate for good."""
    result = list(map(_valid, tolerations))
    for taint in taints:
        if not endures(result, taint):
            operator = "Equal" if taint.get("value") else "Exists"
            # Eviction goes by the first toleration that matches, so the new one has to precede one that runs out.
            result.insert(0 if tolerates(result, taint) else len(result), {"key": "", "operator": operator} | taint)
    return result


def endures(tolerations: Iterable[Obj], taint: Obj) -> bool:
    """Whether a pod with these tolerations may come to a node with the taint, and stay."""
    first = next((toleration for toleration in tolerations if tolerates([toleration], taint)), None)
    return first is not None and (taint.get("effect") != "NoExecute" or first.get("tolerationSeconds") is None)


def target_findings(cluster: Snapshot, targets: Targets) -> Iterator[Finding]:
    subject, usable = str(targets), targets.usable
    left_out = tuple(f"{name} {reason}" for name, reason in targets.left_out.items())
    if not targets.matching:
        key = next(iter(targets.selector))
        near = [f"{name_of(node)} {has_label(node, key)}" for node in cluster.all("nodes") if key in labels_of(node)]
        fix = (
            "Create the nodes (on OpenShift 4: shiftwright run infra-machineset), label some, or set another selector."
        )
        yield Finding(
            "too-few-nodes", Severity.ERROR, subject, f"No node has the label {subject}", tuple(near[:6]), fix
        )
    elif not usable:
        summary = f"No node with the label {subject} can take a pod"
        yield Finding("too-few-nodes", Severity.ERROR, subject, summary, left_out, "Repair or uncordon the nodes.")
    else:
        summary = f"{count(len(usable), 'node')} can take pods: {some(map(name_of, usable))}"
        yield Finding("target-nodes", Severity.WARNING if left_out else Severity.INFO, subject, summary, left_out)
    if masters := [name_of(node) for node in usable if is_control_plane(node)]:
        summary = f"The pods would compete with etcd and the API server on control-plane nodes: {some(masters)}"
        fix = "Unless the cluster has no other nodes, choose a selector that leaves these out."
        yield Finding("control-plane-target", Severity.WARNING, subject, summary, fix=fix)
    for text in map(taint_text, targets.taints):
        carriers = [name_of(node) for node in usable if text in map(taint_text, _taints(node))]
        if len(carriers) < len(usable):
            summary = f"The taint {text} is on only some of the nodes ({some(carriers)}), and will be tolerated too"
            fix = "If it is meant to keep these pods off, cordon those nodes or choose a narrower selector."
            yield Finding("uneven-taint", Severity.WARNING, subject, summary, fix=fix)


def _taints(node: Obj) -> list[Obj]:
    return list(dig(node, "spec", "taints", default=[]))


def _is_passing(taint: Obj) -> bool:
    return is_condition(taint) or bool(_PASSING.fullmatch(taint.get("key", "")))


def _trouble(node: Obj) -> str | None:
    if is_deleting(node):
        return "is being deleted"
    if dig(node, "spec", "unschedulable"):
        return "is cordoned"
    if condition(node, "Ready").get("status", "True") != "True":
        return "is not Ready"
    marks = [taint_text(t) for t in _taints(node) if _is_passing(t) and t.get("effect") != "PreferNoSchedule"]
    return f"is marked {', '.join(marks)}" if marks else None


def _valid(toleration: Obj) -> Obj:
    """An operator's configuration takes `Exists` with a value, but the pod made from it is refused."""
    if toleration.get("operator") == "Exists" and toleration.get("value"):
        return {key: value for key, value in toleration.items() if key != "value"}
    return toleration
