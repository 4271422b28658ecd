"""The roles of the units on a host, and the names that they have had from 3.0 to 4."""

from collections.abc import Iterable
from enum import IntEnum, auto

from shiftwright.probes.systemd import checked_unit

PREFIXES = ("atomic-openshift", "origin", "openshift")
PACEMAKER = "pacemaker.service"


class UnitRole(IntEnum):
    """What a unit is for. In start order, unless the units' own ordering says otherwise."""

    ETCD = auto()
    MASTER = auto()  # API and controllers in one process
    API = auto()
    CONTROLLERS = auto()
    RUNTIME = auto()
    OPENVSWITCH = auto()
    DNS = auto()
    BALANCER = auto()
    OTHER = auto()
    NODE_SETUP = auto()  # ends once its work is done
    NODE = auto()


SERVES_API = (UnitRole.MASTER, UnitRole.API)
CONTROL_PLANE = (*SERVES_API, UnitRole.CONTROLLERS)
STATIC_PODS = {"etcd": UnitRole.ETCD, "api": UnitRole.API, "controllers": UnitRole.CONTROLLERS}

_NICKNAMES = {
    **{name: (role,) for name, role in STATIC_PODS.items()},
    "master": CONTROL_PLANE,
    "node": (UnitRole.NODE,),
}
_SUFFIXES = {
    "master": UnitRole.MASTER,
    "master-api": UnitRole.API,
    "master-controllers": UnitRole.CONTROLLERS,
    "node-dep": UnitRole.NODE_SETUP,
    "node": UnitRole.NODE,
}
_SERVICES = {
    **dict.fromkeys(("etcd", "etcd_container"), UnitRole.ETCD),
    **{f"{prefix}-{suffix}": role for prefix in PREFIXES for suffix, role in _SUFFIXES.items()},
    **dict.fromkeys(("docker", "crio", "cri-o"), UnitRole.RUNTIME),
    "openvswitch": UnitRole.OPENVSWITCH,
    "dnsmasq": UnitRole.DNS,
    "haproxy": UnitRole.BALANCER,
    "pacemaker": UnitRole.OTHER,
    "kubelet": UnitRole.NODE,
}


def unit_role(name: str) -> UnitRole:
    return STATIC_PODS.get(name) or _SERVICES.get(name.removesuffix(".service"), UnitRole.OTHER)


def known_among(installed: Iterable[str]) -> tuple[str, ...]:
    """The installed services that can be part of a cluster."""
    there = set(installed)
    return tuple(name for short in _SERVICES if (name := f"{short}.service") in there)


def is_pod(name: str) -> bool:
    """Whether the name is a static pod's. Unlike a unit's, that has no suffix."""
    return name in STATIC_PODS


def full_name(name: str) -> str:
    """The unit's name with its suffix. As in systemctl, the default is `.service`."""
    suffixes = (".service", ".socket", ".timer", ".mount", ".target", ".path")
    return checked_unit(name if name.endswith(suffixes) else f"{name}.service")


def answers_to(name: str, given: str) -> bool:
    """Whether `given` is the unit's name, or its role's: `etcd`, `master`, `api`, `controllers` or `node`."""
    return name == full_name(given) or unit_role(name) in _NICKNAMES.get(given, ())


def display_name(name: str) -> str:
    return f"the {name} pod" if is_pod(name) else name
