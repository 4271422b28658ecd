"""Host ports. Mirrors the NodePorts plugin."""

from collections.abc import Iterator
from typing import NamedTuple

from shiftwright.diagnosis.causes import HOST_PORT
from shiftwright.diagnosis.scheduling.node_index import NodeIndex
from shiftwright.diagnosis.scheduling.obstacle import Obstacle
from shiftwright.diagnosis.scheduling.pods import lasting_containers
from shiftwright.model.address import Obj
from shiftwright.model.objects import dig, name_of, qualified_name

_EVERY_ADDRESS = "0.0.0.0"


class HostPort(NamedTuple):
    address: str
    number: int
    protocol: str

    def clashes_with(self, other: "HostPort") -> bool:
        shared = self.address == other.address or _EVERY_ADDRESS in (self.address, other.address)
        return shared and (self.number, self.protocol) == (other.number, other.protocol)

    def __str__(self) -> str:
        return f"{self.number}/{self.protocol}" + ("" if self.address == _EVERY_ADDRESS else f" on {self.address}")


def host_ports(pod: Obj) -> list[HostPort]:
    return [
        HostPort(port.get("hostIP") or _EVERY_ADDRESS, port["hostPort"], port.get("protocol") or "TCP")
        for container in lasting_containers(pod)
        for port in container.get("ports") or []
        if port.get("hostPort")
    ]


def port_obstacles(index: NodeIndex, pod: Obj, nodes: list[Obj]) -> Iterator[Obstacle]:
    notes = ("With hostNetwork, every containerPort is a host port.",) if dig(pod, "spec", "hostNetwork") else ()
    fix = "Give this pod another node, or another port in the pod template. The pod that holds the port may be serving."
    for wanted in host_ports(pod):
        for name in map(name_of, nodes):
            holder = next((p for p in index.pods_on(name) if any(map(wanted.clashes_with, host_ports(p)))), None)
            if holder:
                found = f"held by pod {qualified_name(holder)}"
                yield Obstacle(
                    HOST_PORT,
                    name,
                    f"Host port {wanted} is taken",
                    found,
                    fix,
                    notes,
                    holder=holder,
                    edits_template=True,
                )
