"""For each wanted zone: the worker set to clone there, and the infra set that it gets or has."""

from dataclasses import dataclass

from shiftwright.diagnosis.machines.providers import provider_of
from shiftwright.diagnosis.machines.sets import provider_spec, replicas_of
from shiftwright.diagnosis.machines.zones import zone_of
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Problem, Severity
from shiftwright.model.snapshot import Snapshot
from shiftwright.workflows.infra_machineset.ids import INSTANCE_TYPE
from shiftwright.workflows.infra_machineset.inputs import InfraMachineSet
from shiftwright.workflows.infra_machineset.manifests import full_name, infra_set, shortened
from shiftwright.workflows.infra_machineset.sources import sources
from shiftwright.workflows.infra_machineset.workers import (
    infra_sets,
    place_of,
)


@dataclass(frozen=True)
class ZonePlan:
    zone: str  # empty where there are none
    source: Obj
    name: str  # before it is shortened
    manifest: Obj | None  # None when the source cannot be carried to this zone
    existing: Obj | None  # the infra set that is there already


def zone_plans(given: InfraMachineSet, cluster: Snapshot) -> list[ZonePlan]:
    plans: list[ZonePlan] = []
    for zone, source in sources(cluster, given.zones, given.source):
        if not any(zone and plan.zone == zone and plan.source is source for plan in plans):
            plans.append(_zone_plan(given, cluster, zone, source, {plan.name for plan in plans}))
    return plans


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
