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


@dataclass(frozen=True)
class World:
    scenario: Scenario
    store: Store
    authority: Authority
    kubelets: dict[str, Kubelet] = field(default_factory=dict)
