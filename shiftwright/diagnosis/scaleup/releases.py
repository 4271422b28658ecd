"""What each release's scale-up playbooks are called, and which Ansible runs them.

From openshift-ansible's release branches: their trees, spec files and callback_plugins/aa_version_requirement.py.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from shiftwright.inventory.model import Inventory, Release
from shiftwright.model.finding import Finding, Problem, Severity, declare
from shiftwright.model.platform import Flavour, Platform
from shiftwright.model.snapshot import Snapshot

ANSIBLE_MISSING = declare("ansible-missing", "There is no `ansible-playbook` on the bastion's PATH.")
ANSIBLE_VERSION = declare(
    "ansible-version", "Whether the bastion's Ansible can run the playbooks of the cluster's release."
)
PLAYBOOK_MISSING = declare("playbook-missing", "The playbooks' folder lacks a scale-up playbook that the run needs.")
RELEASE_MISMATCH = declare(
    "release-mismatch", "Whether the playbooks and the inventory are for the release that the cluster runs."
)
RELEASE_UNKNOWN = declare("release-unknown", "Neither the API nor the inventory gives the cluster's release.")

Version = tuple[int, ...]

PACKAGED = Path("/usr/share/ansible/openshift-ansible")
NODE_GROUPS_SINCE = (3, 10)
_LAST = (3, 11)
# From each release on: the oldest Ansible, and the first that is too new. Where a release names no such limit it is
# 2.10, in which modules that the playbooks use left Ansible's core.
_ANSIBLE: dict[Release, tuple[Version, Version]] = {
    (3, 11): ((2, 5, 7), (2, 10)),
    (3, 9): ((2, 4, 3), (2, 8)),
    (3, 8): ((2, 4, 1), (2, 10)),
    (3, 7): ((2, 3, 2), (2, 8)),  # 2.8 refuses `static` on include_role
    (3, 2): ((2, 2, 2), (2, 5)),
    (3, 0): ((1, 9, 4), (2, 5)),
}


@dataclass(frozen=True)
class Ansible:
    program: Path
    version: Version | None
    folder: Path  # the operator's working directory, from which relative paths in the inventory count
    has_settings: bool  # whether the operator has an ansible.cfg of their own
    ssh_config: Path | None = None  # the one that shiftwright was given
    complaint: str = ""


@dataclass(frozen=True)
class Playbooks:
    folder: Path
    paths: frozenset[str]  # of the scale-up playbooks
    version: Version | None
    has_settings: bool


def version_in(text: str) -> Version | None:
    found = re.search(r"\d+(?:\.\d+)+", text)
    return tuple(map(int, found[0].split("."))) if found else None


def dotted(version: Version) -> str:
    return ".".join(map(str, version))


def release_in(version: Version | None) -> Release | None:
    """The OpenShift 3 release of a version. Origin 1.5 and its Kubernetes 1.5 are both 3.5."""
    return (3, version[1]) if version and version[0] in (1, 3) and (3, version[1]) <= _LAST else None


def running_release(cluster: Snapshot) -> Release | None:
    """The release that the API server reports, if it answers and is OpenShift 3."""
    platform = cluster.attempt(lambda: cluster.platform)
    if not isinstance(platform, Platform) or platform.flavour is not Flavour.OPENSHIFT3:
        return None
    return release_in(platform.openshift_release) or release_in(platform.kubernetes_release)


def known_release(cluster: Snapshot, inventory: Inventory) -> Release | None:
    return running_release(cluster) or inventory.release


def release_to_install(cluster: Snapshot, inventory: Inventory) -> Release:
    if release := known_release(cluster, inventory):
        return release
    summary = "Neither the API nor the inventory gives the cluster's release, which decides the playbook"
    fix = "Set openshift_release in the vars of OSEv3, as in openshift_release=v3.11."
    raise Problem(Finding(RELEASE_UNKNOWN, Severity.ERROR, str(inventory.path), summary, fix=fix))


def playbook_of(role: str, release: Release, playbooks: Playbooks) -> str:
    """The path in the playbooks' folder, for `node`, `master` or `etcd`."""
    usual = f"playbooks/{'byo/' if release < (3, 8) else ''}openshift-{role}/scaleup.yml"
    early = "playbooks/byo/openshift-cluster/scaleup.yml"
    return early if role == "node" and release <= (3, 1) and early in playbooks.paths else usual


def inventory_release(cluster: Snapshot, inventory: Inventory) -> Iterator[Finding]:
    if (running := running_release(cluster)) and inventory.release not in (None, running):
        summary = f"The inventory asks for {dotted(inventory.release or ())}, and the cluster runs {dotted(running)}"
        fix = f"Set openshift_release=v{dotted(running)}, and any image tag or package version to match."
        yield Finding(RELEASE_MISMATCH, Severity.ERROR, str(inventory.path), summary, fix=fix, waivable=True)


def playbooks_fit(playbooks: Playbooks, roles: tuple[str, ...], release: Release) -> Iterator[Finding]:
    folder, wanted, theirs = str(playbooks.folder), dotted(release), release_in(playbooks.version)
    branch = f"release-{wanted if release >= (3, 6) else f'1.{release[1]}'}"
    fix = f"Install openshift-ansible {wanted}, or name a clone of its branch {branch} in playbook_dir=."
    if theirs == (3, 0):  # the branch for 3.1 kept numbering its builds 3.0
        theirs = min(release, (3, 1))
    if playbooks.version and theirs != release:
        summary = f"The playbooks are those of {dotted(playbooks.version)}, and the cluster runs {wanted}"
        evidence = ("Playbooks of another release restart units that do not exist, and install other packages.",)
        yield Finding(RELEASE_MISMATCH, Severity.ERROR, folder, summary, evidence, fix, waivable=True)
    missing = [path for role in roles if (path := playbook_of(role, release, playbooks)) not in playbooks.paths]
    for path in missing:
        if "etcd" in path and release < (3, 6):
            summary = f"{wanted} has no playbook that adds an etcd member; the first came with 3.6"
            yield Finding(PLAYBOOK_MISSING, Severity.ERROR, folder, summary, fix="Leave out etcd=true.")
        else:
            others = tuple(f"It has {other}" for other in sorted(playbooks.paths))
            summary = f"{folder} has no {path}, which is where {wanted} keeps it"
            yield Finding(PLAYBOOK_MISSING, Severity.ERROR, folder, summary, others, fix)
    if not missing and playbooks.version is None:
        summary = f"The playbooks are laid out as those of {wanted} are, but nothing there names their release"
        yield Finding(RELEASE_MISMATCH, Severity.UNKNOWN, folder, summary, fix=f"Make sure that they are {branch}.")
    elif not missing and theirs == release:
        yield Finding(RELEASE_MISMATCH, Severity.INFO, folder, f"The playbooks and the cluster are both {wanted}")


def ansible_fits(ansible: Ansible | None, release: Release) -> Iterator[Finding]:
    oldest, too_new = next(limits for since, limits in _ANSIBLE.items() if release >= since)
    needs = f"Ansible from {dotted(oldest)} and below {dotted(too_new)}"
    fix = f"Install {needs}, and put it first on the PATH."
    if ansible is None:
        yield Finding(ANSIBLE_MISSING, Severity.ERROR, "bastion", "There is no ansible-playbook on the PATH", fix=fix)
        return
    program = str(ansible.program)
    if ansible.version is None:
        said = tuple(filter(None, [ansible.complaint]))
        yield Finding(ANSIBLE_VERSION, Severity.ERROR, program, f"{program} reports no version", said, fix, True)
    elif oldest <= ansible.version < too_new:
        yield Finding(ANSIBLE_VERSION, Severity.INFO, program, f"{program} is Ansible {dotted(ansible.version)}")
    else:
        summary = f"This is Ansible {dotted(ansible.version)}, and the playbooks of {dotted(release)} need {needs}"
        yield Finding(ANSIBLE_VERSION, Severity.ERROR, program, summary, fix=fix, waivable=True)
