"""What the Machine API's admission webhook refuses in a MachineSet. A plan sends no dry run, so this predicts it.

The rules are a part of those in machine-api-operator's pkg/webhooks, which judge a set after its defaults are
filled in: the fields that have no default, and those that must agree with the machine type.
"""

from collections.abc import Iterator
from typing import Any

from shiftwright.diagnosis.machines.providers import AWS, AZURE, GCP, NUTANIX, VSPHERE, at, provider_of
from shiftwright.diagnosis.machines.sets import provider_spec, template_of
from shiftwright.model.address import Obj
from shiftwright.model.finding import Finding, Severity, declare
from shiftwright.model.objects import dig, labels_of, name_of
from shiftwright.model.platform import Release
from shiftwright.model.selectors import selects
from shiftwright.model.snapshot import Snapshot, Unread

MACHINESET_REFUSED = declare(
    "machineset-refused",
    "The Machine API's webhook would refuse the set: a required field, a disk, or a machine type that does not "
    "fit its GPUs or confidential computing. A warning if the webhook's configuration cannot be read.",
)

_CONFIGURATIONS = "validatingwebhookconfigurations.admissionregistration.k8s.io"
_WEBHOOK = "validation.machineset.machine.openshift.io"
_LAST_READ = (4, 22)

_REQUIRED = {
    GCP.name: ("region", "zone"),
    AWS.name: ("ami.id",),
    VSPHERE.name: ("template", "workspace.server", "network.devices"),
    NUTANIX.name: ("cluster", "image", "subnets"),
}
_GCP_DISKS_SINCE = {"pd-standard": (4, 0), "pd-ssd": (4, 0), "pd-balanced": (4, 11), "hyperdisk-balanced": (4, 16)}
_GCP_CONFIDENTIAL_SERIES = {
    "Enabled": ("n2d", "c2d", "c3d"),
    "AMDEncryptedVirtualization": ("n2d", "c2d", "c3d"),
    "AMDEncryptedVirtualizationNestedPaging": ("n2d",),
    "IntelTrustedDomainExtensions": ("c3",),
}


def refused(cluster: Snapshot, machineset: Obj, fix: str) -> Iterator[Finding]:
    """An error if the webhook would refuse this set. It is waivable, since a release may have relaxed a rule."""
    if not (reasons := objections(cluster, machineset)):
        return
    name, configurations = name_of(machineset), cluster.attempt(cluster.all, _CONFIGURATIONS)
    summary = f"The Machine API's webhook would refuse {name}: {reasons[0]}"
    if isinstance(configurations, Unread):
        evidence = (
            *reasons[1:],
            f"It is not known whether that webhook is installed: {configurations.finding.summary}",
        )
        yield Finding(MACHINESET_REFUSED, Severity.WARNING, name, summary, evidence, fix)
    elif any(hook.get("name") == _WEBHOOK for one in configurations for hook in one.get("webhooks") or []):
        yield Finding(MACHINESET_REFUSED, Severity.ERROR, name, summary, tuple(reasons[1:]), fix, waivable=True)


def objections(cluster: Snapshot, machineset: Obj) -> list[str]:
    spec, release = provider_spec(machineset), cluster.platform.openshift_release or _LAST_READ
    provider = provider_of(spec)
    found = [f"{path} is required" for path in _REQUIRED.get(provider.name, ()) if not at(spec, path)]
    if provider is GCP:
        found += [*_gcp(spec, release), *_gcp_machine_type(spec, release)]
    elif provider is AZURE:
        found += _azure(cluster, spec)
    elif provider is VSPHERE:
        found += _vsphere(spec)
    selector = dig(machineset, "spec", "selector", default={})
    if release >= (4, 10) and not selects(selector, labels_of(template_of(machineset))):
        found.append("its selector does not match the labels of its template")
    return found


def _gcp(spec: Obj, release: Release) -> Iterator[str]:
    types = [name for name, since in _GCP_DISKS_SINCE.items() if release >= since]
    for disk in _items(spec.get("disks")):
        if isinstance(size := disk.get("sizeGb"), int) and size and not 16 <= size <= 65536:
            yield f"a disk has {size} GB, and 16 to 65536 are allowed"
        if disk.get("type") and disk["type"] not in types:
            yield f"the disk type {disk['type']} is not one of {', '.join(types)}"
    accounts = _items(spec.get("serviceAccounts"))
    if len(accounts) > 1 or not all(account.get("email") and account.get("scopes") for account in accounts):
        yield "serviceAccounts has to be one account, with an email and scopes"
    if not all(one.get("network") and one.get("subnetwork") for one in _items(spec.get("networkInterfaces"))):
        yield "each of networkInterfaces needs a network and a subnetwork"


def _gcp_machine_type(spec: Obj, release: Release) -> Iterator[str]:
    size, maintenance = GCP.size_of(spec), spec.get("onHostMaintenance")
    series, gpus = size.partition("-")[0], _items(spec.get("gpus"))
    if release >= (4, 10) and (gpus or series == "a2") and maintenance == "Migrate":
        yield f"{size} with GPUs needs onHostMaintenance: Terminate"
    if release >= (4, 10) and gpus and series == "a2":
        yield f"{size} has GPUs of its own, and takes none in gpus"
    if release >= (4, 13) and (allowed := _GCP_CONFIDENTIAL_SERIES.get(str(spec.get("confidentialCompute")))):
        allowed = allowed if release >= (4, 19) else ("n2d", "c2d")
        if size and series not in allowed:
            yield f"confidentialCompute needs a machine type of the series {', '.join(allowed)}, not {size}"
        if maintenance != "Terminate":
            yield "confidentialCompute needs onHostMaintenance: Terminate"


def _azure(cluster: Snapshot, spec: Obj) -> Iterator[str]:
    if bool(spec.get("vnet")) != bool(spec.get("subnet")):
        yield "vnet and subnet have to be given together"
    if not (isinstance(size := at(spec, "osDisk.diskSizeGB"), int) and 0 < size < 32768):
        yield "osDisk.diskSizeGB has to be from 1 to 32767"
    if spec.get("publicIP"):
        dns = cluster.attempt(cluster.get, "dnses.config.openshift.io/cluster")
        if isinstance(dns, dict) and dig(dns, "spec", "publicZone") is None:
            yield "publicIP is not allowed in a cluster without a public DNS zone"


def _vsphere(spec: Obj) -> Iterator[str]:
    folder, prefix = at(spec, "workspace.folder"), f"/{at(spec, 'workspace.datacenter') or ''}/vm/"
    if folder and not str(folder).startswith(prefix):
        yield f"workspace.folder has to begin with {prefix}"
    if not all(device.get("networkName") for device in _items(at(spec, "network.devices"))):
        yield "each of network.devices needs a networkName"


def _items(value: Any) -> list[Obj]:
    """The mappings in a list. No schema validates a providerSpec, so the value may be anything."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
