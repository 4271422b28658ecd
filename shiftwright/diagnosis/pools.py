"""The state of a MachineConfigPool."""

from enum import Enum, auto

from shiftwright.model.address import Obj
from shiftwright.model.objects import dig, holds

_DEGRADED = ("RenderDegraded", "NodeDegraded", "PinnedImageSetsDegraded", "ImageBuildDegraded", "BuildFailed")


class PoolState(Enum):
    DEGRADED = auto()
    PAUSED = auto()
    UPDATING = auto()  # also while a node is merely cordoned or NotReady, as the operator counts it
    UNKNOWN = auto()  # the operator has not reported on it
    UPDATED = auto()


def pool_state(pool: Obj) -> PoolState:
    """The first state that applies, in the order of `PoolState`."""
    if degraded_conditions(pool) or dig(pool, "status", "degradedMachineCount"):
        return PoolState.DEGRADED
    if dig(pool, "spec", "paused"):
        return PoolState.PAUSED
    if holds(pool, "Updating") or has_pending_config(pool):
        return PoolState.UPDATING
    return PoolState.UPDATED if holds(pool, "Updated") else PoolState.UNKNOWN


def degraded_conditions(pool: Obj) -> list[str]:
    """The types of the conditions by which the pool is degraded, the most specific first."""
    return [kind for kind in (*_DEGRADED, "Degraded") if holds(pool, kind)]


def has_pending_config(pool: Obj) -> bool:
    wanted, has = (dig(pool, side, "configuration", "name") for side in ("spec", "status"))
    updated, size = (dig(pool, "status", key, default=0) for key in ("updatedMachineCount", "machineCount"))
    return bool(wanted and has and wanted != has) or updated < size
