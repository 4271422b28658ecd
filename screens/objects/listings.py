"""The columns of each kind of API object. Troubled rows come first."""

import time
from contextvars import ContextVar
from typing import Any

from shiftwright.cluster.slim.rows import EventRow, MachineRow, NodeRow, PodRow
from shiftwright.screens.widgets.listing import Column, Listing
from shiftwright.screens.widgets.plain import BAD, GOOD, QUIET, WARN
from shiftwright.text import span

_ON_ITS_WAY = ("Pending", "ContainerCreating", "PodInitializing", "Terminating", "Running")

CAPTURED: ContextVar[float | None] = ContextVar("captured", default=None)
"""When the saved objects on show were taken. Ages count up to then."""


def age(since: float) -> str:
    """Never in seconds, which would have a quiet screen drawn again and again."""
    seconds = (CAPTURED.get() or time.time()) - since
    return "" if not since else "<2m" if seconds < 120 else span(seconds)


def _is_troubled(row: Any) -> bool:
    return bool(row.unhealthy)


def _pod_status(pod: PodRow) -> str:
    """On a lost node, the containers are as they were last reported, and only the pod's own condition has changed."""
    looks_well = pod.status == "Running" and pod.ready == pod.total
    return "Running,NotReady" if pod.unhealthy and looks_well else pod.status


def _pod_tone(pod: PodRow) -> str:
    if pod.unhealthy:
        return WARN if pod.status in _ON_ITS_WAY else BAD
    return GOOD if pod.status == "Running" else QUIET


_AGE: Column[Any] = Column("AGE", lambda row: age(row.created), QUIET, spare=3, right=True)
_OF_A_POD: list[Column[PodRow]] = [
    Column("NAME", lambda pod: pod.name, least=22, keep_end=True),
    Column("READY", lambda pod: f"{pod.ready}/{pod.total}", spare=1),
    Column("STATUS", _pod_status, _pod_tone),
    Column("RESTARTS", lambda pod: str(pod.restarts), spare=3, right=True),
    _AGE,
]


def _pods(columns: list[Column[PodRow]]) -> Listing[PodRow]:
    return Listing(
        "pod",
        columns,
        order=lambda pod: not pod.unhealthy,
        words=lambda pod: f"{pod.namespace}/{pod.name} {_pod_status(pod)} {pod.node}",
        is_troubled=_is_troubled,
    )


POD_LIST = _pods(
    [
        Column("NAMESPACE", lambda pod: pod.namespace, least=14, keep_end=True),
        *_OF_A_POD,
        Column("NODE", lambda pod: pod.node or "(none)", QUIET, spare=4),
    ]
)
PLACED_POD_LIST = _pods([*_OF_A_POD, Column("NODE", lambda pod: pod.node or "(none)", least=18, keep_end=True)])

NODE_LIST: Listing[NodeRow] = Listing(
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
        _AGE,
        Column("VERSION", lambda node: node.version, QUIET, spare=3),
        Column("TAINTS", lambda node: ", ".join(node.taints), QUIET, spare=4),
    ],
    order=lambda node: not node.unhealthy,
    is_troubled=_is_troubled,
)

MACHINE_LIST: Listing[MachineRow] = Listing(
    "Machine",
    [
        Column("NAME", lambda machine: machine.name, least=26, keep_end=True),
        Column(
            "PHASE",
            lambda machine: machine.phase or "(none)",
            lambda machine: BAD if machine.phase == "Failed" else WARN if machine.unhealthy else GOOD,
        ),
        Column("TYPE", lambda machine: machine.type, spare=3),
        Column("ZONE", lambda machine: machine.zone, spare=2),
        _AGE,
        Column("NODE", lambda machine: machine.node or "(none)", QUIET, spare=4),
    ],
    order=lambda machine: not machine.unhealthy,
    is_troubled=_is_troubled,
)

_OF_AN_EVENT: list[Column[EventRow]] = [
    Column("AGE", lambda event: age(event.time), QUIET, right=True),
    Column("TYPE", lambda event: event.type, lambda event: WARN if event.unhealthy else QUIET),
    Column("REASON", lambda event: event.reason, least=16),
]
_MESSAGE: Column[EventRow] = Column("MESSAGE", lambda event: event.message, least=24)

OWN_EVENT_LIST: Listing[EventRow] = Listing("event", [*_OF_AN_EVENT, _MESSAGE], order=lambda event: -event.time)
EVENT_LIST: Listing[EventRow] = Listing(
    "event",
    [*_OF_AN_EVENT, Column("OBJECT", lambda event: event.object, least=18, keep_end=True), _MESSAGE],
    order=lambda event: -event.time,
    words=lambda event: f"{event.namespace} {event.type} {event.reason} {event.object} {event.message}",
)
