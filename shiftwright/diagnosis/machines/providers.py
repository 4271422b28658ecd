"""Where each cloud keeps the zone, the size and the rest in a providerSpec. Its `kind` tells them apart."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from shiftwright.model.address import Obj
from shiftwright.model.objects import dig


def _number(spec: Obj, key: str) -> int:
    """An integer field; 0 if it is absent or no number. No schema validates a providerSpec."""
    value = spec.get(key)
    return value if isinstance(value, int) else 0


def _vsphere_size(cpus: int, gib: int, spec: Obj) -> Obj:
    cores = _number(spec, "numCoresPerSocket") or cpus
    return {"numCPUs": cpus, "numCoresPerSocket": cores if cpus % cores == 0 else cpus, "memoryMiB": gib * 1024}


def _nutanix_size(cpus: int, gib: int, spec: Obj) -> Obj:
    return {"vcpuSockets": cpus, "vcpusPerSocket": 1, "memorySize": f"{gib}Gi"}


@dataclass(frozen=True)
class Provider:
    """A cloud. Each field is a dotted path into the providerSpec; empty where the provider has no such thing."""

    name: str
    zone: str = ""
    region: str = ""
    size: str = ""
    custom_size: Callable[[int, int, Obj], Obj] | None = None  # for a provider with no named sizes
    with_zone: tuple[str, ...] = ()  # what has to change together with the zone, and cannot be computed
    firewall: str = ""
    traits: Mapping[str, str] = field(default_factory=dict)  # what else a Machine needs right in order to join

    def zone_of(self, spec: Obj) -> str:
        return str(at(spec, self.zone) or "")

    def region_of(self, spec: Obj) -> str:
        return str(at(spec, self.region) or "")

    def size_of(self, spec: Obj) -> str:
        if self.custom_size is None:
            return str(at(spec, self.size) or "")
        if "numCPUs" in spec:
            return f"{spec['numCPUs']}x{_number(spec, 'memoryMiB') // 1024}"
        cpus = (_number(spec, "vcpuSockets") or 1) * (_number(spec, "vcpusPerSocket") or 1)
        return f"{cpus}x{str(spec.get('memorySize', '')).removesuffix('Gi')}"

    def resized(self, spec: Obj, size: str) -> Obj | None:
        """The providerSpec with another size. None if the provider has no size that is written so."""
        if size == self.size_of(spec):
            return spec
        if self.size:
            return spec | {self.size: size}
        custom = re.fullmatch(r"([1-9]\d{0,3})x([1-9]\d{0,4})", size)
        return spec | self.custom_size(int(custom[1]), int(custom[2]), spec) if custom and self.custom_size else None

    @property
    def can_change_zone(self) -> bool:
        return bool(self.zone) and not self.with_zone


GCP = Provider(
    "GCP",
    zone="zone",
    region="region",
    size="machineType",
    firewall="tags",
    traits={"boot image": "disks.image", "subnet": "networkInterfaces.subnetwork", "project": "projectID"},
)
AWS = Provider(
    "AWS",
    zone="placement.availabilityZone",
    region="placement.region",
    size="instanceType",
    with_zone=("subnet",),
    firewall="securityGroups",
    traits={"boot image": "ami", "IAM profile": "iamInstanceProfile"},
)
AZURE = Provider(
    "Azure",
    zone="zone",
    region="location",
    size="vmSize",
    traits={"boot image": "image", "subnet": "subnet", "network": "vnet"},
)
VSPHERE = Provider(
    "vSphere",
    custom_size=_vsphere_size,
    with_zone=("workspace", "network", "template"),
    traits={"boot image": "template", "network": "network.devices.networkName"},
)
OPENSTACK = Provider(
    "OpenStack",
    zone="availabilityZone",
    size="flavor",
    with_zone=("rootVolume.availabilityZone", "serverGroupName"),
    firewall="securityGroups",
    traits={"boot image": "image", "boot volume": "rootVolume.sourceUUID", "network": "networks"},
)
NUTANIX = Provider(
    "Nutanix",
    zone="failureDomain.name",
    custom_size=_nutanix_size,
    with_zone=("cluster", "subnets"),
    traits={"boot image": "image"},
)
IBM = Provider(
    "IBM Cloud",
    zone="zone",
    region="region",
    size="profile",
    with_zone=("primaryNetworkInterface.subnet", "dedicatedHost"),
    firewall="primaryNetworkInterface.securityGroups",
    traits={"boot image": "image"},
)
BARE_METAL = Provider("bare metal", traits={"boot image": "image.url"})

_BY_KIND = {
    "GCPMachineProviderSpec": GCP,
    "AWSMachineProviderConfig": AWS,
    "AzureMachineProviderSpec": AZURE,
    "VSphereMachineProviderSpec": VSPHERE,
    "OpenstackProviderSpec": OPENSTACK,
    "NutanixMachineProviderConfig": NUTANIX,
    "IBMCloudMachineProviderSpec": IBM,
    "BareMetalMachineProviderSpec": BARE_METAL,
}
_GPU_SIZES = {"GCP": r"[ag]\d\w*-", "AWS": r"(gr?|p)\d", "Azure": r"Standard_N", "IBM Cloud": r"gx\d"}


def provider_of(spec: Obj) -> Provider:
    """The provider of a providerSpec. An unknown kind gets one with no paths, and can still be cloned."""
    kind = str(spec.get("kind") or "this provider")
    return _BY_KIND.get(kind) or Provider(kind)


def at(spec: Any, path: str) -> Any:
    """The value at a dotted path. Through a list, it is the list of the items' values."""
    key, _, rest = path.partition(".")
    if isinstance(spec, list):
        return [at(item, path) for item in spec]
    value = dig(spec, key)
    return at(value, rest) if rest else value


def spelled(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(spelled, value)) or "none"
    if isinstance(value, dict):
        return json.dumps({key: item for key, item in value.items() if item}, default=str)
    return str(value or "none")


def spot_settings(spec: Obj) -> list[str]:
    # An empty map is how AWS and Azure are asked for a spot instance at the going price.
    found = [key for key in ("spotMarketOptions", "spotVMOptions") if spec.get(key) is not None]
    found += [f"{key}: Spot" for key in ("provisioningModel", "marketType") if spec.get(key) == "Spot"]
    return [*found, *(["preemptible"] if spec.get("preemptible") else [])]


def gpu_settings(spec: Obj) -> list[str]:
    provider = provider_of(spec)
    size, pattern = provider.size_of(spec), _GPU_SIZES.get(provider.name)
    return [*(["gpus"] if spec.get("gpus") else []), *([size] if pattern and re.match(pattern, size) else [])]


def secret_references(spec: Obj) -> Iterator[Obj]:
    for key in ("credentialsSecret", "cloudsSecret", "userDataSecret", "userData"):
        name, namespace = dig(spec, key, "name"), dig(spec, key, "namespace", default="")
        if name and isinstance(name, str) and isinstance(namespace, str):
            yield spec[key]
