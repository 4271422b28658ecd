"""Waiting for the machine-config controller."""

from dataclasses import replace

from shiftwright.diagnosis.ids import POOL_PAUSED
from shiftwright.diagnosis.pools import has_pending_config
from shiftwright.diagnosis.upgrade.pool_progress import ALL, chosen_pools, obstacles, why_not_updated
from shiftwright.engine.condition import Condition, Observation, Written
from shiftwright.engine.value import At, Json
from shiftwright.model.address import Obj
from shiftwright.model.finding import Problem, Severity
from shiftwright.model.objects import dig, holds, name_of
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import some


class Resumed(Condition):
    """The controller has seen that the pool is not paused. The updates themselves may take hours."""

    resumed: At

    @property
    def goal(self) -> str:
        return f"MachineConfigPool {self.resumed.name} is updating its nodes, or has none to update"

    def observe(self, cluster: Snapshot, written: Written) -> Observation:
        pool, name = cluster.one(self.resumed), f"MachineConfigPool {self.resumed.name}"
        if dig(pool, "spec", "paused"):
            return Observation(False, f"{name} is paused")
        is_seen = dig(pool, "status", "observedGeneration", default=0) >= dig(pool, "metadata", "generation", default=0)
        if is_seen and (holds(pool, "Updating") or holds(pool, "Updated")):
            return Observation(True, f"{name} is {'updating its nodes' if holds(pool, 'Updating') else 'up to date'}")
        return Observation(False, f"machine-config-controller has not taken up {name}")


class PoolUpdated(Condition):
    """Every node of a pool has the pool's rendered configuration, and is Ready and not cordoned.

    A pool says Updated for some seconds after a change, until its new configuration is rendered. So with `changed`,
    the configuration also has to be another than before the write.
    """

    pool_updated: str  # a name, or ALL
    changed: bool = True

    @property
    def goal(self) -> str:
        pools = "every MachineConfigPool" if self.pool_updated == ALL else f"MachineConfigPool {self.pool_updated}"
        if self.changed:
            return f"{pools} has rolled out a new configuration to all its nodes"
        return f"{pools} has all its nodes updated, Ready and not cordoned"

    @property
    def has_baseline(self) -> bool:
        return self.changed

    def baseline(self, cluster: Snapshot) -> Json:
        # A paused pool that holds a configuration back needs no further one: the write may be what lets it roll out.
        return {
            name_of(pool): _configuration(pool, "spec")
            for pool in chosen_pools(cluster, self.pool_updated)
            if not (dig(pool, "spec", "paused") and has_pending_config(pool))
        }

    def observe(self, cluster: Snapshot, written: Written) -> Observation:
        pools = chosen_pools(cluster, self.pool_updated)
        if not pools:
            return Observation(False, f"there is no MachineConfigPool {self.pool_updated}".removesuffix(f" {ALL}"))
        waiting = [(pool, why) for pool in pools if (why := self._why_not(cluster, pool, written.baseline or {}))]
        if not waiting:
            names = some((f"{name_of(pool)} has {_configuration(pool, 'status')}" for pool in pools), 4)
            return Observation(True, f"all nodes are updated and Ready: pool {names}")
        causes = [cause for pool, _ in waiting for cause in obstacles(cluster, pool, needs_rollout=self.changed)]
        if self.changed and all(dig(pool, "spec", "paused") for pool, _ in waiting):
            for paused in (cause for cause in causes if cause.id == POOL_PAUSED):  # an empty pool has no such cause
                raise Problem(replace(paused, waivable=False, fix=f"{paused.fix}\nThen resume this run."))
        warnings = tuple(replace(cause, severity=Severity.WARNING) for cause in causes)
        return Observation(False, "; ".join(why for _, why in waiting), warnings)

    def _why_not(self, cluster: Snapshot, pool: Obj, baseline: dict[str, str]) -> str | None:
        name = name_of(pool)
        if name in baseline and _configuration(pool, "spec") == baseline[name]:
            state = " is degraded, and" if holds(pool, "Degraded") else ""
            return f"pool {name}{state} has not begun a rollout: its configuration is still {baseline[name]}"
        return why_not_updated(cluster, pool)


def _configuration(pool: Obj, side: str) -> str:
    return str(dig(pool, side, "configuration", "name", default=""))
