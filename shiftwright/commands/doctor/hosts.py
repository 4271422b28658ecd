"""The doctor's checks of the inventory, SSH, sudo and Ansible."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from shiftwright.cluster.ansible.installed import TheAnsible
from shiftwright.cluster.session import Session
from shiftwright.cluster.ssh.lookups import LogIn
from shiftwright.diagnosis.hosts import SshToNodes, all_hosts, inventory_fits_cluster
from shiftwright.diagnosis.scaleup.releases import ansible_fits, running_release
from shiftwright.inventory.model import TheInventory
from shiftwright.model.finding import Finding, Severity, declare
from shiftwright.model.ids import NO_INVENTORY
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.text import count

INVENTORY_READ = declare("inventory-read", "The inventory was read. It says how many hosts it has.")
SSH_OK = declare("ssh-ok", "The SSH login works on every host.")
SUDO_OK = declare("sudo-ok", "The SSH user can become root on every host.")

_LAST_RELEASE = (3, 11)


def inventory(cluster: Snapshot, session: Session) -> Iterator[Finding]:
    if (given := session.inventory) is None:
        if session.target and running_release(cluster):
            summary = "No inventory is given, and on OpenShift 3 adding a host needs one"
            fix = "Name it with -i /etc/ansible/hosts, or as this context's inventory in the settings file."
            yield Finding(NO_INVENTORY, Severity.WARNING, "inventory", summary, fix=fix)
        return
    yield Finding(INVENTORY_READ, Severity.INFO, "inventory", f"{count(len(given.hosts), 'host')} in {given.path}")
    yield from (finding for finding in given.findings if finding.severity is not Severity.INFO)
    # An API that does not answer is the kubeconfig check's to tell.
    if session.target and not isinstance(cluster.attempt(lambda: cluster.platform), Unread):
        yield from inventory_fits_cluster(cluster)


def ssh(cluster: Snapshot) -> Iterator[Finding]:
    yield from _logins(cluster, _hosts(cluster), root=False)


def sudo(cluster: Snapshot) -> Iterator[Finding]:
    hosts = cluster.attempt(_hosts, cluster)
    if not isinstance(hosts, Unread):
        reached = [host for host in hosts if cluster.attempt(cluster.read, LogIn(host, root=False)) is True]
        yield from _logins(cluster, reached, root=True)


def ansible(cluster: Snapshot, session: Session) -> Iterator[Finding]:
    """Check Ansible. Only adding a host to OpenShift 3 needs it, so nothing here is worse than a warning."""
    release = running_release(cluster) if session.target else None
    if release or session.inventory:
        release = release or (session.inventory and session.inventory.release) or _LAST_RELEASE
        if release > _LAST_RELEASE:
            return
        for finding in ansible_fits(cluster.read(TheAnsible()), max(release, (3, 0))):
            if finding.severity is Severity.ERROR:
                evidence = (*finding.evidence, "Only add-node and add-master need it.")
                finding = replace(finding, severity=Severity.WARNING, evidence=evidence)
            yield finding


def _hosts(cluster: Snapshot) -> list[str]:
    if cluster.read(TheInventory()) is None and not cluster.read(SshToNodes()):
        return []
    return [host.name for host in all_hosts(cluster)]


def _logins(cluster: Snapshot, hosts: Sequence[str], *, root: bool) -> Iterator[Finding]:
    answers = [cluster.attempt(cluster.read, LogIn(host, root)) for host in hosts]
    failures = [answer.finding for answer in answers if isinstance(answer, Unread)]
    yield from failures
    if hosts and not failures:
        id, check, action = (SUDO_OK, "sudo", "Became root on") if root else (SSH_OK, "ssh", "Logged in to")
        yield Finding(id, Severity.INFO, check, f"{action} {count(len(hosts), 'host')}")
