"""Reading across namespaces, as far as the user's permissions or the saved objects go."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from shiftwright.model.address import Address, Obj, Source
from shiftwright.model.finding import Finding
from shiftwright.model.ids import FORBIDDEN, NOT_COLLECTED
from shiftwright.model.objects import holds, name_of
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.model.sources import SlimPods, VisibleNamespaces
from shiftwright.text import count, some


@dataclass(frozen=True)
class Listed:
    """The objects that could be read, and why there may be others."""

    objects: list[Obj]
    gaps: tuple[Finding, ...] = ()


def across(cluster: Snapshot, source: Callable[[str | None], Source[list[Obj]]], namespace: str | None) -> Listed:
    """Read one namespace or all. Where all are refused or were not saved, read each that is visible."""
    whole = cluster.attempt(cluster.read, source(namespace))
    if not isinstance(whole, Unread):
        return Listed(whole)
    if namespace or whole.pending or whole.finding.id not in (FORBIDDEN, NOT_COLLECTED):
        return Listed([], (whole.finding,))
    names = cluster.attempt(cluster.read, VisibleNamespaces())
    lists = {} if isinstance(names, Unread) else {name: cluster.attempt(cluster.read, source(name)) for name in names}
    read = {name: objects for name, objects in lists.items() if not isinstance(objects, Unread)}
    gap = whole.finding
    if read:
        gap = replace(gap, summary=f"{gap.summary}. Examined only in {count(len(read), 'namespace')}: {some(read)}")
    return Listed([obj for objects in read.values() for obj in objects], (gap,))


def objects_in(cluster: Snapshot, resource: str, namespace: str | None) -> Listed:
    return cluster.once(_objects_in, resource, namespace)


def _objects_in(cluster: Snapshot, resource: str, namespace: str | None) -> Listed:
    return across(cluster, partial(Address, resource), namespace)


def pods_in(cluster: Snapshot, namespace: str | None) -> Listed:
    return cluster.once(across, SlimPods, namespace)


def not_ready_nodes(cluster: Snapshot) -> set[str]:
    """The names of the nodes that are known not to be Ready."""
    nodes = cluster.attempt(cluster.all, "nodes")
    return set() if isinstance(nodes, Unread) else {name_of(node) for node in nodes if not holds(node, "Ready")}


def readable(cluster: Snapshot, resource: str) -> list[Obj]:
    """The objects of a list that another rule reports as unread, if it is. Their absence proves nothing."""
    objects = cluster.attempt(cluster.all, resource)
    return [] if isinstance(objects, Unread) else objects


def is_platform(namespace: str | None) -> bool:
    """Whether the namespace is the platform's own, where operators own the workloads."""
    return f"{namespace}-".startswith(("openshift-", "kube-"))
