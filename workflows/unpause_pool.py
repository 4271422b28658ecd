"""unpause-pool: let a paused MachineConfigPool update its nodes."""

from collections.abc import Iterator, Mapping
from typing import Annotated

from pydantic import Field

from shiftwright.diagnosis.ids import NOT_APPLICABLE
from shiftwright.diagnosis.pools import has_pending_config
from shiftwright.diagnosis.upgrade.members import max_unavailable
from shiftwright.engine.changes.api import Patch
from shiftwright.engine.conditions.pools import Resumed
from shiftwright.engine.inputs import Inputs, Option, Pick, Takes
from shiftwright.engine.step import Step
from shiftwright.engine.workflow import Workflow
from shiftwright.model.address import Address
from shiftwright.model.finding import Finding, Severity, declare
from shiftwright.model.objects import dig, holds, name_of
from shiftwright.model.resources import POOLS
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import count

NODES_REBOOT = declare("nodes-reboot", "An unpaused pool drains and reboots its nodes. Undo cannot take that back.")
POOL_UNHEALTHY = declare("pool-unhealthy", "The pool to unpause is degraded, so more of its nodes may fail. Waivable.")


def paused_pools(cluster: Snapshot, answers: Mapping[str, str]) -> Iterator[Option]:
    return (Option(name_of(pool)) for pool in cluster.all(POOLS) if dig(pool, "spec", "paused"))


class UnpausePool(Inputs):
    """Let a paused MachineConfigPool update its nodes."""

    pool: Annotated[str, Pick(paused_pools), Takes("MachineConfigPool")] = Field(description="The pool to unpause")


def pool_is_healthy(given: UnpausePool, cluster: Snapshot) -> Iterator[Finding]:
    """The pool is not degraded."""
    pool = cluster.one(Address(POOLS, name=given.pool))
    if dig(pool, "spec", "paused") and any(
        holds(pool, kind) for kind in ("Degraded", "NodeDegraded", "RenderDegraded")
    ):
        summary = f"MachineConfigPool {given.pool} is degraded: the pause may keep a bad configuration from its nodes"
        fix = "Find the cause first: shiftwright diagnose upgrade"
        yield Finding(POOL_UNHEALTHY, Severity.ERROR, given.pool, summary, fix=fix, waivable=True)


def reboots(given: UnpausePool, cluster: Snapshot) -> Iterator[Finding]:
    """No update waits for the pool's nodes."""
    pool = cluster.one(Address(POOLS, name=given.pool))
    if not dig(pool, "spec", "paused"):
        yield Finding(NOT_APPLICABLE, Severity.INFO, given.pool, f"MachineConfigPool {given.pool} is not paused")
    elif has_pending_config(pool):
        size, updated = (dig(pool, "status", key, default=0) for key in ("machineCount", "updatedMachineCount"))
        nodes, at_once = count(size - updated, "node"), max_unavailable(pool, size)
        summary = f"{nodes} will be drained and rebooted, {at_once} at a time"
        evidence = ("Undo pauses the pool again. A node that has begun its update finishes it, and keeps it.",)
        fix = "To see what would hold the drains, or holds them: shiftwright diagnose upgrade"
        yield Finding(NODES_REBOOT, Severity.WARNING, given.pool, summary, evidence, fix)


def plan(given: UnpausePool, cluster: Snapshot) -> Iterator[Step]:
    pool = Address(POOLS, name=given.pool)
    yield Step(
        title=f"Unpause pool {given.pool}",
        do=Patch(patch=pool, merge={"spec": {"paused": False}}),
        until=(Resumed(resumed=pool),),
    )


WORKFLOW = Workflow(
    "unpause-pool", "Unpause a pool", UnpausePool, plan, [pool_is_healthy, reboots], in_menu=False, needs_api=True
)
