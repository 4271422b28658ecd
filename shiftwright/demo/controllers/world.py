"""What every stand-in works on."""

from dataclasses import dataclass, field

from shiftwright.demo.credentials import Authority
from shiftwright.demo.objects import Object
from shiftwright.demo.scenario import Scenario
from shiftwright.demo.store import Store


@dataclass
class Kubelet:
    """One that is joining, and the request on which it waits."""

    node: Object
    approved_for_it: bool  # by the machine approver, which knows only the hosts that have a Machine
    request: str | None = None
    registered: bool = False
    joined: bool = False


@dataclass
class World:
    scenario: Scenario
    store: Store
    authority: Authority
    kubelets: dict[str, Kubelet] = field(default_factory=dict)
    down: set[str] = field(default_factory=set)  # the hosts that are rebooting
    booted: dict[str, str] = field(default_factory=dict)  # when, for the hosts that were rebooted in the past
    synced: dict[str, object] = field(default_factory=dict)  # by a DaemonSet's uid, what its controller last saw
    pace: float = 0  # how long a second of a router's shutdown lasts; in the cluster's past, no time at all
