"""OpenShift 3 has no operators: the registry and the router are DeploymentConfigs, and are changed directly."""

from collections.abc import Iterator
from functools import partial

from shiftwright.diagnosis.ids import NOT_APPLICABLE, REGISTRY_OUTAGE, REGISTRY_SINGLE_WRITER
from shiftwright.diagnosis.placement.capacity import Demand
from shiftwright.diagnosis.placement.targets import Targets
from shiftwright.diagnosis.placement.workload import Workload
from shiftwright.diagnosis.scheduling.volumes import claim_names
from shiftwright.model.address import Address
from shiftwright.model.finding import Finding, Problem, Ref, Severity, declare
from shiftwright.model.objects import dig
from shiftwright.model.resources import DAEMONSETS, DEPLOYMENT_CONFIGS
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import quote
from shiftwright.workflows.shared.moves.checks import MoveContext
from shiftwright.workflows.shared.moves.inventory_selector import InventorySelector
from shiftwright.workflows.shared.moves.move import Move, Placement, patching

NO_ROLLOUT = declare(
    "no-rollout",
    "The DeploymentConfig is paused or has no ConfigChange trigger, so a change starts no rollout. It blocks, "
    "waivably.",
)

# One node at a time can attach these. NFS and GlusterFS do not enforce ReadWriteOnce.
_DISKS = {"awsElasticBlockStore", "azureDisk", "cinder", "fc", "gcePersistentDisk", "iscsi", "rbd", "vsphereVolume"}


def deployment_config_move(cluster: Snapshot, targets: Targets, name: str, variable: str) -> Move:
    """The move of a DeploymentConfig. `variable` is the inventory's own record of the selector."""
    address = Address(DEPLOYMENT_CONFIGS, "default", name)
    if (config := cluster.get(address)) is None and cluster.get(Address(DAEMONSETS, "default", name)):
        summary = f"{name} is a DaemonSet here, and only a DeploymentConfig is moved"
        command = f"oc edit daemonset {quote(name)} -n default"
        fix = f"Change its selector, which replaces its pods and their local data: {command}"
        raise Problem(Finding(NOT_APPLICABLE, Severity.ERROR, f"default/{name}", summary, fix=fix))
    config = config or cluster.one(address)
    parts = [Placement(config, ("spec", "template", "spec"), targets, [Demand.of(Workload(address, config))])]
    title = f"Move {name} to the nodes with {targets}"
    return Move(title, partial(patching, address, parts), parts, record=InventorySelector(variable, str(targets)))


def rolls_out_by_itself(context: MoveContext) -> Iterator[Finding]:
    for workload in context.workloads:
        if workload.address.resource != DEPLOYMENT_CONFIGS or not context.changes:
            continue
        # Without the field, the server adds a ConfigChange trigger.
        triggers = dig(workload.obj, "spec", "triggers", default=[{"type": "ConfigChange"}])
        if dig(workload.obj, "spec", "paused"):
            command = f"oc rollout resume dc/{quote(workload.name)} -n {quote(workload.namespace)}"
            state, fix = "is paused", f"Find out why. This also rolls out every change made meanwhile: {command}"
        elif not any(trigger.get("type") == "ConfigChange" for trigger in triggers):
            command = f"oc rollout latest dc/{quote(workload.name)} -n {quote(workload.namespace)}"
            state, fix = "has no ConfigChange trigger", f"Accept this, and while the run waits: {command}"
        else:
            continue
        summary = f"DeploymentConfig {workload.name} {state}, so a change to it starts no rollout"
        yield Finding(
            NO_ROLLOUT,
            Severity.ERROR,
            str(workload.address),
            summary,
            fix=fix,
            waivable=True,
            about=Ref.of("DeploymentConfig", workload.obj),
        )


def disk_can_follow(context: MoveContext) -> Iterator[Finding]:
    for workload in context.workloads:
        if workload.address.resource != DEPLOYMENT_CONFIGS:
            continue
        for name in claim_names(workload.template):
            pvc = context.cluster.get(Address("persistentvolumeclaims", workload.namespace, name))
            bound = dig(pvc, "spec", "volumeName")
            volume = context.cluster.get(Address("persistentvolumes", name=bound)) if bound else None
            if not _DISKS & dig(volume, "spec", default={}).keys():
                continue
            subject, what = str(workload.address), f"PVC {name} is a disk that one node at a time can attach"
            about = Ref.of("DeploymentConfig", workload.obj)
            if dig(workload.obj, "spec", "strategy", "type") == "Recreate" and workload.replicas <= 1:
                summary = f"{what}, so the old pod stops before the new one starts: pushes and pulls fail in between"
                yield Finding(REGISTRY_OUTAGE, Severity.WARNING, subject, summary, about=about)
            else:
                summary = f"{what}, so a rollout onto another node takes one replica and the strategy Recreate"
                patch = '{"spec":{"replicas":1,"strategy":{"type":"Recreate","rollingParams":null}}}'
                command = f"oc patch dc/{quote(workload.name)} -n {quote(workload.namespace)} --type=merge -p '{patch}'"
                fix = f"Use shared storage, or accept an outage at each restart: {command}"
                yield Finding(REGISTRY_SINGLE_WRITER, Severity.ERROR, subject, summary, fix=fix, about=about)
