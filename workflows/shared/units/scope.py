"""From the names that the operator gave to hosts and units."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

from shiftwright.diagnosis import links
from shiftwright.diagnosis.hosts import Host, all_hosts, host_named
from shiftwright.diagnosis.ids import MANAGED_ELSEWHERE, NOT_CHECKED
from shiftwright.diagnosis.units.discovery import HostUnits
from shiftwright.diagnosis.units.fault import unit_on_host
from shiftwright.diagnosis.units.roles import answers_to, full_name
from shiftwright.diagnosis.units.survey import Survey, survey
from shiftwright.inventory.model import TheInventory
from shiftwright.model.finding import Finding, Problem, Severity, declare
from shiftwright.model.ids import NOT_COLLECTED, NOT_FOUND
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.probes.systemd import Unit
from shiftwright.text import count, some

HOSTS_EXAMINED = declare("hosts-examined", "Which hosts were examined, and how many units.")


def groups_of(cluster: Snapshot) -> Mapping[str, Sequence[str]]:
    """The hosts of each group. Without an inventory, the Nodes make up the groups `masters` and `nodes`."""
    hosts = all_hosts(cluster)
    inventory = cluster.read(TheInventory())
    by_role = {f"{role}s": [host.name for host in hosts if role in host.roles] for role in ("master", "node")}
    return {**(inventory.groups if inventory else by_role), "all": [host.name for host in hosts]}


def hosts_named(cluster: Snapshot, names: Sequence[str]) -> list[Host]:
    """The hosts that these names and groups stand for.

    In the order of the fleet. With neither an inventory nor an API, a name is whatever SSH makes of it.
    """
    hosts = cluster.attempt(all_hosts, cluster)
    if isinstance(hosts, Unread):
        if hosts.finding.id == NOT_COLLECTED:  # not asked for yet: a group's name must not be taken for a host's
            raise hosts
        return [Host(name) for name in names]
    groups, known, wanted = groups_of(cluster), [host.name for host in hosts], set[str]()
    for name in names:
        short = [host for host in known if host.partition(".")[0] == name]
        members = [name] if name in known else groups.get(name, short if len(short) == 1 else None)
        members = [one for one in ([host_named(cluster, name)] if members is None else members) if one in known]
        if not members:
            near = short or get_close_matches(name, [*known, *groups], 1)
            summary = f"The group {name} has no hosts" if name in groups else f"There is no host or group {name}"
            fix = f"Did you mean {some(near)}?" if near and name not in groups else f"The hosts are: {some(known)}"
            raise Problem(Finding(NOT_FOUND, Severity.ERROR, name, summary, fix=fix))
        wanted.update(members)
    return [host for host in hosts if host.name in wanted]


@dataclass(frozen=True)
class Scope:
    hosts: tuple[Host, ...]
    units: tuple[str, ...]
    seen: Survey  # with the masters and etcd's hosts, on which the chosen ones depend

    @property
    def answering(self) -> list[HostUnits]:
        return [self.seen.host_units[host.name] for host in self.hosts if host.name in self.seen.host_units]

    def has(self, host: str) -> bool:
        return any(one.name == host for one in self.hosts)

    def names(self, unit: Unit) -> bool:
        return any(answers_to(unit.name, name) for name in self.units)

    @property
    def unmatched(self) -> list[str]:
        there = [unit for host_units in self.answering for unit in host_units.units]
        return [name for name in self.units if not any(answers_to(unit, name) for unit in there)]


def scope_of(cluster: Snapshot, names: Sequence[str], units: Sequence[str]) -> Scope:
    chosen, everyone = hosts_named(cluster, names), cluster.attempt(all_hosts, cluster)
    hosts = chosen
    if not isinstance(everyone, Unread):
        hosts = [host for host in everyone if host in chosen or (host.ssh and {"master", "etcd"} & set(host.roles))]
    scope = Scope(tuple(chosen), tuple(units), survey(cluster, hosts))
    # Only a name that no chosen host uses counts wherever it is installed: masters have etcd's package for etcdctl.
    if further := [full_name(name) for name in scope.unmatched]:
        return replace(scope, seen=survey(cluster, hosts, {host.name: further for host in chosen}))
    return scope


def is_found(scope: Scope) -> Iterator[Finding]:
    """Check that the hosts answer and have the units.

    To go on without a host that does not answer takes a waiver, or the run would be called done.
    """
    for host in scope.hosts:
        if why := scope.seen.silent.get(host.name):
            yield replace(why, severity=Severity.ERROR, waivable=True) if scope.answering else why
    yield from (gap for gap in scope.seen.gaps if scope.has(gap.subject))
    if not scope.answering:
        return
    there = list(dict.fromkeys(name for host_units in scope.answering for name in host_units.units))
    where = some(host_units.host.name for host_units in scope.answering)
    for name in scope.unmatched:
        fix = f"The cluster's units there are: {some(there, 10) or 'none'}"
        yield Finding(NOT_FOUND, Severity.ERROR, name, f"There is no unit {name} on {where}", fix=fix)
    yield Finding(HOSTS_EXAMINED, Severity.INFO, "hosts", f"Examined {count(len(there), 'unit')} on {where}")


def not_examined(scope: Scope) -> Iterator[Finding]:
    """A finding that each check adds for the hosts that did not answer, so that it does not read as passed."""
    if silent := [host.name for host in scope.hosts if host.name not in scope.seen.host_units]:
        summary = f"This was not checked on {some(silent)}, which could not be examined"
        # Beside hosts that answer, a silent one takes a waiver, and an unknown would block in spite of it.
        yield Finding(NOT_CHECKED, Severity.WARNING if scope.answering else Severity.UNKNOWN, "hosts", summary)


def left_to_pacemaker(host_units: HostUnits, unit: Unit) -> Iterator[Finding]:
    if host_units.is_pacemakers(unit):
        summary = (
            f"Pacemaker decides where {unit.name} runs, so {unit_on_host(host_units.host.name, unit)} is left alone"
        )
        fix = "See its view with `pcs status`, and use `pcs resource restart` or `pcs resource cleanup`."
        yield Finding(
            MANAGED_ELSEWHERE,
            Severity.ERROR,
            unit_on_host(host_units.host.name, unit),
            summary,
            fix=fix,
            about=links.unit(host_units.host.name, unit.name),
        )
