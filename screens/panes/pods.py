"""The pod pane."""

from collections.abc import Iterator

from shiftwright.cluster.slim.rows import PODS, PodRow
from shiftwright.model.address import Access, Address, Obj
from shiftwright.model.objects import dig
from shiftwright.screens.objects.age import AGE
from shiftwright.screens.objects.descriptions import (
    Fact,
    bad_conditions,
    container_state,
    container_statuses,
    joined,
    pairs,
    resources_of,
)
from shiftwright.screens.panes.kind import ResourcePaneKind
from shiftwright.screens.widgets.listing import Column, Listing
from shiftwright.screens.widgets.plain import BAD, GOOD, QUIET, WARN
from shiftwright.text import count

_ON_ITS_WAY = ("Pending", "ContainerCreating", "PodInitializing", "Terminating", "Running")


def pod_status(pod: PodRow) -> str:
    """The status as `oc` gives it, plus NotReady on a lost node, where only the pod's own condition changes."""
    looks_ready = pod.status == "Running" and pod.ready == pod.total
    return "Running,NotReady" if pod.unhealthy and looks_ready else pod.status


def pod_tone(pod: PodRow) -> str:
    if pod.unhealthy:
        return WARN if pod.status in _ON_ITS_WAY else BAD
    return GOOD if pod.status == "Running" else QUIET


_OF_A_POD: list[Column[PodRow]] = [
    Column("NAME", lambda pod: pod.name, least=20, keep_end=True),
    Column("READY", lambda pod: f"{pod.ready}/{pod.total}", spare=1, value=lambda pod: pod.ready / (pod.total or 1)),
    Column("STATUS", pod_status, pod_tone, least=17),
    Column("RESTARTS", lambda pod: str(pod.restarts), spare=3, right=True),
    AGE,
]


def _pods(columns: list[Column[PodRow]]) -> Listing[PodRow]:
    return Listing(
        "pod",
        columns,
        order=lambda pod: not pod.unhealthy,
        words=lambda pod: f"{pod.namespace}/{pod.name} {pod_status(pod)} {pod.node}",
        is_unhealthy=lambda row: row.unhealthy,
    )


_EVERYWHERE = _pods(
    [
        Column("NAMESPACE", lambda pod: pod.namespace, least=13, keep_end=True),
        *_OF_A_POD,
        Column("NODE", lambda pod: pod.node or "(none)", QUIET, least=15, cut_start=True, rest=True),
    ]
)
_IN_ONE_NAMESPACE = _pods([*_OF_A_POD, Column("NODE", lambda pod: pod.node or "(none)", least=18, cut_start=True)])


def _describe(pod: Obj) -> Iterator[Fact]:
    status = pod.get("status") or {}
    yield Fact("Phase", joined(status.get("phase"), status.get("reason"), status.get("message")))
    yield Fact("Node", dig(pod, "spec", "nodeName") or "none yet, so there is no log")
    specs = {
        one.get("name"): one for key in ("initContainers", "containers") for one in dig(pod, "spec", key, default=[])
    }
    for container in container_statuses(pod):
        state, tone = container_state(container)
        restarts = count(container.get("restartCount", 0), "restart")
        last = dig(container, "lastState", "terminated")
        ended = f"; last ended: {joined(last.get('reason'), 'exit', last.get('exitCode'))}" if last else ""
        yield Fact("Container", f"{container.get('name')}: {state}; {restarts}{ended}", tone)
        yield Fact("", resources_of(specs.pop(container.get("name"), {})))
    yield from (Fact("Container", f"{name}: {resources_of(spec)}") for name, spec in specs.items())
    yield from bad_conditions([one for one in status.get("conditions") or () if one.get("type") != "ContainersReady"])
    yield Fact("Selector", pairs(dig(pod, "spec", "nodeSelector", default={})))
    yield Fact("Address", status.get("podIP", ""))
    yield Fact("Images", ", ".join(c.get("image", "") for c in dig(pod, "spec", "containers", default=[])))


PANE = ResourcePaneKind(
    "pods",
    "p",
    kind="Pod",
    shape=PODS,
    listing=_EVERYWHERE,
    selection_listing=_IN_ONE_NAMESPACE,
    describe=_describe,
    by_default=True,
    also_reads=(Access("get", Address("pods"), "log"),),
)
