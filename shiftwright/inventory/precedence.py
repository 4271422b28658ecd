"""Which assignment of a variable wins on each host."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import TopologicalSorter

from shiftwright.inventory.declarations import IMPLICIT, Declarations
from shiftwright.inventory.model import Place, Setting


@dataclass(frozen=True)
class VarsFiles:
    """All that group_vars or host_vars holds for one name."""

    place: Place
    settings: Sequence[Setting] = field(default=(), repr=False)
    whole: bool = True


def groups_by_host(declared: Declarations) -> dict[str, list[str]]:
    """Each host's groups, the weakest first: by depth, then by ansible_group_priority, then by name."""
    depth = dict.fromkeys(declared.groups, 1) | {"all": 0}
    children_first = TopologicalSorter({name: group.children for name, group in declared.groups.items()}).static_order()
    for name in reversed([name for name in children_first if name in depth]):
        for child in declared.groups[name].children.keys() & depth.keys():
            depth[child] = max(depth[child], depth[name] + 1)
    groups = {host: ["all"] for host in declared.hosts}
    grouped = declared.listed(*(name for name in declared.groups if name not in IMPLICIT))
    for name in sorted(
        declared.groups.keys() - {"all"}, key=lambda name: (depth[name], _priority(declared, name), name)
    ):
        for host in declared.hosts.keys() - grouped.keys() if name == "ungrouped" else declared.listed(name):
            groups[host].append(name)
    return groups


def effective_settings(
    declared: Declarations,
    host: str,
    groups: Sequence[str],
    group_vars: Mapping[str, VarsFiles],
    host_vars: Mapping[str, VarsFiles],
) -> dict[str, Setting]:
    """The host's effective settings.

    Groups in the inventory lose to group_vars, which lose to the host's line, which loses to host_vars.
    """
    settings: dict[str, Setting] = {}
    for group in groups:
        settings |= declared.groups[group].settings
    settings.pop("ansible_group_priority", None)
    for group in groups:
        if group in group_vars:
            settings |= {setting.name: setting for setting in group_vars[group].settings}
    settings |= declared.hosts[host]
    if host in host_vars:
        settings |= {setting.name: setting for setting in host_vars[host].settings}
    return settings


def _priority(declared: Declarations, group: str) -> int:
    try:
        return int(declared.groups[group].settings["ansible_group_priority"].value)
    except (KeyError, TypeError, ValueError, OverflowError):
        return 1
