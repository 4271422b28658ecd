"""Reading across namespaces, as far as the user's rights or the saved objects go."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from shiftwright.model.address import Obj, Source
from shiftwright.model.finding import Finding
from shiftwright.model.objects import holds, name_of
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.model.sources import SlimPods, VisibleNamespaces
from shiftwright.text import count, some


@dataclass(frozen=True)
class Reach:
    objects: list[Obj]
    gaps: tuple[Finding, ...] = ()


def across(cluster: Snapshot, source: Callable[[str | None], Source[list[Obj]]], namespace: str | None) -> Reach:
    whole = cluster.attempt(cluster.read, source(namespace))
    if not isinstance(whole, Unread):
        return Reach(whole)
    is_coming = cluster.live and source(namespace) in cluster.wanted
    if namespace or is_coming or whole.finding.id not in ("forbidden", "not-collected"):
        return Reach([], (whole.finding,))
    names = cluster.attempt(cluster.read, VisibleNamespaces())
    lists = {} if isinstance(names, Unread) else {name: cluster.attempt(cluster.read, source(name)) for name in names}
    read = {name: objects for name, objects in lists.items() if not isinstance(objects, Unread)}
    gap = whole.finding
    if read:
        gap = replace(gap, summary=f"{gap.summary}. Examined only in {count(len(read), 'namespace')}: {some(read)}")
    return Reach([obj for objects in read.values() for obj in objects], (gap,))


def pods_in(cluster: Snapshot, namespace: str | None) -> Reach:
    return cluster.once(across, SlimPods, namespace)


def lost_nodes(cluster: Snapshot) -> set[str]:
    """Those known not to be Ready."""
    nodes = cluster.attempt(cluster.all, "nodes")
    return set() if isinstance(nodes, Unread) else {name_of(node) for node in nodes if not holds(node, "Ready")}
