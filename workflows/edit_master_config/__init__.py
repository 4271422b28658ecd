"""`edit-master-config`"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any

import yaml

from shiftwright.diagnosis.ids import NOT_APPLICABLE
from shiftwright.diagnosis.units.coming_back import blockers
from shiftwright.diagnosis.units.command_line import command_line
from shiftwright.diagnosis.units.configuration import config_of
from shiftwright.diagnosis.units.discovery import HostUnits
from shiftwright.diagnosis.units.health import health_of
from shiftwright.diagnosis.units.leader import active_controllers
from shiftwright.diagnosis.units.roles import CONTROL_PLANE, SERVES_API, unit_role
from shiftwright.engine.changes.hosts import EditFile
from shiftwright.engine.changes.master_config import ValidateMasterConfig
from shiftwright.engine.step import Step
from shiftwright.engine.workflow import Reached, Workflow
from shiftwright.model.finding import Finding, Problem, Ref, Severity, declare
from shiftwright.model.platform import Flavour, Platform
from shiftwright.model.snapshot import Snapshot
from shiftwright.probes.files import ReadFile
from shiftwright.probes.systemd import Unit
from shiftwright.text import some
from shiftwright.workflows.edit_master_config.editing import REMOVE, DoesNotFit, edited, found_at, keys_of
from shiftwright.workflows.edit_master_config.inputs import EditMasterConfig
from shiftwright.workflows.ids import INPUT_UNFIT
from shiftwright.workflows.shared.units.scope import is_found, left_to_pacemaker, not_examined, scope_of
from shiftwright.workflows.shared.units.steps import restart_step

MASTERS_DIFFER = declare("masters-differ", "An edit of `master-config.yaml` leaves out some of the masters.")
SETTING_DOUBTFUL = declare(
    "setting-doubtful",
    "An edit of `master-config.yaml` looks like a slip, drops a section or moves the master. A new key is a warning.",
)

_ADDRESSES = ("servingInfo.bindAddress", "masterPublicURL", "oauthConfig.masterURL", "oauthConfig.masterPublicURL")


@dataclass(frozen=True)
class _Master:
    host_units: HostUnits
    units: Sequence[Unit]  # the API first
    path: str
    text: str

    @property
    def host(self) -> str:
        return self.host_units.host.name


def _masters(given: EditMasterConfig, cluster: Snapshot) -> list[_Master]:
    """In the order of the change. The active controllers come last, so that they move only once."""
    masters = [_master(cluster, host_units) for host_units in scope_of(cluster, given.host, ()).answering]
    active = active_controllers(cluster, [master.host for master in masters]) if len(masters) > 1 else None
    return sorted(masters, key=lambda master: master.host == active)


def _api_first(host_units: HostUnits) -> list[Unit]:
    return sorted(host_units.with_role(*CONTROL_PLANE), key=lambda unit: unit_role(unit.name))


def _master(cluster: Snapshot, host_units: HostUnits) -> _Master:
    host = host_units.host.name
    units = _api_first(host_units)
    config = config_of(cluster, host, command_line(cluster, host, units[0])) if units else None
    if not config:
        summary = f"{host} runs no OpenShift 3 master with a configuration file"
        raise Problem(Finding(NOT_APPLICABLE, Severity.ERROR, host, summary, fix="Name only masters in host=."))
    if config.flaw or not (file := cluster.read(ReadFile(host, config.path))):
        fix = "Mend it first. The cause and the next step: shiftwright diagnose hosts"
        raise Problem(Finding(INPUT_UNFIT, Severity.ERROR, host, f"{config.path} on {host} {config.flaw}", fix=fix))
    return _Master(host_units, units, config.path, file.text)


def _new_text(given: EditMasterConfig, master: _Master) -> str:
    try:
        return edited(master.text, keys_of(given.key), given.wanted)
    except (DoesNotFit, yaml.YAMLError, ValueError) as why:
        said = str(why) if isinstance(why, DoesNotFit) else "has YAML that cannot be edited safely, such as tabs"
        summary, fix = f"{master.path} on {master.host} {said}", "Check the key, or edit that file by hand."
        raise Problem(Finding(INPUT_UNFIT, Severity.ERROR, master.host, summary, fix=fix)) from None


def masters_are_well(given: EditMasterConfig, cluster: Snapshot) -> Iterator[Finding]:
    """Every master answers, is healthy, and would start again."""
    scope = scope_of(cluster, given.host, ())
    yield from is_found(scope)
    if others := [host.name for host in scope.seen.hosts if "master" in host.roles and not scope.has(host.name)]:
        yield Finding(MASTERS_DIFFER, Severity.WARNING, "masters", f"The setting stays as it is on {some(others)}")
    for master in _masters(given, cluster):
        faults = [one.finding for one in scope.seen.faults if one.host == master.host and one.unit in master.units]
        serving = [unit for unit in master.units if unit.is_up and unit_role(unit.name) in SERVES_API]
        # With no health endpoint to ask, a master that starts and does not work would not stop the run.
        doubts = [one for unit in serving if (one := health_of(cluster, master.host, unit)).severity != Severity.INFO]
        yield from (replace(one, severity=Severity.ERROR, waivable=True) for one in (*faults, *doubts))
        yield from blockers(cluster, master.host_units, master.units)
        yield from (one for unit in master.units for one in left_to_pacemaker(master.host_units, unit))


def setting_fits(given: EditMasterConfig, cluster: Snapshot) -> Iterator[Finding]:
    """The key and its value fit the file."""
    yield from not_examined(scope_of(cluster, given.host, ()))
    keys, new = keys_of(given.key), given.wanted
    for master in _masters(given, cluster):
        _new_text(given, master)
        depth, old = found_at(yaml.safe_load(master.text), keys)
        where, about = f"{master.path} on {master.host}", Ref("Host", master.host)
        if depth < len(keys):
            siblings = {str(name).lower(): name for name in old} if isinstance(old, dict) else {}
            near = get_close_matches(keys[depth].lower(), siblings, 1, cutoff=0.9)
            summary = f"{where} has no {'.'.join(keys[: depth + 1])}" + (
                f", but has {siblings[near[0]]}" if near else ""
            )
            severity = Severity.ERROR if near else Severity.WARNING
            fix = "Check its spelling: a master passes over a key that it does not know."
            yield Finding(SETTING_DOUBTFUL, severity, master.host, summary, fix=fix, waivable=True, about=about)
        elif new != old and (risk := _risk(given, old)):
            summary = f"{given.key} in {where} {risk}"
            yield Finding(SETTING_DOUBTFUL, Severity.ERROR, master.host, summary, waivable=True, about=about)
        elif new is not REMOVE and None not in (old, new) and _kind(old) != _kind(new):
            summary = f"{given.key} in {where} is {_kind(old)}, and would become {_kind(new)}"
            fix = "Write a list as [a, b], and text that looks like a number in 'single quotes'."
            yield Finding(SETTING_DOUBTFUL, Severity.ERROR, master.host, summary, fix=fix, waivable=True, about=about)


def _risk(given: EditMasterConfig, old: Any) -> str | None:
    """What no health check on the master itself would show."""
    if given.key in _ADDRESSES:
        return "says where the others reach the master. Nodes and the balancer keep the old address"
    if isinstance(old, dict) and (given.remove or isinstance(given.wanted, dict)):
        lost = [str(name) for name in old if given.remove or name not in given.wanted]
        return f"is a whole section, and would lose {some(lost)}" if lost else None
    return None


def _kind(value: Any) -> str:
    kinds = {dict: "a mapping", list: "a list", bool: "true or false", int: "a number", float: "a number"}
    return kinds.get(type(value), "text")


def plan(given: EditMasterConfig, cluster: Snapshot) -> Iterator[Step]:
    drafts = ((master, _new_text(given, master)) for master in _masters(given, cluster))
    edits = [
        (master, EditFile.to(master.host, master.path, text.encode("utf-8", "surrogateescape")))
        for master, text in drafts
        if text != master.text
    ]
    for master, edit in edits if given.validator else ():
        yield Step(
            title=f"Validate the new file on {master.host}", do=ValidateMasterConfig(validate_master_config=edit)
        )
    for master, edit in edits:
        yield Step(
            title=f"{'Remove' if given.remove else 'Set'} {given.key} on {master.host}",
            do=edit,
            note="A backup stays beside the file. Put the same into the inventory, or its playbooks may undo it.",
        )
        yield from (restart_step(master.host, unit.name, after_edit=True) for unit in master.units)


def put_back(given: EditMasterConfig, cluster: Snapshot, reached: Sequence[Reached]) -> Iterator[Step]:
    """Master by master, from the last that was changed: its file, and then a restart of what may have read it."""
    for one in reversed(reached):
        if isinstance(edit := one.step.do, EditFile) and one.inverse:
            yield from one.inverse
            for host_units in scope_of(cluster, (edit.host,), ()).answering:
                for unit in _api_first(host_units):
                    yield restart_step(edit.host, unit.name, after_edit=True)


def _not_openshift3(cluster: Snapshot) -> str | None:
    platform = cluster.attempt(lambda: cluster.platform)
    if isinstance(platform, Platform) and platform.is_openshift and platform.flavour is not Flavour.OPENSHIFT3:
        return "Only OpenShift 3 has a master-config.yaml. Later releases take these settings from config.openshift.io"
    return None


WORKFLOW = Workflow(
    "edit-master-config",
    "Edit master-config.yaml",
    EditMasterConfig,
    plan,
    checks=[masters_are_well, setting_fits],
    why_not_applicable=_not_openshift3,
    undo=put_back,
)
