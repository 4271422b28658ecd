"""Checks of which hosts are in which groups."""

from collections.abc import Iterator, Mapping

from shiftwright.inventory.declarations import Declarations
from shiftwright.inventory.findings import at, by_place, error, found, warning
from shiftwright.inventory.ids import (
    EVEN_ETCD_COUNT,
    GROUP_NOT_IN_OSEV3,
    HOST_IN_OLD_AND_NEW_GROUP,
    MASTER_NOT_IN_NODES,
    MISSPELLED_GROUP,
    NEW_ETCD_WITH_NEW_MASTER,
    NEW_MASTER_NOT_IN_NEW_NODES,
    NO_ETCD_GROUP,
    NO_MASTERS_GROUP,
    SINGLE_TO_MULTI_MASTER,
)
from shiftwright.inventory.model import Inventory, Place
from shiftwright.inventory.names import CLUSTER, INSTALLER_GROUPS, meant_group
from shiftwright.inventory.precedence import VarsFiles
from shiftwright.model.finding import Finding, Severity
from shiftwright.text import count, some


def misspelled_groups(declared: Declarations, group_vars: Mapping[str, VarsFiles]) -> Iterator[Finding]:
    places = {name: files.place for name, files in group_vars.items()}
    places |= {name: group.place for name, group in declared.groups.items()}
    for name, place in places.items():
        if not (meant := meant_group(name)):
            continue
        hosts = declared.listed(name).keys()
        if name in declared.with_descendants(meant) or (hosts and hosts <= declared.listed(meant).keys()):
            continue  # a group of the operator's own, whose hosts the installer does see
        summary = f"Group {name} looks like {meant}; the installer ignores it under this name"
        yield warning(MISSPELLED_GROUP, place, summary, f"Rename it to {meant}.", at(place, name))


def in_old_and_new(declared: Declarations) -> Iterator[Finding]:
    for new in (name for name in declared.groups if name.startswith("new_")):
        old = new.removeprefix("new_")
        joined = declared.listed(old)
        for place, hosts in _those(declared.listed(new), among=joined).items():
            yield warning(
                HOST_IN_OLD_AND_NEW_GROUP,
                place,
                f"Both [{old}] and [{new}] list {some(hosts)}",
                f"Keep a host in [{new}] alone until its scale-up has run, and in [{old}] alone after that.",
                at(place, f"in [{new}]"),
                at(joined[hosts[0]], f"in [{old}]", place),
            )


def outside_the_cluster(declared: Declarations) -> Iterator[Finding]:
    with_descendants, inside = declared.with_descendants(CLUSTER), declared.listed(CLUSTER)
    for name in INSTALLER_GROUPS:
        if name in with_descendants or not (hosts := declared.listed(name)):
            continue
        place, left_out = declared.groups[name].place, [host for host in hosts if host not in inside]
        effect = f"the cluster's variables miss {some(left_out)}" if left_out else "its hosts are in it only by chance"
        yield found(
            Severity.ERROR if left_out else Severity.WARNING,
            GROUP_NOT_IN_OSEV3,
            place,
            f"[{name}] is not under {CLUSTER}, so {effect}",
            f"Add {name} to the children of {CLUSTER}.",
            at(place, f"[{name}] has {count(len(hosts), 'host')}"),
        )


def masters(declared: Declarations, start: Place) -> Iterator[Finding]:
    old, new = declared.listed("masters"), declared.listed("new_masters")
    if not old:
        place = declared.groups["masters"].place if "masters" in declared.groups else start
        summary = "No host is in [masters], and every playbook needs one" if declared.hosts else "There are no hosts"
        fix = "Use the whole inventory that the cluster was installed with, also for a scale-up."
        yield found(Severity.WARNING if declared.hosts else Severity.ERROR, NO_MASTERS_GROUP, place, summary, fix)
    if len(old) == 1 and (added := [host for host in new if host not in old]):
        (only,), place = old, new[added[0]]
        yield error(
            SINGLE_TO_MULTI_MASTER,
            place,
            f"The cluster has one master, and adding another ({some(added)}) is not supported",
            "Empty [new_masters]. For several masters, install a new cluster with three and move the projects to it.",
            at(old[only], f"{only} is the only host of [masters]", place),
            at(place, f"{added[0]} is in [new_masters]"),
            "Playbooks up to 3.7 stop with: received a different value for openshift.master.ha",
        )
    for place, hosts in _those(old, not_among=declared.listed("nodes")).items():
        summary = f"[nodes] lacks master {some(hosts)}, which then cannot reach the pod network"
        fix = "List every master in [nodes] too."
        yield warning(MASTER_NOT_IN_NODES, place, summary, fix, at(place, "in [masters]"))
    for place, hosts in _those(new, not_among=declared.listed("new_nodes")).items():
        summary = f"[new_nodes] lacks new master {some(hosts)}"
        fix = "List every new master in [new_nodes] too."
        yield error(NEW_MASTER_NOT_IN_NEW_NODES, place, summary, fix, at(place, "in [new_masters]"))


def etcd(inventory: Inventory, declared: Declarations, start: Place) -> Iterator[Finding]:
    staged = declared.listed("new_masters", "new_nodes")
    for place, hosts in _those(declared.listed("new_etcd"), among=staged).items():
        yield error(
            NEW_ETCD_WITH_NEW_MASTER,
            place,
            f"The etcd scale-up fails while [new_masters] or [new_nodes] still lists {some(hosts)}",
            "Run the master or node scale-up first, move the host to [masters] and [nodes], then add it to [new_etcd].",
            at(place, "in [new_etcd]"),
            at(staged[hosts[0]], "still staged as a master or node", place),
        )
    members = declared.listed("etcd", "new_etcd")
    if members and len(members) % 2 == 0:
        place = list(members.values())[-1]
        summary = f"etcd would have {len(members)} members, which survive no more failures than {len(members) - 1}"
        fix = "Make [etcd] and [new_etcd] add up to 1, 3 or 5 hosts. Keep every running member listed."
        yield warning(EVEN_ETCD_COUNT, place, summary, fix, at(place, f"the last of {some(members)}"))
    if not declared.listed("etcd") and inventory.release and inventory.release >= (3, 7):
        place = declared.groups["etcd"].place if "etcd" in declared.groups else start
        summary = "No host is in [etcd], and from 3.7 on the master has no etcd of its own"
        fix = f"List the etcd hosts (often the masters) in [etcd], and add etcd to the children of {CLUSTER}."
        yield error(NO_ETCD_GROUP, place, summary, fix, at(place, f"the release is 3.{inventory.release[1]}"))


def _those(
    hosts: Mapping[str, Place], among: Mapping[str, Place] | None = None, not_among: Mapping[str, Place] | None = None
) -> dict[Place, list[str]]:
    chosen = (host for host in hosts if (among is None or host in among) and host not in (not_among or ()))
    return by_place((hosts[host], host) for host in chosen)
