"""The nodes that a component is to move to, and what it takes to run on them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from shiftwright.diagnosis.placement.ids import TOO_FEW_NODES
from shiftwright.diagnosis.scheduling import taint_text, tolerates
from shiftwright.diagnosis.scheduling.node_labels import has_label, unmatched
from shiftwright.diagnosis.scheduling.taints import is_condition
from shiftwright.diagnosis.topology import Topology, is_arbiter, is_master, topology
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Remedy, Severity, declare
from shiftwright.model.objects import condition, dig, is_deleting, labels_of, name_of
from shiftwright.model.resources import CONTROL_PLANE_LABELS
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import count, some

CONTROL_PLANE_TARGET = declare("control-plane-target", "Some target nodes of a move are control-plane nodes.")
TARGET_NODES = declare(
    "target-nodes", "The nodes that a move can use. A warning when some nodes with the label are not usable."
)
UNEVEN_TAINT = declare("uneven-taint", "Only some target nodes of a move have a taint, which will be tolerated too.")

# Marks that a controller puts on a node while it starts, updates, repairs or removes it.
_TEMPORARY = re.compile(
    r"(ToBeDeletedBy|DeletionCandidateOf)ClusterAutoscaler|UpdateInProgress|kubevirt\.io/drain"
    r"|(node\.alpha\.kubernetes\.io|node\.cluster\.x-k8s\.io|karpenter\.sh|medik8s\.io)/.*"
    r"|.*cluster-autoscaler\.kubernetes\.io/.*|.*/(agent-not-ready|network-unavailable)"
)
ROLE = "node-role.kubernetes.io/"
_DESCRIPTIVE = re.compile(r"([^/]*\.)?(kubernetes\.io|k8s\.io|openshift\.io|gke\.io|csi\.[^/]*)/.*")


def is_descriptive(label: str) -> bool:
    """Whether the platform sets this label to describe a machine, as with its hostname or zone."""
    return not label.startswith(ROLE) and bool(_DESCRIPTIVE.fullmatch(label))


def labels_text(selector: Mapping[str, str]) -> str:
    return ",".join(f"{key}={value}" for key, value in selector.items())


@dataclass(frozen=True)
class Targets:
    selector: dict[str, str]
    matching: list[Obj]
    set_aside: tuple[Obj, ...] = ()  # have the label too, but a taint of their own that is not to be tolerated

    @classmethod
    def of(cls, cluster: Snapshot, selector: dict[str, str]) -> "Targets":
        return cls(selector, [node for node in cluster.all("nodes") if not unmatched(selector, node)])

    def __str__(self) -> str:
        return labels_text(self.selector)

    @cached_property
    def left_out(self) -> dict[str, str]:
        """Why a matching node is not usable, by its name."""
        reasons = {name_of(node): reason for node in self.matching if (reason := _why_unusable(node))}
        # The control plane's taint is lifted only for an operator who chose those nodes and no others.
        if not all(map(is_master, self.matching)):
            for node in self.matching:
                if any(taint.get("key") in CONTROL_PLANE_LABELS for taint in _taints(node)):
                    reasons[name_of(node)] = "is kept for the control plane"
        return reasons

    @cached_property
    def usable(self) -> list[Obj]:
        return [node for node in self.matching if name_of(node) not in self.left_out]

    @cached_property
    def taints(self) -> list[Obj]:
        """The taints that someone put on the usable nodes on purpose."""
        found = {
            taint_text(taint): taint for node in self.usable for taint in _taints(node) if not _is_temporary(taint)
        }
        return [{key: found[text][key] for key in ("key", "value", "effect") if found[text].get(key)} for text in found]

    def without_reserved_nodes(self) -> "Targets":
        """Leave out the nodes with a taint that the others lack, such as a GPU's, unless it names the chosen label."""
        own = [taint for taint in self.uneven_taints if taint["key"] not in self.selector]
        reserved = tuple(node for node in self.usable if any(_carries(node, taint) for taint in own))
        return replace(self, matching=[node for node in self.matching if node not in reserved], set_aside=reserved)

    @property
    def uneven_taints(self) -> list[Obj]:
        return [taint for taint in self.taints if not all(_carries(node, taint) for node in self.usable)]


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
        finding = Finding(TOO_FEW_NODES, Severity.ERROR, subject, f"No node has the label {subject}", tuple(near[:6]))
        yield _with_advice(finding, cluster, targets)
    elif not usable:
        summary = f"No node with the label {subject} can take a pod"
        fix = "Find out why (oc describe node NODE), or set another selector."
        yield Finding(TOO_FEW_NODES, Severity.ERROR, subject, summary, left_out, fix)
    else:
        summary = f"{count(len(usable), 'node')} can take pods: {some(map(name_of, usable))}"
        aside = (f"{name_of(node)} has a taint of its own, and is not needed" for node in targets.set_aside)
        severity = Severity.WARNING if left_out else Severity.INFO
        yield Finding(TARGET_NODES, severity, subject, summary, (*left_out, *aside))
    if (masters := [name_of(node) for node in usable if is_master(node)]) and _has_workers(cluster):
        summary = f"The pods would compete with etcd and the API server on control-plane nodes: {some(masters)}"
        fix = "Choose a selector that leaves these out."
        yield Finding(CONTROL_PLANE_TARGET, Severity.WARNING, subject, summary, fix=fix)
    for taint in targets.uneven_taints:
        text, carriers = taint_text(taint), [name_of(node) for node in usable if _carries(node, taint)]
        summary = f"The taint {text} is on only some of the nodes ({some(carriers)}), and will be tolerated too"
        fix = "If it is meant to keep these pods off, add nodes without it or choose a narrower selector."
        yield Finding(UNEVEN_TAINT, Severity.WARNING, subject, summary, fix=fix)


def _with_advice(finding: Finding, cluster: Snapshot, targets: Targets) -> Finding:
    """Add how to get nodes with the label."""
    if any(map(is_descriptive, targets.selector)):
        return replace(finding, fix="Set a selector that some nodes have: oc get nodes --show-labels")
    if cluster.attempt(topology, cluster) is Topology.HOSTED:
        fix = "Add a NodePool with that label in spec.nodeLabels, on the management cluster, or set another selector."
        return replace(finding, fix=fix)
    if not _has_workers(cluster):
        return finding.offering("Every node is a control-plane node. Add nodes", Remedy.of("add-node"))
    words = "Label some nodes, set another selector, or on OpenShift 4 create the nodes"
    return finding.offering(words, Remedy.of("infra-machineset"))


def _has_workers(cluster: Snapshot) -> bool:
    return any(not (is_master(node) or is_arbiter(node)) for node in cluster.all("nodes"))


def _carries(node: Obj, taint: Obj) -> bool:
    return taint_text(taint) in map(taint_text, _taints(node))


def _taints(node: Obj) -> list[Obj]:
    return list(dig(node, "spec", "taints", default=[]))


def _is_temporary(taint: Obj) -> bool:
    return is_condition(taint) or bool(_TEMPORARY.fullmatch(taint.get("key", "")))


def _why_unusable(node: Obj) -> str | None:
    if is_arbiter(node):
        return "is the arbiter, which is sized for etcd alone"
    if is_deleting(node):
        return "is being deleted"
    if dig(node, "spec", "unschedulable"):
        return "is cordoned"
    if condition(node, "Ready").get("status", "True") != "True":
        return "is not Ready"
    marks = [taint_text(t) for t in _taints(node) if _is_temporary(t) and t.get("effect") != "PreferNoSchedule"]
    return f"has the taint {', '.join(marks)}" if marks else None


def _valid(toleration: Obj) -> Obj:
    """The toleration without a value beside `Exists`. An operator takes that, but its pod is refused."""
    if toleration.get("operator") == "Exists" and toleration.get("value"):
        return {key: value for key, value in toleration.items() if key != "value"}
    return toleration
