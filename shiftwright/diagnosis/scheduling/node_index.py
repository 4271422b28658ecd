"""The nodes and what already runs on them, indexed once."""

from collections.abc import Collection, Iterable
from functools import cached_property, partial

from shiftwright.diagnosis.scheduling.pods import is_finished, node_of, requests_key, requests_of
from shiftwright.model.address import Obj
from shiftwright.model.objects import dig, labels_of, name_of, qualified_name
from shiftwright.model.quantity import Amounts, amounts, largest, spell, total
from shiftwright.model.snapshot import Snapshot
from shiftwright.model.sources import SlimPods


class NodeIndex:
    """The nodes and their pods. Pods are read only when a rule needs them.

    `ignoring` are pods that count as gone. `nodes` stands in for the cluster's own, to try nodes
    that are changed or do not exist yet.
    """

    def __init__(self, cluster: Snapshot, *, ignoring: Iterable[Obj] = (), nodes: Iterable[Obj] | None = None) -> None:
        self.cluster = cluster
        self.nodes = {name_of(node): node for node in (cluster.all("nodes") if nodes is None else nodes)}
        self._ignored = {qualified_name(pod) for pod in ignoring}
        self._requested: dict[str, Amounts] = {}
        self._allocatable: dict[str, Amounts] = {}
        self._accounts: dict[str, dict[str, str]] = {}
        self._requests: dict[tuple[int, ...], Amounts] = {}

    @cached_property
    def pods(self) -> list[Obj]:
        """Every pod that holds a place on one of the nodes."""
        return [
            pod
            for pod in self.cluster.read(SlimPods())
            if node_of(pod) in self.nodes and not is_finished(pod) and qualified_name(pod) not in self._ignored
        ]

    @cached_property
    def repelling(self) -> list[Obj]:
        """The pods that have a required anti-affinity."""
        return [pod for pod in self.pods if required_terms(pod, "podAntiAffinity")]

    def repelling_in(self, namespace: str) -> list[Obj]:
        """Those of them whose anti-affinity may mean a pod of the namespace."""
        return [*self._repelling_by_reach.get(namespace, ()), *self._repelling_by_reach.get(None, ())]

    @cached_property
    def _repelling_by_reach(self) -> dict[str | None, list[Obj]]:
        index: dict[str | None, list[Obj]] = {}
        for pod in self.repelling:
            index.setdefault(_reach(pod), []).append(pod)
        return index

    @cached_property
    def namespace_labels(self) -> dict[str, dict[str, str]]:
        return {name_of(namespace): labels_of(namespace) for namespace in self.cluster.all("namespaces")}

    def largest(self, resource: str) -> int:
        """The most that any one node has allocatable."""
        return self._largest.get(resource, 0)

    def pods_on(self, node: str) -> list[Obj]:
        return self._by_node[node]

    def pods_in(self, namespace: str) -> list[Obj]:
        return self._by_namespace.setdefault(namespace, [])

    def allocatable_on(self, node: Obj) -> Amounts:
        if self.nodes.get(name := name_of(node)) is not node:
            return allocatable(node)
        if name not in self._allocatable:
            self._allocatable[name] = allocatable(node)
        return self._allocatable[name]

    def account_of(self, node: Obj, resource: str) -> str:
        """What the node has free, as a subtraction. It is kept, since every Pending pod is told the same."""
        known = self._accounts.setdefault(name_of(node), {}) if self.nodes.get(name_of(node)) is node else {}
        if resource not in known:
            known[resource] = self._account(name_of(node), resource, self.allocatable_on(node).get(resource, 0))
        return known[resource]

    def _account(self, node: str, resource: str, has: int) -> str:
        if not has:
            return f"has no {resource}"
        taken, spelt = self.requested_on(node).get(resource, 0), partial(spell, resource)
        text = f"{spelt(has)} allocatable - {spelt(taken)} requested = {spelt(has - taken)} free"
        if not taken:
            return text
        most, holder = max((self.requests_of(pod).get(resource, 0), qualified_name(pod)) for pod in self.pods_on(node))
        return f"{text} (most by {holder}: {spelt(most)})"

    def requested_on(self, node: str) -> Amounts:
        if node not in self._requested:
            self._requested[node] = total(*map(self.requests_of, self.pods_on(node)))
        return self._requested[node]

    def requests_of(self, pod: Obj) -> Amounts:
        """The requests of one of `pods`. Slim replicas share their containers, so the sum is cached."""
        key = requests_key(pod)
        if key not in self._requests:
            self._requests[key] = requests_of(pod)
        return self._requests[key]

    def without(self, gone: Collection[Obj]) -> "NodeIndex":
        """An index that lacks those pods. It takes over what is known of the nodes that they are not on."""
        names, left = set(map(qualified_name, gone)), self.nodes.keys() & map(node_of, gone)
        ids = {id(pod) for node in left for pod in self.pods_on(node) if qualified_name(pod) in names}

        def staying(pods: list[Obj]) -> list[Obj]:
            return [pod for pod in pods if id(pod) not in ids]

        index = NodeIndex(self.cluster, nodes=self.nodes.values())
        index.pods, index.repelling = staying(self.pods), staying(self.repelling)
        index._by_node = {name: staying(pods) for name, pods in self._by_node.items()}
        index._by_namespace = {name: staying(pods) for name, pods in self._by_namespace.items()}
        index._allocatable, index._requests = self._allocatable, self._requests
        index._requested = {name: self.requested_on(name) for name in self.nodes.keys() - left}
        return index

    def assume(self, pod: Obj, node: str) -> None:
        """Count the pod as running on the node from now on."""
        bound = pod | {"spec": pod["spec"] | {"nodeName": node}}
        self._requested[node] = total(self.requested_on(node), requests_of(bound))
        if required_terms(bound, "podAntiAffinity"):
            self._repelling_by_reach.setdefault(_reach(bound), []).append(bound)
            self.repelling.append(bound)
        self._by_node[node].append(bound)
        self.pods_in(bound["metadata"].get("namespace", "")).append(bound)
        self._accounts.pop(node, None)
        self.pods.append(bound)

    @cached_property
    def _largest(self) -> Amounts:
        return largest({}, *map(allocatable, self.nodes.values()))

    @cached_property
    def _by_namespace(self) -> dict[str, list[Obj]]:
        index: dict[str, list[Obj]] = {}
        for pod in self.pods:
            index.setdefault(pod["metadata"].get("namespace", ""), []).append(pod)
        return index

    @cached_property
    def _by_node(self) -> dict[str, list[Obj]]:
        index: dict[str, list[Obj]] = {name: [] for name in self.nodes}
        for pod in self.pods:
            index[node_of(pod)].append(pod)
        return index


def is_local(term: Obj) -> bool:
    """Whether an affinity term means only pods of its own pod's namespace."""
    return not term.get("namespaces") and term.get("namespaceSelector") is None


def _reach(pod: Obj) -> str | None:
    """The one namespace that the pod's anti-affinity is about; None when it may be about others."""
    return pod["metadata"].get("namespace", "") if all(map(is_local, required_terms(pod, "podAntiAffinity"))) else None


def allocatable(node: Obj) -> Amounts:
    return amounts(dig(node, "status", "allocatable") or dig(node, "status", "capacity"))


def required_terms(pod: Obj, kind: str) -> list[Obj]:
    """The required terms of `podAffinity` or `podAntiAffinity`."""
    return list(dig(pod, "spec", "affinity", kind, "requiredDuringSchedulingIgnoredDuringExecution", default=[]))
