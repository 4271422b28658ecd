"""What is worth knowing of one pod, node or Machine. Fields are picked by name, so no environment value shows."""

from collections.abc import Iterator
from typing import NamedTuple

from shiftwright.model.address import Obj
from shiftwright.model.objects import controller_of, dig, is_deleting, labels_of, moment
from shiftwright.screens.objects.listings import age
from shiftwright.screens.widgets.plain import BAD, GOOD, WARN
from shiftwright.text import count

_GOOD_WHEN_FALSE = ("Pressure", "Unavailable", "OutOfDisk", "DisruptionTarget")


class Fact(NamedTuple):
    label: str
    text: str
    tone: str = ""


def describe(obj: Obj) -> list[Fact]:
    own = {"Pod": _pod, "Node": _node, "Machine": _machine}[obj["kind"]]
    owner, created = controller_of(obj), moment(dig(obj, "metadata", "creationTimestamp"))
    facts = [
        Fact("Deleting", "it is being deleted" if is_deleting(obj) else "", WARN),
        *own(obj),
        Fact("Owner", f"{owner.get('kind')} {owner.get('name')}" if owner else ""),
        Fact("Age", age(created.timestamp()) if created else ""),
        Fact("Labels", _pairs(labels_of(obj))),
    ]
    return [fact for fact in facts if fact.text]


def containers_of(pod: Obj) -> list[str]:
    """The one whose log is likeliest to be wanted comes first: one that fails, else the pod's default."""
    names = [c["name"] for kind in ("containers", "initContainers") for c in dig(pod, "spec", kind, default=[])]
    failing = [status.get("name") for status in _statuses(pod) if _state(status)[1] != GOOD][:1]
    default = dig(pod, "metadata", "annotations", "kubectl.kubernetes.io/default-container")
    return sorted(names, key=lambda name: (name not in failing, name != default))


def _pod(pod: Obj) -> Iterator[Fact]:
    status = pod.get("status") or {}
    yield Fact("Phase", _joined(status.get("phase"), status.get("reason"), status.get("message")))
    yield Fact("Node", dig(pod, "spec", "nodeName") or "none yet, so there is no log")
    for container in _statuses(pod):
        state, tone = _state(container)
        restarts = count(container.get("restartCount", 0), "restart")
        last = dig(container, "lastState", "terminated")
        ended = f"; last ended: {_joined(last.get('reason'), 'exit', last.get('exitCode'))}" if last else ""
        yield Fact("Container", f"{container.get('name')}: {state}; {restarts}{ended}", tone)
    yield from _bad_conditions(status.get("conditions"))
    yield Fact("Selector", _pairs(dig(pod, "spec", "nodeSelector", default={})))
    yield Fact("Address", status.get("podIP", ""))
    yield Fact("Images", ", ".join(c.get("image", "") for c in dig(pod, "spec", "containers", default=[])))


def _node(node: Obj) -> Iterator[Fact]:
    status = node.get("status") or {}
    conditions = status.get("conditions") or []
    if any(c.get("type") == "Ready" and c.get("status") == "True" for c in conditions):
        yield Fact("Status", "Ready", GOOD)
    yield Fact("Status", "" if conditions else "it has never reported", WARN)
    yield from _bad_conditions(conditions)
    yield Fact("Cordoned", "new pods are not scheduled here" if dig(node, "spec", "unschedulable") else "", WARN)
    for taint in dig(node, "spec", "taints", default=[]):
        yield Fact("Taint", f"{_pairs({taint.get('key'): taint.get('value')})}:{taint.get('effect')}")
    room = status.get("allocatable") or {}
    yield Fact("Room", ", ".join(f"{kind} {room[kind]}" for kind in ("cpu", "memory", "pods") if kind in room))
    yield Fact("Addresses", _addresses(status))
    info = status.get("nodeInfo") or {}
    yield Fact("Software", ", ".join(filter(None, map(info.get, ("kubeletVersion", "osImage")))))


def _machine(machine: Obj) -> Iterator[Fact]:
    status = machine.get("status") or {}
    yield Fact("Phase", status.get("phase") or "none: no controller has reported on it")
    yield Fact("Error", _joined(status.get("errorReason"), status.get("errorMessage")), BAD)
    yield from _bad_conditions(status.get("conditions"))
    yield from _bad_conditions(dig(status, "providerStatus", "conditions"))
    yield Fact("Node", dig(status, "nodeRef", "name") or "none yet")
    yield Fact("Instance", dig(machine, "spec", "providerID", default=""))
    yield Fact("Addresses", _addresses(status))


def _statuses(pod: Obj) -> list[Obj]:
    return [s for kind in ("initContainerStatuses", "containerStatuses") for s in dig(pod, "status", kind, default=[])]


def _state(container: Obj) -> tuple[str, str]:
    if (ended := dig(container, "state", "terminated")) is not None:
        return _joined(ended.get("reason"), "exit", ended.get("exitCode")), BAD if ended.get("exitCode") else GOOD
    if (waiting := dig(container, "state", "waiting")) is not None:
        return _joined("waiting:", waiting.get("reason"), waiting.get("message")), WARN
    return ("running and ready", GOOD) if container.get("ready") else ("not ready", WARN)


def _bad_conditions(conditions: list[Obj] | None) -> Iterator[Fact]:
    for one in conditions or ():
        if one.get("status") != ("False" if str(one.get("type")).endswith(_GOOD_WHEN_FALSE) else "True"):
            why = one.get("message") or one.get("reason")
            yield Fact("Condition", f"{one.get('type')} is {one.get('status')}{f': {why}' if why else ''}", WARN)


def _addresses(status: Obj) -> str:
    return ", ".join(dict.fromkeys(str(one.get("address")) for one in status.get("addresses") or ()))


def _pairs(labels: dict[str, str]) -> str:
    return ", ".join(f"{key}={value}" if value else key for key, value in labels.items())


def _joined(*parts: object) -> str:
    return " ".join(str(part) for part in parts if part not in (None, ""))
