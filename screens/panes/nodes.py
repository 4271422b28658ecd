"""The node pane."""

from collections.abc import Iterator

from shiftwright.cluster.slim.rows import NODES, NodeRow
from shiftwright.model.address import Obj
from shiftwright.model.objects import dig
from shiftwright.screens.objects.age import AGE
from shiftwright.screens.objects.descriptions import (
    Fact,
    addresses,
    bad_conditions,
    pairs,
)
from shiftwright.screens.panes.kind import ResourcePaneKind
from shiftwright.screens.widgets.listing import Column, Listing
from shiftwright.screens.widgets.plain import BAD, GOOD, QUIET, WARN

_LISTING: Listing[NodeRow] = Listing(
    "node",
    [
        Column("NAME", lambda node: node.name, least=24, keep_end=True),
        Column(
            "STATUS",
            lambda node: ",".join((node.status, *node.pressures)),
            lambda node: BAD if node.unhealthy else GOOD if node.status == "Ready" else WARN,
        ),
        Column("ROLES", lambda node: ",".join(node.roles), least=12),
        Column("ZONE", lambda node: node.zone, spare=2),
        AGE,
        Column("VERSION", lambda node: node.version, QUIET, spare=3),
        Column("TAINTS", lambda node: ", ".join(node.taints), QUIET, spare=4),
    ],
    order=lambda node: not node.unhealthy,
    is_unhealthy=lambda row: row.unhealthy,
)


def _describe(node: Obj) -> Iterator[Fact]:
    status = node.get("status") or {}
    conditions = status.get("conditions") or []
    if any(c.get("type") == "Ready" and c.get("status") == "True" for c in conditions):
        yield Fact("Status", "Ready", GOOD)
    yield Fact("Status", "" if conditions else "it has never reported", WARN)
    yield from bad_conditions(conditions)
    yield Fact("Cordoned", "new pods are not scheduled here" if dig(node, "spec", "unschedulable") else "", WARN)
    for taint in dig(node, "spec", "taints", default=[]):
        yield Fact("Taint", f"{pairs({taint.get('key'): taint.get('value')})}:{taint.get('effect')}")
    allocatable = status.get("allocatable") or {}
    yield Fact(
        "Allocatable",
        ", ".join(f"{kind} {allocatable[kind]}" for kind in ("cpu", "memory", "pods") if kind in allocatable),
    )
    yield Fact("Addresses", addresses(status))
    info = status.get("nodeInfo") or {}
    yield Fact("Software", ", ".join(filter(None, map(info.get, ("kubeletVersion", "osImage")))))


PANE = ResourcePaneKind(
    "nodes", "n", kind="Node", shape=NODES, listing=_LISTING, describe=_describe, namespaced=False, by_default=True
)
