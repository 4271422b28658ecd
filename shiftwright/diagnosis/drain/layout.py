"""Where each pod is while nodes are drained on paper.

A placement costs time for the pods that the new one could meet, and not for all pods.
"""

import json
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator

from shiftwright.diagnosis.scheduling import RULES, NodeIndex, node_of, requests_of
from shiftwright.diagnosis.scheduling.fit import node_obstacles
from shiftwright.diagnosis.scheduling.node_index import allocatable, required_terms
from shiftwright.diagnosis.scheduling.node_resources import resource_obstacles
from shiftwright.diagnosis.scheduling.ports import host_ports
from shiftwright.diagnosis.scheduling.spread import hard_constraints
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding
from shiftwright.model.objects import dig, labels_of, name_of, qualified_name
from shiftwright.model.quantity import ONE, Amounts
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.text import count

_AMONG_PODS = [rule for rule in RULES if rule not in (node_obstacles, resource_obstacles)]


class Layout:
    def __init__(self, cluster: Snapshot, nodes: Iterable[Obj], pods: Iterable[Obj]) -> None:
        self._cluster, self._nodes = cluster, {name_of(node): node for node in nodes}
        self._free = {name: allocatable(node) for name, node in self._nodes.items()}
        self._requests: dict[str, Amounts] = {}
        self._tagged: dict[Hashable, dict[str, Obj]] = {}
        self._refusals: dict[str, dict[str, str]] = {}  # by a pod's selectors and tolerations, then by node
        self.on: dict[str, dict[str, Obj]] = {name: {} for name in self._nodes}
        self.gaps: dict[Finding, None] = {}  # what a placement had to do without
        for pod in pods:
            if node_of(pod) in self._nodes:
                self.add(pod, node_of(pod))

    def add(self, pod: Obj, node: str) -> None:
        pod = pod | {"spec": pod["spec"] | {"nodeName": node}}
        self.on[node][name := qualified_name(pod)] = pod
        self._charge(pod, -1)
        for tag in _tags(pod):
            self._tagged.setdefault(tag, {})[name] = pod

    def remove(self, pod: Obj) -> None:
        del self.on[node_of(pod)][name := qualified_name(pod)]
        self._charge(pod, 1)
        for tag in _tags(pod):
            self._tagged[tag].pop(name, None)

    def cordon(self, name: str, *, is_cordoned: bool = True) -> None:
        """Topology spread counts the taint. Keep such a node out of `place` yourself."""
        node, taint = self._nodes[name], {"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}
        taints = [one for one in dig(node, "spec", "taints", default=[]) if one != taint] + [taint] * is_cordoned
        self._nodes[name] = node | {"spec": dig(node, "spec", default={}) | {"taints": taints}}

    def free_memory(self, node: str) -> int:
        return self._free[node].get("memory", 0)

    def place(self, pod: Obj, nodes: Iterable[str]) -> str | None:
        """Put the pod on the first of the nodes that takes it."""
        node = next((name for name, refusal in self._tried(pod, nodes) if not refusal), None)
        if node:
            self.add(pod, node)
        return node

    def why_not(self, pod: Obj, nodes: Iterable[str]) -> str:
        """The commonest refusals of a pod that fits on none of the nodes."""
        refusals = Counter(refusal for _, refusal in self._tried(pod, nodes))
        return (
            "; ".join(f"{why} ({count(n, 'node')})" for why, n in refusals.most_common(3)) or "There is no other node"
        )

    def _asked(self, pod: Obj) -> Amounts:
        if (name := qualified_name(pod)) not in self._requests:
            self._requests[name] = {key: value for key, value in requests_of(pod).items() if value} | {"pods": ONE}
        return self._requests[name]

    def _charge(self, pod: Obj, sign: int) -> None:
        free = self._free[node_of(pod)]
        for resource, value in self._asked(pod).items():
            free[resource] = free.get(resource, 0) + sign * value

    def _tried(self, pod: Obj, nodes: Iterable[str]) -> Iterator[tuple[str, str]]:
        """Each node with the first reason for which it refuses the pod, or with an empty one."""
        asked, spec = self._asked(pod).items(), {key: value for key, value in pod["spec"].items() if key != "nodeName"}
        pod, index = pod | {"spec": spec}, NodeIndex(self._cluster, nodes=())
        index.nodes = self._nodes
        index.pods = list(
            {name: one for tag in _wanted(pod) for name, one in self._tagged.get(tag, {}).items()}.values()
        )
        key = json.dumps([spec.get("nodeSelector"), dig(spec, "affinity", "nodeAffinity"), spec.get("tolerations")])
        known, batch, size = self._refusals.setdefault(key, {}), [], 1
        for name in nodes:
            if name not in known:
                known[name] = next((one.rule for one in node_obstacles(index, pod, [self._nodes[name]])), "")
            if known[name]:
                yield name, known[name]
            elif short := next((what for what, value in asked if value > self._free[name].get(what, 0)), None):
                yield name, "The node is at its pod limit" if short == "pods" else f"Too little {short} is free"
            else:
                batch.append(self._nodes[name])
                if len(batch) == size:  # the first node mostly takes it, and each try looks at all of the peers
                    yield from self._among_pods(index, pod, batch)
                    batch, size = [], size * 8
        yield from self._among_pods(index, pod, batch)

    def _among_pods(self, index: NodeIndex, pod: Obj, nodes: list[Obj]) -> Iterable[tuple[str, str]]:
        refusals = dict.fromkeys(map(name_of, nodes), "")
        for rule in _AMONG_PODS if nodes else ():
            try:
                for obstacle in rule(index, pod, nodes):
                    refusals[obstacle.node] = refusals[obstacle.node] or obstacle.rule
            except Unread as unread:
                self.gaps[unread.finding] = None
        return refusals.items()


def _tags(pod: Obj) -> Iterator[Hashable]:
    """The keys under which a placed pod is found."""
    yield from _labels(pod, "has")
    yield from (port.number for port in host_ports(pod))
    for term in required_terms(pod, "podAntiAffinity"):
        yield from _selected(pod, term, "repels")


def _wanted(pod: Obj) -> Iterator[Hashable]:
    """The keys of the placed pods that may decide where a new one goes."""
    yield from _labels(pod, "repels")
    yield from (port.number for port in host_ports(pod))
    for term in (*required_terms(pod, "podAffinity"), *required_terms(pod, "podAntiAffinity"), *hard_constraints(pod)):
        yield from _selected(pod, term, "has")


def _labels(pod: Obj, role: str) -> Iterator[Hashable]:
    labels = (None, *labels_of(pod).items())
    return ((role, namespace, label) for namespace in (pod["metadata"]["namespace"], None) for label in labels)


def _selected(pod: Obj, term: Obj, role: str) -> Iterator[Hashable]:
    """Keys of which each pod that the term selects has one. None stands for any namespace, or any label."""
    is_wide = term.get("namespaces") or term.get("namespaceSelector") is not None
    selector = term.get("labelSelector") or {}
    options = [[label] for label in (selector.get("matchLabels") or {}).items()]
    for one in selector.get("matchExpressions") or []:
        options += [[(one["key"], value) for value in one.get("values") or []]] if one.get("operator") == "In" else []
    labels = options[0] if options else [None]
    return ((role, None if is_wide else pod["metadata"]["namespace"], label) for label in labels)
