"""MachineConfigPools. No configuration is ever rolled out; a pool only counts its nodes."""

import hashlib

from shiftwright.demo.controllers.reporting import condition, report
from shiftwright.demo.controllers.world import World
from shiftwright.demo.objects import Object, dig, is_ready, labels_of, name_of
from shiftwright.demo.selectors import selects
from shiftwright.demo.store import Store

POOLS = "machineconfigpools"


def count(world: World, pool: Object) -> None:
    """Report the pool as Updating while any of its nodes is cordoned or not Ready, as the real controller does."""
    store, name = world.store, name_of(pool)
    nodes = [node for node in store.all("nodes") if _pool_of(store, node) == name]
    rendered = f"rendered-{name}-{hashlib.sha256(name.encode()).hexdigest()[:32]}"
    state = {"currentConfig": rendered, "desiredConfig": rendered, "state": "Done"}
    annotations = {f"machineconfiguration.openshift.io/{key}": value for key, value in state.items()}
    for node in nodes:
        store.patch("nodes", node, {"metadata": {"annotations": annotations}})
    pool = store.patch(POOLS, pool, {"spec": {"configuration": {"name": rendered}}})
    ready = sum(is_ready(node) and not dig(node, "spec", "unschedulable") for node in nodes)
    target = f"MachineConfig {rendered}"
    if ready == len(nodes):
        updated, updating = (True, "", f"All nodes are updated with {target}"), (False, "", "")
    elif pool["spec"].get("paused"):
        updated, updating = (False, "", ""), (False, "", f"Pool is paused; will not update to {target}")
    else:
        updated, updating = (False, "", ""), (True, "", f"All nodes are updating to {target}")
    conditions = [condition(kind, False) for kind in ("RenderDegraded", "NodeDegraded", "Degraded")]
    conditions += [condition("Updated", *updated), condition("Updating", *updating)]
    report(
        store,
        POOLS,
        pool,
        *({"reason": "", "message": ""} | one for one in conditions),
        observedGeneration=pool["metadata"]["generation"],
        configuration={"name": rendered},
        machineCount=len(nodes),
        updatedMachineCount=len(nodes),
        readyMachineCount=ready,
        unavailableMachineCount=len(nodes) - ready,
        degradedMachineCount=0,
    )


def _pool_of(store: Store, node: Object) -> str | None:
    """A custom pool takes its nodes from `worker`, and never from `master`."""
    pools = [name_of(pool) for pool in store.all(POOLS) if selects(pool["spec"]["nodeSelector"], labels_of(node))]
    return min(pools, key=lambda name: (name != "master", name == "worker"), default=None)
