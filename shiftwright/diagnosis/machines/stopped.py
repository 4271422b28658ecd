"""A Machine whose instance is switched off. Its phase stays Running."""

from shiftwright.diagnosis import links
from shiftwright.diagnosis.machines.advice import CONTROL_PLANE
from shiftwright.diagnosis.machines.sets import is_control_plane, node_name
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Severity, declare
from shiftwright.model.objects import annotations_of, dig, name_of

MACHINE_STOPPED = declare("machine-stopped", "A Machine's instance is stopped in the cloud, and it has no Ready Node.")

_STATE = "machine.openshift.io/instance-state"
_STOPPED = (
    *("stopping", "stopped"),  # AWS, where `terminated` is gone for good
    *("STOPPING", "STOPPED", "SUSPENDED", "TERMINATED"),  # GCP, where it is not
    *("Stopping", "Stopped", "Deallocating", "Deallocated"),  # Azure
    *("poweredOff", "suspended"),  # vSphere
    *("SHUTOFF", "PAUSED", "SHELVED", "SHELVED_OFFLOADED"),  # OpenStack
)


def stopped_instance(machine: Obj) -> Finding | None:
    provider = dig(machine, "status", "providerStatus")
    state = dig(provider, "instanceState") or dig(provider, "vmState") or annotations_of(machine).get(_STATE)
    if state not in _STOPPED:
        return None
    name, node = name_of(machine), node_name(machine)
    summary = f"The instance of Machine {name} is stopped in the cloud (state {state})"
    summary += f", so Node {node} is down" if node else ""
    instance = dig(provider, "instanceId") or dig(machine, "spec", "providerID")
    fix = "Find out who stopped it, and start it in the cloud. The Machine API does not start it again."
    return Finding(
        MACHINE_STOPPED,
        Severity.ERROR,
        name,
        summary,
        (f"Its instance is {instance}",) if instance else (),
        f"{fix} {CONTROL_PLANE}" if is_control_plane(machine) else fix,
        breaks=(links.node_dependency(node),) if node else (),
    )
