"""What a Node says of itself: whether it is cordoned, is being updated, or has never been Ready."""

from datetime import datetime, timedelta

from shiftwright.diagnosis.machines.index import began
from shiftwright.model.address import Obj
from shiftwright.model.objects import annotations_of, condition, dig, since

_REGISTRATION = timedelta(minutes=1)


def is_cordoned(node: Obj) -> bool:
    return bool(dig(node, "spec", "unschedulable"))


def update_state(node: Obj) -> str:
    """The machine-config daemon's state: Done, Working, Degraded or Unreconcilable. Empty where there is none."""
    return annotations_of(node).get("machineconfiguration.openshift.io/state", "")


def is_updating(node: Obj) -> bool:
    return update_state(node) == "Working"


def joining_since(node: Obj) -> datetime | None:
    """When it registered, if its kubelet reports and has not been Ready since."""
    first, changed = began(node), since(node, "Ready")
    is_reporting = condition(node, "Ready").get("status") == "False"
    return first if is_reporting and first and changed and changed - first < _REGISTRATION else None
