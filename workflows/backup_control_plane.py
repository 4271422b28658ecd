"""`backup-control-plane`"""

from collections.abc import Iterator

from pydantic import Field

from shiftwright.diagnosis.finding import Finding
from shiftwright.diagnosis.inventory.model import TheInventory
from shiftwright.diagnosis.snapshot import Snapshot
from shiftwright.engine.inputs import Inputs
from shiftwright.engine.private_folder import Folder
from shiftwright.engine.step import Step
from shiftwright.engine.workflow import Workflow
from shiftwright.workflows.backups import checks
from shiftwright.workflows.backups.steps import backup_steps


class BackupControlPlane(Inputs):
    """Copy etcd's data, the configuration and the certificates to the bastion."""

    to: Folder = Field(description="A folder on the bastion. If it is not empty, a dated one is made inside")


def unfit(cluster: Snapshot) -> str | None:
    if cluster.read(TheInventory()) or cluster.platform.is_openshift:
        return None
    return (
        f"This backs up OpenShift's masters, and this is {cluster.platform}. "
        "To save namespaces as manifests, use export-projects"
    )


def everything_is_there(given: BackupControlPlane, cluster: Snapshot) -> Iterator[Finding]:
    """The masters and etcd can be saved"""
    return checks.sources(cluster, given.to)


def there_is_room(given: BackupControlPlane, cluster: Snapshot) -> Iterator[Finding]:
    """There is room on the hosts and on the bastion"""
    return checks.room(cluster, given.to)


def plan(given: BackupControlPlane, cluster: Snapshot) -> Iterator[Step]:
    return backup_steps(cluster, given.to)


WORKFLOW = Workflow(
    "backup-control-plane",
    "Back up the control plane",
    BackupControlPlane,
    plan,
    checks=[everything_is_there, there_is_room],
    unfit=unfit,
)
