"""Which zones exist. No API object lists a cloud's zones, so this goes by what runs, and by what the clouds publish."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from shiftwright.diagnosis.machines.ids import ZONE_UNKNOWN
from shiftwright.diagnosis.machines.providers import AWS, AZURE, GCP, IBM, NUTANIX, VSPHERE, Provider, provider_of
from shiftwright.diagnosis.machines.sets import MACHINES, SETS, has_worked, provider_spec
from shiftwright.model import resources
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Severity
from shiftwright.model.objects import dig, labels_of
from shiftwright.model.snapshot import Snapshot, Unread

INFRASTRUCTURE = f"{resources.INFRASTRUCTURES}/cluster"

# https://cloud.google.com/compute/docs/regions-zones. A region that is not here has no known list.
_GCP_LETTERS = {"us-east1": "bcd", "europe-west1": "bcd", "us-central1": "abcf"}
_GCP_ABC = re.compile(
    r"africa-south1|asia-(east[12]|northeast[123]|south[12]|southeast[12])|australia-southeast[12]"
    r"|europe-(central2|north1|southwest1|west([234689]|1[02]))|me-(central[12]|west1)"
    r"|northamerica-northeast[12]|southamerica-(east|west)1|us-(east[45]|south1|west[1-4])"
)


@dataclass(frozen=True)
class Zones:
    """What is known of the zones of one region."""

    provider: Provider
    region: str
    proven: frozenset[str]  # a node of this cluster runs there
    configured: frozenset[str]  # a MachineSet names it
    listed: frozenset[str] | None  # all that there are, where that is known

    @property
    def real(self) -> list[str]:
        return sorted(self.proven | (self.configured if self.listed is None else self.listed))

    def spelling(self, typed: str) -> str:
        """The zone as a providerSpec spells it: on Azure `3`, where a node's label has `eastus-3`."""
        return typed.removeprefix(f"{self.region}-") if self.provider is AZURE else typed

    def unknown(self, zone: str, subject: str) -> Finding | None:
        """The finding for a zone that is known not to exist."""
        if not zone or zone in self.proven:
            return None
        where = self.region or f"this {self.provider.name} cluster"
        outside = self.provider in (GCP, AWS, IBM) and not zone.startswith(self.region)
        if not outside and (self.listed is None or zone in self.listed):
            return None
        real = ", ".join(self.real)
        summary = f"Zone {zone} does not exist in {where}"
        if not real:
            return Finding(
                ZONE_UNKNOWN,
                Severity.ERROR,
                subject,
                f"{summary}, which has no zones",
                ("None of the cluster's MachineSets, Machines and failure domains has a zone.",),
                "Leave the zone out.",
                waivable=self.provider is AZURE,
            )
        summary += f", whose zones {'are' if self.listed is not None else 'include'} {real}"
        evidence = ("GCP gives no event and no errorMessage for this.",) if self.provider is GCP else ()
        # A cloud can open a zone after this list was written.
        waivable = self.provider.can_change_zone and not outside
        return Finding(ZONE_UNKNOWN, Severity.ERROR, subject, summary, evidence, f"Use one of: {real}", waivable)


def zones_around(cluster: Snapshot, spec: Obj, nodes: Iterable[Obj] = ()) -> Zones:
    """The zones of the region that a providerSpec is in."""
    provider = provider_of(spec)
    region = provider.region_of(spec)
    cluster.want(SETS, MACHINES)
    sets, machines = (_readable(cluster.attempt(cluster.all, address)) for address in (SETS, MACHINES))

    def zones_of(objects: Iterable[Obj]) -> set[str]:
        specs = (other for other in map(provider_spec, objects) if in_same_region(spec, other))
        return {zone_of(cluster, other) for other in specs} - {""}

    proven = zones_of(filter(has_worked, [*sets, *machines]))
    if region:
        # Outside a zone, Azure puts a fault domain's number in this label.
        labelled = {labels_of(node).get(key, "") for node in nodes for key in resources.ZONE_LABELS}
        prefix = f"{region}-" if provider is AZURE else ""
        proven |= {zone.removeprefix(prefix) for zone in labelled if zone.startswith(region)}
    zoneless = any(in_same_region(spec, other) and not zone_of(cluster, other) for other in map(provider_spec, sets))
    listed = _listed(cluster, provider, region, is_zoneless=zoneless and not proven)
    return Zones(provider, region, frozenset(proven), frozenset(zones_of(sets)), listed)


def in_same_region(spec: Obj, other: Obj) -> bool:
    provider = provider_of(spec)
    return provider == provider_of(other) and provider.region_of(spec) == provider.region_of(other)


def zone_of(cluster: Snapshot, spec: Obj) -> str:
    """A providerSpec's zone; empty if it has none. On vSphere it is the failure domain of the workspace."""
    provider = provider_of(spec)
    if provider is not VSPHERE:
        return provider.zone_of(spec)
    if not isinstance(workspace := spec.get("workspace"), dict):
        return ""
    matching = [d for d in _failure_domains(cluster, provider) or [] if _holds(d, workspace)]
    same_store = [d for d in matching if dig(d, "topology", "datastore") == workspace.get("datastore")]
    return next((str(domain.get("name", "")) for domain in same_store or matching), "")


def _holds(domain: Obj, workspace: Obj) -> bool:
    compute = dig(domain, "topology", "computeCluster", default="")
    return (
        domain.get("server") == workspace.get("server")
        and dig(domain, "topology", "datacenter") == workspace.get("datacenter")
        and str(workspace.get("resourcePool") or f"{compute}/").startswith(f"{compute}/")
    )


def _listed(cluster: Snapshot, provider: Provider, region: str, *, is_zoneless: bool) -> frozenset[str] | None:
    if provider is GCP:
        letters = _GCP_LETTERS.get(region) or ("abc" if _GCP_ABC.fullmatch(region) else "")
        return frozenset(f"{region}-{letter}" for letter in letters) or None
    if provider is AZURE:
        # The installer spreads the workers over the zones of every region that has any.
        return frozenset("" if is_zoneless else "123")
    if provider in (VSPHERE, NUTANIX):
        domains = _failure_domains(cluster, provider)
        return None if domains is None else frozenset(str(domain.get("name")) for domain in domains)
    return None if provider.zone else frozenset()


def _failure_domains(cluster: Snapshot, provider: Provider) -> list[Obj] | None:
    """The failure domains in the Infrastructure object. None when that cannot be read."""
    infrastructure = cluster.attempt(cluster.get, INFRASTRUCTURE)
    if not isinstance(infrastructure, dict):
        return None
    return list(dig(infrastructure, "spec", "platformSpec", provider.name.lower(), "failureDomains", default=[]))


def _readable(objects: list[Obj] | Unread) -> list[Obj]:
    """The objects, or none if they cannot be read. That only leaves a zone unverified."""
    return [] if isinstance(objects, Unread) else objects
