"""Who last changed an object, and when, from its managed fields."""

from datetime import datetime, timedelta

from shiftwright.model.address import Obj
from shiftwright.model.objects import created_at, dig, moment
from shiftwright.model.snapshot import Snapshot

EDITS = "metadata.managedFields.{manager,time,subresource}"
"""The field to declare for `last_edit`."""

_RECENT = timedelta(days=1)
_CREATION = timedelta(seconds=5)
_CONTROLLERS = ("kube-controller-manager", "kube-scheduler", "kubelet", "openshift-controller-manager")
_CONTROLLERS_OF_POOLS = ("machine-config-controller", "machine-config-operator")


def last_edit(cluster: Snapshot, kind: str, obj: Obj) -> tuple[str, ...]:
    """A line of evidence on an edit within the last day, or none. The creation and status updates do not count."""
    if not (edits := _edits(cluster, obj)):
        return ()
    at, manager = max(edits)
    return (f"{kind} {obj['metadata']['name']} was last changed at {at:%Y-%m-%d %H:%M} UTC, by {manager}",)


def edited_at(cluster: Snapshot, obj: Obj, *others: Obj) -> datetime | None:
    """The time of that edit, as the start of a fault. None if all the others are newer, as they may have brought it."""
    made = min(filter(None, map(created_at, others)), default=None)
    return max((at for at, _ in _edits(cluster, obj) if made is None or at > made), default=None)


def _edits(cluster: Snapshot, obj: Obj) -> list[tuple[datetime, str]]:
    made = created_at(obj)
    return [
        (at, entry.get("manager") or "an unnamed client")
        for entry in dig(obj, "metadata", "managedFields", default=[])
        if entry.get("subresource") != "status" and entry.get("manager") not in _CONTROLLERS + _CONTROLLERS_OF_POOLS
        if (at := moment(entry.get("time"))) and made and at - made > _CREATION and cluster.now - at < _RECENT
    ]
