"""Requests against what a node has left. Mirrors the NodeResourcesFit plugin."""

from collections.abc import Iterator

from shiftwright.diagnosis.causes import RESOURCES
from shiftwright.diagnosis.scheduling.node_index import NodeIndex
from shiftwright.diagnosis.scheduling.obstacle import Obstacle
from shiftwright.diagnosis.scheduling.pods import request_sum, requests_of
from shiftwright.model.address import Obj
from shiftwright.model.objects import name_of
from shiftwright.model.quantity import ONE, spell
from shiftwright.text import count


def resource_obstacles(index: NodeIndex, pod: Obj, nodes: list[Obj]) -> Iterator[Obstacle]:
    wanted = {resource: value for resource, value in requests_of(pod).items() if value}
    words = {key: (_too_much(index, key, value), request_sum(pod, key)) for key, value in wanted.items()}
    for node in nodes:
        name, has = name_of(node), index.allocatable_on(node)
        running, slots = len(index.pods_on(name)), has.get("pods", 0) // ONE
        if running >= slots:
            fix = "Add a node, or see which pods need not be on this one."
            found = f"allows {count(slots, 'pod')} and has {running}"
            yield Obstacle(RESOURCES, name, "The node is at its pod limit", found, fix, key="pods")
        for resource, value in wanted.items():
            if value > has.get(resource, 0) - index.requested_on(name).get(resource, 0):
                yield Obstacle(
                    RESOURCES,
                    name,
                    words[resource][0],
                    index.account_of(node, resource),
                    f"Move pods off the node, or add a node. Lower the {resource} request in the pod template "
                    "only if the pod uses less: otherwise it is starved or evicted.",
                    (f"{resource} request: {words[resource][1]}",),
                    key=resource,
                    edits_template=True,
                )


def _too_much(index: NodeIndex, resource: str, value: int) -> str:
    """The same sentence for every node, so that their findings are grouped."""
    largest = index.largest(resource)
    wanted = f"{spell(resource, value)} of {resource}"
    if resource == "cpu":
        wanted = f"{spell(resource, value)} {'CPUs' if value > ONE and not value % ONE else 'CPU'}"
    if value <= largest:
        return f"The pod requests {wanted}, more than is free"
    return f"The pod requests {wanted}; " + (
        f"the largest node has {spell(resource, largest)}" if largest else "no node has any"
    )
