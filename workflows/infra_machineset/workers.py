"""The worker sets, the best to clone first."""

from shiftwright.diagnosis.machines.providers import at, gpu_settings, provider_of, spelled, spot_settings
from shiftwright.diagnosis.machines.sets import (
    SETS,
    node_labels,
    node_taints,
    provider_spec,
    ready_of,
    replicas_of,
    role_of,
    template_of,
)
from shiftwright.diagnosis.machines.zones import zone_of, zones_around
from shiftwright.model.address import Obj
from shiftwright.model.objects import is_deleting, labels_of, name_of
from shiftwright.model.snapshot import Snapshot

_USUAL_ZONES = 3


def worker_sets(cluster: Snapshot) -> list[Obj]:
    return sorted((s for s in cluster.all(SETS) if role_of(s) == "worker" and not is_excluded(s)), key=_rank)


def infra_sets(cluster: Snapshot) -> list[Obj]:
    return [s for s in cluster.all(SETS) if role_of(s) == "infra" and not is_deleting(s)]


def can_be_cloned(machineset: Obj) -> bool:
    return role_of(machineset) not in ("infra", "master") and not is_excluded(machineset)


def is_excluded(machineset: Obj) -> bool:
    is_windows = labels_of(template_of(machineset)).get("machine.openshift.io/os-id") == "Windows"
    return is_windows or is_deleting(machineset) or not provider_spec(machineset)


def place_of(cluster: Snapshot, spec: Obj) -> tuple[str, ...]:
    """The zone. Where zones have no names, what would change with one still tells them apart."""
    provider = provider_of(spec)
    where = zone_of(cluster, spec) or (spelled(at(spec, provider.with_zone[0])) if provider.with_zone else "")
    return provider.name, provider.region_of(spec), where


def best_of_each_place(cluster: Snapshot) -> list[Obj]:
    best: dict[tuple[str, ...], Obj] = {}
    for worker in worker_sets(cluster):
        best.setdefault(place_of(cluster, provider_spec(worker)), worker)
    return list(best.values())


def default_workers(cluster: Snapshot) -> list[Obj]:
    """Up to three sets to clone. Zones that have an infra set come first, so that a second run makes no more."""
    served = {place_of(cluster, provider_spec(infra)) for infra in infra_sets(cluster)}
    workers = best_of_each_place(cluster)
    workers = [worker for worker in workers if _is_in_a_real_zone(cluster, provider_spec(worker))] or workers
    workers.sort(key=lambda worker: place_of(cluster, provider_spec(worker)) not in served)
    return sorted(workers[:_USUAL_ZONES], key=lambda worker: place_of(cluster, provider_spec(worker)))


def _is_in_a_real_zone(cluster: Snapshot, spec: Obj) -> bool:
    return zones_around(cluster, spec).unknown(zone_of(cluster, spec), "") is None


def _rank(worker: Obj) -> tuple[bool, bool, bool, int, str]:
    # Plain sets come before spot and GPU sets. Among each: those that work, those at 0 replicas, the broken.
    spec = provider_spec(worker)
    is_special = bool(spot_settings(spec) or gpu_settings(spec) or node_taints(worker))
    is_broken = replicas_of(worker) > 0 and not ready_of(worker)
    return is_special, is_broken, not ready_of(worker), len(node_labels(worker)), name_of(worker)
