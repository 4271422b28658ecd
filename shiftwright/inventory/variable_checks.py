"""Checks of an inventory's variables."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from shiftwright.inventory.declarations import Declarations
from shiftwright.inventory.findings import at, by_place, error, found, shown, warning
from shiftwright.inventory.ids import (
    CONFLICTING_SSH_USER,
    INVENTORY_SYNTAX,
    INVENTORY_UNREAD,
    MISSING_CLUSTER_METHOD,
    MISSING_DEPLOYMENT_TYPE,
    MISSING_NODE_GROUP_NAME,
    MISSPELLED_VARIABLE,
    NO_LB_FOR_HA,
    REJECTED_VALUE,
    RELEASE_IS_FLOAT,
    UNKNOWN_NODE_GROUP_NAME,
)
from shiftwright.inventory.login import NAMES
from shiftwright.inventory.model import Inventory, Opaque, Place, Setting
from shiftwright.inventory.names import CLUSTER, INSTALLER_GROUPS, meant_variable
from shiftwright.inventory.release import DEPLOYMENT_NAMES, RELEASE_NAMES, typed_number
from shiftwright.model.finding import Finding, Severity
from shiftwright.text import some

_GROUP_NAME = "openshift_node_group_name"
_NODE_GROUPS = "openshift_node_groups"
_ROLES = {
    **{role: (role,) for role in ("master", "infra", "compute")},
    "master-infra": ("master", "infra"),
    "all-in-one": ("master", "infra", "compute"),
}
DEFAULT_NODE_GROUPS = [
    {
        "name": f"node-config-{name}{suffix}",
        "labels": [*(f"node-role.kubernetes.io/{one}=true" for one in roles), *more],
    }
    for suffix, more in (("", []), ("-crio", ["runtime=cri-o"]))
    for name, roles in _ROLES.items()
]
_SINGLE_WORDS = {*RELEASE_NAMES, *DEPLOYMENT_NAMES, *NAMES["address"], *NAMES["user"], *NAMES["key_file"], _GROUP_NAME}


def typos(assignments: Sequence[Setting]) -> Iterator[Finding]:
    """Names and values that Ansible accepts, though not as they were meant."""
    templates = [setting.value for setting in assignments if isinstance(setting.value, str) and "{{" in setting.value]
    own = {word for template in templates for word in re.findall(r"\w+", template)}
    for setting in assignments:
        name, place = setting.name, setting.place
        if name not in own and (meant := meant_variable(name)):
            summary = f"{name} looks like a misspelling of {meant}"
            yield warning(MISSPELLED_VARIABLE, place, summary, f"Rename it to {meant}.", at(place, name))
        if name in _SINGLE_WORDS and isinstance(setting.value, str) and re.search(r"\s[#;]", setting.value):
            summary = f"The comment after {name} is part of its value"
            yield warning(INVENTORY_SYNTAX, place, summary, "Move the comment to a line of its own.")


def ssh_users(inventory: Inventory) -> Iterator[Finding]:
    for host, settings in inventory.settings.items():
        loser, winner = (inventory.value(host, name) for name in NAMES["user"])
        if all(isinstance(user, str | int) for user in (loser, winner)) and str(loser) != str(winner):
            place = settings["ansible_user"].place
            yield warning(
                CONFLICTING_SSH_USER,
                place,
                f"ansible_user is {shown(loser)}, but Ansible logs in as ansible_ssh_user, which is {shown(winner)}",
                "Use one of the two names throughout the inventory.",
                at(place, f"ansible_user={shown(loser)}"),
                at(settings["ansible_ssh_user"].place, f"ansible_ssh_user={shown(winner)}", place),
            )


def deployment_type(inventory: Inventory, declared: Declarations, start: Place) -> Iterator[Finding]:
    hosts = inventory.members(*INSTALLER_GROUPS) or inventory.hosts
    if CLUSTER in declared.groups:
        # Hosts outside the cluster's group lack all of its variables, and have a finding that says so.
        inside = set(inventory.members(CLUSTER))
        if inside or declared.groups[CLUSTER].settings.keys() & DEPLOYMENT_NAMES:
            hosts = tuple(host for host in hosts if host in inside)
    if lacking := _lacking(inventory, hosts, *DEPLOYMENT_NAMES):
        summary = f"openshift_deployment_type is not set for {some(lacking)}"
        fix = f"Set openshift_deployment_type to origin or openshift-enterprise in the vars of {CLUSTER}."
        evidence = at(start, "neither openshift_deployment_type nor deployment_type reaches these hosts")
        yield if_read(inventory, lacking, error(MISSING_DEPLOYMENT_TYPE, start, summary, fix, evidence))


def release(inventory: Inventory, start: Place) -> Iterator[Finding]:
    name = "openshift_release"
    for host, settings in inventory.settings.items():
        value = inventory.value(host, name)
        if isinstance(value, float) and (typed := typed_number(inventory, host, name)) != str(value):
            place = settings[name].place
            summary = f"{name} is written as {typed}, which Ansible reads as the number {value}"
            yield error(RELEASE_IS_FLOAT, place, summary, f"Write it as v{typed}.", at(place, f"{name}={typed}"))
    if inventory.release is None and inventory.hosts:
        stated = [settings[name] for settings in inventory.settings.values() if name in settings]
        yield found(
            Severity.UNKNOWN if stated or inventory.partly_read else Severity.INFO,
            INVENTORY_UNREAD,
            stated[0].place if stated else start,
            "The release cannot be told from the inventory, so the checks that depend on it were left out",
            f"Set {name} to a plain value such as v3.11 in the vars of {CLUSTER}.",
        )


def several_masters(inventory: Inventory, declared: Declarations) -> Iterator[Finding]:
    masters = declared.listed("masters", "new_masters")
    if len(masters) < 2:
        return
    place, lacking = list(masters.values())[1], _lacking(inventory, masters, "openshift_master_cluster_hostname")
    evidence = at(place, f"the masters are {some(masters)}")
    if not inventory.members("lb") and len(lacking) == len(masters):
        summary = f"Nothing balances the {len(masters)} masters: no [lb] host, and no openshift_master_cluster_hostname"
        fix = "Set openshift_master_cluster_hostname to your balancer's name; to have one installed, list it in [lb]."
        yield if_read(inventory, lacking, warning(NO_LB_FOR_HA, place, summary, fix, evidence))
    lacking = _lacking(inventory, inventory.members("masters"), "openshift_master_cluster_method")
    if lacking and inventory.release and inventory.release <= (3, 6):
        summary = "Up to 3.6, several masters need openshift_master_cluster_method, which is not set"
        fix = f"Set openshift_master_cluster_method to native in the vars of {CLUSTER}."
        yield if_read(inventory, lacking, error(MISSING_CLUSTER_METHOD, place, summary, fix, evidence))


def node_groups(inventory: Inventory, declared: Declarations) -> Iterator[Finding]:
    if inventory.release and inventory.release < (3, 10):
        return
    nodes = declared.listed("nodes", "new_nodes")
    lacking = _lacking(inventory, nodes, _GROUP_NAME)
    for place, hosts in by_place((nodes[host], host) for host in lacking if inventory.release).items():
        summary = f"From 3.10 on every node needs {_GROUP_NAME}, which is not set for {some(hosts)}"
        fix = f"Set {_GROUP_NAME}, for example to node-config-compute, node-config-infra or node-config-master."
        finding = error(MISSING_NODE_GROUP_NAME, place, summary, fix, at(place, some(hosts)))
        yield if_read(inventory, hosts, finding)
    for host in inventory.members("masters")[:1] if inventory.release else ():
        yield from _group_list(inventory, host)
    for host in (host for host in nodes if _GROUP_NAME in inventory.settings[host]):
        yield from _node_group(inventory, host)


def _group_list(inventory: Inventory, master: str) -> Iterator[Finding]:
    groups = inventory.value(master, _NODE_GROUPS)
    if not isinstance(groups, list) or not all(isinstance(one, dict) for one in groups) or "{{" in str(groups):
        return
    names, place = [one.get("name") for one in groups], inventory.settings[master][_NODE_GROUPS].place
    labels = [label for one in groups if isinstance(one.get("labels"), list) for label in one["labels"]]
    roles = [f"node-role.kubernetes.io/{role}=true" for role in ("master", "infra")]
    faults = {
        "a group has no name, or no list of labels": any(
            one.get("name") is None or not isinstance(one.get("labels"), list) for one in groups
        ),
        "two groups have one name": any(names.count(name) > 1 for name in names),
        **{f"no group has the label {role}": role not in labels for role in roles},
    }
    for fault in [fault for fault, holds in faults.items() if holds][:1]:
        fix = "Give each group its own name and a list of labels. The list replaces the whole default one."
        yield error(
            REJECTED_VALUE, place, f"The playbooks refuse {_NODE_GROUPS}: {fault}", fix, at(place, _NODE_GROUPS)
        )


def _node_group(inventory: Inventory, host: str) -> Iterator[Finding]:
    # A host outside the cluster's group misses its list of node groups; the playbooks take the first master's.
    owner = next(
        (h for h in (host, *inventory.groups.get("masters", ())[:1]) if _NODE_GROUPS in inventory.settings[h]), host
    )
    name, defined = inventory.value(host, _GROUP_NAME), _defined(inventory.value(owner, _NODE_GROUPS))
    place = inventory.settings[host][_GROUP_NAME].place
    if name in (None, "") or (isinstance(defined, list) and isinstance(name, str) and name in defined):
        return
    if isinstance(name, Opaque):
        yield _unchecked(inventory.settings[host][_GROUP_NAME], name)
    elif isinstance(defined, Opaque) or any("{{" in known for known in defined):
        why = defined if isinstance(defined, Opaque) else Opaque("has names in Jinja")
        yield _unchecked(inventory.settings[owner][_NODE_GROUPS], why)
    else:
        finding = error(
            UNKNOWN_NODE_GROUP_NAME,
            place,
            f"Node group {shown(name)} is not defined",
            f"Choose a defined group, or add this one to {_NODE_GROUPS}, which replaces the whole default list.",
            at(place, f"{_GROUP_NAME}={shown(name)}"),
            f"defined: {some(map(shown, defined), 10) or 'none'}",
        )
        yield finding if _NODE_GROUPS in inventory.settings[owner] else if_read(inventory, [host], finding)


def _defined(groups: Any) -> list[str] | Opaque:
    if groups is None:
        groups = DEFAULT_NODE_GROUPS
    if isinstance(groups, list):
        return [group["name"] for group in groups if isinstance(group, dict) and isinstance(group.get("name"), str)]
    # In an INI file, a list with true or false in it is no Python literal, and stays text.
    if isinstance(groups, str) and (names := re.findall(r"""['"]name['"]\s*:\s*['"]([^'"]+)""", groups)):
        return names
    return groups if isinstance(groups, Opaque) else Opaque("is not a list of groups")


def _lacking(inventory: Inventory, hosts: Iterable[str], *names: str) -> list[str]:
    return [host for host in hosts if all(inventory.value(host, name) in (None, "") for name in names)]


def if_read(inventory: Inventory, hosts: Iterable[str], finding: Finding) -> Finding:
    """A finding that rests on a variable being absent, which an unread file leaves open."""
    if not inventory.partly_read.issuperset(hosts):
        return finding
    summary = f"{finding.summary}, unless a file that could not be read settles it"
    fix = "Look in the unread file (ansible-vault view shows an encrypted one). If it is not there: " + str(finding.fix)
    return replace(finding, id=INVENTORY_UNREAD, severity=Severity.UNKNOWN, summary=summary, fix=fix)


def _unchecked(setting: Setting, opaque: Opaque) -> Finding:
    summary = f"Node groups were not checked: {setting.name} {opaque.why}"
    return found(
        Severity.UNKNOWN, INVENTORY_UNREAD, setting.place, summary, "Check it by hand, or give it a plain value."
    )
