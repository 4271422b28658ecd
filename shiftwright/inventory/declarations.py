"""What the files of an inventory declare, and where. The readers of each format fill it in."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from shiftwright.inventory.findings import at, by_place, error, warning
from shiftwright.inventory.ids import DUPLICATE_HOST, INVENTORY_SYNTAX
from shiftwright.inventory.model import Place, Setting
from shiftwright.inventory.patterns import MOST_HOSTS, BadPattern, expand
from shiftwright.model.finding import Finding
from shiftwright.text import some

IMPLICIT = ("all", "ungrouped")
_MOST_LISTINGS = 10 * MOST_HOSTS
_NOT_A_HOST = re.compile(r"=|^\$ANSIBLE_VAULT|^[0-9a-f]{48,}$")


@dataclass(repr=False)
class Group:
    place: Place
    hosts: dict[str, Place] = field(default_factory=dict)
    children: dict[str, Place] = field(default_factory=dict)
    settings: dict[str, Setting] = field(default_factory=dict)


@dataclass(repr=False)
class Declarations:
    groups: dict[str, Group] = field(default_factory=lambda: {name: Group(Place("")) for name in IMPLICIT})
    hosts: dict[str, dict[str, Setting]] = field(default_factory=dict)
    assignments: list[Setting] = field(default_factory=list)  # all of them, also those that lose
    findings: list[Finding] = field(default_factory=list)
    has_every_host: bool = True  # False once a file or a host pattern had to be left out
    has_every_variable: bool = True
    _listings: int = 0

    def declare(self, name: str, place: Place) -> Group:
        return self.groups.setdefault(name, Group(place))

    def assign(self, group: str, setting: Setting) -> None:
        self.groups[group].settings[setting.name] = setting
        self.assignments.append(setting)

    def add_child(self, parent: str, child: str, place: Place) -> None:
        if child == "all" or parent in self.with_descendants(child):
            summary = f"Group {child} would contain itself, so Ansible rejects the file"
            fix = f"Take {child} out of the children of {parent}."
            self.findings.append(
                error(INVENTORY_SYNTAX, place, summary, fix, at(place, f"{child} is a child of {parent}"))
            )
        else:
            self.groups[parent].children.setdefault(child, place)

    def add_hosts(self, group: str, pattern: str, settings: Iterable[Setting], place: Place) -> None:
        """Put the hosts of a pattern into a group."""
        hosts, port = self._expanded(pattern, place)
        own = {setting.name: setting for setting in settings}
        self.assignments.extend(own.values())
        listed = self.groups[group].hosts
        repeats = by_place((listed[host], host) for host in hosts if listed.get(host, place) != place)
        for first, again in repeats.items():
            self.findings.append(duplicate(group, again, first, place))
        for host in hosts:
            listed.setdefault(host, place)
            # Ansible takes a port from the pattern only where it first meets the host.
            ported = {"ansible_port": Setting("ansible_port", port, place)} if port else {}
            self.hosts.setdefault(host, ported).update(own)

    def with_descendants(self, name: str) -> list[str]:
        """A group and everything under it, each group before its children."""
        seen: dict[str, None] = {}
        waiting = [name]
        while waiting:
            if (group := waiting.pop()) in self.groups and group not in seen:
                seen[group] = None
                waiting.extend(reversed(self.groups[group].children))
        return list(seen)

    def listed(self, *names: str) -> dict[str, Place]:
        """The hosts in and under these groups, each with the line that first puts it there."""
        hosts: dict[str, Place] = {}
        for group in (group for name in names for group in self.with_descendants(name)):
            for host, place in self.groups[group].hosts.items():
                hosts.setdefault(host, place)
        return hosts

    def _expanded(self, pattern: str, place: Place) -> tuple[list[str], int | None]:
        if _NOT_A_HOST.search(pattern):
            summary = "A variable or a value stands where a host belongs, and Ansible takes it for a host's name"
            self.findings.append(
                error(INVENTORY_SYNTAX, place, summary, "Move it to a group's vars, or put it after its host.")
            )
            return [], None
        try:
            hosts, port = expand(pattern)
            self._listings += len(hosts)
            if (
                self._listings > _MOST_LISTINGS
                or len(self.hosts) + sum(h not in self.hosts for h in hosts) > MOST_HOSTS
            ):
                raise BadPattern(f"the inventory passes shiftwright's limit of {MOST_HOSTS} hosts")
        except BadPattern as why:
            self.has_every_host = False
            fix = "Write it like node1.example.com, node[01:10].example.com:2222 or [2001:db8::1]:22."
            self.findings.append(error(INVENTORY_SYNTAX, place, f"This host cannot be read: {why}", fix))
            return [], None
        if not hosts:
            summary = "This range runs backwards, so it stands for no host"
            self.findings.append(warning(INVENTORY_SYNTAX, place, summary, "Put the lower number first."))
        return hosts, port


def duplicate(group: str, hosts: list[str], first: Place, again: Place) -> Finding:
    return warning(
        DUPLICATE_HOST,
        again,
        f"[{group}] lists {some(hosts)} twice; the later variables win",
        "Keep one entry, with the variables you mean. If the hosts differ, correct the name or the range.",
        at(first, "first listed", again),
        at(again, "listed again"),
    )
