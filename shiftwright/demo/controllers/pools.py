"""MachineConfigPools: each counts its nodes, and gives them a new configuration, `maxUnavailable` at a time."""

import hashlib
import json
import math

from shiftwright.demo.controllers.node_updates import PULL_SECRET_DIGITS, note, noted
from shiftwright.demo.controllers.reporting import condition, report
from shiftwright.demo.controllers.world import World
from shiftwright.demo.objects import Object, dig, is_ready, labels_of, name_of, share_of
from shiftwright.demo.selectors import selects
from shiftwright.demo.store import Store

POOLS = "machineconfigpools"


def rendered_for(store: Store, pool: Object, version: str) -> str:
    """A new release brings a new configuration, and a pull secret a new ending. No MachineConfig is played."""
    digest = hashlib.sha256(f"{name_of(pool)} {version}".encode()).hexdigest()
    return _with_pull_secret(store, f"rendered-{name_of(pool)}-{digest[:32]}")


def _with_pull_secret(store: Store, rendered: str) -> str:
    data = json.dumps(dig(store.find("secrets", "pull-secret", "openshift-config") or {}, "data"))
    return rendered[:-PULL_SECRET_DIGITS] + hashlib.sha256(data.encode()).hexdigest()[:PULL_SECRET_DIGITS]


def reconcile(world: World, pool: Object) -> None:
    store = world.store
    target = dig(pool, "spec", "configuration", "name") or rendered_for(store, pool, world.scenario.openshift)
    target = _with_pull_secret(store, target)
    pool = store.patch(POOLS, pool, {"spec": {"configuration": {"name": target}}})
    nodes = [
        # A new node boots into its pool's configuration. So does one that changes pools, without the real reboot.
        node
        if noted(node, "currentConfig").rpartition("-")[0] == target.rpartition("-")[0]
        else note(store, node, currentConfig=target, desiredConfig=target, state="Done")
        for node in store.all("nodes")
        if _pool_of(store, node) == name_of(pool)
    ]
    if not pool["spec"].get("paused"):
        most = max(1, share_of(pool["spec"].get("maxUnavailable", 1), len(nodes), math.floor))
        waiting = [node for node in nodes if _is_available(node) and noted(node, "desiredConfig") != target]
        waiting.sort(key=lambda node: labels_of(node).get("topology.kubernetes.io/zone", "~"))
        for node in waiting[: max(0, most - sum(not _is_available(node) for node in nodes))]:
            note(store, node, desiredConfig=target)
    _count(store, pool, nodes, target)


def _count(store: Store, pool: Object, nodes: list[Object], rendered: str) -> None:
    """Report the pool as Updating also while a node is only cordoned or not Ready, as the real controller does."""
    done = [node for node in nodes if noted(node, "currentConfig") == rendered]
    ready, target = sum(map(_is_available, done)), f"MachineConfig {rendered}"
    if ready == len(nodes):
        updated, updating = (True, "", f"All nodes are updated with {target}"), (False, "", "")
    elif pool["spec"].get("paused"):
        updated, updating = (False, "", ""), (False, "", f"Pool is paused; will not update to {target}")
    else:
        updated, updating = (False, "", ""), (True, "", f"All nodes are updating to {target}")
    failing = [node for node in nodes if noted(node, "state") == "Degraded"]
    reports = ", ".join(f"Node {name_of(node)} is reporting: {json.dumps(noted(node, 'reason'))}" for node in failing)
    why = (f"{len(failing)} nodes are reporting degraded status on sync", reports) if failing else ()
    conditions = [
        condition("RenderDegraded", False),
        condition("NodeDegraded", bool(failing), *why),
        condition("Degraded", bool(failing)),
        condition("Updated", *updated),
        condition("Updating", *updating),
    ]
    reached = rendered if ready == len(nodes) else dig(pool, "status", "configuration", "name", default=rendered)
    report(
        store,
        POOLS,
        pool,
        *({"reason": "", "message": ""} | one for one in conditions),
        observedGeneration=pool["metadata"]["generation"],
        configuration={"name": reached},
        machineCount=len(nodes),
        updatedMachineCount=len(done),
        readyMachineCount=ready,
        unavailableMachineCount=sum(not _is_available(node) for node in nodes),
        degradedMachineCount=len(failing),
    )


def _is_available(node: Object) -> bool:
    is_settled = noted(node, "currentConfig") == noted(node, "desiredConfig")
    return is_settled and is_ready(node) and not dig(node, "spec", "unschedulable")


def _pool_of(store: Store, node: Object) -> str | None:
    """A custom pool takes its nodes from `worker`, and never from `master`."""
    pools = [name_of(pool) for pool in store.all(POOLS) if selects(pool["spec"]["nodeSelector"], labels_of(node))]
    return min(pools, key=lambda name: (name != "master", name == "worker"), default=None)
