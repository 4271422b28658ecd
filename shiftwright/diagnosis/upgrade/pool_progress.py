"""How far a MachineConfigPool is from having all its nodes updated, for a run that waits for it."""

from collections.abc import Iterator

from shiftwright.diagnosis.ids import POOL_DEGRADED, POOL_PAUSED
from shiftwright.diagnosis.pools import degraded_conditions, has_pending_config
from shiftwright.diagnosis.upgrade.members import is_updating, pools_of, why_unavailable
from shiftwright.diagnosis.upgrade.stalled_pool import POOL_STALLED
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Ref, Remedy, Severity
from shiftwright.model.objects import condition, dig, holds, name_of
from shiftwright.model.resources import POOLS
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import count, some

ALL = "*"


def chosen_pools(cluster: Snapshot, name: str) -> list[Obj]:
    return [pool for pool in cluster.all(POOLS) if name in (ALL, name_of(pool))]


def why_not_updated(cluster: Snapshot, pool: Obj) -> str | None:
    """None when the pool and its nodes both say that all is done. The pool's status lags behind its nodes."""
    name, status, out = name_of(pool), pool.get("status") or {}, _unavailable(cluster, pool)
    if degraded_conditions(pool):
        return f"pool {name} is degraded"
    if has_pending_config(pool):
        updated = status.get("updatedMachineCount", 0) if _is_seen(pool) else 0
        state = "is paused, with" if dig(pool, "spec", "paused") else "has"
        progress = f"pool {name} {state} {updated} of {count(status.get('machineCount', 0), 'node')} updated"
        return f"{progress} ({some(out, 3)})" if out else progress
    if out:
        return f"in pool {name}, {some(out, 3)}"
    return None if _is_seen(pool) and holds(pool, "Updated") else f"pool {name} does not say Updated yet"


def obstacles(cluster: Snapshot, pool: Obj, *, needs_rollout: bool) -> Iterator[Finding]:
    """What keeps the pool from getting there by itself. A pause matters only with a configuration to roll out."""
    name = name_of(pool)
    about, look = Ref("MachineConfigPool", name), "Find the cause: shiftwright diagnose upgrade"
    if degraded := [condition(pool, kind) for kind in degraded_conditions(pool)]:
        evidence = tuple(dict.fromkeys(one["message"] for one in degraded if one.get("message")))
        summary = f"MachineConfigPool {name} is degraded"
        yield Finding(POOL_DEGRADED, Severity.ERROR, name, summary, evidence, look, waivable=True, about=about)
    has_nodes = dig(pool, "status", "machineCount", default=0)
    if dig(pool, "spec", "paused") and ((needs_rollout and has_nodes) or has_pending_config(pool)):
        summary = f"MachineConfigPool {name} is paused, so its nodes get no new configuration"
        paused = Finding(POOL_PAUSED, Severity.ERROR, name, summary, waivable=True, about=about)
        yield paused.offering("Find out why it was paused. To let it update", Remedy.of("unpause-pool", pool=name))


def nodes_in_the_way(cluster: Snapshot, pool: Obj) -> Iterator[Finding]:
    """The nodes that are out for another reason than their update. The pool is not Updated until they are back."""
    if out := _unavailable(cluster, pool, updating=False):
        name = name_of(pool)
        summary = f"The wait for MachineConfigPool {name} cannot end while {some(out, 3)}"
        fix = "Bring those nodes back first. To see why they are out: shiftwright diagnose"
        about = Ref("MachineConfigPool", name)
        yield Finding(POOL_STALLED, Severity.ERROR, name, summary, fix=fix, waivable=True, about=about)


def _unavailable(cluster: Snapshot, pool: Obj, *, updating: bool = True) -> list[str]:
    pools = cluster.all(POOLS)
    nodes = (node for node in cluster.all("nodes") if pools_of(node, pools) == [name_of(pool)])
    states = {name_of(node): "updating" if is_updating(node) else why_unavailable(node) for node in nodes}
    return [
        f"{name} is {state}" for name, state in sorted(states.items()) if state and (updating or state != "updating")
    ]


def _is_seen(pool: Obj) -> bool:
    return bool(dig(pool, "status", "observedGeneration", default=0) >= dig(pool, "metadata", "generation", default=0))
