"""Why one master cannot simply be given a second, what else stands in this cluster's way, and what to do instead."""

import json
from collections.abc import Iterator, Sequence
from datetime import datetime
from fnmatch import fnmatchcase

from shiftwright.diagnosis.scaleup.masters import cluster_hostname
from shiftwright.diagnosis.units.configuration import MASTER_CONFIG, master_config
from shiftwright.inventory.ids import SINGLE_TO_MULTI_MASTER
from shiftwright.inventory.model import Inventory, Release
from shiftwright.model.finding import Finding, Remedy, Severity
from shiftwright.model.objects import dig
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.probes.files import ReadFile
from shiftwright.probes.readiness import ReadReadiness, Resolve

_FACTS = "/etc/ansible/facts.d/openshift.fact"
_CERTIFICATE = "/etc/origin/master/master.server.crt"
_UNGUARDED_SINCE = (3, 9)  # openshift-ansible's commit 64d46c572 took the guard away


def is_single(cluster: Snapshot, inventory: Inventory, release: Release | None, new: Sequence[str]) -> bool:
    """Whether the cluster has one master, even if the inventory lists more."""
    masters = inventory.members("masters")
    if len(masters) == 1 or len(set(masters) - set(new)) == 1:
        return True
    if not masters:
        return False
    config = cluster.attempt(lambda: master_config(cluster, masters[0]).data)
    is_guarded = release is None or release < _UNGUARDED_SINCE
    if is_guarded and cluster.attempt(_stored_ha, cluster, masters[0]) is False:
        return True
    return str(dig(config, "kubernetesMasterConfig", "masterCount")) == "1"


def block(cluster: Snapshot, inventory: Inventory, release: Release | None, backup: datetime | None) -> Finding:
    """The error for adding a second master. `backup` is when the newest verified backup was taken."""
    master = inventory.members("masters")[0]
    is_late = release is not None and release >= _UNGUARDED_SINCE
    obstacles = []
    for subject, look in (("etcd", _etcd), ("the certificate", _certificate), ("the balancer", _balancer)):
        if isinstance(found := cluster.attempt(look, cluster, inventory, master), Unread):
            obstacles.append(f"Not known, about {subject}: {found.finding.summary}")
        elif found:
            obstacles.append(f"Obstacle: {found}")
    lacks = [
        *(["the release is not 3.9 or later"] if not is_late else []),
        *(["an obstacle is there, or is not ruled out"] if obstacles else []),
        *(["this bastion has no verified backup of the cluster"] if backup is None else []),
    ]
    if lacks:
        waiver = f"No waiver: {'; '.join(lacks)}."
    else:
        waiver = f"No obstacle was found, and the backup of {backup:%Y-%m-%d %H:%M} UTC is intact: this can be waived."
    return Finding(
        SINGLE_TO_MULTI_MASTER,
        Severity.ERROR,
        master,
        f"The cluster was installed with one master, {master}, and adding another is not supported",
        (*_why(cluster, master, is_late), *obstacles, *_routes(release), waiver),
        "Install a new cluster with three masters, and move the projects there with the workflow export-projects.",
        waivable=not lacks,
    ).offering("Take a backup first", Remedy.of("backup-control-plane"))


def _why(cluster: Snapshot, master: str, is_late: bool) -> Iterator[str]:
    stored = cluster.attempt(_stored_ha, cluster, master)
    if isinstance(stored, Unread):
        here = "it could not be read here"
    else:
        here = "it is not set here" if stored is None else f"here it is {str(stored).lower()}"
    yield f"The install stored openshift.master.ha in {_FACTS}; {here}."
    if is_late:
        yield "The playbooks after 3.7 no longer refuse a change to it, but the manual still rules the move out."
    else:
        yield (
            "Two masters make it true, and the playbook stops with 'received a different value for "
            "openshift.master.ha'. That comes before it changes the master, so such a try has done no harm."
        )


def _routes(release: Release | None) -> Iterator[str]:
    yield "Route, the only supported one: build a new HA cluster, move the projects, and switch DNS."
    yield "Route, a maintainer's workaround: one master with openshift_master_ha=true. It works only at install time."
    if release and release >= _UNGUARDED_SINCE:
        yield "Route, unsupported: scale up in place. Go to three masters and three etcd members; two cannot lose one."
    elif release and release >= (3, 7):
        yield "Route, unsupported: edit the fact, then scale up. shiftwright never edits it."
    else:
        yield (
            "Route, unsupported, with no known success: rerun the install as HA, or upgrade, then scale up. "
            "The API goes down, and hand edits to master-config.yaml are lost."
        )
        yield "Harmful: editing or deleting the fact. Two sets of controllers could then act at once."
    yield "Wrong: openshift_master_ha=false silences the error, and leaves the masters without leader election."


def _stored_ha(cluster: Snapshot, master: str) -> bool | None:
    file = cluster.read(ReadFile(master, _FACTS))
    try:
        stored = dig(json.loads(file.content), "master", "ha") if file else None
    except (ValueError, RecursionError):
        return None
    return {"true": True, "false": False}.get(str(stored).lower())


def _etcd(cluster: Snapshot, inventory: Inventory, master: str) -> str | None:
    embedded = "etcd is embedded in the master, and only 3.7 has a playbook that moves it out"
    if not inventory.members("etcd"):
        return f"[etcd] is empty, so {embedded}."
    if (config := master_config(cluster, master).data) is None:
        return f"{MASTER_CONFIG} is missing or broken, so etcd may be embedded."
    return f"{embedded}." if config.get("etcdConfig") else None


def _certificate(cluster: Snapshot, inventory: Inventory, master: str) -> str | None:
    from cryptography import x509

    cost = "A name for all masters needs redeploy-certificates.yml, and new kubeconfigs on every node."
    if (name := cluster_hostname(inventory)) is None:
        return f"openshift_master_cluster_hostname is not set, so certificates and nodes name {master}. {cost}"
    file = cluster.read(ReadFile(master, _CERTIFICATE))
    try:
        extensions = x509.load_pem_x509_certificate(file.content if file else b"").extensions
        names = [
            str(one.value).lower() for one in extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        ]
    except (ValueError, x509.ExtensionNotFound, x509.InvalidVersion):
        return f"{_CERTIFICATE} is missing or names no host, so it may not cover {name}."
    if any(fnmatchcase(name, one) and name.count(".") == one.count(".") for one in names):
        return None
    return f"the master's certificate does not name {name}. {cost}"


def _balancer(cluster: Snapshot, inventory: Inventory, master: str) -> str | None:
    name = cluster_hostname(inventory)
    if name == master.lower():
        return "there is no balancer: openshift_master_cluster_hostname is the master itself."
    if name is None:
        return None if inventory.members("lb") else "there is no balancer: no [lb] host, and no name for all masters."
    if not inventory.members("lb"):
        addresses = cluster.read(Resolve(master, name))
        if not addresses or addresses.keys() & set(cluster.read(ReadReadiness(master)).addresses):
            return (
                f"there is no balancer: no [lb] host, and {name} leads {'to the master' if addresses else 'nowhere'}."
            )
    return None
