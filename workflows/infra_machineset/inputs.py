"""What the operator can choose, and what the cluster offers for it."""

from collections.abc import Iterator, Mapping
from typing import Annotated

from pydantic import Field

from shiftwright.diagnosis.machines.providers import provider_of
from shiftwright.diagnosis.machines.sets import SETS, provider_spec, ready_of, replicas_of
from shiftwright.diagnosis.machines.zones import zone_of, zones_around
from shiftwright.engine.inputs import Inputs, Option, Pick, Takes
from shiftwright.model.address import Obj
from shiftwright.model.objects import name_of
from shiftwright.model.snapshot import Snapshot
from shiftwright.workflows.infra_machineset.sources import sources
from shiftwright.workflows.infra_machineset.workers import best_of_each_place, worker_sets


def _cloned(cluster: Snapshot, zones: str, source: str | None) -> list[tuple[str, Obj]]:
    return sources(cluster, zones.replace(",", " ").split(), source) if worker_sets(cluster) else []


def _zones(cluster: Snapshot, answers: Mapping[str, str]) -> Iterator[Option]:
    workers, usual = best_of_each_place(cluster), dict(_cloned(cluster, "", answers.get("source")))
    by_zone = {zone_of(cluster, provider_spec(worker)): worker for worker in workers}
    for zone in sorted(by_zone.keys() - {""}):
        yield Option(zone, f"like {name_of(usual.get(zone, by_zone[zone]))}", chosen=zone in usual)
    if workers and (zones := zones_around(cluster, provider_spec(workers[0]))).provider.can_change_zone:
        yield from (Option(zone, "no worker set there") for zone in zones.real if zone not in by_zone)


def _sources(cluster: Snapshot, answers: Mapping[str, str]) -> Iterator[Option]:
    usual = {name_of(worker) for _, worker in _cloned(cluster, answers.get("zones", ""), None)}
    for worker in worker_sets(cluster):
        spec = provider_spec(worker)
        facts = (
            zone_of(cluster, spec),
            provider_of(spec).size_of(spec),
            f"{ready_of(worker)}/{replicas_of(worker)} ready",
        )
        yield Option(name_of(worker), ", ".join(filter(None, facts)), chosen=name_of(worker) in usual)


def _sizes(cluster: Snapshot, answers: Mapping[str, str]) -> Iterator[Option]:
    users = {provider_of(provider_spec(s)).size_of(provider_spec(s)): name_of(s) for s in reversed(cluster.all(SETS))}
    specs = [provider_spec(worker) for _, worker in _cloned(cluster, answers.get("zones", ""), answers.get("source"))]
    usual = {provider_of(spec).size_of(spec) for spec in specs}
    return (Option(size, f"as in {name}", chosen=size in usual) for size, name in sorted(users.items()) if size)


class InfraMachineSet(Inputs):
    """Create infra nodes in up to three zones, by cloning the worker sets."""

    zones: Annotated[tuple[str, ...], Pick(_zones, free=True)] = Field(
        (), description="One set is made in each. Default: the workers' zones, up to three"
    )
    source: Annotated[str | None, Pick(_sources), Takes("MachineSet")] = Field(
        None, pattern=r"^[a-z0-9][a-z0-9.-]*$", description="MachineSet to clone. Default: each zone's worker set"
    )
    replicas: int = Field(1, ge=0, le=100, description="Machines in each set")
    instance_type: Annotated[str | None, Pick(_sizes, free=True)] = Field(
        None, pattern=r"^\w[\w. -]*$", description="Default: the source's. On vSphere and Nutanix, CPUs x GiB: 8x32"
    )
    taint: bool = Field(True, description="Keep applications off the new nodes")
    pool: bool = Field(False, description="Also create the infra MachineConfigPool")
    save_to: str | None = Field(
        None, pattern=r"^[^\x00-\x1f]+$", description="Save the manifests in this folder instead of applying them"
    )
