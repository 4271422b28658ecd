"""An upgrade. Every operator takes the new version at once, except machine-config, which waits for its pools."""

from shiftwright.demo.controllers.pools import POOLS, rendered_for
from shiftwright.demo.controllers.reporting import condition, report
from shiftwright.demo.controllers.world import World
from shiftwright.demo.objects import Object, condition_of, dig, holds, name_of
from shiftwright.demo.store import Store

OPERATORS, LAST = "clusteroperators", "machine-config"
POOL_PATIENCE, OPERATOR_PATIENCE = 10 * 60, 40 * 60  # seconds: for each master, and for a degraded operator
COUNTS = (
    "total: {machineCount}, ready {readyMachineCount}, updated: {updatedMachineCount}, "
    "unavailable: {unavailableMachineCount}"
)


def reconcile(world: World, version: Object) -> None:
    store, history = world.store, version["status"]["history"]
    target = dig(version, "spec", "desiredUpdate", "version", default=history[0]["version"])
    if target != history[0]["version"]:
        history = [{"state": "Partial", "version": target, "verified": True, "startedTime": store.now()}, *history]
    elif history[0]["state"] == "Completed":
        return
    for operator in store.all(OPERATORS):
        if name_of(operator) != LAST:
            report(store, OPERATORS, operator, versions=[{"name": "operator", "version": target}])
    last = _machine_config(store, target)
    available, failing = condition_of(version, "Available"), condition("Failing", False)
    working = f"Working towards {target}: 812 of 955 done (85% complete), waiting"
    if not holds(last, "Progressing"):
        history = [history[0] | {"state": "Completed", "completionTime": store.now()}, *history[1:]]
        available = condition("Available", True, "", f"Done applying {target}")
        progressing = condition("Progressing", False, "", f"Cluster version is {target}")
    elif not holds(last, "Degraded"):
        progressing = condition("Progressing", True, "ClusterOperatorUpdating", f"{working} on {LAST}")
    elif not store.has_passed(OPERATOR_PATIENCE, since=condition_of(last, "Progressing")["lastTransitionTime"]):
        progressing = condition("Progressing", True, "ClusterOperatorDegraded", f"{working} up to 40 minutes on {LAST}")
    else:
        overdue = f"Unable to apply {target}: wait has exceeded 40 minutes for these operators: {LAST}"
        progressing = condition("Progressing", True, "ClusterOperatorDegraded", overdue)
        failing = condition("Failing", True, "ClusterOperatorDegraded", f"Cluster operator {LAST} is degraded")
    status = {"observedGeneration": version["metadata"]["generation"], "desired": {"version": target}}
    report(store, "clusterversions", version, available, failing, progressing, history=history, **status)


def _machine_config(store: Store, target: str) -> Object:
    """It waits for `master` to be updated, and for every pool not to be degraded."""
    operator = store.get(OPERATORS, LAST)
    pools = [
        store.patch(POOLS, pool, {"spec": {"configuration": {"name": rendered_for(store, pool, target)}}})
        for pool in store.all(POOLS)
    ]
    available, degraded = condition_of(operator, "Available"), condition("Degraded", False)
    master = store.get(POOLS, "master")
    error = next(filter(None, map(_pool_error, pools)), None)
    if not error and master["status"]["configuration"] == master["spec"]["configuration"]:
        arrived = condition("Progressing", False, "", f"Cluster version is {target}")
        versions = [{"name": "operator", "version": target}]
        return report(store, OPERATORS, operator, available, arrived, degraded, versions=versions)
    patience = POOL_PATIENCE * master["status"]["machineCount"]
    began = condition_of(operator, "Progressing")["lastTransitionTime"]
    if error and holds(operator, "Progressing") and store.has_passed(patience, since=began):
        errors = f"[context deadline exceeded, {error}]"
        said = f"Unable to apply {target}: error during syncRequiredMachineConfigPools: {errors}"
        degraded = condition("Degraded", True, "RequiredPoolsFailed", said)
    progressing = condition("Progressing", True, "", f"Working towards {target}")
    return report(store, OPERATORS, operator, available, progressing, degraded)


def _pool_error(pool: Object) -> str | None:
    name, status = name_of(pool), pool["status"]
    if holds(pool, "Degraded"):
        counts = COUNTS.format_map(status)
        return f"error MachineConfigPool {name} is not ready, retrying. Status: (pool degraded: true {counts})"
    if name == "master" and pool["spec"].get("paused") and status["configuration"] != pool["spec"]["configuration"]:
        return f"error required MachineConfigPool {name} is paused and cannot sync until it is unpaused"
    return None
