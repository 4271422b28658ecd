"""The node pane."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from shiftwright.cluster.slim.rows import NODES, NodeRow
from shiftwright.model.address import Access, Address, Obj
from shiftwright.model.objects import dig
from shiftwright.screens.objects.age import AGE
from shiftwright.screens.objects.descriptions import (
    Fact,
    addresses,
    bad_conditions,
    pairs,
)
from shiftwright.screens.panes.kind import ResourcePaneKind, to_watch
from shiftwright.screens.widgets.listing import Column, Listing
from shiftwright.screens.widgets.plain import BAD, GOOD, QUIET, WARN

if TYPE_CHECKING:
    from shiftwright.screens.widgets.pane import Pane

NODE_METRICS = Address("nodes.metrics.k8s.io")
_NEARLY_FULL = 90
_CONFIG_TONES = {"Done": QUIET, "Updating": WARN}


def _status(node: NodeRow) -> str:
    """Shorter than `oc`'s SchedulingDisabled, which says the opposite once its end is cut."""
    ready, _, cordon = node.status.partition(",")
    return ",".join((ready, *node.pressures, *(["Cordoned"] if cordon else [])))


def _percentage(title: str, of: Callable[[NodeRow], int | None], spare: int) -> Column[NodeRow]:
    return Column(
        title,
        lambda node: "" if of(node) is None else f"{of(node)}%",
        lambda node: WARN if (of(node) or 0) >= _NEARLY_FULL else "",
        spare=spare,
        right=True,
        if_any=True,
    )


_LISTING: Listing[NodeRow] = Listing(
    "node",
    [
        Column("NAME", lambda node: node.name, least=17, cut_start=True),
        Column(
            "STATUS",
            _status,
            lambda node: BAD if node.unhealthy else GOOD if node.status == "Ready" else WARN,
            least=17,
        ),
        Column("ROLES", lambda node: ",".join(node.roles), least=12, spare=1),
        _percentage("CPU REQ", lambda node: node.requested.cpu if node.requested else None, 0),
        _percentage("USED", lambda node: node.used.cpu if node.used else None, 1),
        _percentage("MEM REQ", lambda node: node.requested.memory if node.requested else None, 0),
        _percentage("USED", lambda node: node.used.memory if node.used else None, 1),
        Column("CONFIG", lambda n: n.config, lambda n: _CONFIG_TONES.get(n.config, BAD), least=8, if_any=True),
        Column("ZONE", lambda node: node.zone, spare=2, if_any=True),
        AGE,
        Column("VERSION", lambda node: node.version, QUIET, spare=3),
        Column("TAINTS", lambda node: ", ".join(node.taints), QUIET, least=16, spare=4, rest=True),
    ],
    order=lambda node: (not node.unhealthy, node.config in ("", "Done"), node.status == "Ready"),
    words=lambda node: " ".join(
        (node.name, node.status, _status(node), *node.roles, node.config, node.zone, node.version, *node.taints)
    ),
    is_unhealthy=lambda row: row.unhealthy,
)


class _Nodes(ResourcePaneKind[NodeRow]):
    def make(self, namespace: str | None) -> "Pane[NodeRow]":
        from shiftwright.screens.objects.node_pane import NodePane

        return NodePane(self, sums_requests=namespace is None)


def _machine_config(node: Obj) -> Iterator[Fact]:
    state, has, wanted, reason = (
        dig(node, "metadata", "annotations", f"machineconfiguration.openshift.io/{key}", default="")
        for key in ("state", "currentConfig", "desiredConfig", "reason")
    )
    tone = "" if state == "Done" and has == wanted else WARN if state in ("Done", "Working") else BAD
    if state:
        yield Fact("Config", f"{state}: {has}{'' if has == wanted else f', updating to {wanted}'}", tone)
        yield Fact("", reason, tone)


def _describe(node: Obj) -> Iterator[Fact]:
    status = node.get("status") or {}
    conditions = status.get("conditions") or []
    if any(c.get("type") == "Ready" and c.get("status") == "True" for c in conditions):
        yield Fact("Status", "Ready", GOOD)
    yield Fact("Status", "" if conditions else "it has never reported", WARN)
    yield from bad_conditions(sorted(conditions, key=lambda one: one.get("type") != "Ready"))
    yield Fact("Cordoned", "new pods are not scheduled here" if dig(node, "spec", "unschedulable") else "", WARN)
    yield from _machine_config(node)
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


PANE = _Nodes(
    "nodes",
    "n",
    kind="Node",
    shape=NODES,
    listing=_LISTING,
    describe=_describe,
    namespaced=False,
    by_default=True,
    also_reads=(Access("list", NODE_METRICS), *to_watch(Address("pods"))),
)
