"""One scale-up: the hosts, and what the inventory and the bastion have for them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from shiftwright.cluster.ansible.inventory_file import InventoryFile, InventoryNow, InventoryWith, StaticFiles
from shiftwright.cluster.ssh.lookups import SudoNeedsTerminal
from shiftwright.diagnosis.scaleup.releases import NODE_GROUPS_SINCE, release_to_install
from shiftwright.engine.changes.inventory import ListHosts
from shiftwright.inventory.document import Document
from shiftwright.inventory.editing import NEW, declarations_of
from shiftwright.inventory.ids import INVENTORY_NOT_EDITABLE, NO_MASTERS_GROUP
from shiftwright.inventory.model import Inventory, Release
from shiftwright.model.finding import Finding, Problem, Severity
from shiftwright.model.ids import NO_INVENTORY, NOT_COLLECTED
from shiftwright.model.platform import Flavour
from shiftwright.model.snapshot import Snapshot, Unread

GROUPS = {"node": ("nodes",), "master": ("nodes", "masters"), "etcd": ("etcd",)}
NODE_GROUP, LABELS = "openshift_node_group_name", "openshift_node_labels"


def flavour_of(cluster: Snapshot) -> Flavour:
    """The kind of cluster. An inventory stands for OpenShift 3, unless the API says that this is OpenShift 4."""
    platform = cluster.attempt(lambda: cluster.platform)
    if isinstance(platform, Unread):
        if platform.finding.id == NOT_COLLECTED or cluster.read(InventoryNow()) is None:
            raise platform
        return Flavour.OPENSHIFT3
    return Flavour.OPENSHIFT3 if not platform.is_openshift and cluster.read(InventoryNow()) else platform.flavour


@dataclass(frozen=True)
class Round:
    """One playbook, between the edit that stages its hosts and the one that settles them."""

    role: str
    stage: ListHosts
    staged: bytes
    settle: ListHosts
    settled: bytes

    @property
    def hosts(self) -> tuple[str, ...]:
        return tuple(self.stage.list_hosts)


@dataclass(frozen=True)
class ScaleUp:
    """One scale-up.

    Each part is read when it is first needed, so that one check's obstacle does not hide another's verdict.
    """

    cluster: Snapshot
    role: str
    given: Sequence[str]
    playbook_dir: Path
    labels: Mapping[str, str] = field(default_factory=dict)
    node_group: str | None = None
    with_etcd: bool = False

    @cached_property
    def inventory(self) -> Inventory:
        if (inventory := self.cluster.read(InventoryNow())) is None:
            summary = f"On OpenShift 3 a {self.role} is added by the installer's playbooks, which need the inventory"
            fix = "Name the one that the cluster was installed with: -i /etc/ansible/hosts"
            raise Problem(Finding(NO_INVENTORY, Severity.ERROR, "inventory", summary, fix=fix))
        if not inventory.members("masters"):
            summary = "No host is in [masters], and a new host's certificates are made on a master"
            fix = "Use the whole inventory that the cluster was installed with, also for a scale-up."
            raise Problem(Finding(NO_MASTERS_GROUP, Severity.ERROR, str(inventory.path), summary, fix=fix))
        return inventory

    @property
    def release(self) -> Release:
        return release_to_install(self.cluster, self.inventory)

    @property
    def master(self) -> str:
        return self.inventory.members("masters")[0]

    @cached_property
    def hosts(self) -> tuple[str, ...]:
        """The new hosts, as the inventory spells them if it has them."""
        known = {host.lower(): host for host in self.inventory.hosts}
        return tuple(dict.fromkeys(known.get(host, host) for host in self.given))

    @property
    def new_members(self) -> tuple[str, ...]:
        return tuple(host for host in self.hosts if self.with_etcd and host not in self.inventory.members("etcd"))

    @property
    def roles(self) -> tuple[str, ...]:
        return (self.role, "etcd") if self.new_members else (self.role,)

    @cached_property
    def file(self) -> Path:
        """The inventory file to edit: where the hosts are staged already, or else the last that lists nodes."""
        paths = self.cluster.read(StaticFiles(self.inventory.path))
        self.cluster.want(*map(InventoryFile, paths))
        declared_by_path = {
            p: declarations_of(Document.parse(str(p), self.cluster.read(InventoryFile(p)))) for p in paths
        }
        staging = [path for path, its in declared_by_path.items() if its.listed("new_nodes").keys() & set(self.hosts)]
        listing = [
            path for group in ("masters", "nodes") for path, its in declared_by_path.items() if its.listed(group)
        ]
        if not (files := staging or listing):
            summary = f"{self.inventory.path} has no plain file that lists the nodes, so no host can be added to it"
            fix = "Save it as a file with `ansible-inventory --list --yaml`, and name that with -i."
            raise Problem(Finding(INVENTORY_NOT_EDITABLE, Severity.ERROR, str(self.inventory.path), summary, fix=fix))
        return files[-1]

    @cached_property
    def rounds(self) -> list[Round]:
        return list(self._rounds())

    @property
    def staged(self) -> Inventory:
        """The inventory as the first playbook will see it. Read it before probing a new host, for its login."""
        return self.cluster.read(InventoryWith(self.inventory.path, self.file, self.rounds[0].staged, log_in=True))

    @property
    def requiring_tty(self) -> list[str]:
        """The hosts of the playbook on which sudo has requiretty."""
        hosts = self.staged.members("masters", "etcd", "lb", "new_nodes")
        return [host for host in hosts if self.cluster.attempt(self.cluster.read, SudoNeedsTerminal(host)) is True]

    def inventory_with(self, content: bytes) -> Inventory:
        return self.cluster.read(InventoryWith(self.inventory.path, self.file, content))

    def _rounds(self) -> Iterator[Round]:
        content = self.cluster.read(InventoryFile(self.file))
        for role in self.roles:
            hosts = self.new_members if role == "etcd" else self.hosts
            variables = {host: {} if role == "etcd" else self._variables(host) for host in hosts}
            stage = ListHosts(list_hosts=variables, groups=tuple(NEW + g for g in GROUPS[role]), file=self.file)
            settle = ListHosts(list_hosts={host: {} for host in hosts}, groups=GROUPS[role], file=self.file)
            staged = stage.edited(content)
            content = settle.edited(staged)
            yield Round(role, stage, staged, settle, content)

    def _variables(self, host: str) -> dict[str, Any]:
        inventory = self.inventory
        if self.release < NODE_GROUPS_SINCE:
            return {LABELS: dict(self.labels)} if self.labels else {}
        has = inventory.variables(host).get(NODE_GROUP) if host in inventory.logins else None
        return {NODE_GROUP: self.node_group or (has if isinstance(has, str) else self._usual_group())}

    def _usual_group(self) -> str:
        """The default node group: the first master's, or for a node the commonest among the compute nodes."""
        peers = [self.master] if self.role == "master" else self.inventory.members("nodes")
        names = [name for host in peers if isinstance(name := self.inventory.value(host, NODE_GROUP), str)]
        if self.role == "master":
            return names[0] if names else "node-config-master"
        compute = Counter(name for name in names if "compute" in name)
        return compute.most_common(1)[0][0] if compute else "node-config-compute"
