"""Which Machines a scale-down takes. Mirrors machine-api-operator, pkg/controller/machineset/delete_policy.go."""

from datetime import timedelta

from shiftwright.diagnosis.machines.sets import DELETE_FIRST
from shiftwright.model.address import Obj
from shiftwright.model.objects import annotations_of, created_at, dig
from shiftwright.model.snapshot import Snapshot

# Until a fix in 4.14.z, the policy Oldest gave 100 * (1 - exp(-age / 10 days)), which rounds to a mark's 100.
_AS_GOOD_AS_MARKED, _LAST_WITH_THAT = timedelta(days=365), (4, 14)


def is_marked(machine: Obj) -> bool:
    return any(map(annotations_of(machine).get, DELETE_FIRST))


def why_first(cluster: Snapshot, machineset: Obj, machine: Obj) -> str | None:
    """Why the controller ranks the Machine as high as a marked one, in words that follow its name."""
    if is_marked(machine):
        return "is marked for deletion too"
    if dig(machine, "status", "errorReason") or dig(machine, "status", "errorMessage"):
        return "has an error"
    if dig(machineset, "spec", "deletePolicy") == "Oldest":
        age = cluster.now - (created_at(machine) or cluster.now)
        if age > _AS_GOOD_AS_MARKED and (cluster.platform.openshift_release or _LAST_WITH_THAT) <= _LAST_WITH_THAT:
            return "is over a year old under deletePolicy Oldest"
    return None
