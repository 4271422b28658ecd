"""MachineSets and their Machines, as API objects."""

from collections.abc import Iterable

from shiftwright.model import resources
from shiftwright.model.address import Address, Obj
from shiftwright.model.objects import controller_of, dig, is_deleting, labels_of, name_of
from shiftwright.model.selectors import selects

NAMESPACE = "openshift-machine-api"
SETS = Address(resources.MACHINE_SETS, NAMESPACE)
MACHINES = Address(resources.MACHINES, NAMESPACE)

CLUSTER_LABEL = "machine.openshift.io/cluster-api-cluster"
SET_LABEL = "machine.openshift.io/cluster-api-machineset"
ROLE_LABEL = "machine.openshift.io/cluster-api-machine-role"
TYPE_LABEL = "machine.openshift.io/cluster-api-machine-type"
INFRA = "node-role.kubernetes.io/infra"
# The annotations that mark a Machine for the next scale-down. The first releases go by the second.
DELETE_FIRST = ("machine.openshift.io/delete-machine", "machine.openshift.io/cluster-api-delete-machine")


def set_address(name: str) -> Address:
    return Address(SETS.resource, NAMESPACE, name)


def machines_address(set_name: str) -> Address:
    return Address(MACHINES.resource, NAMESPACE, labels=f"{SET_LABEL}={set_name}")


def template_of(obj: Obj) -> Obj:
    """What a set makes its Machines from; for a Machine, itself."""
    return dict(dig(obj, "spec", "template", default=obj))


def provider_spec(obj: Obj) -> Obj:
    value = dig(template_of(obj), "spec", "providerSpec", "value")
    return value if isinstance(value, dict) else {}


def node_labels(obj: Obj) -> dict[str, str]:
    """The labels that are copied to the Node."""
    return dict(dig(template_of(obj), "spec", "metadata", "labels", default={}))


def node_taints(obj: Obj) -> list[Obj]:
    return list(dig(template_of(obj), "spec", "taints", default=[]))


def role_of(obj: Obj) -> str:
    return "infra" if INFRA in node_labels(obj) else labels_of(template_of(obj)).get(ROLE_LABEL, "worker")


def is_control_plane(machine: Obj) -> bool:
    roles = {labels_of(machine).get(ROLE_LABEL), labels_of(machine).get(TYPE_LABEL)}
    is_owned = dig(controller_of(machine), "kind") == "ControlPlaneMachineSet"
    return is_owned or bool(roles & {"master", "control-plane", "arbiter"})


def set_of(machine: Obj) -> str:
    """The name of its MachineSet; empty if it has none."""
    if owner := controller_of(machine):
        return str(owner.get("name", "")) if owner.get("kind") == "MachineSet" else ""
    return "" if is_control_plane(machine) else labels_of(machine).get(SET_LABEL, "")


def replicas_of(machineset: Obj) -> int:
    return int(dig(machineset, "spec", "replicas", default=1))


def ready_of(machineset: Obj) -> int:
    return int(dig(machineset, "status", "readyReplicas", default=0))


def phase_of(machine: Obj) -> str:
    return "Deleting" if is_deleting(machine) else str(dig(machine, "status", "phase", default=""))


def node_name(machine: Obj) -> str:
    """The name of the Machine's Node; empty until one is linked."""
    return str(dig(machine, "status", "nodeRef", "name", default=""))


def addresses_of(machine: Obj, *types: str) -> list[str]:
    listed = dig(machine, "status", "addresses", default=[])
    return [str(entry.get("address", "")) for entry in listed if entry.get("type") in types]


def has_worked(obj: Obj) -> bool:
    """Whether a Machine, or a set, has given the cluster a node."""
    return bool(ready_of(obj) or (node_name(obj) and phase_of(obj) != "Failed"))


def members(machineset: Obj, machines: Iterable[Obj]) -> list[Obj]:
    """The Machines that count as the set's replicas, oldest first: its own, and orphans that it would adopt."""
    name, selector = name_of(machineset), dig(machineset, "spec", "selector") or None

    def belongs(machine: Obj) -> bool:
        if owner := controller_of(machine):
            return owner.get("name") == name
        return labels_of(machine).get(SET_LABEL) == name or selects(selector, labels_of(machine))

    found = (machine for machine in machines if belongs(machine) and not is_deleting(machine))
    return sorted(found, key=lambda machine: (dig(machine, "metadata", "creationTimestamp") or "", name_of(machine)))
