"""Whether the pods on Machines that are about to go have anywhere else to run."""

from collections.abc import Iterator

from shiftwright.diagnosis.drain.obstacles import evictable_pods, is_unmanaged, serves_static_pod
from shiftwright.diagnosis.machines.sets import node_name
from shiftwright.diagnosis.scheduling import NodeIndex, Placement, node_of, place, pod_from
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.objects import condition, controller_of, is_deleting, name_of, qualified_name
from shiftwright.model.snapshot import Snapshot
from shiftwright.model.sources import SlimPods
from shiftwright.text import count, some

NOWHERE_TO_RUN = declare("nowhere-to-run", "Whether each pod that would be evicted fits on another node.")
POD_LOST = declare(
    "pod-lost",
    "A pod with no controller would be lost with its node. A plan warns; a run stops for one not in the plan.",
)


def pods_fit_without_machines(cluster: Snapshot, machines: list[Obj]) -> Iterator[Finding]:
    return pods_fit_without_nodes(cluster, {node_name(machine) for machine in machines} - {""})


def placements(cluster: Snapshot, going: set[str]) -> list[tuple[Obj, Placement]]:
    """Each pod that a drain of these nodes would evict, and where its successor would go."""
    cluster.want(*(Address("pods", fields=f"spec.nodeName={node}") for node in going))
    evicted = (pod for node in sorted(going) for pod in evictable_pods(cluster, node))
    pods = [pod for pod in evicted if not is_deleting(pod) and not serves_static_pod(pod)]
    if not pods:
        return []
    cluster.want("nodes", SlimPods())
    staying = [node for node in cluster.all("nodes") if name_of(node) not in going and not _is_down(node)]
    index, placed = NodeIndex(cluster, nodes=staying), []
    for pod in pods:
        successor = pod_from(pod, pod["metadata"]["namespace"])
        del successor["spec"]["nodeName"]
        placed.append((pod, place(index, successor, 1)))
    return placed


def pods_fit_without_nodes(cluster: Snapshot, going: set[str]) -> Iterator[Finding]:
    placed, unplaced = placements(cluster, going), set[str]()
    pods = [pod for pod, _ in placed]
    arrivals: dict[str, list[str]] = {}
    for pod, placement in placed:
        if not placement.unplaced:
            arrivals.setdefault(placement.nodes[0], []).append(qualified_name(pod))
        else:
            nodes_by_rule: dict[str, list[str]] = {}
            for obstacle in placement.obstacles:
                nodes_by_rule.setdefault(obstacle.rule, []).append(obstacle.node)
            evidence = tuple(f"{rule}: {some(nodes)}" for rule, nodes in nodes_by_rule.items())
            # By its controller, so that a waiver still covers it after it has moved once, under another name.
            owner = controller_of(pod)
            subject = f"{pod['metadata']['namespace']}/{owner['name']}" if owner else qualified_name(pod)
            summary = f"{f'A pod of {subject}' if owner else subject} has nowhere else to run"
            evidence = (f"{qualified_name(pod)} runs on {node_of(pod)}", *evidence)
            fix = "Add capacity for it first. If a run moved it there, undo that one: `shiftwright runs` lists them."
            if subject not in unplaced:
                yield Finding(NOWHERE_TO_RUN, Severity.ERROR, subject, summary, evidence, fix, waivable=True)
            unplaced.add(subject)
    for pod in filter(is_unmanaged, pods):
        name = qualified_name(pod)
        yield Finding(
            POD_LOST,
            Severity.WARNING,
            name,
            f"Pod {name} has no controller, so nothing will replace it",
            about=Ref.of("Pod", pod),
        )
    if pods and not unplaced:
        summary = f"Other nodes can take the {count(len(pods), 'pod')} that would be evicted"
        evidence = tuple(f"{node} has room for {some(names, 4)}" for node, names in sorted(arrivals.items()))
        yield Finding(NOWHERE_TO_RUN, Severity.INFO, some(sorted(going)), summary, evidence)


def _is_down(node: Obj) -> bool:
    return condition(node, "Ready").get("status") in ("False", "Unknown")
