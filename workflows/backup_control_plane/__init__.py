"""`backup-control-plane`"""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from shiftwright.diagnosis.topology import Topology, managed_service, topology
from shiftwright.engine.bastion.private_folder import Folder
from shiftwright.engine.inputs import Asked, Inputs
from shiftwright.engine.step import Step
from shiftwright.engine.workflow import Workflow
from shiftwright.inventory.model import TheInventory
from shiftwright.model.finding import Finding
from shiftwright.model.platform import Flavour
from shiftwright.model.snapshot import Snapshot
from shiftwright.workflows.backup_control_plane import checks
from shiftwright.workflows.backup_control_plane.steps import backup_steps


class BackupControlPlane(Inputs):
    """Copy etcd's data, the configuration and the certificates to the bastion."""

    to: Folder = Field(description="A folder on the bastion. If it is not empty, a dated one is made inside")
    force: Annotated[bool, Asked(on=lambda cluster: cluster.platform.flavour is Flavour.OPENSHIFT4)] = Field(
        False, description="Back up even during a rollout or with the API down. It may not restore cleanly"
    )


def why_not_applicable(cluster: Snapshot) -> str | None:
    shape = cluster.attempt(topology, cluster)
    if shape is Topology.MICROSHIFT:
        why = "MicroShift has its own backup: stop its service, then run `microshift backup FOLDER` on its host"
    elif isinstance(service := cluster.attempt(managed_service, cluster), str):
        why = f"This cluster is part of {service}, whose provider runs the control plane and is the one to restore it"
    elif shape is Topology.HOSTED:
        why = "This cluster has a hosted control plane, so its etcd is backed up on the management cluster"
    elif cluster.read(TheInventory()) or cluster.platform.is_openshift:
        return None
    else:
        why = f"This backs up OpenShift's masters, and this is {cluster.platform}"
    return f"{why}. To save namespaces as manifests, use export-projects"


def everything_is_there(given: BackupControlPlane, cluster: Snapshot) -> Iterator[Finding]:
    """The masters and etcd can be saved"""
    return checks.sources(cluster, given.to, force=given.force)


def has_disk_space(given: BackupControlPlane, cluster: Snapshot) -> Iterator[Finding]:
    """The hosts and the bastion have enough disk space"""
    return checks.disk_space(cluster, given.to)


def plan(given: BackupControlPlane, cluster: Snapshot) -> Iterator[Step]:
    return backup_steps(cluster, given.to, force=given.force)


WORKFLOW = Workflow(
    "backup-control-plane",
    "Back up the control plane",
    BackupControlPlane,
    plan,
    checks=[everything_is_there, has_disk_space],
    why_not_applicable=why_not_applicable,
)
