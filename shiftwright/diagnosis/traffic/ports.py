"""A Service's ports, and where they lead on a pod. Mirrors FindPort of Kubernetes' endpoint controllers."""

from shiftwright.diagnosis.scheduling.pods import containers_of
from shiftwright.model.address import Obj
from shiftwright.model.objects import dig

_SIDE_PORTS = ("metric", "health", "admin", "probe", "prom", "debug", "manage", "status", "jmx", "jolokia", "pprof")


def ports_of(service: Obj) -> list[Obj]:
    return list(dig(service, "spec", "ports", default=[]))


def target_of(port: Obj) -> int | str:
    target: int | str = port.get("targetPort") or port.get("port") or 0
    return target


def protocol_of(port: Obj) -> str:
    return port.get("protocol") or "TCP"


def declared_ports(pod: Obj) -> list[Obj]:
    return [port for container in containers_of(pod) for port in container.get("ports") or ()]


def main_ports(pod: Obj) -> list[Obj]:
    """The declared ports, without those whose name says that they are for metrics or probes."""
    return [one for one in declared_ports(pod) if not any(word in (one.get("name") or "") for word in _SIDE_PORTS)]


def port_on(pod: Obj, port: Obj) -> int | None:
    """The pod's port to which a Service's port leads. None if the pod has none of that name."""
    if isinstance(target := target_of(port), int):
        return target
    named = (one for one in declared_ports(pod) if (one.get("name"), protocol_of(one)) == (target, protocol_of(port)))
    return next((one.get("containerPort") for one in named), None)


def is_declared(pod: Obj, port: Obj) -> bool:
    return port_on(pod, port) in {one.get("containerPort") for one in declared_ports(pod)}


def port_text(port: Obj) -> str:
    """`8080 (http)`, for a port of a Service or of a container."""
    number = port.get("port") or port.get("containerPort")
    return f"{number} ({port['name']})" if port.get("name") else str(number)
