"""What a Node says of itself: whether it is cordoned, is being updated, or has never been Ready."""

from datetime import datetime, timedelta

from shiftwright.model.address import Obj
from shiftwright.model.objects import annotations_of, condition, created_at, dig, since

_MACHINE_CONFIG = "machineconfiguration.openshift.io/"
_REGISTRATION = timedelta(minutes=1)


def is_cordoned(node: Obj) -> bool:
    return bool(dig(node, "spec", "unschedulable"))


def update_state(node: Obj) -> str:
    """The machine-config daemon's state: Done, Working, Degraded or Unreconcilable. Empty where there is none."""
    return annotations_of(node).get(f"{_MACHINE_CONFIG}state", "")


def is_updating(node: Obj) -> bool:
    return update_state(node) == "Working"


def registered(node: Obj) -> datetime | None:
    """The earliest time that it shows. One that was restored is older than its creationTimestamp."""
    return min(filter(None, (created_at(node), since(node, "Ready"))), default=None)


def joining_since(node: Obj) -> datetime | None:
    """Since when it is not Ready, if its kubelet reports and it has never been in service."""
    first, changed = registered(node), since(node, "Ready")
    if condition(node, "Ready").get("status") != "False" or not first or not changed:
        return None
    # The machine-config controller annotates a Node at once, and the daemon when it first runs there.
    is_unconfigured = f"{_MACHINE_CONFIG}controlPlaneTopology" in annotations_of(node) and not update_state(node)
    is_new = dig(node, "metadata", "creationTimestamp") and changed - first < _REGISTRATION
    return changed if is_new or is_unconfigured else None
