"""A host as lines of the unit pane: its name, why it is not live, and its units in start order."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from shiftwright.cluster.live.host_watch import Contact, HostState
from shiftwright.cluster.live.watched_unit import WatchedUnit
from shiftwright.cluster.ssh import failures
from shiftwright.diagnosis.units.discovery import HostUnits
from shiftwright.diagnosis.units.fault import state_word
from shiftwright.diagnosis.units.roles import UnitRole, is_pod, unit_role
from shiftwright.model.finding import Finding
from shiftwright.screens.units.listing import Line
from shiftwright.screens.widgets.plain import BAD, GOOD, QUIET, STRONG, UNSURE, WARN

_LOST = {
    failures.HOST_UNREACHABLE: "unreachable",
    failures.HOST_KEY_UNKNOWN: "unknown key",
    failures.HOST_KEY_CHANGED: "key changed",
    failures.HOST_LOGIN_REFUSED: "no login",
    failures.SSH_KEY_LOCKED: "no login",
    failures.HOST_TIMEOUT: "too slow",
}
_ENDINGS = {"exited": "exit status", "killed": "signal", "dumped": "signal"}


@dataclass(frozen=True)
class FromApi:
    """What the API says of a host."""

    node_status: str | None = None  # on OpenShift 4, where its units' logs can be had without SSH
    controllers: str = ""  # leader or standby, where that is known


def lines_of(state: HostState, place: int, from_api: FromApi) -> list[Line]:
    """The lines of one host. Unhealthy hosts sort first, and `place` orders those of equal health."""
    body = [*_reason(state), *(_units(state, from_api) if state.units else _through_api(state, from_api))]
    lines = [_heading(state, sum(line.unhealthy for line in body)), *body]
    rank = 0 if any(line.unhealthy for line in lines) else 1 if any(line.to_enable for line in lines) else 2
    return [replace(line, order=(rank, place, number)) for number, line in enumerate(lines)]


def _heading(state: HostState, unhealthy: int) -> Line:
    host = state.host
    line = Line(host, "", host.name, STRONG, note=", ".join(host.roles))
    if not host.ssh:
        return replace(line, state="no SSH", tone=QUIET)
    if state.contact is Contact.CONNECTING:
        return replace(line, state="connecting", tone=QUIET)
    if state.contact is Contact.LOST and state.failure:
        word = _LOST.get(state.failure.id, "unreadable")
        return replace(line, state=word, tone=BAD, since=state.read_at or 0, unhealthy=True)
    if unhealthy:  # in a low pane, this may be the only line in sight
        return replace(line, state=f"{unhealthy} unhealthy", tone=BAD)
    return replace(line, state=next(iter(host.roles), ""), tone=QUIET, note=", ".join(host.roles[1:]))


def _reason(state: HostState) -> Iterator[Line]:
    is_live = state.contact is Contact.LIVE
    if state.failure:
        why = _without_host(state.failure, state.host.name)
        yield Line(state.host, "!", f"  {why}", UNSURE, "unknown" if is_live else "", UNSURE, unhealthy=is_live)
    elif is_live:
        for role in state.host_units.unfilled_roles:
            yield Line(state.host, f"!{role}", f"  no unit for the role {role}", "", "missing", BAD, unhealthy=True)


def _without_host(finding: Finding, host: str) -> str:
    """The summary without the host's name, which the line above has. Any other wording is shown whole."""
    why = finding.summary.removeprefix(f"Cannot reach {host} over SSH: ").removeprefix(f"{host} ")
    return re.sub(rf" (of|on|to) {re.escape(host)}\b", "", why)


def _units(state: HostState, from_api: FromApi) -> Iterator[Line]:
    host_units = state.host_units
    for watched in state.units.values():
        line = _unit(host_units, watched, from_api)
        if state.contact is not Contact.LIVE:
            note = f"was {line.state}"
            line = replace(line, name_tone=QUIET, state="stale", tone=QUIET, since=0, note=note, unhealthy=False)
        yield line


def _unit(host_units: HostUnits, watched: WatchedUnit, from_api: FromApi) -> Line:
    unit, role = watched.unit, unit_role(watched.unit.name)
    word = "crash loop" if watched.crash_looping else state_word(unit)
    has_finished = role is UnitRole.NODE_SETUP and word == "stopped" and unit.result == "success"
    is_healthy = (
        unit.is_up or has_finished or (host_units.is_pacemakers(unit) and word == "stopped")
    ) and word != "crash loop"
    if role is UnitRole.CONTROLLERS and word == "active":
        word = from_api.controllers or word
    notes = [f"{_ENDINGS[unit.exit_code]} {unit.exit_status}"] if unit.exit_code and unit.result != "success" else []
    if host_units.stays_down_at_boot(unit):
        notes.append("unit-disabled")
    if unit.needs_reload:
        notes.append("needs daemon-reload")
    seen = f"{watched.seen_restarts}+" if watched.seen_restarts else "-"
    return Line(
        host_units.host,
        unit.name,
        f"  {unit.name} pod" if is_pod(unit.name) else f"  {unit.name.removesuffix('.service')}",
        state=word,
        tone=GOOD if is_healthy else WARN if word in ("starting", "stopping") else BAD,
        since=unit.since.timestamp() if unit.since else 0,
        restarts=seen if unit.restarts is None else str(unit.restarts),
        at_boot="static" if is_pod(unit.name) else unit.file_state,
        note="; ".join(notes),
        unhealthy=not is_healthy,
        to_enable=host_units.stays_down_at_boot(unit),
    )


def _through_api(state: HostState, from_api: FromApi) -> Iterator[Line]:
    """Lines for the kubelet and CRI-O from the Node, which is Ready only while both answer."""
    if from_api.node_status is None or (state.host.ssh and state.contact is not Contact.LOST):
        return
    is_ready = from_api.node_status.startswith("Ready")
    word, tone = ("node Ready", GOOD) if is_ready else ("unknown", UNSURE)
    note = f"the Node is {from_api.node_status}"
    for name in ("crio", "kubelet"):
        yield Line(state.host, f"{name}.service", f"  {name}", "", word, tone, note=note, unhealthy=not is_ready)
