"""Who last changed an object, and when, from its managed fields."""

from datetime import timedelta

from shiftwright.model.address import Obj
from shiftwright.model.objects import dig, moment
from shiftwright.model.snapshot import Snapshot

EDITS = "metadata.managedFields.{manager,time,subresource}"
"""The field to declare for `last_edit`."""

_RECENT = timedelta(days=1)
_CREATION = timedelta(seconds=5)
_CONTROLLERS = ("kube-controller-manager", "kube-scheduler", "kubelet", "openshift-controller-manager")


def last_edit(cluster: Snapshot, kind: str, obj: Obj) -> tuple[str, ...]:
    """A line of evidence on an edit within the last day, or none. The creation and status updates do not count."""
    made = moment(dig(obj, "metadata", "creationTimestamp"))
    edits = [
        (at, entry.get("manager") or "an unnamed client")
        for entry in dig(obj, "metadata", "managedFields", default=[])
        if entry.get("subresource") != "status" and entry.get("manager") not in _CONTROLLERS
        if (at := moment(entry.get("time"))) and made and at - made > _CREATION and cluster.now - at < _RECENT
    ]
    if not edits:
        return ()
    at, manager = max(edits)
    return (f"{kind} {obj['metadata']['name']} was last changed at {at:%Y-%m-%d %H:%M} UTC, by {manager}",)
