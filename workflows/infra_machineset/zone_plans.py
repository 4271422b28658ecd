"""For each wanted zone: the worker set to clone there, and the infra set that it gets or has."""

from dataclasses import dataclass

from shiftwright.diagnosis.machines.providers import provider_of
from shiftwright.diagnosis.machines.sets import SETS, provider_spec, replicas_of, role_of
from shiftwright.diagnosis.machines.zones import in_same_region, zone_of, zones_around
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Problem, Remedy, Severity, declare
from shiftwright.model.objects import name_of
from shiftwright.model.snapshot import Snapshot
from shiftwright.text import some
from shiftwright.workflows.infra_machineset.ids import INSTANCE_TYPE
from shiftwright.workflows.infra_machineset.inputs import InfraMachineSet
from shiftwright.workflows.infra_machineset.manifests import full_name, infra_set, shortened
from shiftwright.workflows.infra_machineset.workers import (
    can_be_cloned,
    default_workers,
    infra_sets,
    place_of,
    worker_sets,
)

NO_SOURCE = declare("no-source", "There is no worker MachineSet to clone, or `source` names none.")


@dataclass(frozen=True)
class ZonePlan:
    zone: str  # empty where there are none
    source: Obj
    name: str  # before it is shortened
    manifest: Obj | None  # None when the source cannot be carried to this zone
    existing: Obj | None  # the infra set that is there already


def zone_plans(given: InfraMachineSet, cluster: Snapshot) -> list[ZonePlan]:
    plans: list[ZonePlan] = []
    for zone, source in _choices(given, cluster):
        if not any(zone and plan.zone == zone and plan.source is source for plan in plans):
            plans.append(_zone_plan(given, cluster, zone, source, {plan.name for plan in plans}))
    return plans


def _choices(given: InfraMachineSet, cluster: Snapshot) -> list[tuple[str, Obj]]:
    def zone(machineset: Obj) -> str:
        return zone_of(cluster, provider_spec(machineset))

    def region(machineset: Obj) -> str:
        return provider_of(provider_spec(machineset)).region_of(provider_spec(machineset)) or "none"

    workers = [_named(cluster, given.source)] if given.source else worker_sets(cluster)
    if not workers:
        summary = "There is no worker MachineSet to clone"
        evidence = tuple(f"{name_of(other)} has the role {role_of(other)}." for other in cluster.all(SETS))
        none = Finding(NO_SOURCE, Severity.ERROR, SETS.plural, summary, evidence[:6], "Name a set with source=.")
        raise Problem(none.offering("Without any, add a host", Remedy.of("add-node", "host")))
    best, spec = workers[0], provider_spec(workers[0])
    if given.zones:
        wanted = map(zones_around(cluster, spec).spelling, given.zones)
        return [(one, min(workers, key=lambda w: (zone(w) != one, not one.startswith(region(w))))) for one in wanted]
    usual = default_workers(cluster)
    if not given.source:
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


def _zone_plan(given: InfraMachineSet, cluster: Snapshot, zone: str, source: Obj, taken: set[str]) -> ZonePlan:
    spec = provider_spec(source)
    provider, name = provider_of(spec), full_name(source, spec, zone)
    if name in taken:
        name = f"{name}-{len(taken)}"
    is_moved = zone != zone_of(cluster, spec)
    place = (provider.name, provider.region_of(spec), zone) if is_moved else place_of(cluster, spec)
    there = [infra for infra in infra_sets(cluster) if place_of(cluster, provider_spec(infra)) == place]
    existing = max(there, key=replicas_of, default=None)
    if is_moved and not provider.can_change_zone:
        return ZonePlan(zone, source, name, None, existing)
    spec = _sized(spec | {provider.zone: zone} if is_moved else spec, given.instance_type)
    manifest = infra_set(source, shortened(name), spec, replicas=given.replicas, taint=given.taint)
    # Saved manifests describe what is wanted, whatever exists.
    return ZonePlan(zone, source, name, manifest, None if given.save_to else existing)


def _sized(spec: Obj, size: str | None) -> Obj:
    provider = provider_of(spec)
    if (resized := provider.resized(spec, size) if size else spec) is not None:
        return resized
    if provider.custom_size:
        fix = f"Write it as CPUs x GiB. The source has instance_type={provider.size_of(spec)}"
    else:
        fix = "Leave out instance_type="
    summary = f"{size} is not a size: {provider.name} has no named instance types"
    raise Problem(Finding(INSTANCE_TYPE, Severity.ERROR, "instance_type", summary, fix=fix))
