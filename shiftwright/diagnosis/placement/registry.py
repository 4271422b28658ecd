"""The image registry: the pods that its operator will make, and what its storage allows."""

from collections.abc import Iterator
from dataclasses import replace

from shiftwright.diagnosis.causes import VOLUME
from shiftwright.diagnosis.ids import REGISTRY_OUTAGE, REGISTRY_SINGLE_WRITER
from shiftwright.diagnosis.placement.capacity import Demand
from shiftwright.diagnosis.placement.workload import Workload
from shiftwright.diagnosis.scheduling.volumes import claim_names
from shiftwright.model.address import Address, Obj
from shiftwright.model.finding import Finding, Ref, Severity, declare
from shiftwright.model.objects import dig, qualified_name
from shiftwright.model.resources import DEPLOYMENTS
from shiftwright.model.snapshot import Snapshot

REGISTRY_EPHEMERAL_STORAGE = declare(
    "registry-ephemeral-storage",
    "The registry stores images in `emptyDir` or `hostPath`, so a move loses every pushed image.",
)


CONFIG = Address("configs.imageregistry.operator.openshift.io", name="cluster")
DEPLOYMENT = Address(DEPLOYMENTS, "openshift-image-registry", "image-registry")


def registry_demand(cluster: Snapshot, config: Obj) -> Demand:
    """The registry's pods after a move.

    Mirrors makePodTemplateSpec: a selector ends the default spread, and exactly two replicas keep apart.
    """
    workload, spec = Workload.at(cluster, DEPLOYMENT), config.get("spec") or {}
    replicas = spec.get("replicas", workload.replicas)
    demand = Demand(workload, workload.template, replicas, apart=replicas == 2 and not spec.get("affinity"))
    volumes = workload.pod_spec.get("volumes") or []
    claim = _claim(cluster, config)
    if claim and dig(claim, "spec", "volumeName") and not claim_names(workload.template):
        volumes = [*volumes, {"persistentVolumeClaim": {"claimName": claim["metadata"]["name"]}}]
    return demand.with_spec(topologySpreadConstraints=spec.get("topologySpreadConstraints"), volumes=volumes)


def ephemeral_storage(config: Obj, workload: Workload) -> Iterator[Finding]:
    # emptyDir is `{}` when set, so its truth says nothing.
    signs = [
        f"{side}.storage.emptyDir is set in {CONFIG}"
        for side in ("spec", "status")
        if dig(config, side, "storage", "emptyDir") is not None
    ]
    signs += [
        f"the volume registry-storage of {workload.name} is of type {kind}"
        for volume in workload.pod_spec.get("volumes") or []
        for kind in ("emptyDir", "hostPath")
        if volume.get("name") == "registry-storage" and volume.get(kind) is not None
    ]
    if signs:
        summary = "The registry keeps its images on its own nodes: new pods start empty, and every pushed image is lost"
        evidence = (*signs, "The ImageStreams would remain, and pulls would fail with 'manifest unknown'.")
        fix = "Copy out the images that you need, give the registry persistent storage, push them back, then move it."
        finding = Finding(REGISTRY_EPHEMERAL_STORAGE, Severity.ERROR, str(workload.address), summary, evidence, fix)
        yield replace(finding, waivable=True, about=workload.ref)


def single_writer_storage(cluster: Snapshot, config: Obj) -> Iterator[Finding]:
    """Check a PVC that only one node can write. Mirrors the operator's pkg/storage/pvc."""
    if dig(config, "spec", "storage", "pvc") is None:
        return
    if (claim := _claim(cluster, config)) is None:
        summary = f"The registry's PVC {_claim_address(config).name} does not exist"
        yield Finding(VOLUME, Severity.WARNING, str(CONFIG), summary, fix=f"oc get pvc -n {DEPLOYMENT.namespace}")
        return
    modes = dig(claim, "spec", "accessModes", default=[])
    if "ReadWriteMany" in modes:
        return
    replicas = dig(config, "spec", "replicas", default=1)
    strategy = dig(config, "spec", "rolloutStrategy") or "RollingUpdate"
    about = Ref.of("PersistentVolumeClaim", claim)
    what = f"The registry's PVC {qualified_name(claim)} is {', '.join(modes)}"
    if replicas > 1 or strategy != "Recreate":
        summary = f"{what}, which needs one replica and rolloutStrategy Recreate; it has {replicas} and {strategy}"
        patch = '{"spec":{"replicas":1,"rolloutStrategy":"Recreate"}}'
        command = f"oc patch {CONFIG} --type=merge -p '{patch}'"
        fix = f"Use ReadWriteMany storage, or accept an outage at each restart: {command}"
        yield Finding(REGISTRY_SINGLE_WRITER, Severity.ERROR, str(CONFIG), summary, fix=fix, about=about)
    else:
        summary = f"{what}, so the old pod stops before the new one starts: pushes and pulls fail in between"
        yield Finding(REGISTRY_OUTAGE, Severity.WARNING, str(CONFIG), summary, about=about)


def _claim_address(config: Obj) -> Address:
    name = dig(config, "spec", "storage", "pvc", "claim") or "image-registry-storage"
    return Address("persistentvolumeclaims", DEPLOYMENT.namespace, name)


def _claim(cluster: Snapshot, config: Obj) -> Obj | None:
    return None if dig(config, "spec", "storage", "pvc") is None else cluster.get(_claim_address(config))
