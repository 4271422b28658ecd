"""OpenShift 3 has no operators: the registry and the router are DeploymentConfigs, and are changed directly."""

from collections.abc import Iterator
from functools import partial

from shiftwright.diagnosis.address import Address
from shiftwright.diagnosis.finding import Finding, Severity
from shiftwright.diagnosis.objects import dig
from shiftwright.diagnosis.placement.room import Demand
from shiftwright.diagnosis.placement.targets import Targets
from shiftwright.diagnosis.placement.workload import DEPLOYMENT_CONFIGS, Workload
from shiftwright.diagnosis.snapshot import Snapshot
from shiftwright.workflows.placement.checks import Moving
from shiftwright.workflows.placement.move import Move, Part, patching


def deployment_config_move(cluster: Snapshot, targets: Targets, name: str, variable: str) -> Move:
    """`variable` is the inventory's own record of the selector."""
    address = Address(DEPLOYMENT_CONFIGS, "default", name)
    config = cluster.one(address)
    parts = [Part(config, ("spec", "template", "spec"), targets, [Demand.of(Workload(address, config))])]
    note = f"Set {variable}='{targets}' in the inventory too, or the next playbook run may move it back."
    return Move(f"Move {name} to the nodes with {targets}", partial(patching, address, parts), parts, note=note)


def rolls_out_by_itself(moving: Moving) -> Iterator[Finding]:
    for workload in moving.workloads:
        if workload.address.resource != DEPLOYMENT_CONFIGS or not moving.changes:
            continue
        # Without the field, the server adds a ConfigChange trigger.
        triggers = dig(workload.obj, "spec", "triggers", default=[{"type": "ConfigChange"}])
        if dig(workload.obj, "spec", "paused"):
            state, fix = "is paused", f"oc rollout resume dc/{workload.name} -n {workload.namespace}"
        elif not any(trigger.get("type") == "ConfigChange" for trigger in triggers):
            command = f"oc rollout latest dc/{workload.name} -n {workload.namespace}"
            state, fix = "has no ConfigChange trigger", f"Accept this, and while the run waits: {command}"
        else:
            continue
        summary = f"DeploymentConfig {workload.name} {state}, so a change to it starts no rollout"
        yield Finding("no-rollout", Severity.ERROR, str(workload.address), summary, fix=fix, waivable=True)
