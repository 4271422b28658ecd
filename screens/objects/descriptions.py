"""The facts on an object's page. Fields are picked by name, so no environment value shows."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from shiftwright.model.address import Obj
from shiftwright.model.objects import created_at, dig, is_deleting, labels_of
from shiftwright.screens.objects.age import age
from shiftwright.screens.widgets.plain import BAD, GOOD, WARN

_GOOD_WHEN_FALSE = ("Pressure", "Unavailable", "OutOfDisk", "DisruptionTarget")


class Fact(NamedTuple):
    label: str
    text: str
    tone: str = ""


def all_facts(obj: Obj, describe: Callable[[Obj], Iterable[Fact]]) -> list[Fact]:
    """The facts of the object's kind, and those that every object has. One with no text is left out."""
    created = created_at(obj)
    facts = [
        Fact("Deleting", "it is being deleted" if is_deleting(obj) else "", WARN),
        *describe(obj),
        Fact("Age", age(created.timestamp()) if created else ""),
        Fact("Labels", pairs(labels_of(obj))),
    ]
    return [fact for fact in facts if fact.text]


def containers_of(pod: Obj) -> list[str]:
    """The containers' names. One that fails comes first, else the pod's default, as its log is likeliest wanted."""
    names = [c["name"] for kind in ("containers", "initContainers") for c in dig(pod, "spec", kind, default=[])]
    failing = [status.get("name") for status in container_statuses(pod) if container_state(status)[1] != GOOD][:1]
    default = dig(pod, "metadata", "annotations", "kubectl.kubernetes.io/default-container")
    return sorted(names, key=lambda name: (name not in failing, name != default))


def container_statuses(pod: Obj) -> list[Obj]:
    return [s for kind in ("initContainerStatuses", "containerStatuses") for s in dig(pod, "status", kind, default=[])]


def resources_of(container: Obj) -> str:
    """As in `requests cpu 100m, memory 64Mi; no limits`."""

    def amounts(key: str) -> str:
        given = ", ".join(f"{name} {amount}" for name, amount in dig(container, "resources", key, default={}).items())
        return f"{key} {given}" if given else f"no {key}"

    return f"{amounts('requests')}; {amounts('limits')}"


def container_state(container: Obj) -> tuple[str, str]:
    if (ended := dig(container, "state", "terminated")) is not None:
        return joined(ended.get("reason"), "exit", ended.get("exitCode")), BAD if ended.get("exitCode") else GOOD
    if (waiting := dig(container, "state", "waiting")) is not None:
        said = str(waiting.get("message") or "").partition(" restarting failed container=")[0]  # the rest names the pod
        return joined("waiting:", waiting.get("reason"), said), WARN
    return ("running and ready", GOOD) if container.get("ready") else ("not ready", WARN)


def bad_conditions(conditions: list[Obj] | None) -> Iterator[Fact]:
    for one in conditions or ():
        if one.get("status") != ("False" if str(one.get("type")).endswith(_GOOD_WHEN_FALSE) else "True"):
            why = one.get("message") or one.get("reason")
            yield Fact("Condition", f"{one.get('type')} is {one.get('status')}{f': {why}' if why else ''}", WARN)


def addresses(status: Obj) -> str:
    return ", ".join(dict.fromkeys(str(one.get("address")) for one in status.get("addresses") or ()))


def pairs(labels: dict[str, str]) -> str:
    return ", ".join(f"{key}={value}" if value else key for key, value in labels.items())


def joined(*parts: object) -> str:
    return " ".join(str(part) for part in parts if part not in (None, ""))
