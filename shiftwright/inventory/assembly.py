"""From what the files declare to the inventory, with its findings."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from shiftwright.inventory import group_checks, variable_checks
from shiftwright.inventory.declarations import IMPLICIT, Declarations
from shiftwright.inventory.findings import found, warning
from shiftwright.inventory.ids import INVENTORY_SYNTAX, INVENTORY_UNREAD
from shiftwright.inventory.login import login_of
from shiftwright.inventory.model import TEMPLATED, VAULTED, Inventory, Opaque, Place, Setting
from shiftwright.inventory.names import CLUSTER
from shiftwright.inventory.precedence import VarsFiles, effective_settings, groups_by_host
from shiftwright.inventory.release import deployment_type_of, inventory_release
from shiftwright.inventory.removed_variables import removed
from shiftwright.inventory.sanity_checks import rejected
from shiftwright.model.finding import Finding, Severity, by_urgency


def assemble(
    path: Path, declared: Declarations, group_vars: Mapping[str, VarsFiles], host_vars: Mapping[str, VarsFiles]
) -> Inventory:
    memberships = groups_by_host(declared)
    settings = {
        host: effective_settings(declared, host, groups, group_vars, host_vars) for host, groups in memberships.items()
    }
    logins = {host: login_of(host, settings[host]) for host in settings}
    named = [name for name in declared.groups if name not in IMPLICIT]
    inventory = Inventory(
        path,
        groups={name: tuple(declared.listed(name)) for name in named},
        logins={host: login for host, (login, _) in logins.items()},
        settings=settings,
        children={name: tuple(c for c in declared.groups[name].children if c in declared.groups) for name in named},
        partly_read=frozenset(
            host
            for host, groups in memberships.items()
            if not declared.has_every_variable
            or not all(files.whole for files in (host_vars.get(host), *map(group_vars.get, groups)) if files)
        ),
    )
    inventory = replace(inventory, release=inventory_release(inventory), deployment_type=deployment_type_of(inventory))
    in_files = [setting for files in (*group_vars.values(), *host_vars.values()) for setting in files.settings]
    findings = [
        *declared.findings,
        *group_checks.misspelled_groups(declared, group_vars),
        *variable_checks.typos([*declared.assignments, *in_files]),
        *_checks(inventory, declared),
        *(_unusable(*pair) for _, unusable in logins.values() for pair in unusable),
    ]
    return replace(inventory, findings=tuple(by_urgency(findings)))


def _checks(inventory: Inventory, declared: Declarations) -> Iterator[Finding]:
    start = _start(inventory.path, declared)
    yield from group_checks.in_old_and_new(declared)
    yield from variable_checks.ssh_users(inventory)
    yield from variable_checks.release(inventory, start)
    yield from removed(inventory)
    yield from rejected(inventory)
    yield from variable_checks.deployment_type(inventory, declared, start)
    yield from variable_checks.node_groups(inventory, declared)
    if not declared.has_every_host:
        summary = "Some hosts could not be read, so the size and make-up of the groups were not checked"
        yield found(
            Severity.UNKNOWN, INVENTORY_UNREAD, Place(str(inventory.path)), summary, "Fix that part, and check again."
        )
        return
    yield from group_checks.outside_the_cluster(declared)
    yield from group_checks.masters(declared, start)
    yield from group_checks.etcd(inventory, declared, start)
    yield from variable_checks.several_masters(inventory, declared)


def _start(path: Path, declared: Declarations) -> Place:
    """Where to point for something that is not there: the cluster's group, or else the first."""
    groups = [declared.groups[name] for name in (CLUSTER, *declared.groups) if name in declared.groups]
    return next((group.place for group in groups if group.place.file), Place(str(path)))


def _unusable(setting: Setting, opaque: Opaque) -> Finding:
    summary = f"{setting.name} {opaque.why}"
    if opaque in (VAULTED, TEMPLATED):
        fix = "shiftwright logs in without this value. Give it in ssh_config, or type the secret when asked."
        return found(Severity.INFO, INVENTORY_UNREAD, setting.place, summary, fix)
    return warning(INVENTORY_SYNTAX, setting.place, summary, "Correct the value. A comment needs a line of its own.")
