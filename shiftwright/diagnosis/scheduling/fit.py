"""Running all of the scheduler's filters on a pod."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from shiftwright.diagnosis.scheduling.node_index import NodeIndex, allocatable
from shiftwright.diagnosis.scheduling.node_labels import label_obstacles
from shiftwright.diagnosis.scheduling.node_resources import resource_obstacles
from shiftwright.diagnosis.scheduling.obstacle import Obstacle
from shiftwright.diagnosis.scheduling.pod_affinity import (
    affinity_obstacles,
    anti_affinity_obstacles,
    repelled_obstacles,
)
from shiftwright.diagnosis.scheduling.ports import port_obstacles
from shiftwright.diagnosis.scheduling.spread import spread_obstacles
from shiftwright.diagnosis.scheduling.taints import taint_obstacles
from shiftwright.diagnosis.scheduling.volumes import volume_obstacles
from shiftwright.model.address import Obj
from shiftwright.model.objects import name_of

Rule = Callable[[NodeIndex, Obj, list[Obj]], Iterator[Obstacle]]


def node_obstacles(_: NodeIndex, pod: Obj, nodes: list[Obj]) -> Iterator[Obstacle]:
    """What the node alone decides, whatever runs on it."""
    for node in nodes:
        yield from label_obstacles(pod["spec"], node)
        yield from taint_obstacles(pod["spec"], node)


RULES: tuple[Rule, ...] = (
    node_obstacles,
    resource_obstacles,
    port_obstacles,
    affinity_obstacles,
    anti_affinity_obstacles,
    repelled_obstacles,
    spread_obstacles,
    volume_obstacles,
)


def obstacles(index: NodeIndex, pod: Obj, nodes: Iterable[Obj] | None = None) -> dict[str, list[Obstacle]]:
    """Everything that stops the pod, for each of the nodes (by default, all). A pod with a nodeName fits only there."""
    tried = list(index.nodes.values() if nodes is None else nodes)
    found: dict[str, list[Obstacle]] = {name_of(node): [] for node in tried}
    for rule in RULES:
        for obstacle in rule(index, pod, tried):
            found[obstacle.node].append(obstacle)
    return found


@dataclass(frozen=True)
class Placement:
    nodes: tuple[str, ...]  # one for each replica that fits
    unplaced: int
    obstacles: tuple[Obstacle, ...]  # what stops the next replica, when any is left


def place(index: NodeIndex, pod: Obj, replicas: int, nodes: Iterable[Obj] | None = None) -> Placement:
    """Place replicas one by one, spreading them. They stay in the index, so later calls compete with them."""
    tried = list(index.nodes.values() if nodes is None else nodes)
    chosen: Counter[str] = Counter()

    def crowding(name: str) -> tuple[int, int]:
        free = allocatable(index.nodes[name]).get("memory", 0) - index.requested_on(name).get("memory", 0)
        return chosen[name], -free

    for number in range(replicas):
        found = obstacles(index, pod, tried)
        node = min((name for name, stops in found.items() if not stops), key=crowding, default=None)
        if node is None:
            stops = tuple(obstacle for each in found.values() for obstacle in each)
            return Placement(tuple(chosen.elements()), replicas - number, stops)
        index.assume(pod | {"metadata": pod["metadata"] | {"name": f"(new replica {number + 1})"}}, node)
        chosen[node] += 1
    return Placement(tuple(chosen.elements()), 0, ())
