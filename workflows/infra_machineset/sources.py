"""The zones that get an infra set, each with the worker set to clone for it."""

from collections.abc import Sequence

from shiftwright.diagnosis.machines.providers import provider_of
from shiftwright.diagnosis.machines.sets import SETS, provider_spec, role_of
from shiftwright.diagnosis.machines.zones import in_same_region, zone_of, zones_around
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Problem, Remedy, Severity, declare
from shiftwright.model.objects import name_of
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import some
from shiftwright.workflows.infra_machineset.workers import (
    can_be_cloned,
    default_workers,
    worker_sets,
)

NO_SOURCE = declare("no-source", "There is no worker MachineSet to clone, or `source` names none.")


def sources(cluster: Snapshot, zones: Sequence[str], source: str | None) -> list[tuple[str, Obj]]:
    def zone(machineset: Obj) -> str:
        return zone_of(cluster, provider_spec(machineset))

    def region(machineset: Obj) -> str:
        return provider_of(provider_spec(machineset)).region_of(provider_spec(machineset)) or "none"

    workers = [_named(cluster, source)] if source else worker_sets(cluster)
    if not workers:
        summary = "There is no worker MachineSet to clone"
        evidence = tuple(f"{name_of(other)} has the role {role_of(other)}." for other in cluster.all(SETS))
        none = Finding(NO_SOURCE, Severity.ERROR, SETS.plural, summary, evidence[:6], "Name a set with source=.")
        raise Problem(none.offering("Without any, add a host", Remedy.of("add-node", "host")))
    best, spec = workers[0], provider_spec(workers[0])
    if zones:
        wanted = map(zones_around(cluster, spec).spelling, zones)
        return [(one, min(workers, key=lambda w: (zone(w) != one, not one.startswith(region(w))))) for one in wanted]
    usual = default_workers(cluster)
    if not source:
        return [(zone(worker), worker) for worker in usual]
    movable = provider_of(spec).can_change_zone and zone(best)
    others = [zone(worker) for worker in usual if movable and in_same_region(spec, provider_spec(worker))]
    return [(one, best) for one in dict.fromkeys([zone(best), *filter(None, others)])][:3]


def _named(cluster: Snapshot, name: str) -> Obj:
    source = next((machineset for machineset in cluster.all(SETS) if name_of(machineset) == name), None)
    if source is not None and can_be_cloned(source):
        return source
    summary = f"There is no MachineSet {name}" if source is None else f"{name} is not a set of Linux workers"
    fix = f"The worker sets are: {some(map(name_of, worker_sets(cluster))) or 'none'}"
    raise Problem(Finding(NO_SOURCE, Severity.ERROR, name, summary, fix=fix))
