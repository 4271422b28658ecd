"""The result of `diagnose daemonset`: a verdict for each node, and the findings."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from shiftwright.diagnosis.causes import CLUSTER_NODE_SELECTOR, NAMESPACE_NODE_SELECTOR, NODE_AFFINITY, NODE_SELECTOR
from shiftwright.diagnosis.scheduling import Obstacle
from shiftwright.model.finding import Finding, FindingId
from shiftwright.text import some

_ABOUT_LABELS = (NODE_SELECTOR, NODE_AFFINITY, NAMESPACE_NODE_SELECTOR, CLUSTER_NODE_SELECTOR)


class Verdict(StrEnum):
    BLOCKED = "blocked"  # the controller wants a pod there, and none is bound
    UNKNOWN = "unknown"
    PLACED = "placed"  # a pod is bound to the node
    EXCLUDED = "excluded"  # the controller wants no pod there


@dataclass(frozen=True)
class NodeReport:
    verdict: Verdict
    obstacles: tuple[Obstacle, ...] = ()

    @property
    def causes(self) -> list[FindingId]:
        return sorted({obstacle.cause for obstacle in self.obstacles})


@dataclass(frozen=True)
class Report:
    desired: int
    nodes: dict[str, NodeReport]
    faults: tuple[Obstacle, ...]  # what keeps pods from blocked nodes or, at DESIRED 0, from the closest nodes
    findings: tuple[Finding, ...]
    namespace_aware: bool = False  # whether the controller leaves out nodes that fail the namespace's selector

    @property
    def causes(self) -> list[FindingId]:
        return sorted({obstacle.cause for obstacle in self.faults})

    def nodes_that_are(self, verdict: Verdict) -> list[str]:
        return [name for name, node in self.nodes.items() if node.verdict is verdict]

    def excluded_only_by(self, *causes: str) -> list[Obstacle]:
        """The obstacles of the excluded nodes that nothing else excludes."""
        nodes = (self.nodes[name] for name in self.nodes_that_are(Verdict.EXCLUDED))
        return [obstacle for node in nodes if {*node.causes} <= {*causes} for obstacle in node.obstacles]

    @property
    def tally(self) -> str:
        """The counts in one line: `DESIRED 3; nodes: 1 blocked, 2 placed, 6 excluded`."""
        counts = [f"{len(names)} {verdict}" for verdict in Verdict if (names := self.nodes_that_are(verdict))]
        return f"DESIRED {self.desired}" + (f"; nodes: {', '.join(counts)}" if counts else "")

    def verdict_lines(self) -> Iterator[str]:
        """Every node's verdict, with the nodes that share their reasons together."""
        for verdict in Verdict:
            groups: dict[tuple[str, ...], list[str]] = {}
            for name in self.nodes_that_are(verdict):
                groups.setdefault(_reasons(self.nodes[name]), []).append(name)
            for reasons, names in groups.items():
                yield f"{verdict}: {some(names, 12)}"
                yield from (f"    {reason}" for reason in reasons)

    def as_json(self) -> dict[str, Any]:
        nodes = {name: {"verdict": node.verdict.value, "causes": node.causes} for name, node in self.nodes.items()}
        return {"desired": self.desired, "nodes": nodes, "causes": self.causes}


def _reasons(node: NodeReport) -> tuple[str, ...]:
    """A node's obstacles, without the details that would keep nodes from being listed together."""
    by_labels = [str(each) for each in node.obstacles if each.cause in (NODE_SELECTOR, NODE_AFFINITY)]
    if by_labels and node.verdict is Verdict.EXCLUDED:
        return tuple(by_labels)
    return tuple(dict.fromkeys(str(each) if each.cause in _ABOUT_LABELS else each.rule for each in node.obstacles))
