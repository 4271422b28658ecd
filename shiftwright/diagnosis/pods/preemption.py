"""Who has the room that a Pending pod lacks, and whether the scheduler preempted the pod's workload for it."""

from collections import Counter
from dataclasses import replace

from shiftwright.diagnosis.events import events_in
from shiftwright.diagnosis.pods.workloads import workload_of
from shiftwright.diagnosis.scheduling import NodeIndex, requests_of
from shiftwright.diagnosis.scheduling.node_index import allocatable
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding
from shiftwright.model.needs import watch
from shiftwright.model.objects import controller_of, dig, name_of
from shiftwright.model.quantity import spell
from shiftwright.text import some

PRIORITIES = watch("pods", "spec.{priority,priorityClassName}")
_SYSTEM = 1_000_000_000  # from here on, the platform's own
_MOST_NODES = 10


def with_taker(finding: Finding, fleet: NodeIndex, pod: Obj, resource: str, full: list[str]) -> Finding:
    """Name the workload that outranks the pod on the nodes that are only `full`, or that requests half of them."""
    wanted, own = requests_of(pod).get(resource, 0), workload_of(pod)
    nodes = [name for name in full if 0 < wanted <= allocatable(fleet.nodes[name]).get(resource, 0)][:_MOST_NODES]
    taken: Counter[tuple[str, str]] = Counter()
    examples = {}
    for other in (other for name in nodes for other in fleet.pods_on(name)):
        if _priority(other) < _SYSTEM and (workload := workload_of(other)) != own:
            taken[workload] += fleet.requests_of(other).get(resource, 0)
            examples[workload] = other
    room = sum(allocatable(fleet.nodes[name]).get(resource, 0) for name in nodes)
    for workload, amount in taken.most_common():
        takes = f"requests {spell(resource, amount)} of {resource} on {some(nodes, 3)}"
        if amount >= wanted and _priority(other := examples[workload]) > _priority(pod):
            rank = f"priority {_priority(other)}" + (
                f", {name}" if (name := other["spec"].get("priorityClassName")) else ""
            )
            did = "preempted it, and " if _was_preempted(fleet, pod) else ""
            fix = (
                f"Lower the {resource} request or the priority of {workload[1]}, or add a node. "
                f"This pod has priority {_priority(pod)}: a higher one would have others preempted in its place."
            )
            return replace(finding, summary=f"{finding.summary}: {' '.join(workload)} ({rank}) {did}{takes}", fix=fix)
        if 2 * amount >= room and not any(_priority(one) > _priority(pod) for one in examples.values()):
            return replace(finding, summary=f"{finding.summary}: {' '.join(workload)} {takes}")
    return finding


def _priority(pod: Obj) -> int:
    return int(dig(pod, "spec", "priority", default=0))


def _was_preempted(fleet: NodeIndex, pod: Obj) -> bool:
    """The event is about the pod that this one replaces."""
    family = dig(controller_of(pod), "name", default=name_of(pod))
    victims = events_in(fleet.cluster, pod["metadata"].get("namespace", ""), "reason=Preempted")
    return any(name.rpartition("-")[0] == family for _, name in victims)
