"""A controller that has stopped syncing. On OpenShift 3 only a restart is known to wake it."""

from collections.abc import Iterator

from shiftwright.diagnosis.causes import CONTROLLER_STALE
from shiftwright.diagnosis.daemonset import DaemonSet, Report
from shiftwright.diagnosis.hosts import all_hosts
from shiftwright.diagnosis.units.discovery import HostUnits, discover
from shiftwright.diagnosis.units.leader import active_controllers
from shiftwright.diagnosis.units.roles import UnitRole, display_name, unit_role
from shiftwright.model.platform import Flavour
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.text import some
from shiftwright.workflows.diagnose_daemonset.fix import Fix
from shiftwright.workflows.shared.units.steps import restart_step


def controller_fixes(cluster: Snapshot, daemonset: DaemonSet, report: Report) -> Iterator[Fix]:
    if CONTROLLER_STALE not in report.causes:
        return
    if cluster.platform.flavour is not Flavour.OPENSHIFT3:
        yield Fix(CONTROLLER_STALE, "Make the controller look at the DaemonSet again")
    elif isinstance(fix := cluster.attempt(_restart, cluster), Fix):
        yield fix


def _restart(cluster: Snapshot) -> Fix | None:
    masters = [host for host in all_hosts(cluster) if "master" in host.roles and host.ssh]
    seen = {host.name: cluster.attempt(discover, cluster, host) for host in masters}
    silent = [name for name, host_units in seen.items() if isinstance(host_units, Unread)]
    units = {
        name: unit
        for name, host_units in seen.items()
        if isinstance(host_units, HostUnits)
        for unit in host_units.with_role(UnitRole.MASTER, UnitRole.CONTROLLERS)
        if not host_units.is_pacemakers(unit)
    }
    active = active_controllers(cluster, list(seen))
    if not (chosen := {name: unit.name for name, unit in units.items() if active in (None, name)}):
        return None
    risks = ["until they are back, nothing in the cluster is scheduled, scaled or deployed"]
    for name, unit in chosen.items():
        if unit_role(unit) is UnitRole.MASTER:
            whose = "it is the single master, so the API" if len(masters) == 1 else f"the API on {name}"
            risks.append(f"{whose} goes down with them: {unit} is one process for both")
        elif len(masters) == 1:
            name = display_name(unit)
            risks.append(f"it is the single master, so no standby takes over; only the API stays, apart from {name}")
    if len(masters) > 1 and active is None:
        unseen = f", but for {some(silent)}, which did not answer" if silent else ""
        risks.append(f"no lease tells which master is active, so each is restarted in turn{unseen}")
    steps = tuple(restart_step(name, unit, api_may_stop=len(masters) == 1) for name, unit in chosen.items())
    return Fix(CONTROLLER_STALE, f"Restart the controllers on {some(chosen)}", steps, risks=tuple(risks))
