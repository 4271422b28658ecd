"""The shapes that the panes watch. Times are seconds since the epoch."""

from datetime import datetime
from sys import intern

from msgspec import Struct, field

from shiftwright.cluster.slim.pod_rows import PodRow, SlimPod, pod_row, rows_of_slim_pods
from shiftwright.cluster.slim.shape import Bound, Condition, Fields, LabelledMetadata, Shape, Slim, seconds
from shiftwright.model import resources

__all__ = ["EVENTS", "MACHINES", "NODES", "PODS", "EventRow", "Load", "MachineRow", "NodeRow", "PodRow"]

_ROLE_PREFIX = "node-role.kubernetes.io/"
_BAD_WHEN_TRUE = ("MemoryPressure", "DiskPressure", "PIDPressure", "NetworkUnavailable", "OutOfDisk")
_LONGEST_MESSAGE = 1024


class Load(Struct, frozen=True, gc=False):
    cpu: int  # in per cent of what is allocatable
    memory: int


class NodeRow(Struct, frozen=True, gc=False):
    name: str
    status: str  # as in "Ready,SchedulingDisabled"
    roles: tuple[str, ...]
    version: str
    zone: str
    taints: tuple[str, ...]  # as in "key=value:NoSchedule"
    pressures: tuple[str, ...]  # conditions such as DiskPressure
    created: float
    unhealthy: bool  # not Ready, or under pressure; a cordon does not count
    config: str  # Done, Updating, Degraded or Unreconcilable; empty without a machine-config daemon
    cpu: int  # allocatable, in thousandths
    memory: int
    requested: Load | None = None  # the node pane fills in these two
    used: Load | None = None


class _Taint(Fields, frozen=True):
    key: str = ""
    value: str = ""
    effect: str = ""


class _NodeSpec(Fields, frozen=True):
    unschedulable: bool = False
    taints: tuple[_Taint, ...] = ()


class _NodeInfo(Fields, frozen=True):
    kubelet_version: str = ""


class _NodeStatus(Fields, frozen=True):
    conditions: tuple[Condition, ...] = ()
    node_info: _NodeInfo = _NodeInfo()
    allocatable: dict[str, str | float] | None = None


class _NodeMetadata(LabelledMetadata, frozen=True):
    annotations: dict[str, str] | None = None


class _Node(Slim, frozen=True):
    metadata: _NodeMetadata
    spec: _NodeSpec = _NodeSpec()
    status: _NodeStatus = _NodeStatus()


def _node_row(node: _Node) -> NodeRow:
    from shiftwright.diagnosis.upgrade.members import is_updating, noted
    from shiftwright.model.quantity import amount

    labels, allocatable = node.metadata.labels or {}, node.status.allocatable or {}
    annotated = {"metadata": {"annotations": node.metadata.annotations}}
    conditions = {condition.type: condition.status for condition in node.status.conditions}
    word = {None: "Unknown", "True": "Ready"}.get(conditions.get("Ready"), "NotReady")
    roles = {key.removeprefix(_ROLE_PREFIX) for key in labels if key.startswith(_ROLE_PREFIX)}
    pressures = tuple(kind for kind in _BAD_WHEN_TRUE if conditions.get(kind) == "True")
    return NodeRow(
        name=node.metadata.name,
        status=f"{word},SchedulingDisabled" if node.spec.unschedulable else word,
        roles=tuple(sorted((roles | {labels.get("kubernetes.io/role", "")}) - {""})),
        version=node.status.node_info.kubelet_version,
        zone=next((labels[key] for key in resources.ZONE_LABELS if key in labels), ""),
        taints=tuple(f"{t.key}{'=' if t.value else ''}{t.value}:{t.effect}" for t in node.spec.taints),
        pressures=pressures,
        created=seconds(node.metadata.creation_timestamp),
        unhealthy=word != "Ready" or bool(pressures),
        config="Updating" if is_updating(annotated) else noted(annotated, "state"),
        cpu=amount(allocatable.get("cpu", 0)),
        memory=amount(allocatable.get("memory", 0)),
    )


class MachineRow(Struct, frozen=True, gc=False):
    namespace: str
    name: str
    phase: str  # empty until the machine controller has looked at it
    node: str
    zone: str
    type: str
    instance: str  # its state, in the provider's word
    error: str
    created: float
    unhealthy: bool  # anything but Running


class _Reference(Fields, frozen=True):
    kind: str = ""
    name: str = ""
    namespace: str = ""


class _MachineStatus(Fields, frozen=True):
    phase: str | None = None
    node_ref: _Reference | None = None
    error_message: str | None = None


class _MachineNotes(Fields, frozen=True):
    instance: str = field(default="", name="machine.openshift.io/instance-state")


class _MachineMetadata(LabelledMetadata, frozen=True):
    annotations: _MachineNotes | None = None


class _Machine(Slim, frozen=True):
    metadata: _MachineMetadata
    status: _MachineStatus | None = None


def _machine_row(machine: _Machine) -> MachineRow:
    labels, status = machine.metadata.labels or {}, machine.status or _MachineStatus()
    node = status.node_ref.name if status.node_ref else ""
    return MachineRow(
        namespace=machine.metadata.namespace,
        name=machine.metadata.name,
        phase=status.phase or "",
        node=node,
        zone=labels.get("machine.openshift.io/zone", ""),
        type=labels.get("machine.openshift.io/instance-type", ""),
        instance=(machine.metadata.annotations or _MachineNotes()).instance,
        error=(status.error_message or "")[:_LONGEST_MESSAGE],
        created=seconds(machine.metadata.creation_timestamp),
        unhealthy=status.phase != "Running" if status.phase else not node,  # before 4.3 there were no phases
    )


class EventRow(Struct, frozen=True, gc=False):
    namespace: str
    name: str
    time: float  # when it last happened
    type: str
    reason: str
    involved: tuple[str, str, str]  # the object's kind, name and namespace
    message: str
    count: int
    unhealthy: bool  # a warning

    @property
    def object(self) -> str:
        """As in "pod/agent-x7k2p"."""
        return f"{self.involved[0].lower()}/{self.involved[1]}".rstrip("/")


class _Series(Fields, frozen=True):
    count: int = 0
    last_observed_time: datetime | None = None


class _Event(Slim, frozen=True):
    involved_object: _Reference = _Reference()
    type: str = ""
    reason: str = ""
    message: str = ""
    count: int = 0
    series: _Series | None = None
    first_timestamp: datetime | None = None
    last_timestamp: datetime | None = None
    event_time: datetime | None = None


def _event_row(event: _Event) -> EventRow:
    series, about = event.series or _Series(), event.involved_object
    moments = (series.last_observed_time, event.last_timestamp, event.event_time, event.first_timestamp)
    return EventRow(
        namespace=intern(event.metadata.namespace),
        name=event.metadata.name,
        time=max(map(seconds, moments)) or seconds(event.metadata.creation_timestamp),
        type=intern(event.type),
        reason=intern(event.reason),
        involved=(intern(about.kind), about.name, intern(about.namespace)),
        message=event.message.strip()[:_LONGEST_MESSAGE],
        count=series.count or event.count or 1,
        unhealthy=event.type == "Warning",
    )


PODS = Shape("pods", SlimPod, pod_row, from_objects=rows_of_slim_pods)
NODES = Shape("nodes", _Node, _node_row)
MACHINES = Shape(resources.MACHINES, _Machine, _machine_row)
EVENTS: Shape[EventRow] = Shape("events", _Event, _event_row, Bound(5000, lambda event: event.time))
