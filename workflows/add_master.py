"""`add-master`"""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from pydantic import Field

from shiftwright.cluster.ansible.inventory_file import InventoryNow
from shiftwright.diagnosis.ids import NOT_APPLICABLE
from shiftwright.diagnosis.scaleup import single_master
from shiftwright.diagnosis.scaleup.masters import api_address, cluster_hostname, control_plane_is_healthy
from shiftwright.diagnosis.scaleup.releases import PACKAGED, known_release
from shiftwright.engine.bastion.private_folder import Folder
from shiftwright.engine.changes.seal_backup import Backup
from shiftwright.engine.condition import Condition
from shiftwright.engine.conditions.scaleup import Balanced, OneLeader, RoleUp
from shiftwright.engine.inputs import Inputs, Pick
from shiftwright.engine.journal.state_folder import state_folder
from shiftwright.engine.step import Step
from shiftwright.engine.workflow import Workflow
from shiftwright.inventory.ids import EVEN_ETCD_COUNT, NO_ETCD_GROUP
from shiftwright.model.finding import Finding, Severity, declare
from shiftwright.model.platform import Flavour
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import some
from shiftwright.workflows.add_node.inputs import PLAYBOOK_DIR, Name, staged_in
from shiftwright.workflows.backup_control_plane.checks import backup_checks
from shiftwright.workflows.backup_control_plane.steps import backup_steps
from shiftwright.workflows.backup_control_plane.verified import verified_backup
from shiftwright.workflows.shared.scaleup import checks, undoing
from shiftwright.workflows.shared.scaleup.scale_up import ScaleUp, flavour_of
from shiftwright.workflows.shared.scaleup.steps import scale_up_steps

OUTSIDE_BALANCER = declare(
    "outside-balancer",
    "The inventory has no `[lb]` host, so you have to add the new masters to your own load balancer.",
)


class AddMaster(Inputs):
    """Add masters to OpenShift 3; with only one, see the routes to several."""

    host: Annotated[tuple[Name, ...], Pick(staged_in("new_masters"), free=True)] = Field(
        min_length=1, description="The new masters, as the inventory is to name them"
    )
    etcd: bool = Field(False, description="Make them etcd members too. The number of members has to end up odd")
    playbook_dir: Folder = Field(PACKAGED, description=PLAYBOOK_DIR)
    to: Folder | None = Field(None, description="A folder on the bastion for the backup. Default: in the state folder")

    def scaleup(self, cluster: Snapshot) -> ScaleUp:
        return ScaleUp(cluster, "master", self.host, self.playbook_dir, with_etcd=self.etcd)

    def backup_folder(self, cluster: Snapshot) -> Path:
        return self.to or state_folder() / f"control-plane-{cluster.local_now:%Y%m%dT%H%M%SZ}"


def why_not_applicable(cluster: Snapshot) -> str | None:
    flavour = flavour_of(cluster)
    if flavour is Flavour.OPENSHIFT4:
        return "This runs OpenShift 3's playbooks. OpenShift 4 keeps the masters it was installed with; see add-node"
    if flavour is Flavour.KUBERNETES:
        return f"This adds masters to OpenShift 3, with its inventory, and this is {cluster.platform}"
    return None


def _block(scaleup: ScaleUp) -> Finding | None:
    cluster, inventory = scaleup.cluster, scaleup.inventory
    release = known_release(cluster, inventory)
    if not single_master.is_single(cluster, inventory, release, scaleup.hosts):
        return None
    backup = cluster.attempt(verified_backup, cluster)
    return single_master.block(cluster, inventory, release, backup.taken if isinstance(backup, Backup) else None)


def is_highly_available(given: AddMaster, cluster: Snapshot) -> Iterator[Finding]:
    """The cluster was installed for several masters"""
    scaleup = given.scaleup(cluster)
    if block := _block(scaleup):
        yield block
    elif scaleup.inventory.value(scaleup.master, "openshift_master_cluster_method") == "pacemaker":
        summary = "Pacemaker runs these masters, and the scale-up playbook restarts the units of the native method"
        yield Finding(NOT_APPLICABLE, Severity.ERROR, scaleup.master, summary)
    elif not scaleup.inventory.members("lb") and (name := cluster_hostname(scaleup.inventory)):
        summary = f"{name} is a balancer of your own, which no playbook changes"
        fix = f"Afterwards add {some(scaleup.hosts)} to it, and to NO_PROXY where there is a proxy."
        yield Finding(OUTSIDE_BALANCER, Severity.WARNING, name, summary, fix=fix)


def etcd_stays_odd(given: AddMaster, cluster: Snapshot) -> Iterator[Finding]:
    """No new etcd member makes their number even"""
    scaleup = given.scaleup(cluster)
    old, new = len(scaleup.inventory.members("etcd")), len(scaleup.new_members)
    if new and not old:
        summary = "[etcd] is empty, so etcd is embedded in the master and can have no further member"
        yield Finding(NO_ETCD_GROUP, Severity.ERROR, "etcd", summary, fix="Leave out etcd=true.")
    elif new and (old + new) % 2 == 0:
        summary = f"etcd would have {old + new} members, which survive no more failures than {old + new - 1}"
        fix = "Add one host more, or leave out etcd=true."
        yield Finding(EVEN_ETCD_COUNT, Severity.ERROR, "etcd", summary, fix=fix)


def inventory_is_valid(given: AddMaster, cluster: Snapshot) -> Iterator[Finding]:
    """The inventory is valid, and can take the hosts"""
    return checks.inventory(given.scaleup(cluster))


def bastion_is_ready(given: AddMaster, cluster: Snapshot) -> Iterator[Finding]:
    """The playbooks and Ansible fit the cluster's release"""
    return checks.bastion(given.scaleup(cluster))


def masters_are_healthy(given: AddMaster, cluster: Snapshot) -> Iterator[Finding]:
    """The masters and etcd are up, and can sign certificates"""
    scaleup = given.scaleup(cluster)
    yield from checks.signers(scaleup)
    yield from control_plane_is_healthy(cluster, scaleup.inventory)


def hosts_are_ready(given: AddMaster, cluster: Snapshot) -> Iterator[Finding]:
    """The new hosts are ready to join"""
    return checks.new_hosts(given.scaleup(cluster))


def backup_can_be_taken(given: AddMaster, cluster: Snapshot) -> Iterator[Finding]:
    """The control plane can be backed up first"""
    cluster.read(InventoryNow())  # before the backup's rules take the session's copy
    return backup_checks(cluster, given.backup_folder(cluster))


def plan(given: AddMaster, cluster: Snapshot) -> Iterator[Step]:
    scaleup = given.scaleup(cluster)
    if (block := _block(scaleup)) and not block.waivable:
        return
    yield from backup_steps(cluster, given.backup_folder(cluster))
    yield from scale_up_steps(scaleup)
    masters = (*scaleup.inventory.members("masters"), *scaleup.hosts)
    proofs: list[Condition] = [RoleUp(role_up="master", host=master) for master in masters]
    balancers, (name, port) = scaleup.inventory.members("lb"), api_address(scaleup.inventory)
    if balancer := name if cluster_hostname(scaleup.inventory) else next(iter(balancers), None):
        url = f"https://{balancer}:{port}/healthz/ready"
        proofs.append(Balanced(balanced=scaleup.hosts, url=url, asker=scaleup.hosts[0], balancers=balancers))
    proofs.append(OneLeader(one_leader=masters, lease_in_etcd=scaleup.release < (3, 7)))
    yield Step(title="Verify each API server, the balancer and the controllers", until=tuple(proofs), timeout=600)


WORKFLOW = Workflow(
    "add-master",
    "Add a master",
    AddMaster,
    plan,
    checks=[
        is_highly_available,
        etcd_stays_odd,
        inventory_is_valid,
        bastion_is_ready,
        masters_are_healthy,
        hosts_are_ready,
        backup_can_be_taken,
    ],
    decisive=is_highly_available,
    why_not_applicable=why_not_applicable,
    undo=undoing.restore,
    undo_checks=[undoing.left_behind],
)
