"""Topology spread constraints that forbid. Mirrors the PodTopologySpread plugin."""

from collections import Counter
from collections.abc import Iterator

from shiftwright.diagnosis.causes import TOPOLOGY_SPREAD
from shiftwright.diagnosis.scheduling.node_index import NodeIndex
from shiftwright.diagnosis.scheduling.node_labels import label_obstacles
from shiftwright.diagnosis.scheduling.obstacle import Obstacle
from shiftwright.diagnosis.scheduling.pods import node_of
from shiftwright.diagnosis.scheduling.taints import untolerated
from shiftwright.model.address import Obj
from shiftwright.model.objects import dig, is_deleting, labels_of, name_of
from shiftwright.model.selectors import selects
from shiftwright.text import count


def hard_constraints(pod: Obj) -> list[Obj]:
    constraints = dig(pod, "spec", "topologySpreadConstraints", default=[])
    return [each for each in constraints if each.get("whenUnsatisfiable") == "DoNotSchedule"]


def spread_obstacles(index: NodeIndex, pod: Obj, nodes: list[Obj]) -> Iterator[Obstacle]:
    fix = (
        "Give the emptiest domain a node that this pod may use: nodes that it does not tolerate count too. "
        "Looser topologySpreadConstraints in the pod template would let one domain's failure take more replicas."
    )
    for constraint in hard_constraints(pod):
        key, most = constraint["topologyKey"], constraint.get("maxSkew", 1)
        rule = f"Topology spread allows a skew of {most} across {key}"
        counts = _counts(index, pod, constraint)
        fewest = min(counts.values()) if len(counts) >= (constraint.get("minDomains") or 1) else 0
        itself = int(selects(constraint.get("labelSelector"), labels_of(pod)))
        for node in nodes:
            if (domain := labels_of(node).get(key)) is None:
                yield Obstacle(TOPOLOGY_SPREAD, name_of(node), rule, f"has no label {key}", fix, edits_template=True)
            elif (there := counts.get(domain, 0) + itself) - fewest > most:
                found = f"{domain} would have {count(there, 'pod')} while another has {fewest}"
                yield Obstacle(TOPOLOGY_SPREAD, name_of(node), rule, found, fix, edits_template=True)


def _counts(index: NodeIndex, pod: Obj, constraint: Obj) -> dict[str, int]:
    spec, own, selector = pod["spec"], labels_of(pod), constraint.get("labelSelector")
    keys = {each["topologyKey"] for each in hard_constraints(pod)}
    same = [key for key in constraint.get("matchLabelKeys") or [] if key in own]

    def is_counted(other: Obj) -> bool:
        return (
            not is_deleting(other)
            and bool(selector)  # here alone, an empty selector counts nothing
            and selects(selector, labels_of(other))
            and all(labels_of(other).get(key) == own[key] for key in same)
        )

    on_node = Counter(map(node_of, filter(is_counted, index.pods_in(pod["metadata"]["namespace"]))))
    counts: dict[str, int] = {}
    for name, node in index.nodes.items():
        if not keys <= labels_of(node).keys():
            continue
        if constraint.get("nodeAffinityPolicy") != "Ignore" and any(label_obstacles(spec, node)):
            continue
        if constraint.get("nodeTaintsPolicy") == "Honor" and untolerated(spec.get("tolerations"), node):
            continue
        domain = labels_of(node)[constraint["topologyKey"]]
        counts[domain] = counts.get(domain, 0) + on_node[name]
    return counts
