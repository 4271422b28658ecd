"""What the wizard offers for `host` and `units`."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Annotated

from pydantic import AfterValidator

from shiftwright.diagnosis.hosts import all_hosts
from shiftwright.diagnosis.units.fault import state_word
from shiftwright.diagnosis.units.roles import full_name
from shiftwright.diagnosis.units.survey import Survey, survey
from shiftwright.engine.inputs import Option, Pick, Takes
from shiftwright.model.finding import BadInput
from shiftwright.model.snapshot import Snapshot, Unread
from shiftwright.probes.systemd import Unit
from shiftwright.text import count, some
from shiftwright.workflows.shared.units.scope import groups_of, hosts_named


def _hosts(cluster: Snapshot, answers: Mapping[str, str]) -> Iterator[Option]:
    """The hosts and groups to offer. No host is asked anything, so that a dead one cannot hold up the form."""
    yield from (Option(host.name, ", ".join(host.roles)) for host in all_hosts(cluster))
    for group, members in groups_of(cluster).items():
        if len(members) > 1:
            yield Option(group, f"a group of {count(len(members), 'host')}")


def pick_units(usual: Callable[[Survey], Iterable[Unit]]) -> Pick:
    """Offer the units of the chosen hosts. `usual` gives those that the workflow takes when none is named."""
    return Pick(partial(_units, usual), free=True)


def _units(
    usual: Callable[[Survey], Iterable[Unit]], cluster: Snapshot, answers: Mapping[str, str]
) -> Iterator[Option]:
    names = [name.strip() for name in answers.get("host", "").split(",") if name.strip()]
    seen = survey(cluster, hosts_named(cluster, names))
    if seen.silent and not seen.host_units:
        raise Unread(next(iter(seen.silent.values())))
    placed = [(host, unit) for host, host_units in seen.host_units.items() for unit in host_units.units.values()]
    chosen = {unit.name for unit in usual(seen)}
    for name in dict.fromkeys(unit.name for _, unit in sorted(placed, key=lambda pair: pair[1].is_up)):
        down = [f"{state_word(unit)} on {host}" for host, unit in placed if unit.name == name and not unit.is_up]
        yield Option(name, some(down, 2) or "active", chosen=name in chosen)


def _unit_name(name: str) -> str:
    try:
        full_name(name)
    except BadInput:
        raise ValueError(f"{name!r} is not the name of a systemd unit") from None
    return name


HostNames = Annotated[tuple[str, ...], Pick(_hosts, free=True), Takes("Host")]
UnitNames = tuple[Annotated[str, AfterValidator(_unit_name)], ...]
