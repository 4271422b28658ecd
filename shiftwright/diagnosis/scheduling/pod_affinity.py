"""Required affinity and anti-affinity between pods. Mirrors the InterPodAffinity plugin."""

from collections.abc import Iterator

from shiftwright.diagnosis.causes import POD_AFFINITY
from shiftwright.diagnosis.scheduling.node_index import NodeIndex, is_local, required_terms
from shiftwright.diagnosis.scheduling.obstacle import Obstacle
from shiftwright.diagnosis.scheduling.pods import node_of
from shiftwright.model.address import Obj
from shiftwright.model.objects import labels_of, name_of, qualified_name
from shiftwright.model.selectors import selector_text, selects

_COST = "Without the anti-affinity, one failure could take both pods."


def affinity_obstacles(index: NodeIndex, pod: Obj, nodes: list[Obj]) -> Iterator[Obstacle]:
    terms = required_terms(pod, "podAffinity")
    if not terms:
        return

    def suits(other: Obj) -> bool:
        return all(_matches(index, term, pod, other) for term in terms)

    peers = list(filter(suits, _candidates(index, pod, terms[0])))
    domains = {term["topologyKey"]: _domains(index, peers, term["topologyKey"]) for term in terms}
    # The first of a group that wants its own kind may go to any node that has the topology labels.
    first = not any(domains.values()) and suits(pod)
    wanted = " and ".join(_term_text(term, pod) for term in terms)
    fix = "See whether such a pod should be running. If not, correct affinity.podAffinity in the pod template."
    for key, present in domains.items():
        rule = f"Pod affinity requires a pod with {wanted} in the same {key}"
        for node in nodes:
            domain = labels_of(node).get(key)
            if domain is None or not (first or domain in present):
                found = f"has no label {key}" if domain is None else "no such pod there"
                yield Obstacle(POD_AFFINITY, name_of(node), rule, found, fix, edits_template=True)


def anti_affinity_obstacles(index: NodeIndex, pod: Obj, nodes: list[Obj]) -> Iterator[Obstacle]:
    for term in required_terms(pod, "podAntiAffinity"):
        key = term["topologyKey"]
        taken = _domains(
            index, [other for other in _candidates(index, pod, term) if _matches(index, term, pod, other)], key
        )
        rule = f"Pod anti-affinity forbids a pod with {_term_text(term, pod)} in the same {key}"
        fix = f"Add a node in another {key}. {_COST}"
        yield from _where_taken(nodes, key, taken, rule, fix)


def repelled_obstacles(index: NodeIndex, pod: Obj, nodes: list[Obj]) -> Iterator[Obstacle]:
    """Find the nodes that the anti-affinity of running pods closes to this pod."""
    by_term: dict[tuple[str, str], list[Obj]] = {}
    for other in index.repelling_in(pod["metadata"].get("namespace", "")):
        for term in required_terms(other, "podAntiAffinity"):
            if _matches(index, term, other, pod):
                by_term.setdefault((term["topologyKey"], _term_text(term, other)), []).append(other)
    for (key, text), others in by_term.items():
        rule = f"Another pod's anti-affinity forbids a pod with {text} in the same {key}"
        fix = f"Add a node in another {key}, or see whether the other pod's podAntiAffinity means this pod. {_COST}"
        yield from _where_taken(nodes, key, _domains(index, others, key), rule, fix)


def _candidates(index: NodeIndex, pod: Obj, term: Obj) -> list[Obj]:
    return index.pods_in(pod["metadata"].get("namespace", "")) if is_local(term) else index.pods


def _where_taken(nodes: list[Obj], key: str, taken: dict[str, Obj], rule: str, fix: str) -> Iterator[Obstacle]:
    for node in nodes:
        if key in labels_of(node) and (other := taken.get(labels_of(node)[key])):
            found = f"pod {qualified_name(other)} is on {node_of(other)}"
            yield Obstacle(POD_AFFINITY, name_of(node), rule, found, fix, holder=other)


def _domains(index: NodeIndex, pods: list[Obj], key: str) -> dict[str, Obj]:
    """One of the pods for each value of the topology label."""
    return {labels[key]: pod for pod in pods if key in (labels := labels_of(index.nodes[node_of(pod)]))}


def _matches(index: NodeIndex, term: Obj, owner: Obj, other: Obj) -> bool:
    own, labels = labels_of(owner), labels_of(other)
    if not selects(term.get("labelSelector"), labels):
        return False
    if any(labels.get(key) != own[key] for key in term.get("matchLabelKeys") or [] if key in own):
        return False
    if any(labels.get(key) == own[key] for key in term.get("mismatchLabelKeys") or [] if key in own):
        return False
    namespace, selector = other["metadata"].get("namespace"), term.get("namespaceSelector")
    if selector is None:
        return namespace in (term.get("namespaces") or [owner["metadata"].get("namespace")])
    if not selector or namespace in (term.get("namespaces") or []):
        return True
    return selects(selector, index.namespace_labels.get(namespace, {}))


def _term_text(term: Obj, owner: Obj) -> str:
    labels = selector_text(term.get("labelSelector") or {}) or "any labels"
    if term.get("namespaceSelector") is not None:
        return f"{labels} (namespaces: {selector_text(term['namespaceSelector']) or 'all'})"
    return f"{labels} (namespace {', '.join(term.get('namespaces') or [owner['metadata'].get('namespace', '')])})"
